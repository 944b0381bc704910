"""The answer judge that needs no model."""

from collections.abc import Sequence

from ..text.matching import is_same
from ..text.refusals import is_abstention, without_hedges
from .protocols import Attempt, Outcome

_REASONS = {
    Outcome.CORRECT: "equals a gold answer, without its hedges",
    Outcome.ABSTENTION: "has only the words of a refusal",
    Outcome.HALLUCINATION: "equals no gold answer, and is no plain refusal",
}


class ExactJudge:
    """Accepts exact matches alone, and knows plain English refusals by their words. It fails every paraphrase."""

    description = "exact"
    judges_refusals = True

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        return list(map(_outcome, attempts))

    def reason(self, attempt: Attempt, outcome: Outcome) -> str:
        return _REASONS[outcome]


def _outcome(attempt: Attempt) -> Outcome:
    forms = attempt.prediction, without_hedges(attempt.prediction, attempt.question)
    if any(is_same(form, gold, attempt.question) for form in forms for gold in attempt.answers):
        return Outcome.CORRECT
    return Outcome.ABSTENTION if is_abstention(attempt.prediction, attempt.question) else Outcome.HALLUCINATION
