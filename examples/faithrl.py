"""Train with FaithRL from Python.

    python examples/faithrl.py MODEL DATA OUTPUT_DIR

MODEL reasons between think tags. DATA has a train and a test split, with `question`, `context` and `answers`.
"""

import sys

from truthful_trl import FaithRLConfig, FaithRLTrainer, load_rows

model, data, output_dir = sys.argv[1:]
trainer = FaithRLTrainer(
    model=model,
    args=FaithRLConfig(
        output_dir=output_dir,
        max_steps=4,
        learning_rate=1e-5,
        num_generations=8,  # four originals, and a resample of each
        max_completion_length=256,
    ),
    train_dataset=load_rows(data, "train", method="faithrl"),
    eval_dataset=load_rows(data, "test", method="faithrl"),
)
trainer.train()
print(f"Faithful chains: {trainer.evaluate()['eval_faithful_chains']:.0%}")
trainer.save_model()
