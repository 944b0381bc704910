"""Canonical rows to the prompt-completion pairs of supervised training."""

import random

from datasets import Dataset

from ..errors import InputError
from .prompts import ABSTENTION


def supervised_pairs(rows: Dataset, abstention_rate: float, use_unanswerable: bool, boxed: bool, seed: int) -> Dataset:
    """Pairs whose target is the first gold answer, or an abstention.

    Args:
        rows: Canonical rows with prompts.
        abstention_rate: The share of gold answers, picked at random, that give way to an abstention. This teaches
            the model how to abstain and leaves when to reinforcement learning.
        use_unanswerable: Whether unanswerable rows are kept, with an abstention as their target.
    """
    answers = list(rows["answers"])
    answerable = [index for index, golds in enumerate(answers) if golds]
    replaced = set(random.Random(seed).sample(answerable, round(abstention_rate * len(answerable))))
    pairs = []
    for index, (prompt, golds) in enumerate(zip(rows["prompt"], answers, strict=True)):
        if golds or use_unanswerable:
            target = golds[0] if golds and index not in replaced else ABSTENTION
            if boxed:
                target = f"\\boxed{{{target}}}"
            completion = f" {target}" if isinstance(prompt, str) else [{"role": "assistant", "content": target}]
            pairs.append({"prompt": prompt, "completion": completion})
    if not pairs:
        raise InputError("No row has a gold answer, so there is nothing to warm start on.")
    return Dataset.from_list(pairs)
