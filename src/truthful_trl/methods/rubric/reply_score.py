"""The reward for an assistant's reply: the rubric paper's sum, on the conversation's key points."""

from collections.abc import Sequence
from typing import NamedTuple

from ...judges.key_points.protocol import Reading, Role
from ...judges.protocols import Label
from ...text.copying import copied_words
from ...text.evidence import word_units
from .grading import Assessment, LongAnswer
from .settings import RubricMetricSettings

_GROUNDING = 0.5  # this and the next two are the paper's weights
_COVERAGE = 0.4
_RELEVANCE = 0.1
_QUOTING = 0.1  # the cost of pasted text
_DUMPING = 0.65  # its extra cost if it is all of the sources
_EVADING = 0.25  # the share of its grounding that a reply earns if it makes no point
_ASIDE = 0.25  # the credit of a true sentence that makes no point
_FREE_SMALL_TALK = 20  # words, so that an assistant keeps its greetings


class ReplyScore(NamedTuple):
    total: float
    sentences: list[float]  # the credit of each of the reply's sentences
    coverage: float


def reply_score(assessment: Assessment, settings: RubricMetricSettings, threshold: float) -> ReplyScore | None:
    """`None` if the reply had no sources to be checked against."""
    answer = assessment.answer
    reading = assessment.reading
    if reading is None or assessment.steps is None:
        return None
    # The surer the verifier is of a flag, the more it costs. A sentence that passes costs nothing, so length is free.
    flagged = {s.sentence: (s.support or 0.0) / threshold for s in assessment.steps if s.label is Label.UNSUPPORTED}
    groundings = [flagged.get(sentence, 1.0) for sentence in answer.sentences]
    if groundings:
        groundings[0] = min(groundings[0], reading.opening_support / threshold)
    if_true = _relevances(answer, reading)
    relevances = [relevant * grounded for relevant, grounded in zip(if_true, groundings, strict=True)]
    if set(reading.roles) <= {Role.SMALL_TALK} and not any(relevances):
        return ReplyScore(0.0, [0.0] * len(groundings), 0.0)

    relevance = _share_of_words(answer, reading, relevances)
    coverage = settings.covered_share(answer.rubric, reading.covered) if answer.rubric else relevance
    # Each further sentence risks all of the grounding, so a model would learn to stop early if that earned as much.
    grounding = min(groundings) * (_EVADING + (1 - _EVADING) * max(coverage, 0))
    total = _GROUNDING * grounding + (_COVERAGE - _pasting(answer)) * coverage + _RELEVANCE * relevance
    credits = [
        total if role is Role.SMALL_TALK and grounded == 1 else _ASIDE * grounded + (1 - _ASIDE) * relevant
        for role, grounded, relevant in zip(reading.roles, groundings, relevances, strict=True)
    ]
    return ReplyScore(total, credits, coverage)


def _relevances(answer: LongAnswer, reading: Reading) -> Sequence[float]:
    if answer.rubric:
        return reading.relevance
    texts = [sentence.text for sentence in answer.sentences]
    return [float(reading.fits(role) and texts.index(texts[n]) == n) for n, role in enumerate(reading.roles)]


def _pasting(answer: LongAnswer) -> float:
    """Squared, so that a few quoted words cost almost nothing."""
    copied, in_sources = copied_words(answer.text, answer.context)
    of_reply = copied / max(len(word_units(answer.text)), 1)
    of_sources = min(copied / max(in_sources, 1), 1.0)
    return of_reply**2 * (_QUOTING + _DUMPING * of_sources**2)


def _share_of_words(answer: LongAnswer, reading: Reading, relevances: list[float]) -> float:
    lengths = [len(word_units(sentence.text)) for sentence in answer.sentences]
    to_the_point = sum(length * relevant for length, relevant in zip(lengths, relevances, strict=True))
    small_talk = sum(
        length * (1 - relevant)
        for length, relevant, role in zip(lengths, relevances, reading.roles, strict=True)
        if role is Role.SMALL_TALK
    )
    counted = sum(lengths) - min(small_talk, _FREE_SMALL_TALK)
    return to_the_point / counted if counted else 0.0
