"""Canonical rows to the targets of supervised training. A row whose target is `None` is left out."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datasets import Dataset, IterableDataset

from ..text.evidence import word_units
from ..text.normalize import has_phrase, is_yes_or_no
from .left_out import rows_where
from .records import Record
from .transcripts import evidence_text
from .wording import ABSTENTION

Targets = list[str | None]
LOST_ANSWER = "`max_prompt_length` cut its context, and the rest does not show its answer"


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
    answers = list(rows["answers"])
    refusal = args.abstention_text or ABSTENTION
    answerable = [index for index, golds in enumerate(answers) if golds]
    replaced = set(random.Random(args.seed).sample(answerable, round(abstention_rate * len(answerable))))
    targets: Targets = []
    for index, golds in enumerate(answers):
        answer = golds[0] if golds and index not in replaced else refusal
        target = f"\\boxed{{{answer}}}" if boxed else answer
        targets.append(target if golds or use_unanswerable else None)
    return targets


def lost_its_answer(row: Record) -> bool:
    """Whether the context was cut, and what is left shows none of the gold answers. No text shows a bare yes or no."""
    if not row.get("context_cut") or not row.get("answers"):
        return False
    shown = word_units(evidence_text(row))
    return not any(has_phrase(shown, word_units(gold)) for gold in row["answers"] if not is_yes_or_no(gold))


def without_lost_answers(rows: Dataset | IterableDataset) -> Dataset | IterableDataset:
    """On such a row, a reward would punish a right abstention and pay for a guess."""
    none_left = "No row is left to train on. Raise `max_prompt_length`."
    if "context_cut" not in next(iter(rows)):
        return rows
    if isinstance(rows, Dataset) and not any(rows["context_cut"]):
        return rows
    return rows_where(rows, _keeps_its_answer, LOST_ANSWER, none_left)


def _keeps_its_answer(row: Record) -> bool:
    return not lost_its_answer(row)
