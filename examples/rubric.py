"""Train with rubric rewards from Python, using the local judges.

    python examples/rubric.py MODEL DATA OUTPUT_DIR

DATA has a train and a test split, with `question`, `context` and `rubric`.
"""

import sys

from truthful_trl import RubricConfig, RubricTrainer, load_rows

model, data, output_dir = sys.argv[1:]
trainer = RubricTrainer(
    model=model,
    args=RubricConfig(
        output_dir=output_dir,
        max_steps=4,
        learning_rate=1e-5,
        reward_preset="fact_rubric",
    ),
    train_dataset=load_rows(data, "train", method="rubric"),
    eval_dataset=load_rows(data, "test", method="rubric"),
)
trainer.train()
print(f"Coverage: {trainer.evaluate()['eval_coverage']:.0%}")
trainer.save_model()
