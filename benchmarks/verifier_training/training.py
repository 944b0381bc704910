"""The loss and the training loop of the local judge's network."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from truthful_trl.generation.prefix_sharing.attention import without_cudnn_attention
from truthful_trl.judges.grounding.int8 import Int8Linear, Int8Matrix
from truthful_trl.judges.grounding.network import OUTPUTS, UNSUPPORTED, Logits, Network
from truthful_trl.judges.grounding.tokens import Kind, Tokens, Window, as_tokens, batches, size_of, spans_of

WINDOWS_PER_STEP, _WARM_UP = 16, 20
_RATES = {"updates": 7e-4, "attention": 1e-2, "features": 2e-3}
_RATES |= {"token_head": 5e-4, "span_head": 5e-4, "match_head": 1e-2}
_WEIGHTS = {Kind.QUESTION: 1.0, Kind.SOURCE: 0.3, Kind.POINT: 0.4, Kind.REPLY: 0.25}  # a window has many of some


class Item(NamedTuple):
    """A window with its targets, which are NaN where nothing is known."""

    window: Window
    table: np.ndarray  # as `Logits`. Of a verdict or a role, each that is right is 1.
    wrong: np.ndarray  # for each token

    @classmethod
    def unlabelled(cls, window: Window) -> "Item":
        shapes = (len(spans_of(window)), OUTPUTS), size_of(window)
        return cls(window, *(np.full(shape, np.nan, dtype=np.float16) for shape in shapes))

    @property
    def has_unsupported(self) -> bool:
        return bool((self.table[:, UNSUPPORTED] == 1).any())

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


class _ThroughInt8(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, hidden: Tensor, layer: "FrozenInt8") -> Tensor:
        context.layer = layer
        return layer.ahead(hidden)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back.times(gradient), None


class FrozenInt8(nn.Module):
    """A layer of the base model that also passes gradients back in 8 bits."""

    def __init__(self, linear: nn.Linear, typical_inputs: Tensor) -> None:
        super().__init__()
        self.ahead, self.back = Int8Linear(linear, typical_inputs), Int8Matrix(linear.weight.T)

    def forward(self, hidden: Tensor) -> Tensor:
        return _ThroughInt8.apply(hidden, self)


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


def _batches(network: Network, tokenizer: Any, items: Sequence[Item]) -> list[Batch]:
    return [batch for _, batch in as_batches(items, tokenizer, 1 if network.device.type == "cpu" else 12_000)]


def _workers(network: Network) -> ThreadPoolExecutor:
    """On a CPU, a row for each core is faster than all cores on each row."""
    count = os.cpu_count() if network.device.type == "cpu" else 1
    return ThreadPoolExecutor(count, initializer=partial(torch.set_num_threads, 1))


def train(network: Network, tokenizer: Any, items: Sequence[Item], checkpoint: Path, speed: float = 1.0) -> None:
    """One pass over the items, in their order. `speed` scales the learning rates."""
    named = dict(network.trained.named_parameters())
    groups = [{"params": [p for n, p in named.items() if n.startswith(part)], "lr": lr} for part, lr in _RATES.items()]
    optimizer, done = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True), 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.trained.load_state_dict(weights)
        optimizer.load_state_dict(moments)

    def gradients(batch: Batch) -> tuple[float, Sequence[Tensor]]:
        loss = loss_of(network, batch)
        return loss.item(), torch.autograd.grad(loss, list(named.values()), materialize_grads=True)

    steps, total, started = len(items) // WINDOWS_PER_STEP, 0.0, time.perf_counter()
    with without_cudnn_attention(), _workers(network) as pool:
        for step in range(done + 1, steps + 1):
            drawn = items[(step - 1) * WINDOWS_PER_STEP : step * WINDOWS_PER_STEP]
            losses, found = zip(*pool.map(gradients, _batches(network, tokenizer, drawn)), strict=True)
            for weight, own in zip(named.values(), zip(*found, strict=True), strict=True):
                weight.grad = sum(own)
            torch.nn.utils.clip_grad_norm_(named.values(), 1.0)
            for group, rate in zip(optimizer.param_groups, _RATES.values(), strict=True):
                group["lr"] = speed * rate * min(step / _WARM_UP, 1.0, 1.25 * (steps + 1 - step) / steps)
            optimizer.step()
            total += sum(losses)
            if step % 10 == 0 or step == steps:
                seconds = time.perf_counter() - started
                print(f"step {step} of {steps}: loss {total / (step - done):.3f}, {seconds:.0f} s", flush=True)
                total, done, partly = 0.0, step, checkpoint.with_suffix(".new")
                torch.save((step, network.trained.state_dict(), optimizer.state_dict()), partly)
                partly.replace(checkpoint)


def predictions(network: Network, tokenizer: Any, items: Sequence[Item]) -> tuple[Logits, Logits]:
    """The logits of every span, in order, and its targets."""

    @torch.no_grad()
    def table_of(batch: Batch) -> Tensor:
        return forward(network, batch.tokens)[0].cpu()

    every = [batch for item in items for batch in _batches(network, tokenizer, [item])]
    with _workers(network) as pool:
        found = torch.cat(list(pool.map(table_of, every)))
    return Logits.of(found), Logits.of(torch.cat([batch.table for batch in every]))
