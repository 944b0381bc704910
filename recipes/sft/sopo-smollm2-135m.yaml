# SOPO's cold start for a CPU, from gold spans. Add --dataset_name.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/sopo-cold-start
method: sopo
use_peft: true
lora_target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
lora_dropout: 0.0

# A model this small does not learn to quote, or to find new words by itself.
answer_format: checklist
balance_classes: true
max_prompt_length: 1536
learning_rate: 2.0e-3
warmup_steps: 5
# So that the first steps, which teach the format, do not dwarf the later gradients in Adam's averages.
max_grad_norm: 0.03
num_train_epochs: 1
per_device_train_batch_size: 1
gradient_accumulation_steps: 2
activation_checkpointing: false
save_strategy: "no"
