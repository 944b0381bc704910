"""The training loop of the judge's adapter."""

import random
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import get_linear_schedule_with_warmup

BATCH_SIZE = 24
Row = dict[str, Any]


def in_batches(rows: list[Row], rng: random.Random) -> list[list[Row]]:
    rows = sorted(rows, key=lambda row: len(row["input_ids"]) * rng.uniform(0.9, 1.1))  # little padding
    batches = [rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]
    return rng.sample(batches, len(batches))


def train_on(batches: list[list[Row]], model: Any, tokenizer: Any, learning_rate: float) -> None:
    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], learning_rate)
    schedule, mean_loss = get_linear_schedule_with_warmup(optimizer, 20, len(batches)), 1.0
    for step, batch in enumerate(batches, start=1):
        loss = model(**tokenizer.pad(batch, return_tensors="pt")).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        mean_loss += (loss.item() - mean_loss) / min(step, 25)
        if step % 25 == 0:
            print(f"step {step} of {len(batches)}: loss {mean_loss:.3f}", flush=True)


def save_in_half(model: Any, folder: Path) -> None:
    model.save_pretrained(folder)
    (folder / "README.md").unlink()
    weights = folder / "adapter_model.safetensors"
    save_file({name: value.half() for name, value in load_file(weights).items()}, weights)
    weights.chmod(0o644)
