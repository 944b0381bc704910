# SOPO with the paper's settings and a teacher server, from the cold start that
# recipes/sft/sopo-qwen3-1.7b.yaml saves. Add --dataset_name with RAGTruth.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/ddp.yaml, and 4 for the teacher.
# Estimated, not measured, memory of a policy GPU: 53 of 80 GB. See docs/scaling.md.
#   state        27 GB = 1.7 G parameters x 16 bytes
#   activations  26 GB = (4,096 + 4 x 28,672) tokens x 2,048 x (28 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80; it sleeps in training, so only the larger of these two counts
model_name_or_path: runs/sopo-cold-start-qwen3-1.7b
output_dir: runs/sopo-qwen3-1.7b
max_train_samples: 10000

# The paper's teacher is Qwen3-Next-80B-A3B-Instruct.
teacher_base_url: http://localhost:8001/v1
teacher_temperature: 0.7
max_prompt_length: 4096
max_completion_length: 8192

# 4 GPUs x 4 x 32 = 512 rollouts a step: 64 prompts x 8.
num_generations: 8
per_device_train_batch_size: 4
gradient_accumulation_steps: 32
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 6
beta: 0.0
importance_sampling_level: sequence
loss_type: grpo

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_enable_sleep_mode: true
vllm_max_model_length: 32768
save_steps: 50
save_total_limit: 2
