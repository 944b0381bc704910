# An assistant's replies, with no judge server. Add --dataset_name: a chat log, with no labels and no rubric.
# The values have not been tuned.
#
# On 8 H100s, with accelerate_configs/zero3.yaml. Each also holds the verifier. Its memory has not been measured.
# Install flash-linear-attention and causal-conv1d, or the recurrent layers fall back to slow PyTorch code.
model_name_or_path: Qwen/Qwen3.5-4B
output_dir: runs/assistant-qwen3.5-4b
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
