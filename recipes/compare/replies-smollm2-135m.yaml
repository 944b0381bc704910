# Every arm for an assistant's replies, on a CPU. Add --dataset_name: conversations, with no labels.
# The values were chosen on DSTC11's validation split. With a faster machine, first raise max_train_samples.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/compare-replies
task: replies

reply_opening: The sources mention that
max_train_samples: 108
max_prompt_length: 256
max_completion_length: 48
best_of_n: 4
# The learning rate decays to 0, so only the last one is tried.
checkpoints: 1

stages:
  warm_start:
    learning_rate: 1.0e-3
    activation_checkpointing: false
  rl:
    learning_rate: 2.0e-4
    gradient_accumulation_steps: 2
    activation_checkpointing: false
  rft:
    activation_checkpointing: false
  dpo:
    learning_rate: 2.0e-4
    activation_checkpointing: false
  evaluate:
    per_device_eval_batch_size: 32
