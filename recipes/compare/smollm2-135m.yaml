# Every arm on a CPU, tuned on closed-book questions with one-phrase answers. Add --dataset_name.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/compare

max_train_samples: 3200
max_prompt_length: 512
max_completion_length: 20
# The learning rate decays to 0, so only the last one is tried.
checkpoints: 1

stages:
  sft:
    learning_rate: 1.0e-3
    activation_checkpointing: false
  truthrl_warm_start:
    activation_checkpointing: false
  truthrl:
    # The SFT model spells its answers as the data does. Evaluation uses the local judge for every arm.
    judge: exact
    max_completion_length: 8
    max_steps: 100
    per_device_train_batch_size: 128
    gradient_accumulation_steps: 1
    activation_checkpointing: false
  rlcr_warm_start:
    activation_checkpointing: false
  rlcr:
    judge: exact
    max_completion_length: 16
    max_steps: 30
    per_device_train_batch_size: 128
    gradient_accumulation_steps: 1
    activation_checkpointing: false
  evaluate:
    per_device_eval_batch_size: 128
