# RLCR for a CPU, from the adapter that recipes/sft/rlcr-smollm2-135m.yaml saves. Add --dataset_name.
model_name_or_path: runs/rlcr-warm-start
output_dir: runs/rlcr

max_prompt_length: 512
max_completion_length: 20
num_generations: 8
per_device_train_batch_size: 64
learning_rate: 1.0e-4
max_steps: 40
activation_checkpointing: false
save_strategy: "no"
