# FaithRL for a CPU, from the adapter that recipes/sft/faithrl-smollm2-135m.yaml saves. Add --dataset_name.
model_name_or_path: runs/faithrl-warm-start
output_dir: runs/faithrl

max_prompt_length: 512
max_completion_length: 112
num_generations: 8
per_device_train_batch_size: 8
temperature: 0.8
learning_rate: 1.0e-4
max_steps: 10
activation_checkpointing: false
save_strategy: "no"
