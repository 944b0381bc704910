# Rubric rewards for 8 GPUs and a judge server. Add --dataset_name: the paper has 2,000 grounded and 2,000 open
# prompts. The model and the preset are the paper's; the other values are ours.
model_name_or_path: deepseek-ai/DeepSeek-R1-Distill-Llama-8B
output_dir: runs/rubric-deepseek-r1-distill-llama-8b

judge_base_url: http://localhost:8001/v1
reward_preset: fact_rubric_rel
copy_weight: 1.0
max_prompt_length: 8192
max_completion_length: 4096

# 8 GPUs x 2 x 16 = 256 rollouts a step: 32 prompts x 8.
num_generations: 8
per_device_train_batch_size: 2
gradient_accumulation_steps: 16
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 2

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.35
vllm_max_model_length: 12288
save_steps: 25
