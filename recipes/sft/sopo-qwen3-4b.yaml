# SOPO's cold start, with a teacher server. Add --dataset_name with RAGTruth.
# The number of rows is the paper's; the other values are ours.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/zero3.yaml, and 4 for the teacher.
# Estimated, not measured, memory of a policy GPU: 21 of 80 GB. See docs/scaling.md.
#   state        16 GB = 4.0 G parameters x 16 bytes / 4
#   activations   5 GB = 2 x 8,192 tokens x 2,560 x (36 + 25) x 2 bytes
model_name_or_path: Qwen/Qwen3-4B
output_dir: runs/sopo-cold-start-qwen3-4b
method: sopo
answer_format: reasoned
max_train_samples: 5000

# Without a teacher the targets are the gold spans alone, which teach the model not to reason.
teacher_base_url: http://localhost:8001/v1
teacher_max_tokens: 4096
judge_timeout: 240
min_trace_f1: 0.8
max_prompt_length: 4096

per_device_train_batch_size: 2
gradient_accumulation_steps: 8
learning_rate: 1.0e-5
num_train_epochs: 2
bf16: true
save_strategy: "no"
