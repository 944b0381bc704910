"""TruthRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence

from datasets import Dataset
from tqdm.auto import tqdm

from ..judges.grader import Grader
from ..judges.settings import describe_judge
from ..rewards.truthrl import sample_scores
from .rates import intervals, rates
from .results import Results

HEADLINE = ("truthfulness", "accuracy", "abstention", "hallucination", "malformed")
_JUDGING_BATCH = 512


def evaluate_truthrl(
    rows: Dataset, completions: Sequence[str], grader: Grader, weights: Sequence[float] = (1, 0, 1)
) -> Results:
    questions, answers = list(rows["question"]), list(rows["answers"])
    verdicts = []
    with tqdm(total=len(rows), desc="Judging", unit="answer") as progress:
        for start in range(0, len(rows), _JUDGING_BATCH):
            part = slice(start, start + _JUDGING_BATCH)
            verdicts += grader(questions[part], answers[part], completions[part])
            progress.update(len(completions[part]))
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
        "judge": describe_judge(grader.judge),
    }
    shown = [name for name in ("id", "question", "answers", "context_cut") if name in rows.column_names]
    samples = [
        {
            **row,
            "completion": completion,
            "answer": verdict.answer,
            "outcome": verdict.outcome,
            "reason": verdict.reason,
        }
        for row, completion, verdict in zip(rows.select_columns(shown), completions, verdicts, strict=True)
    ]
    return Results(metrics, samples)
