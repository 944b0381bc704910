# Every arm for an assistant's replies, on a CPU. Add --dataset_name: a chat log with its replies, and no labels.
# The values were chosen on the validation split of a log from DSTC11. With a faster machine, first raise
# max_train_samples and the steps of RL.
model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
output_dir: runs/compare-replies
task: replies

max_train_samples: 1000
# A logged conversation loses its oldest turns to fit, and keeps its last exchange with the sources for it.
# A table with `question` and `context` columns loses the end of its context instead, so raise this for one.
max_prompt_length: 160
max_completion_length: 96
declining_share: 0.05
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
    max_steps: 60
    temperature: 0.8
    # In many groups every reply is good, and scaling would magnify the judge's noise there.
    scale_rewards: none
    activation_checkpointing: false
  rft:
    activation_checkpointing: false
  dpo:
    learning_rate: 2.0e-4
    activation_checkpointing: false
  evaluate:
    per_device_eval_batch_size: 32
