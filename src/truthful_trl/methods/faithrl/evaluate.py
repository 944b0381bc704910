"""FaithRL's metrics, from the verdicts that also give its reward."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from datasets import Dataset

from ...core.scores import Scores
from ...core.settings import setting
from ...data.records import Record
from ...evaluation.base import Evaluation, Scorer
from ...evaluation.jobs import judge_in_parts
from ...evaluation.results import Results, shown_columns
from ...generation.models import pick_device
from ...judges import Failure, Outcome
from ...judges.grading import AnswerGrader
from ...judges.settings import VerifierSettings
from .grading import Chain, ReasoningGrader

HEADLINE = (
    "accuracy",
    "f1",
    "faithful_answers",
    "faithful_chains",
    "unsupported_sentences",
    "correct_and_faithful",
    "correct_but_unfaithful",
    "empty_chains",
    "chain_sentences",
    "malformed",
)


@dataclass(kw_only=True)
class FaithRLEvaluation(VerifierSettings, Evaluation):
    method = "faithrl"
    headline = HEADLINE
    plot = ("accuracy", "faithful_chains")

    neutral_steps: bool = setting(True, "A sentence that states no fact is left out. If false it is unsupported.")

    def scorer(self, rows: Dataset) -> Scorer:
        device = pick_device(self.use_cpu)
        answers = AnswerGrader(self.build_judge(device), self.answer_format, False, self.abstention_text)
        grader = ReasoningGrader(answers, self.build_verifier(device), self.verifier_threshold, self.neutral_steps)
        return partial(evaluate_faithrl, grader=grader)

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return dict.fromkeys(("correct_and_faithful", "accuracy"), float(not sample["answers"]))


def evaluate_faithrl(rows: Dataset, completions: Sequence[str], grader: ReasoningGrader) -> Results:
    chains, reports = judge_in_parts(grader, rows, completions, verify_answers=True)
    samples = shown_columns(rows, "question", "answers")
    for sample, completion, chain in zip(samples, completions, chains, strict=True):
        sample.update(completion=completion, **_record(chain))
    scores: list[Scores] = [{} if isinstance(chain, Failure) else chain.scores() for chain in chains]
    settings: dict[str, Any] = {
        "answer_format": grader.grader.answer_format,
        "verifier_threshold": grader.threshold,
        "neutral_steps": grader.neutral_steps,
    }
    return Results.of("faithrl", HEADLINE, scores, samples, reports, **settings)


def _record(chain: Chain | Failure) -> dict[str, Any]:
    if isinstance(chain, Failure):
        return {"outcome": Outcome.UNJUDGED, "reason": chain.cause}
    steps = [step.record() for step in chain.steps or ()]
    return {**chain.answer.record(), "f1": chain.f1, "faithful_answer": chain.answer_is_supported, "sentences": steps}
