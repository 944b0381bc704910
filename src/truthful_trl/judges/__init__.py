"""Judges: what decides whether an answer is right."""

from .exact import ExactJudge
from .local import LocalJudge
from .protocols import AnswerJudge, Attempt, Outcome

__all__ = ["AnswerJudge", "Attempt", "ExactJudge", "LocalJudge", "Outcome"]
