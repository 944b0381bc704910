# SOPO for a CPU, with rule-made hints, from the adapter that recipes/sft/sopo-smollm2-135m.yaml saves.
# Add --dataset_name.
model_name_or_path: runs/sopo-cold-start
output_dir: runs/sopo

balance_classes: true
max_turns: 3
max_prompt_length: 896
max_completion_length: 64
num_generations: 4
per_device_train_batch_size: 8
learning_rate: 1.0e-4
max_steps: 10
activation_checkpointing: false
save_strategy: "no"
