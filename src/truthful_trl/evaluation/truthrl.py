"""TruthRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence

from datasets import Dataset

from ..judges.grader import Grader
from ..rewards.truthrl import sample_scores
from .judging import grade_rows
from .rates import intervals, rates
from .results import Results

HEADLINE = ("truthfulness", "accuracy", "abstention", "hallucination", "malformed")


def evaluate_truthrl(
    rows: Dataset, completions: Sequence[str], grader: Grader, weights: Sequence[float] = (1, 0, 1)
) -> Results:
    verdicts, report = grade_rows(rows, completions, grader)
    answers = rows["answers"]
    scores = [
        sample_scores(v.outcome, v.reason, bool(golds), weights) for v, golds in zip(verdicts, answers, strict=True)
    ]
    metrics = {
        "method": "truthrl",
        "n": len(rows),
        "unjudged": sum(not score for score in scores),
        **dict.fromkeys(HEADLINE),  # null if nothing got a verdict
        **rates(scores),
        "intervals": intervals(scores),
        "truthfulness_weights": list(weights),
        "answer_format": grader.answer_format,
    }
    shown = [name for name in ("id", "question", "answers", "context_cut") if name in rows.column_names]
    samples = [
        {
            **row,
            "completion": completion,
            "answer": verdict.attempt and verdict.attempt.prediction,
            "outcome": verdict.outcome,
            "reason": verdict.reason,
        }
        for row, completion, verdict in zip(rows.select_columns(shown), completions, verdicts, strict=True)
    ]
    return Results(metrics, samples, report)
