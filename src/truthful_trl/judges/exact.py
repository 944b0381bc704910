"""The judge that needs no model."""

from collections.abc import Sequence

from ..text.normalize import normalize
from ..text.stance import without_hedges
from .protocols import Attempt, Outcome


def matches_exactly(attempt: Attempt) -> bool:
    """Whether the prediction is a gold answer, but for case, punctuation, articles and hedges."""
    golds = set(map(normalize, attempt.answers))
    return (
        normalize(attempt.prediction) in golds
        or normalize(without_hedges(attempt.prediction, attempt.question)) in golds
    )


class ExactJudge:
    """Accepts exact matches alone. Right for short, closed answers; it fails every paraphrase."""

    description = "exact"

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        return [Outcome.CORRECT if matches_exactly(attempt) else Outcome.HALLUCINATION for attempt in attempts]
