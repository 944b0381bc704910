# `compare` on DSTC11's log, for replies.py. Add --dataset_name, --judge_base_url and --general_questions.
model_name_or_path: HuggingFaceTB/SmolLM2-360M-Instruct
output_dir: runs/replies
task: replies
arms: [sft, rl, dpo, sft_best_of_n]
dtype: bfloat16

max_train_samples: 1000
max_eval_samples: 100
max_prompt_length: 160
max_completion_length: 96
declining_share: 0.05
best_of_n: 4
checkpoints: 1

stages:
  warm_start:
    learning_rate: 1.0e-3
    activation_checkpointing: false
  rl:
    seed: 0
    learning_rate: 3.0e-4
    gradient_accumulation_steps: 4
    max_steps: 40
    temperature: 0.8
    scale_rewards: none
    activation_checkpointing: false
  dpo:
    learning_rate: 2.0e-4
    activation_checkpointing: false
  evaluate:
    judge_base_url: null
    per_device_eval_batch_size: 32
