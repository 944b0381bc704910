# TruthRL with the paper's settings. Add --dataset_name: the paper trains on weizhepei/TruthRL-CRAG.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/zero3.yaml, and 4 for the judge.
# Estimated, not measured, memory of a policy GPU: 64 of 80 GB. See docs/scaling.md.
#   state        40 GB = 8.0 G parameters x 20 bytes / 4
#   activations  15 GB = (16,384 + 8 x 2,048) tokens x 4,096 x (32 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80; it sleeps in training, so only the larger of these two counts
model_name_or_path: meta-llama/Llama-3.1-8B-Instruct
output_dir: runs/truthrl-llama-3.1-8b

# The paper's judge is Llama-3.3-70B-Instruct.
judge_base_url: http://localhost:8001/v1
answer_format: boxed
max_prompt_length: 16384
max_completion_length: 2048

# 4 GPUs x 8 x 16 = 512 rollouts a step: 64 prompts x 8.
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 16
learning_rate: 1.0e-6
lr_scheduler_type: constant
beta: 0.001
epsilon: 0.2
temperature: 1.0
# Ours.
num_train_epochs: 3

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_enable_sleep_mode: true
vllm_max_model_length: 18432
save_steps: 10
save_total_limit: 2
