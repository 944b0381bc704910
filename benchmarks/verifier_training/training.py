"""The loss and the training loop of the local judge's network."""

import random
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

from truthful_trl.judges.grounding.network import OUTPUTS, UNSUPPORTED, Logits, Network
from truthful_trl.judges.grounding.tokens import Kind, Tokens, Window, as_tokens, batches, size_of, spans_of

WINDOWS_PER_STEP, _WARM_UP = 64, 50
_RATES = {"updates": 7e-4, "attention": 1e-2, "features": 1e-3}
_RATES |= {"token_head": 5e-4, "span_head": 5e-4, "match_head": 1e-2}
_WEIGHTS = {Kind.QUESTION: 1.0, Kind.SOURCE: 0.2, Kind.POINT: 0.4, Kind.REPLY: 0.25}  # a window has many of some


class Item(NamedTuple):
    """A window with its targets, which are NaN where nothing is known."""

    window: Window
    table: np.ndarray  # as `Logits`. Of a verdict or a role, each that is right is 1.
    wrong: np.ndarray  # for each token

    @classmethod
    def unlabelled(cls, window: Window) -> "Item":
        shapes = (len(spans_of(window)), OUTPUTS), size_of(window)
        return cls(window, *(np.full(shape, np.nan, dtype=np.float16) for shape in shapes))

    def label(self, place: int, **targets: Any) -> None:
        """Sets one span's targets, by the names of `Logits`."""
        columns = Logits.of(torch.arange(OUTPUTS))._asdict()
        for name, target in targets.items():
            self.table[place, columns[name].tolist()] = target


class Batch(NamedTuple):
    tokens: Tokens
    table: Tensor
    wrong: Tensor
    weights: Tensor  # of the spans
    windows: Tensor  # that the spans are in


def as_batches(items: Sequence[Item], tokenizer: Any, most_tokens: int) -> Iterator[tuple[list[int], Batch]]:
    """Each with the numbers of its items."""
    for rows in batches([item.window for item in items], most_tokens):
        numbers = [number for row in rows for number in row]
        spans = [(place, span) for place, number in enumerate(numbers) for span in spans_of(items[number].window)]
        wrong = [torch.tensor(np.concatenate([items[number].wrong for number in row])) for row in rows]
        batch = Batch(
            as_tokens(tokenizer, ([items[number].window for number in row] for row in rows)),
            torch.tensor(np.concatenate([items[number].table for number in numbers])).float(),
            pad_sequence(wrong, batch_first=True, padding_value=torch.nan).float(),
            torch.tensor([_WEIGHTS.get(span.kind, 1.0) for _, span in spans]),
            torch.tensor([place for place, _ in spans]),
        )
        yield numbers, batch


def forward(network: Network, tokens: Tokens) -> tuple[Tensor, Tensor]:
    with torch.autocast(network.device.type, torch.bfloat16, enabled=network.device.type == "cuda"):
        return network(tokens.to(network.device))


def _choice_loss(logits: Tensor, right: Tensor) -> Tensor:
    """For each span, how unlikely any of its right choices is."""
    return -logits.log_softmax(dim=1).masked_fill(right == 0, -1e4).logsumexp(dim=1)


def _binary_loss(logits: Tensor, targets: Tensor, **options: Any) -> Tensor:
    losses = binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none", **options)
    return losses * ~targets.isnan()


def loss_of(network: Network, batch: Batch) -> Tensor:
    table, marks = forward(network, batch.tokens)
    wanted, wrong, weights, windows = (part.to(network.device) for part in batch[1:])
    logits, targets = Logits.of(table), Logits.of(wanted)
    by_span = _choice_loss(logits.verdict, targets.verdict) + _choice_loss(logits.role, targets.role)
    by_span = by_span + _binary_loss(torch.stack(logits[2:]), torch.stack(targets[2:])).sum(dim=0)
    # Where every verdict is right, the label is only that one such sentence of the window is unsupported.
    is_suspect = (targets.verdict == 1).all(dim=1)
    doubts = _choice_loss(logits.verdict, torch.arange(4, device=network.device) != UNSUPPORTED) * is_suspect
    has_suspect, doubt = (torch.zeros_like(weights).index_add(0, windows, own) for own in (1.0 * is_suspect, doubts))
    by_window = -torch.log(1e-6 - torch.expm1(-doubt.clamp(min=0))) * (has_suspect > 0)
    by_token = _binary_loss(marks, wrong, pos_weight=marks.new_tensor(2.0))
    return (by_span @ weights + by_window.sum() + by_token.sum() / 24) / WINDOWS_PER_STEP


def _step(tokenizer: Any, most_tokens: int, items: Sequence[Item]) -> list[Batch]:
    return [batch for _, batch in as_batches(items, tokenizer, most_tokens)]


def train(network: Network, tokenizer: Any, epochs: Sequence[list[Item]], checkpoint: Path, workers: int = 0) -> None:
    named, rng = dict(network.trained.named_parameters()), random.Random(0)
    groups = [{"params": [p for n, p in named.items() if n.startswith(part)], "lr": lr} for part, lr in _RATES.items()]
    optimizer, done = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True), 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.trained.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    items: Any = [item for epoch in epochs for item in rng.sample(epoch, len(epoch))]
    steps, most_tokens = len(items) // WINDOWS_PER_STEP, 12_000 if network.device.type == "cuda" else 1
    loader = DataLoader(
        items[done * WINDOWS_PER_STEP : steps * WINDOWS_PER_STEP],
        batch_size=WINDOWS_PER_STEP,
        collate_fn=partial(_step, tokenizer, most_tokens),
        num_workers=workers,
    )
    network.train()
    losses, started = [], time.perf_counter()
    for step, step_batches in enumerate(loader, start=done + 1):
        for batch in step_batches:
            (loss := loss_of(network, batch)).backward()
            losses.append(loss.detach())
        torch.nn.utils.clip_grad_norm_(named.values(), 1.0)
        for group, rate in zip(optimizer.param_groups, _RATES.values(), strict=True):
            group["lr"] = rate * min(step / _WARM_UP, 1.0, 1.25 * (steps + 1 - step) / steps)
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0 or step == steps:
            mean = torch.stack(losses).sum().item() / (step - done)
            print(f"step {step} of {steps}: loss {mean:.3f}, {time.perf_counter() - started:.0f} s", flush=True)
            losses, done, partly = [], step, checkpoint.with_suffix(".new")
            torch.save((step, network.trained.state_dict(), optimizer.state_dict()), partly)
            partly.replace(checkpoint)
    network.eval()


@torch.no_grad()
def predictions(network: Network, tokenizer: Any, items: Sequence[Item]) -> tuple[Logits, Logits]:
    """The logits of every span, and its targets."""
    every = [batch for _, batch in as_batches(items, tokenizer, 12_000 if network.device.type == "cuda" else 1)]
    table = torch.cat([forward(network, batch.tokens)[0].cpu() for batch in every])
    return Logits.of(table), Logits.of(torch.cat([batch.table for batch in every]))
