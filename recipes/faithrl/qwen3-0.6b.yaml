# FaithRL with the paper's settings, for 8 GPUs. Add --dataset_name: the paper mixes HotpotQA and 2WikiMultiHopQA.
model_name_or_path: Qwen/Qwen3-0.6B
output_dir: runs/faithrl-qwen3-0.6b
max_train_samples: 8000

verifier: vectara/hallucination_evaluation_model
answer_format: boxed
max_prompt_length: 2048
max_completion_length: 2048

# 8 GPUs x 4 x 4 = 128 rollouts a step: 8 prompts, each with 8 originals and their 8 resamples.
num_generations: 16
per_device_train_batch_size: 4
gradient_accumulation_steps: 4
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 1
beta: 0.001
epsilon: 0.2
temperature: 0.6
top_p: 0.95
# Ours: TRL needs a bound on the candidates that vLLM returns for each token.
top_k: 512

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.3
vllm_max_model_length: 4096
save_steps: 100
