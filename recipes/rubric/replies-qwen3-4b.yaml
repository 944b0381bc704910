# An assistant's replies, with no judge server. Add --dataset_name: a chat log, with no labels and no rubric.
# The values have not been tuned.
#
# On 8 H100s, with accelerate_configs/zero3.yaml. Each also holds the verifier.
# Estimated, not measured, memory of a GPU: 38 of 80 GB. See docs/scaling.md.
#   state         8 GB = 4.0 G parameters x 16 bytes / 8
#   activations   4 GB = (8,192 + 8 x 512) tokens x 2,560 x (36 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80
#   verifier      2 GB
model_name_or_path: Qwen/Qwen3-4B
output_dir: runs/assistant-qwen3-4b
chat_template_kwargs: {enable_thinking: false}

reward_preset: replies
max_prompt_length: 8192
max_completion_length: 512

# 8 GPUs x 8 x 4 = 256 rollouts a step: 32 conversations x 8.
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 4
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 1

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_max_model_length: 8704
save_steps: 25
save_total_limit: 2
