"""Canonical rows to the targets of supervised training. A row whose target is `None` is left out."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset

from ..errors import InputError
from ..text.candidates import is_yes_or_no
from ..text.evidence import EvidenceIndex
from ..text.quotes import read_detection, write_quotes
from .instructions import ABSTENTION
from .prompts import context_text
from .spans import gold_spans

Targets = list[str | None]


def answer_targets(rows: Dataset, abstention_rate: float, use_unanswerable: bool, boxed: bool, seed: int) -> Targets:
    """The first gold answer, or an abstention.

    Args:
        abstention_rate: The share of gold answers, picked at random, that give way to an abstention. This teaches
            the model how to abstain and leaves when to reinforcement learning.
        use_unanswerable: Whether unanswerable rows are kept, with an abstention as their target.
    """
    answers = list(rows["answers"])
    answerable = [index for index, golds in enumerate(answers) if golds]
    replaced = set(random.Random(seed).sample(answerable, round(abstention_rate * len(answerable))))
    targets = [golds[0] if golds and index not in replaced else ABSTENTION for index, golds in enumerate(answers)]
    return [
        None if not (golds or use_unanswerable) else f"\\boxed{{{target}}}" if boxed else target
        for golds, target in zip(answers, targets, strict=True)
    ]


def knowledge_targets(rows: Dataset, uses_traces: bool, boxed: bool) -> Targets:
    """R-Tuning's: an abstention for what the model does not know. RFT's: the same, in its own words if it has any."""
    for column in ("out_of_knowledge", "trace")[: 1 + uses_traces]:
        if column not in rows.column_names:
            raise InputError(f"This baseline needs the column `{column}`, which `truthful-trl probe` adds.")
    plain = [row["answers"][0] if row["answers"] and not row["out_of_knowledge"] else ABSTENTION for row in rows]
    targets: Targets = [f"\\boxed{{{target}}}" if boxed else target for target in plain]
    return [trace or target for trace, target in zip(rows["trace"], targets, strict=True)] if uses_traces else targets


def reasoning_targets(rows: Dataset, answers: Targets) -> Targets:
    """Each answer after its `reasoning` column, or else after the two sentences of the context nearest to it."""
    targets: Targets = []
    for row, answer in zip(rows, answers, strict=True):
        if row.get("context_cut") and _lost_its_answer(row):
            answer = None
        if not (reasoning := row.get("reasoning")):
            index = EvidenceIndex(context_text(row))
            reasoning = index.text(index.ranked(" ".join([row["question"], *row["answers"][:1]]), 2))
        targets.append(answer and f"<think>\n{reasoning}\n</think>\n\n{answer}")
    return targets


def _lost_its_answer(row: Mapping[str, Any]) -> bool:
    shown = context_text(row).casefold()
    return bool(row["answers"]) and not any(is_yes_or_no(gold) or gold.casefold() in shown for gold in row["answers"])


def long_answer_targets(rows: Dataset) -> Targets:
    return [row.get("answer") or row.get("reference") or None for row in rows]


def span_targets(rows: Dataset) -> Targets:
    return [write_quotes(row["response"], gold_spans(row["response"], row["spans"])) for row in rows]


def good_traces(rows: Dataset, traces: Sequence[str | None], min_f1: float) -> Targets:
    """The traces that parse, and find enough of the gold spans."""
    kept: Targets = []
    for row, trace in zip(rows, traces, strict=True):
        detection = read_detection(trace or "", row["response"])
        is_good = detection.spans is not None and detection.f1(gold_spans(row["response"], row["spans"])) >= min_f1
        kept.append(trace if is_good else None)
    return kept


def supervised_pairs(rows: Dataset, targets: Targets, lacking: str) -> Dataset:
    """`lacking` says what a row without a target lacks."""
    pairs = [
        {
            "prompt": prompt,
            "completion": f" {target}" if isinstance(prompt, str) else [{"role": "assistant", "content": target}],
        }
        for prompt, target in zip(rows["prompt"], targets, strict=True)
        if target is not None
    ]
    if not pairs:
        raise InputError(f"No row has {lacking}, so there is nothing to warm start on.")
    return Dataset.from_list(pairs)
