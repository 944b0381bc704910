# `compare` on the log of mixed_log.py, for own_replies.py. Add --dataset_name and --judge_base_url.
model_name_or_path: HuggingFaceTB/SmolLM2-1.7B-Instruct
output_dir: runs/own_replies
task: replies
arms: [rl]
dtype: bfloat16

max_completion_length: 112
abstention_text: The passage does not say.
# A third of the conversations already have no answer.
declining_share: 0
checkpoints: 1

stages:
  warm_start:
    learning_rate: 3.0e-4
    per_device_train_batch_size: 2
    activation_checkpointing: false
  rl:
    learning_rate: 1.0e-4
    lr_scheduler_type: constant
    num_generations: 4
    per_device_train_batch_size: 4
    gradient_accumulation_steps: 3
    max_steps: 20
    temperature: 0.6
    activation_checkpointing: false
  evaluate:
    per_device_eval_batch_size: 20
