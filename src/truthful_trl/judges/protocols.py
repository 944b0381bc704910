"""What a judge is given and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Outcome(StrEnum):
    CORRECT = "correct"
    ABSTENTION = "abstention"
    HALLUCINATION = "hallucination"
    UNJUDGED = "unjudged"


@dataclass(frozen=True)
class Attempt:
    """An answer that the rules could not settle."""

    question: str
    answers: tuple[str, ...]  # the gold answers; empty if the question is unanswerable
    prediction: str  # the model's answer, without its reasoning


class AnswerJudge(Protocol):
    """Any callable that gives each attempt "correct", "abstention" or "hallucination", or `None` if it cannot tell."""

    def __call__(self, attempts: Sequence[Attempt], /) -> Sequence[str | None]: ...
