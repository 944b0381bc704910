# RLCR with reasoning, at the paper's model size. Add --dataset_name: the paper trains on HotpotQA.
# The reward, the tags and the lack of a KL term and of scaling are the paper's. The other values are ours, and untuned.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/zero3.yaml, and 4 for the judge.
# Estimated, not measured, memory of a policy GPU: 62 of 80 GB. See docs/scaling.md.
#   state        38 GB = 7.6 G parameters x 20 bytes / 4
#   activations   6 GB = (3,072 + 8 x 1,536) tokens x 3,584 x (28 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80; it sleeps in training, so only the larger of these two counts
model_name_or_path: Qwen/Qwen2.5-7B-Instruct
output_dir: runs/rlcr-qwen2.5-7b

judge_base_url: http://localhost:8001/v1
answer_format: tags
max_prompt_length: 3072
max_completion_length: 1536

# 4 GPUs x 8 x 16 = 512 rollouts a step: 64 prompts x 8.
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 16
learning_rate: 1.0e-6
lr_scheduler_type: constant
beta: 0.0
scale_rewards: none
num_train_epochs: 1

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_enable_sleep_mode: true
vllm_max_model_length: 4608
save_steps: 10
save_total_limit: 2
