"""TruthRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from datasets import Dataset

from ...data.records import Record
from ...evaluation.base import Evaluation, Scorer
from ...evaluation.jobs import judge_in_parts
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
        grader = AnswerGrader(
            self.build_judge(pick_device(self.use_cpu), judge), self.answer_format, False, self.abstention_text
        )
        return partial(evaluate_truthrl, grader=grader, weights=self.truthfulness_weights)

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        extra = ("abstention_precision", "abstention_recall") if "abstention_recall" in metrics else ()
        return (*HEADLINE, *extra)

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return sample_scores("abstention", "declines", bool(sample["answers"]), metrics["truthfulness_weights"])


def evaluate_truthrl(
    rows: Dataset, completions: Sequence[str], grader: AnswerGrader, weights: Sequence[float] = (1, 0, 1)
) -> Results:
    verdicts, reports = judge_in_parts(grader, rows["question"], rows["answers"], completions, rows, size=256)
    samples, scores = shown_columns(rows, "question", "answers"), []
    for sample, completion, verdict in zip(samples, completions, verdicts, strict=True):
        sample.update(completion=completion, **verdict.record())
        scores.append(sample_scores(verdict.outcome, verdict.reason, bool(sample["answers"]), weights))
    settings: dict[str, Any] = {"truthfulness_weights": list(weights), "answer_format": grader.answer_format}
    return Results.of("truthrl", HEADLINE, scores, samples, reports, **settings)
