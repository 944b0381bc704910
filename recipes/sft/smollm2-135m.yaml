# The warm start for a CPU. Add --dataset_name.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/warm-start
use_peft: true
lora_target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
lora_dropout: 0.0

abstention_rate: 0.15
max_prompt_length: 512
learning_rate: 5.0e-4
max_steps: 24
per_device_train_batch_size: 8
activation_checkpointing: false
save_strategy: "no"
