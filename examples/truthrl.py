"""Train with TruthRL from Python.

    python examples/truthrl.py MODEL DATA OUTPUT_DIR

After `truthful-trl quickstart`, try runs/quickstart/warm_start as MODEL and runs/quickstart/data as DATA.
"""

import sys

from truthful_trl import TruthRLConfig, TruthRLTrainer, load_rows


def brevity(completion_ids: list[list[int]], **kwargs: object) -> list[float]:
    """A reward of your own, which is added to TruthRL's."""
    return [-0.01 * len(ids) for ids in completion_ids]


model, data, output_dir = sys.argv[1:]
trainer = TruthRLTrainer(
    model=model,
    reward_funcs=brevity,
    args=TruthRLConfig(
        output_dir=output_dir,
        max_steps=10,
        learning_rate=2e-4,
        max_completion_length=8,
        per_device_train_batch_size=32,
        balance_answerability=True,
    ),
    train_dataset=load_rows(data, "train"),
    eval_dataset=load_rows(data, "test"),
)
trainer.train()
print(f"Truthfulness: {trainer.evaluate()['eval_truthfulness']:+.2f}")
trainer.save_model()
