# Rubric rewards with a judge server. Add --dataset_name: the paper has 2,000 grounded and 2,000 open
# prompts. The model and the preset are the paper's; the other values are ours.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/zero3.yaml, and 4 for the judge.
# Estimated, not measured, memory of a policy GPU: 53 of 80 GB. See docs/scaling.md.
#   state        16 GB = 4.0 G parameters x 16 bytes / 4
#   activations  13 GB = (8,192 + 8 x 4,096) tokens x 2,560 x (36 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80
model_name_or_path: Qwen/Qwen3-4B
output_dir: runs/rubric-qwen3-4b

judge_base_url: http://localhost:8001/v1
reward_preset: fact_rubric_rel
max_prompt_length: 8192
max_completion_length: 4096

# 4 GPUs x 8 x 8 = 256 rollouts a step: 32 prompts x 8.
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 8
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 2

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_max_model_length: 12288
save_steps: 25
save_total_limit: 2
