# An assistant's replies, for a CPU. Add --dataset_name: a chat log, with no labels and no rubric.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/assistant
use_peft: true
lora_target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
lora_dropout: 0.0

reward_preset: replies
max_prompt_length: 768
max_completion_length: 56
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 2
temperature: 0.7
learning_rate: 3.0e-4
lr_scheduler_type: constant
max_steps: 40
logging_steps: 5
activation_checkpointing: false
save_steps: 10
save_total_limit: 1
