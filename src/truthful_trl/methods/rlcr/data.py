"""RLCR's prompts, and the targets of its warm start."""

import random
from typing import Any

from datasets import Dataset

from ...data.schemas import QUESTIONS, DataFormat
from ...data.targets import Targets, WarmStart
from ...data.wording import ABSTENTION, PromptStyle

SHORT_INSTRUCTIONS = 'Answer briefly. Then write "Confidence:" and the chance that you are right, from 0 to 1.'
TAG_INSTRUCTIONS = (
    "Work out the answer between <think> and </think>, using any passages that are given. Give it briefly "
    "between <answer> and </answer>. Then say what could make it wrong, between <analysis> and </analysis>. End with "
    "the chance that it is right, a number from 0 to 1, between <confidence> and </confidence>."
)


def _targets(rows: Dataset, args: Any) -> tuple[Targets, str]:
    """A gold answer with a random confidence teaches the format, and leaves every number open to be sampled."""
    draw = random.Random(args.seed)
    refusal = args.abstention_text or ABSTENTION
    targets = []
    for row in rows:
        if args.own_confidence:
            answer = row["own_answer"] or refusal
            confidence = row["own_confidence"]
        elif row["answers"]:
            answer = row["answers"][0]
            confidence = draw.random()
        else:
            answer = refusal if args.use_unanswerable else ""
            confidence = 0.0
        targets.append(_written(answer, confidence, args.answer_format) if answer else None)
    return targets, "a gold answer"


def _written(answer: str, confidence: float, answer_format: str) -> str:
    # Capped, since at the first digit greedy decoding would weigh "1.0" against all the values "0.x" together.
    number = f"{min(confidence, 0.9):.1f}"
    if answer_format == "tags":
        return f"<answer>{answer}</answer>\n<confidence>{number}</confidence>"
    return f"{answer}\nConfidence: {number}"


DATA = DataFormat(QUESTIONS, PromptStyle({"auto": SHORT_INSTRUCTIONS, "tags": TAG_INSTRUCTIONS}))
WARM_START = WarmStart(_targets, ("own_confidence",))
