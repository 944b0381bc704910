"""TruthRL's metrics, from the verdicts that also give its reward."""

from dataclasses import dataclass

from ...evaluation.short_answers import ShortAnswerEvaluation


@dataclass(kw_only=True)
class TruthRLEvaluation(ShortAnswerEvaluation):
    method = "truthrl"
