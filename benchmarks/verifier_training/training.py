"""The loss and the training loop."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from truthful_trl.judges.grounding.inputs import Source, Window, as_tokens, packs, windows
from truthful_trl.judges.grounding.network import UNSUPPORTED, Network

from .examples import NOT_WRONG, Example, Line

_PACKS_PER_STEP, _WARM_UP = 6, 20
# With 2.5e-3 for the updates, the loss rose again after 250 steps.
_RATES = {"updates": 6e-4, "attention": 1e-2, "matches": 2e-3}
_RATES |= {"token_head": 5e-4, "sentence_head": 5e-4, "match_head": 1e-2}

Entry = tuple[list[Line], Window]  # a reply's sentences, and one of its windows
Pack = list[Entry]


def entries(examples: Iterable[Example], tokenizer: Any) -> Iterator[Entry]:
    for example in examples:
        source = Source(tokenizer, example.context)
        for reply in example.replies:
            lines = reply.lines
            yield from ((lines, window) for window in windows(source, reply.question, [line.text for line in lines]))


def has_bf16(device: torch.device) -> bool:
    return device.type != "cpu" or torch.cpu._is_avx512_bf16_supported()


def forward(network: Network, tokenizer: Any, pack: Pack) -> tuple[torch.Tensor, torch.Tensor]:
    with torch.autocast(network.device.type, torch.bfloat16, enabled=has_bf16(network.device)):
        logits, marks = network(as_tokens(tokenizer, [window for _, window in pack], network.device))
    return logits.float(), marks.float()


def _targets(lines: list[Line], window: Window, tokenizer: Any) -> Iterator[tuple[tuple[int, ...], list[float]]]:
    """Each piece's right verdicts, and for each token 1 if it is wrong, 0 if not, or NaN if that is unknown."""
    for piece in window:
        unknown = [torch.nan] * len(piece.ids)
        if piece.number is None or sum(other.number == piece.number for other in window) > 1:
            yield (), unknown
            continue
        line = lines[piece.number]
        places = tokenizer(line.text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True)
        wrong = [float(any(line.wrong[start:end])) for start, end in places["offset_mapping"]]
        yield line.verdicts, wrong if len(wrong) == len(unknown) and len(line.verdicts) < 4 else unknown


def loss_of(network: Network, tokenizer: Any, pack: Pack) -> torch.Tensor:
    logits, marks = forward(network, tokenizer, pack)
    rows, losses, targets = iter(logits.log_softmax(dim=1)), [], []
    for lines, window in pack:
        passes = []
        for (verdicts, wrong), piece in zip(_targets(lines, window, tokenizer), window, strict=True):
            row = next(rows)
            targets += [*[torch.nan] * (len(piece.evidence) + 2), *wrong, torch.nan]
            if len(verdicts) == 4:
                passes.append(row[list(NOT_WRONG)].logsumexp(dim=0))
            elif verdicts:
                losses.append(-row[list(verdicts)].logsumexp(dim=0))
        if passes:  # at least one of these sentences is unsupported
            losses.append(-torch.log(1e-6 - torch.expm1(sum(passes).clamp(max=0))))
    wanted = marks.new_tensor(targets)
    known = ~wanted.isnan()
    by_token = binary_cross_entropy_with_logits(
        marks[known], wanted[known], reduction="sum", pos_weight=marks.new_tensor(2.0)
    )
    return (sum(losses) + by_token / 24) / 8


def train(network: Network, tokenizer: Any, packed: list[Pack], speed: float, checkpoint: Path, workers: int) -> None:
    """One pass over the packs. `speed` scales the learning rates."""
    named, steps = dict(network.trained.named_parameters()), len(packed) // _PACKS_PER_STEP
    groups = [{"params": [p for n, p in named.items() if n.startswith(part)], "lr": lr} for part, lr in _RATES.items()]
    optimizer, done = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True), 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.trained.load_state_dict(weights)
        optimizer.load_state_dict(moments)

    def gradients(pack: Pack) -> tuple[float, Sequence[torch.Tensor]]:
        loss = loss_of(network, tokenizer, pack)
        return loss.item(), torch.autograd.grad(loss, list(named.values()), materialize_grads=True)

    mean_loss, started = 0.0, time.perf_counter()
    # On a CPU, a pack for each core is faster than all cores on each pack.
    with ThreadPoolExecutor(workers, initializer=partial(torch.set_num_threads, 1)) as pool:
        for step in range(done + 1, steps + 1):
            batch = sorted(packed[(step - 1) * _PACKS_PER_STEP : step * _PACKS_PER_STEP], key=size, reverse=True)
            losses, found = zip(*pool.map(gradients, batch), strict=True)
            for weight, own in zip(named.values(), zip(*found, strict=True), strict=True):
                weight.grad = sum(own) / len(batch)
            torch.nn.utils.clip_grad_norm_(named.values(), 1.0)
            for group, rate in zip(optimizer.param_groups, _RATES.values(), strict=True):
                group["lr"] = speed * rate * min(step / _WARM_UP, 1.0, 1.25 * (steps + 1 - step) / steps)
            optimizer.step()
            mean_loss += (sum(losses) / len(batch) - mean_loss) / min(step - done, 25)
            if step % 10 == 0 or step == steps:
                print(
                    f"step {step} of {steps}: loss {mean_loss:.3f}, {time.perf_counter() - started:.0f} s", flush=True
                )
                torch.save(
                    (step, network.trained.state_dict(), optimizer.state_dict()),
                    partly := checkpoint.with_suffix(".new"),
                )
                partly.replace(checkpoint)


@torch.no_grad()
def doubts(network: Network, tokenizer: Any, example: Example) -> list[list[tuple[Line, float]]]:
    """For each reply, its sentences with their log odds of being unsupported."""
    found: dict[int, dict[int, tuple[Line, float]]] = {}
    for pack in packs(list(entries([example], tokenizer))):
        logits, _ = forward(network, tokenizer, pack)
        odds = logits[:, UNSUPPORTED] - logits[:, list(NOT_WRONG)].logsumexp(dim=1)
        places = ((lines, piece.number) for lines, window in pack for piece in window)
        for (lines, number), own in zip(places, odds.tolist(), strict=True):
            reply = found.setdefault(id(lines), {})
            if number is not None and own > reply.get(number, (None, -math.inf))[1]:
                reply[number] = lines[number], own
    return [list(reply.values()) for reply in found.values()]


def size(pack: Pack) -> int:
    return sum(piece.size for _, window in pack for piece in window)
