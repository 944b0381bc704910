"""TruthRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from datasets import Dataset

from ...data.records import Record
from ...evaluation.base import Evaluation, Scorer
from ...evaluation.judging import grade_rows
from ...evaluation.results import Results, shown_columns
from ...judges.grading import AnswerGrader
from ...judges.protocols import AnswerJudge
from ...judges.settings import JudgeSettings
from ...models import pick_device
from ...scores import Scores
from .reward import TruthfulnessSettings, sample_scores

HEADLINE = ("truthfulness", "accuracy", "abstention", "hallucination", "malformed")


@dataclass(kw_only=True)
class TruthRLEvaluation(TruthfulnessSettings, JudgeSettings, Evaluation):
    method = "truthrl"
    headline = HEADLINE

    def scorer(self, rows: Dataset, judge: AnswerJudge | None = None) -> Scorer:
        ready = self.build_judge(pick_device(self.use_cpu), judge)
        return lambda rows, completions: evaluate_truthrl(
            rows, completions, AnswerGrader(ready, self.answer_format), self.truthfulness_weights
        )

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        extra = ("abstention_precision", "abstention_recall") if "abstention_recall" in metrics else ()
        return (*HEADLINE, *extra)

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return sample_scores("abstention", "declines", bool(sample["answers"]), metrics["truthfulness_weights"])


def evaluate_truthrl(
    rows: Dataset, completions: Sequence[str], grader: AnswerGrader, weights: Sequence[float] = (1, 0, 1)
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
