"""Truthfulness as an `evaluate` metric. The library runs a copy of this file, so its imports are absolute."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from truthful_trl.evaluation.short_answers import evaluate_answers
from truthful_trl.judges.grading import AnswerGrader
from truthful_trl.judges.local import LocalJudge


class Truthfulness(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description="The share of correct answers minus the share of wrong ones. An abstention is neither.",
            inputs_description="A completion and a list of gold answers for each example; an empty list is an "
            "unanswerable question. Optionally `questions`, a `judge`, `answer_format` and `weights`.",
            citation="",
            features=datasets.Features({"predictions": text, "references": datasets.List(text)}),
        )

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        questions: Sequence[str] | None = None,
        judge: Any = None,
        answer_format: str = "auto",
        weights: Sequence[float] = (1, 0, 1),
    ) -> dict[str, Any]:
        rows = datasets.Dataset.from_dict({"question": questions or [""] * len(references), "answers": references})
        grader = AnswerGrader(LocalJudge() if judge is None else judge, answer_format)
        return evaluate_answers(rows, list(predictions), grader, weights).metrics
