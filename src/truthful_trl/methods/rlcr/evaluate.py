"""RLCR's metrics: those of any short answer, with the confidence that the model states."""

from dataclasses import dataclass

from ...evaluation.short_answers import ShortAnswerEvaluation


@dataclass(kw_only=True)
class RLCREvaluation(ShortAnswerEvaluation):
    method = "rlcr"
