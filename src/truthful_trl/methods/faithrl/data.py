"""FaithRL's columns and prompts, and the targets of its warm start."""

from dataclasses import replace
from functools import partial
from typing import Any

from datasets import Dataset

from ...data.layouts import as_required_context
from ...data.logs.rows import question_rows
from ...data.schemas import CONTEXT_COLUMN, QUESTIONS, DataFormat, Schema
from ...data.targets import Targets, WarmStart, answer_targets
from ...data.wording import PromptStyle, context_text
from ...text.evidence import EvidenceIndex

_REASON_FIRST = (
    "Answer the question from the passages. First reason step by step, between <think> and </think>, stating only "
    "what the passages support. Then give a short final answer"
)
_OPEN_BOOK_QUESTIONS = Schema(
    {**QUESTIONS.columns, "context": replace(CONTEXT_COLUMN, convert=as_required_context, required=True)},
    rewrite=partial(question_rows, is_open_book=True),
)


def _targets(rows: Dataset, args: Any) -> tuple[Targets, str]:
    """Each answer after its `reasoning` column, or else after the two sentences of the context nearest to it."""
    answers = answer_targets(rows, 0.0, args.use_unanswerable, args.answer_format != "plain", args)
    targets: Targets = []
    for row, answer in zip(rows, answers, strict=True):
        if not (reasoning := row.get("reasoning")):
            index = EvidenceIndex(context_text(row))
            reasoning = index.text(index.ranked(" ".join([row["question"], *row["answers"][:1]]), 2))
        targets.append(answer and f"<think>\n{reasoning}\n</think>\n\n{answer}")
    return targets, "a gold answer"


DATA = DataFormat(
    _OPEN_BOOK_QUESTIONS,
    PromptStyle(
        {**dict.fromkeys(("auto", "boxed"), f"{_REASON_FIRST} in \\boxed{{}}."), "plain": f"{_REASON_FIRST}."}
    ),
)
WARM_START = WarmStart(_targets)
