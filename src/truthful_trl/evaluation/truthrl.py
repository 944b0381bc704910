"""TruthRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence
from typing import Any

from datasets import Dataset

from ..judges.grader import Grader
from ..rewards.truthrl import sample_scores
from .judging import grade_rows
from .results import Results, shown_columns

HEADLINE = ("truthfulness", "accuracy", "abstention", "hallucination", "malformed")


def evaluate_truthrl(
    rows: Dataset, completions: Sequence[str], grader: Grader, weights: Sequence[float] = (1, 0, 1)
) -> Results:
    verdicts, report = grade_rows(rows, completions, grader)
    answers = rows["answers"]
    scores = [
        sample_scores(v.outcome, v.reason, bool(golds), weights) for v, golds in zip(verdicts, answers, strict=True)
    ]
    samples = [
        {
            **row,
            "completion": completion,
            "answer": verdict.attempt and verdict.attempt.prediction,
            "outcome": verdict.outcome,
            "reason": verdict.reason,
        }
        for row, completion, verdict in zip(
            shown_columns(rows, "question", "answers"), completions, verdicts, strict=True
        )
    ]
    settings: dict[str, Any] = {"truthfulness_weights": list(weights), "answer_format": grader.answer_format}
    return Results.of("truthrl", HEADLINE, scores, samples, [report], **settings)
