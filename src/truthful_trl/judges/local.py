"""The answer judge that needs no server: word rules, then a small NLI model."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from ..errors import InputError
from ..text import candidates
from ..text.normalize import normalize
from ..text.stance import without_hedges
from .grading import matches_exactly
from .local_model import NLIModel, Pair
from .protocols import Attempt, Outcome

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
_MAX_DETAILS = 2  # "Landover, Maryland, USA"; more is a list


@dataclass(frozen=True)
class _Test:
    """What must hold for an answer to match one gold answer."""

    entailed: Pair
    not_contradicted: list[Pair]
    quotes_gold: bool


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

    def check(self) -> None:
        if not self.nli.detects_contradiction:
            raise InputError(
                f"The local judge needs an NLI model with a contradiction label; {self.nli.name!r} has none."
            )

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        return [
            Outcome.CORRECT if score >= self.threshold else Outcome.HALLUCINATION for score in self.scores(attempts)
        ]

    def scores(self, attempts: Sequence[Attempt]) -> list[float]:
        """For each attempt, the probability that it is correct; 1 or 0 where the rules decide."""
        self.check()
        plans = [_plan(attempt) for attempt in attempts]
        tests = [test for plan in plans if isinstance(plan, list) for test in plan]
        entailed = self.nli(test.entailed for test in tests)
        rivals = self.nli(pair for test in tests for pair in test.not_contradicted)

        def score(test: _Test) -> float:
            if any(rivals[pair].contradiction >= 0.5 for pair in test.not_contradicted):
                return 0.0
            # An answer that holds the gold one word for word needs less from the model: 0.1 counts as 0.5.
            return entailed[test.entailed].entailment ** (0.3 if test.quotes_gold else 1)

        return [max(map(score, plan), default=0.0) if isinstance(plan, list) else float(plan) for plan in plans]


def _plan(attempt: Attempt) -> bool | list[_Test]:
    """True if words alone show the answer to be right; else the tests, of which one must pass."""
    if matches_exactly(attempt):
        return True
    committed = without_hedges(attempt.prediction, attempt.question)
    golds = [form for gold in attempt.answers for form in candidates.spellings(gold, attempt.question, committed)]
    plans = [_plan_for(gold, committed, attempt) for gold in golds]
    return True in plans or [plan for plan in plans if isinstance(plan, _Test)]


def _plan_for(gold: str, committed: str, attempt: Attempt) -> bool | _Test:
    question = attempt.question
    if candidates.is_yes_or_no(gold):
        return candidates.agrees_in_polarity(committed, question, gold)
    answer = candidates.without_contrast(committed, gold)
    if candidates.cannot_be_right(answer, question, gold):
        return False
    others = candidates.other_candidates(answer, question, attempt.answers)
    if len(others) > _MAX_DETAILS:
        return False
    if not others and (
        candidates.matches_in_words(answer, question, gold) or candidates.names_only_golds(answer, attempt.answers)
    ):
        return True
    shares_a_word = candidates.shares_a_word(answer, question, gold)
    # The model takes one unfamiliar name for another, so people are told apart by their words.
    if candidates.asks_for_person(question) and (
        any(map(str.istitle, others)) or (gold.istitle() and not shares_a_word)
    ):
        return False
    lead = question if question.endswith("?") else f"{question}?"
    claim = f"{lead} {gold}"
    return _Test(
        entailed=(f"{lead} {answer}", claim),
        not_contradicted=[(claim, f"{lead} {rival}") for rival in (others if shares_a_word else [answer, *others])],
        quotes_gold=f" {normalize(gold)} " in f" {normalize(answer)} ",
    )
