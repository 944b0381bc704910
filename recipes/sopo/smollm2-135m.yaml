# SOPO for a CPU, with rule-made hints, from the adapter that recipes/sft/sopo-smollm2-135m.yaml saves.
# Add --dataset_name.
model_name_or_path: runs/sopo-cold-start
output_dir: runs/sopo

# A detector this weak earns most by finding nothing, unless clean responses count for less.
balance_classes: true
clean_weight: 0.3
max_turns: 2
max_prompt_length: 1536
max_completion_length: 448
num_generations: 8
per_device_train_batch_size: 16
learning_rate: 2.0e-4
max_steps: 32
activation_checkpointing: false
save_strategy: "no"
