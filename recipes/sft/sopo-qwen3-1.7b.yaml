# SOPO's cold start, for 8 GPUs and a teacher server. Add --dataset_name with RAGTruth.
# The number of rows is the paper's; the other values are ours.
model_name_or_path: Qwen/Qwen3-1.7B
output_dir: runs/sopo-cold-start-qwen3-1.7b
method: sopo
max_train_samples: 5000

# Without a teacher the targets are the gold spans alone, which teach the model not to reason.
teacher_base_url: http://localhost:8001/v1
teacher_max_tokens: 4096
judge_timeout: 240
min_trace_f1: 0.8
max_prompt_length: 4096

per_device_train_batch_size: 2
gradient_accumulation_steps: 4
learning_rate: 1.0e-5
num_train_epochs: 2
bf16: true
save_strategy: "no"
