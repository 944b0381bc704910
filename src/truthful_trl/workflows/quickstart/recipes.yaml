# For each quick start, the flags of its stages. A stage that trains writes to the folder of its name.
every_training:
  activation_checkpointing: false
  save_strategy: "no"
  report_to: none

answers:
  evaluate:
    max_completion_length: 12
    per_device_eval_batch_size: 100
  warm_start:
    method: truthrl
    use_peft: true
    lora_dropout: 0.0
    abstention_rate: 0.15
    learning_rate: 1.0e-3
    num_train_epochs: 1
    max_completion_length: 16
    per_device_train_batch_size: 8
    bf16: false
    logging_steps: 1
  truthrl:
    num_generations: 8
    max_completion_length: 5
    per_device_train_batch_size: 64
    # Balanced batches keep "always abstain" and "never abstain" from winning a step, the temperature keeps both
    # being sampled, and a learning rate that decays to 0 ends the run on a stable policy.
    balance_answerability: true
    temperature: 1.2
    learning_rate: 2.0e-4
    lr_scheduler_type: linear
    bf16: false

replies:
  warm_start:
    use_peft: true
    lora_target_modules: [all-linear]
    lora_dropout: 0.0
    learning_rate: 1.0e-3
    num_train_epochs: 1
    per_device_train_batch_size: 4
    train_sampling_strategy: sequential
  assistant:
    max_completion_length: 96
    temperature: 0.7
    learning_rate: 2.0e-4
  after:
    answer_max_tokens: 96
