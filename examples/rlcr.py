"""Train with RLCR from Python, and ask the trained model.

    python examples/rlcr.py MODEL DATA OUTPUT_DIR

MODEL should already write the format: `truthful-trl train sft --method rlcr` teaches it.
"""

import sys

from truthful_trl import Answerer, RLCRConfig, RLCRTrainer, load_rows

model, data, output_dir = sys.argv[1:]
test = load_rows(data, "test")
trainer = RLCRTrainer(
    model=model,
    args=RLCRConfig(
        output_dir=output_dir,
        max_steps=10,
        learning_rate=1e-4,
        max_completion_length=20,
        per_device_train_batch_size=32,
    ),
    train_dataset=load_rows(data, "train"),
    eval_dataset=test,
)
trainer.train()
print(f"Brier score: {trainer.evaluate()['eval_brier']:.3f}")
trainer.save_model()
print(Answerer(output_dir, confidence_threshold=0.5).answer(test[0]["question"], test[0].get("context")))
