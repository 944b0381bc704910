"""Train a span detector with SOPO from Python, and use it.

    python examples/sopo.py MODEL DATA OUTPUT_DIR

MODEL is a cold start from `train sft`. DATA has a train and a test split, with `context`, `response` and `spans`.
"""

import sys

from truthful_trl import SOPOConfig, SOPOTrainer, SpanDetector, load_rows

model, data, output_dir = sys.argv[1:]
trainer = SOPOTrainer(
    model=model,
    args=SOPOConfig(
        output_dir=output_dir,
        max_steps=4,
        learning_rate=1e-5,
        balance_classes=True,  # for hints from a model, add teacher_base_url="http://localhost:8000/v1"
    ),
    train_dataset=load_rows(data, "train", method="sopo"),
    eval_dataset=load_rows(data, "test", method="sopo"),
)
trainer.train()
print(f"Span F1: {trainer.evaluate()['eval_span_f1']:.0%}")
trainer.save_model()

print(SpanDetector(output_dir).detect(context="Ada lives in Leeds.", response="Ada lives in Paris."))
