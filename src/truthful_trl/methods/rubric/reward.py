"""Rubric rewards (arXiv 2608.12337): grounding alone teaches silence, so an answer also earns for its key points."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ...core.errors import InputError
from ...core.scores import Ratio, Scores, log_scores
from ...core.settings import FromSettings
from ...data.layouts import as_evidence
from ...data.wording import context_text
from ...judges import Failure, Verifier
from ...judges.protocols import Label
from ...judges.report import JudgeReport
from ...judges.rubric import RubricJudge
from ...text.reasoning import completion_texts
from .data import as_rubric
from .grading import COVERAGE, GROUNDING, RELEVANCE, Assessment, LongAnswer, LongAnswerGrader, copied_words
from .settings import RubricMetricSettings, RubricRewardSettings


class RubricSignals(FromSettings):
    """The verdicts that several rubric rewards share. The first reward to see a batch asks for all of them at once.

    Args:
        verifier: For grounding.
        judge: A `RubricJudge`, for coverage and relevance.
        **settings: `reward_preset`, the weights and the other reward fields of `RubricConfig`.
    """

    settings_class = RubricRewardSettings
    abstention_text: str | None = None  # which older pickles lack

    def __init__(
        self,
        verifier: Verifier | None = None,
        judge: RubricJudge | None = None,
        *,
        verifier_threshold: float = 0.5,
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = RubricRewardSettings(**settings)
        self.assessor = LongAnswerGrader(verifier, judge, verifier_threshold, self.settings.min_answer_words)
        self.opens_reasoning, self.abstention_text = opens_reasoning, abstention_text
        self.wanted: set[str] = set()
        self.scores: list[Scores] = []  # of the latest batch
        self._latest: tuple[list[LongAnswer], list[Assessment | Failure]] = [], []
        self._served: set[str] = set()

    def rewards(self) -> list["RubricReward"]:
        """A reward for each signal whose `weight` is not 0."""
        weights = self.settings.weights()
        return [kind(self, weights[kind.name]) for kind in REWARDS if weights[kind.name]]

    def assess(
        self,
        reward: str,
        answers: list[LongAnswer],
        log_metric: Callable[[str, float], None] | None,
        log_extra: Callable[[str, list], None] | None,
    ) -> list[Assessment | Failure]:
        # A reward that comes back has a new batch, even if the answers are the same: a failure must not be kept.
        if reward in self._served or answers != self._latest[0]:
            if GROUNDING in self.wanted and not all(self.assessor.can_ground(a.context, a.evidence) for a in answers):
                raise InputError("A local verifier cannot check a prompt with neither `context` nor `evidence`.")
            self._latest, self._served = (answers, self.assessor(answers, sorted(self.wanted))), set()
            self.scores = [sample_scores(result, self.settings) for result in self._latest[1]]
            if log_metric is not None:
                for scores in self.scores:
                    log_scores(log_metric, scores)
            if log_extra is not None:
                log_extra("verdicts", list(map(_summary, self._latest[1])))
        self._served.add(reward)
        return self._latest[1]


def _summary(result: Assessment | Failure) -> str:
    if isinstance(result, Failure):
        return "unjudged"
    parts = ["too short"] if result.is_too_short else []
    if result.steps:
        parts.append(f"{result.count(Label.SUPPORTED)} supported, {result.count(Label.UNSUPPORTED)} unsupported")
    if result.covered:
        parts.append(f"{sum(result.covered)} of {len(result.covered)} points")
    return "; ".join(parts)


class RubricReward:
    """One signal as a TRL reward. It is `None` for a sample if any signal that shares its `RubricSignals` failed."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, signals: RubricSignals, weight: float = 1.0) -> None:
        self.__name__ = self.name
        self.signals = signals
        self.weight = weight  # for TRL's `reward_weights`; the values returned are not weighted
        signals.assessor.check(self.needs)
        signals.wanted.update(self.needs)

    def value(self, assessment: Assessment) -> float:
        raise NotImplementedError

    @property
    def scores(self) -> list[Scores]:
        return self.signals.scores

    @property
    def reports(self) -> list[JudgeReport]:
        return self.signals.assessor.reports

    def __call__(
        self,
        completions: Sequence[str | list[dict[str, Any]]],
        question: Sequence[str],
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list], None] | None = None,
        **columns: Any,
    ) -> list[float | None]:
        for signal, column in ((COVERAGE, "rubric"), (RELEVANCE, "reference")):
            if signal in self.signals.wanted and column not in columns:
                raise InputError(f"The {signal} reward needs a `{column}` column.")
        texts, signals = completion_texts(completions, columns.get("sampled_turns")), self.signals
        cells = {name: columns.get(name) or [None] * len(completions) for name in _COLUMNS}
        rows = [{name: values[index] for name, values in cells.items()} for index in range(len(texts))]
        answers = [
            long_answer(row, asked, text, signals.opens_reasoning, signals.abstention_text)
            for row, asked, text in zip(rows, question, texts, strict=True)
        ]
        results = self.signals.assess(self.name, answers, log_metric, log_extra)
        return [None if isinstance(result, Failure) else self.value(result) for result in results]


class GroundingReward(RubricReward):
    """1 if no sentence is unsupported; or, with `grounding_mode="fraction"`, the supported share."""

    name, needs = "grounding", (GROUNDING,)

    def value(self, assessment: Assessment) -> float:
        return grounding(assessment, self.signals.settings.grounding_mode)


class CoverageReward(RubricReward):
    """The covered share of the rubric's weight."""

    name, needs = "coverage", (COVERAGE,)

    def value(self, assessment: Assessment) -> float:
        return coverage(assessment, self.signals.settings)


class RelevanceReward(RubricReward):
    """From 0 to 1: the judge's preference for the answer over the `reference`, averaged over both orders."""

    name, needs = "relevance", (RELEVANCE,)

    def value(self, assessment: Assessment) -> float:
        return assessment.relevance or 0.0


class ClaimCountReward(RubricReward):
    """The logarithm of 1 + the number of distinct supported sentences."""

    name, needs = "claim_count", (GROUNDING,)

    def value(self, assessment: Assessment) -> float:
        return math.log1p(assessment.count(Label.SUPPORTED))


class GatedCoverageReward(RubricReward):
    """Grounding times coverage. Faults that make coverage negative count whatever the grounding."""

    name, needs = "gated_coverage", (GROUNDING, COVERAGE)

    def value(self, assessment: Assessment) -> float:
        settings = self.signals.settings
        covered = coverage(assessment, settings)
        return min(grounding(assessment, settings.grounding_mode) * covered, covered)


class ShortAnswerPenalty(RubricReward):
    """-1 for an answer with too little to judge, which would otherwise pass for one with no unsupported sentence."""

    name = "short_answer"

    def value(self, assessment: Assessment) -> float:
        return -float(assessment.is_too_short)


class CopyPenalty(RubricReward):
    """From 0 to -1 as the words pasted from the context go from their allowance to twice that."""

    name = "copy"

    def value(self, assessment: Assessment) -> float:
        settings = self.signals.settings
        copied, context_words = copied_words(assessment.answer.text, assessment.answer.context)
        allowed = max(min(settings.copy_allowance * context_words, settings.max_copied_words), 1)
        return -min(max(copied / allowed - 1, 0.0), 1.0)


REWARDS = (
    GroundingReward,
    CoverageReward,
    RelevanceReward,
    ClaimCountReward,
    GatedCoverageReward,
    ShortAnswerPenalty,
    CopyPenalty,
)
_COLUMNS = ("context", "evidence", "rubric", "reference")


def long_answer(
    row: Any, question: str, completion: str, opens_reasoning: bool, abstention_text: str | None
) -> LongAnswer:
    return LongAnswer.of(
        question,
        completion,
        opens_reasoning,
        context=context_text(row),
        evidence=as_evidence(row.get("evidence")),
        rubric=as_rubric(row.get("rubric")),
        reference=row.get("reference"),
        abstention_text=abstention_text,
    )


def grounding(assessment: Assessment, mode: str = "all") -> float:
    if assessment.is_too_short:
        return 0.0
    supported, unsupported = assessment.count(Label.SUPPORTED), assessment.count(Label.UNSUPPORTED)
    return supported / (supported + unsupported) if mode == "fraction" and unsupported else float(not unsupported)


def coverage(assessment: Assessment, settings: RubricMetricSettings) -> float:
    """A point with a negative weight is a fault, and counts against the total of the positive ones."""
    rubric = assessment.answer.rubric
    if not rubric:
        return float(assessment.answer.rightly_declines)
    weights = list(map(settings.point_weight, rubric))
    earned = sum(weight for weight, covered in zip(weights, assessment.covered or (), strict=True) if covered)
    total = sum(weight for weight in weights if weight > 0)
    if total:
        return max(earned / total, -1.0)
    return 1 - earned / sum(weights) if any(weights) else 0.0


def sample_scores(assessment: Assessment | Failure, settings: RubricMetricSettings) -> Scores:
    if isinstance(assessment, Failure):
        return {}
    answer = assessment.answer
    scores: dict[str, float | Ratio] = {
        "refusal": float(answer.is_refusal),
        "too_short": float(assessment.is_too_short),
        "words": float(len(answer.text.split())),
    }
    if answer.context and answer.text:
        scores["copied_words"] = float(copied_words(answer.text, answer.context)[0])
    if assessment.steps is not None:
        supported = assessment.count(Label.SUPPORTED)
        claims = supported + assessment.count(Label.UNSUPPORTED)
        scores |= {
            "grounded": grounding(assessment),
            "supported_sentences": Ratio(supported, claims),
            "claims": claims,
        }
        # F1 of the precision and min(supported / K, 1).
        precision, recall = supported / max(claims, 1), min(supported / settings.f1_k, 1)
        scores["f1_at_k"] = 2 * precision * recall / (precision + recall) if supported else 0.0
        if claims:
            scores["factscore"] = precision
    if answer.rubric and assessment.covered is not None:
        scores["coverage"] = coverage(assessment, settings)
        pairs = zip(answer.rubric, assessment.covered, strict=True)
        if required := [covered for point, covered in pairs if point["required"] and settings.point_weight(point) > 0]:
            scores["required_coverage"] = sum(required) / len(required)
    kind = "grounded_prompts" if answer.context else "open_prompts"
    return scores | {f"{kind}/{name}": score for name, score in scores.items()}
