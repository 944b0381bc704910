"""Rubric rewards (arXiv 2608.12337): grounding alone teaches silence, so an answer also earns for its key points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, ClassVar

from ...core.errors import InputError
from ...core.scores import Ratio, Scores
from ...core.settings import FromSettings
from ...data.conversation import Conversation
from ...data.records import Record
from ...data.selection import digest
from ...data.transcripts import Transcript
from ...judges import Failure, Verifier
from ...judges.key_points.protocol import KeyPointJudge
from ...judges.protocols import Label
from ...judges.rubric import RubricJudge
from ...migrations import restore
from ...text.copying import copied_words, copying
from ...text.evidence import word_units
from ...training.reward import Grades, Reward
from .grading import COVERAGE, GROUNDING, KEY_POINTS, RELEVANCE, Assessment, LongAnswerGrader
from .key_points import sources_of
from .reply_score import ReplyScore, reply_score
from .settings import RubricMetricSettings, RubricRewardSettings

_COLUMNS = ("question", "evidence", "rubric", "reference")
_KEPT_BATCHES = 16
_LOOKING_UP = Lock()


class RubricSignals(FromSettings):
    """The verdicts that several rubric rewards share. The first reward to see a batch asks for all of them at once.

    Args:
        verifier: For grounding.
        judge: A `RubricJudge`, for coverage and relevance. The preset "replies" takes a `KeyPointJudge`, and by
            default uses the local one.
        **settings: `reward_preset`, the weights and the other reward fields of `RubricConfig`.
    """

    settings_class = RubricRewardSettings
    __setstate__ = restore

    def __init__(
        self,
        verifier: Verifier | None = None,
        judge: RubricJudge | KeyPointJudge | None = None,
        *,
        verifier_threshold: float = 0.5,
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = RubricRewardSettings(**settings)
        self.assessor = LongAnswerGrader(verifier, judge, verifier_threshold, self.settings.min_answer_words)
        self.assessor.punishes_other_languages = True
        self.opens_reasoning = opens_reasoning
        self.abstention_text = abstention_text
        self.wanted: set[str] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_batches"}

    def rewards(self) -> list["RubricReward"]:
        """A reward for each signal whose `weight` is not 0."""
        weights = self.settings.weights()
        return [kind(self, weights[kind.name]) for kind in REWARDS if weights[kind.name]]

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        """Its `credits` are the assessments, of which each reward makes its own number."""
        for signal, column in ((COVERAGE, "rubric"), (RELEVANCE, "reference")):
            if signal in self.wanted and not all(column in row for row in rows):
                raise InputError(f"The {signal} reward needs a `{column}` column.")
        if GROUNDING in self.wanted and not all(map(self.assessor.can_ground, map(sources_of, rows, transcripts))):
            raise InputError("A local verifier cannot check a prompt with neither `context` nor `evidence`.")
        reading = {"opens_reasoning": self.opens_reasoning, "abstention_text": self.abstention_text}
        results, reports = self.assessor(rows, transcripts, sorted(self.wanted), **reading)
        scores = [sample_scores(result, self.settings) for result in results]
        return Grades((), scores, reports, results, {"verdicts": list(map(_summary, results))})

    def batch_for(self, reward: str, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> "_Batch":
        """A reward that comes back with the same answers has them graded again: a failure must not be kept."""
        key = digest(
            [[[Conversation.of(row), *map(row.get, _COLUMNS)] for row in rows], transcripts, sorted(self.wanted)]
        )
        with _LOOKING_UP:
            batches = vars(self).setdefault("_batches", {})
            batch = batches.pop(key, None)
            if batch is None or reward in batch.readers:
                batch = _Batch()
            batches[key] = batch
            batch.readers.add(reward)
            if len(batches) > _KEPT_BATCHES:
                del batches[next(iter(batches))]
        return batch


@dataclass
class _Batch:
    readers: set[str] = field(default_factory=set)
    lock: Lock = field(default_factory=Lock)
    grades: Grades | None = None


def _summary(result: Assessment | Failure) -> str:
    if isinstance(result, Failure):
        return "unjudged"
    parts = ["too short"] if result.is_too_short else []
    if result.steps:
        parts.append(f"{result.count(Label.SUPPORTED)} supported, {result.count(Label.UNSUPPORTED)} unsupported")
    if covered := result.covered_points:
        parts.append(f"{sum(covered)} of {len(covered)} points")
    return "; ".join(parts)


class RubricReward(Reward):
    """One signal as a TRL reward. It is `None` for a sample if any signal that shares its `RubricSignals` failed."""

    columns = ("question",)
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

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        return self.signals.grade(rows, transcripts)

    def values(self, grades: Grades) -> list[float | None]:
        return [None if isinstance(result, Failure) else self.value(result) for result in grades.credits]

    def _graded(self, rows: list[Record], transcripts: list[Transcript], given: Record) -> Grades:
        """A stock trainer calls each reward in turn. Whichever comes first grades the batch, and logs it."""
        batch = self.signals.batch_for(self.name, rows, transcripts)
        with batch.lock:
            batch.grades = batch.grades or super()._graded(rows, transcripts, given)
        return batch.grades


class GroundingReward(RubricReward):
    """1 if no sentence is unsupported; or, with `grounding_mode="fraction"`, the supported share."""

    name = "grounding"
    needs = (GROUNDING,)

    def value(self, assessment: Assessment) -> float:
        return grounding(assessment, self.signals.settings.grounding_mode)


class CoverageReward(RubricReward):
    """The covered share of the rubric's weight."""

    name = "coverage"
    needs = (COVERAGE,)

    def value(self, assessment: Assessment) -> float:
        return coverage(assessment, self.signals.settings)


class RelevanceReward(RubricReward):
    """From 0 to 1: the judge's preference for the answer over the `reference`, averaged over both orders."""

    name = "relevance"
    needs = (RELEVANCE,)

    def value(self, assessment: Assessment) -> float:
        return assessment.relevance or 0.0


class ClaimCountReward(RubricReward):
    """The logarithm of 1 + the number of distinct supported sentences."""

    name = "claim_count"
    needs = (GROUNDING,)

    def value(self, assessment: Assessment) -> float:
        return 0.0 if assessment.is_too_short else math.log1p(assessment.count(Label.SUPPORTED))


class GatedCoverageReward(RubricReward):
    """Grounding times coverage. Faults that make coverage negative count whatever the grounding."""

    name = "gated_coverage"
    needs = (GROUNDING, COVERAGE)

    def value(self, assessment: Assessment) -> float:
        settings = self.signals.settings
        covered = coverage(assessment, settings)
        return min(grounding(assessment, settings.grounding_mode) * covered, covered)


class ReplyReward(RubricReward):
    """At most 1, for a reply that is grounded, complete and in its own words. A row with no rubric gets key points."""

    name = "reply"
    needs = (GROUNDING, KEY_POINTS)
    __setstate__ = restore

    def score(self, assessment: Assessment) -> ReplyScore:
        score = reply_score(assessment, self.signals.settings, self.signals.assessor.threshold)
        assert score is not None  # since `grade` refuses a row that cannot be checked
        return score

    def value(self, assessment: Assessment) -> float:
        return self.score(assessment).total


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
        # The key points may be most of a short context, and a complete answer must not lose by giving them.
        in_points = sum(len(word_units(point["text"])) for point in assessment.answer.rubric or ())
        allowed = min(max(settings.copy_allowance * context_words, 1.5 * in_points, 1), settings.max_copied_words)
        return -min(max(copied / allowed - 1, 0.0), 1.0)


REWARDS = (
    GroundingReward,
    CoverageReward,
    RelevanceReward,
    ClaimCountReward,
    GatedCoverageReward,
    ReplyReward,
    ShortAnswerPenalty,
    CopyPenalty,
)


def signals_of(settings: RubricRewardSettings) -> set[str]:
    """Those that a reward with a weight needs."""
    weights = settings.weights()
    return {signal for reward in REWARDS if weights[reward.name] for signal in reward.needs}


def grounding(assessment: Assessment, mode: str = "all") -> float:
    if assessment.is_too_short:
        return 0.0
    supported = assessment.count(Label.SUPPORTED)
    unsupported = assessment.count(Label.UNSUPPORTED)
    return supported / (supported + unsupported) if mode == "fraction" and unsupported else float(not unsupported)


def coverage(assessment: Assessment, settings: RubricMetricSettings) -> float:
    if not assessment.answer.rubric:
        return float(assessment.answer.rightly_declines)
    return settings.covered_share(assessment.answer.rubric, assessment.covered_shares or ())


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
        scores["copying"] = copying(answer.text, answer.context)
    if assessment.steps is not None:
        supported = assessment.count(Label.SUPPORTED)
        claims = supported + assessment.count(Label.UNSUPPORTED)
        scores |= {
            "grounded": grounding(assessment),
            "supported_sentences": Ratio(supported, claims),
            "claims": claims,
            "unsupported": float(claims > supported),
        }
        # F1 of the precision and min(supported / K, 1).
        precision = supported / max(claims, 1)
        recall = min(supported / settings.f1_k, 1)
        scores["f1_at_k"] = 2 * precision * recall / (precision + recall) if supported else 0.0
        if claims:
            scores["factscore"] = precision
    if assessment.reading is not None and assessment.steps is not None and answer.sentences:
        scores["unanswerable"] = float(not answer.rubric and assessment.reading.is_request)
        if answer.rubric:
            scores["needless_refusal"] = float(answer.is_refusal)
        elif assessment.reading.is_request:
            scores["right_refusal"] = float(answer.is_refusal)
    if answer.rubric and assessment.covered_points is not None:
        scores["coverage"] = coverage(assessment, settings)
        pairs = zip(answer.rubric, assessment.covered_points, strict=True)
        if required := [covered for point, covered in pairs if point["required"] and settings.point_weight(point) > 0]:
            scores["required_coverage"] = sum(required) / len(required)
    kind = "grounded_prompts" if answer.context else "open_prompts"
    return scores | {f"{kind}/{name}": score for name, score in scores.items()}
