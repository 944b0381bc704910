# TruthRL for a CPU, from the adapter that recipes/sft/smollm2-135m.yaml saves. Add --dataset_name.
model_name_or_path: runs/warm-start
output_dir: runs/truthrl

# Remove this line for data with no unanswerable questions.
balance_answerability: true
max_prompt_length: 512
max_completion_length: 12
num_generations: 8
per_device_train_batch_size: 32
learning_rate: 1.0e-4
max_steps: 40
activation_checkpointing: false
save_strategy: "no"
