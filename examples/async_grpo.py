"""Train an assistant on its log with TRL's asynchronous trainer, which needs GPUs and a vLLM server.

    python examples/async_grpo.py MODEL LOGS OUTPUT_DIR

Start the server as TRL's page on `AsyncGRPOTrainer` shows. For questions, use `TruthRLReward()` or `RLCRReward()`.
"""

import sys

from trl import AsyncGRPOConfig, AsyncGRPOTrainer

from truthful_trl import load_rows
from truthful_trl.judges import load_verifier
from truthful_trl.rewards import RubricSignals

if __name__ == "__main__":  # the rewards run in a process of their own, which imports this file again
    model, logs, output_dir = sys.argv[1:]
    trainer = AsyncGRPOTrainer(
        model,
        reward_funcs=RubricSignals(load_verifier(device="cpu"), reward_preset="replies").rewards(),
        args=AsyncGRPOConfig(output_dir=output_dir, max_completion_length=256),
        train_dataset=load_rows(logs, method="rubric"),
    )
    trainer.train()
    trainer.save_model()
