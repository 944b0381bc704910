# Rubric rewards for a CPU, with the local judges. Add --dataset_name: every row needs a context.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/rubric
use_peft: true
lora_target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
lora_dropout: 0.0

# Each row costs a reference answer before the first step.
max_train_samples: 20
max_prompt_length: 512
max_completion_length: 64
num_generations: 4
per_device_train_batch_size: 8
temperature: 0.7
learning_rate: 1.0e-4
max_steps: 10
activation_checkpointing: false
save_strategy: "no"
