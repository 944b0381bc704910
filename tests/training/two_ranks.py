"""Run on two ranks by test_shared_prompts.py."""

import gc
import json
import sys
from pathlib import Path

import torch
from accelerate import PartialState
from support import arbitrary_judge, demo_dataset, lora, make_trainer, update_of

model, folder = sys.argv[1], Path(sys.argv[2])


def flaky_judge(attempts):
    return [
        None if len(a.prediction) % 5 == 0 else o for a, o in zip(attempts, arbitrary_judge(attempts), strict=True)
    ]


updates = {}
for case in ("lora", "full"):
    for share in (True, False):
        trainer = make_trainer(
            model,
            folder,
            trainer={"peft_config": lora() if case == "lora" else None, "judge": flaky_judge},
            share_prompts=share,
            # Six rows a rank, in groups of four: one group is split across the ranks.
            per_device_train_batch_size=3,
            gradient_accumulation_steps=2,
            beta=0.5,
            activation_checkpointing=True,
            max_steps=2,
        )
        assert trainer.accelerator.num_processes == 2
        updates[case, share] = update_of(trainer)
torch.save(updates, folder / f"updates-{trainer.accelerator.process_index}.pt")

trainer = make_trainer(model, folder, per_device_eval_batch_size=2)
metrics = trainer.evaluate(demo_dataset(7, "test"))
if trainer.accelerator.is_main_process:
    (folder / "metrics.json").write_text(json.dumps(metrics))
del trainer
gc.collect()
PartialState().destroy_process_group()
