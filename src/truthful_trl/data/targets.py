"""Canonical rows to the targets of supervised training. A row whose target is `None` is left out."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from ..text.normalize import is_yes_or_no
from .records import Record
from .transcripts import evidence_text
from .wording import ABSTENTION

Targets = list[str | None]


@dataclass(frozen=True)
class WarmStart:
    # From the rows and a `WarmStartConfig`: each row's target, and what a row without one lacks.
    targets: Callable[[Dataset, Any], tuple[Targets, str]]
    options: tuple[str, ...] = ("replay_dataset",)  # those that it reads, of the ones that only some methods do


def answer_targets(rows: Dataset, abstention_rate: float, use_unanswerable: bool, boxed: bool, args: Any) -> Targets:
    """The first gold answer, or an abstention.

    Args:
        abstention_rate: The share of gold answers, picked at random, that are replaced by an abstention. This teaches
            the model how to abstain and leaves when to reinforcement learning.
        use_unanswerable: Whether unanswerable rows are kept, with an abstention as their target.
        args: For its `seed` and `abstention_text`.
    """
    answers, refusal = list(rows["answers"]), args.abstention_text or ABSTENTION
    answerable = [index for index, golds in enumerate(answers) if golds]
    replaced = set(random.Random(args.seed).sample(answerable, round(abstention_rate * len(answerable))))
    targets = [golds[0] if golds and index not in replaced else refusal for index, golds in enumerate(answers)]
    return [
        None if not (golds or use_unanswerable) else f"\\boxed{{{target}}}" if boxed else target
        for golds, target in zip(answers, targets, strict=True)
    ]


def lost_its_answer(row: Record) -> bool:
    """Whether the context was cut, and what is left has none of the gold answers."""
    if not row.get("context_cut") or not row["answers"]:
        return False
    shown = evidence_text(row).casefold()
    return not any(is_yes_or_no(gold) or gold.casefold() in shown for gold in row["answers"])
