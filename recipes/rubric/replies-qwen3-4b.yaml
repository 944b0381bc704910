# An assistant's replies, with a judge server. Add --dataset_name: a chat log, with no labels and no rubric.
# If this model did not write the log, start from `train sft` on it. The values have not been tuned.
#
# Data: at least 2,000 conversations, which make 62 steps, and 200 more to test on. This is an estimate.
# Judge: a step makes 256 calls for replies, and 32 for key points. On MTRAG's conversations, the first take about
# 550,000 prompt tokens, of which 95,000 are outside a prefix cache. 2,000 conversations then take 34 and 6 million.
#
# On 8 H100s: 4 for the policy, with accelerate_configs/zero3.yaml, and 4 for the judge.
# Estimated, not measured, memory of a policy GPU: 48 of 80 GB. See docs/scaling.md.
#   state        20 GB = 4.0 G parameters x (16 + 4 for the KL reference) bytes / 4
#   activations   4 GB = (8,192 + 8 x 512) tokens x 2,560 x (36 + 25) x 2 bytes
#   vLLM         24 GB = 0.3 x 80
model_name_or_path: Qwen/Qwen3-4B
output_dir: runs/assistant-qwen3-4b
chat_template_kwargs: {enable_thinking: false}

judge_base_url: http://localhost:8001/v1
reward_preset: replies
# The KL term keeps the voice of the starting model.
beta: 0.02
max_prompt_length: 8192
max_completion_length: 512

# 4 GPUs x 8 x 8 = 256 rollouts a step: 32 conversations x 8.
num_generations: 8
per_device_train_batch_size: 8
gradient_accumulation_steps: 8
learning_rate: 1.0e-6
lr_scheduler_type: constant
num_train_epochs: 1

bf16: true
use_vllm: true
vllm_mode: colocate
vllm_importance_sampling_mode: token_truncate
vllm_gpu_memory_utilization: 0.3
vllm_max_model_length: 8704
save_steps: 25
save_total_limit: 2
