# RLCR's warm start for a CPU, which teaches the format. Add --dataset_name.
method: rlcr
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/rlcr-warm-start
use_peft: true
lora_target_modules: all-linear
lora_dropout: 0.0

max_prompt_length: 512
max_completion_length: 20
learning_rate: 1.0e-3
max_steps: 40
per_device_train_batch_size: 16
activation_checkpointing: false
save_strategy: "no"
