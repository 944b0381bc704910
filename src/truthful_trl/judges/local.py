"""The answer judge that needs no server: word rules, then a small NLI model."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ..text import candidates
from ..text.normalize import content_words
from ..text.stance import without_hedges
from .exact import matches_exactly
from .nli import NLIModel
from .protocols import Attempt, Outcome

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
_MAX_DETAILS = 2  # "Landover, Maryland, USA"; more is a list

Pair = tuple[str, str]


@dataclass(frozen=True)
class _Test:
    """What must hold for an answer to match one gold answer."""

    entailed: Pair
    not_contradicted: list[Pair]


class LocalJudge:
    """Accepts an answer that entails a gold answer and offers no rival to it. English only.

    Args:
        model: An NLI model with entailment and contradiction labels: a Hub id or a folder.
        threshold: The least probability of entailment that counts as correct.
        device: The default is the current accelerator, else the CPU.
    """

    def __init__(
        self, model: str | None = None, threshold: float = 0.5, device: str | torch.device | None = None
    ) -> None:
        self.nli = NLIModel(model or DEFAULT_MODEL, device)
        self.threshold = threshold
        self.description = f"local: {self.nli.name}"

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        return [
            Outcome.CORRECT if score >= self.threshold else Outcome.HALLUCINATION for score in self.scores(attempts)
        ]

    def scores(self, attempts: Sequence[Attempt]) -> list[float]:
        """For each attempt, the probability that it is correct; 1 or 0 where the rules decide."""
        plans = [_plan(attempt) for attempt in attempts]
        tests = [test for plan in plans if isinstance(plan, list) for test in plan]
        entailed = self.nli(test.entailed for test in tests)
        rivals = self.nli(pair for test in tests for pair in test.not_contradicted)

        def score(test: _Test) -> float:
            if any(rivals[pair].contradiction >= 0.5 for pair in test.not_contradicted):
                return 0.0
            return entailed[test.entailed].entailment

        return [max(map(score, plan), default=0.0) if isinstance(plan, list) else float(plan) for plan in plans]


def _plan(attempt: Attempt) -> bool | list[_Test]:
    """The verdict, if words alone give it; else the tests, of which one must pass."""
    if matches_exactly(attempt):
        return True
    question, committed = attempt.question, without_hedges(attempt.prediction, attempt.question)
    lead = question if question.endswith("?") else f"{question}?"
    tests = []
    for gold in (spelling for answer in attempt.answers for spelling in candidates.spellings(answer)):
        if candidates.is_yes_or_no(gold):
            if candidates.agrees_in_polarity(committed, question, gold):
                return True
            continue
        answer = candidates.without_contrast(committed, gold)
        others = candidates.other_candidates(answer, question, attempt.answers)
        if len(others) > _MAX_DETAILS or candidates.cannot_be_right(answer, question, gold):
            continue
        if not others and candidates.matches_in_words(answer, question, gold):
            return True
        shares_a_word = bool(
            content_words(answer) & (content_words(gold) - content_words(question) or content_words(gold))
        )
        # The model takes one unfamiliar name for another, so people are told apart by their words.
        if candidates.asks_for_person(question) and (
            any(map(str.istitle, others)) or (gold.istitle() and not shares_a_word)
        ):
            continue
        claim = f"{lead} {gold}"
        rivals = others if shares_a_word else [answer, *others]
        tests.append(_Test((f"{lead} {answer}", claim), [(claim, f"{lead} {rival}") for rival in rivals]))
    return tests
