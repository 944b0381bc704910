"""Plain, picklable TRL reward callables. Each works in a stock `GRPOTrainer`."""

from .faithrl import FaithRLReward
from .rubric import (
    ClaimCountReward,
    CopyPenalty,
    CoverageReward,
    GatedCoverageReward,
    GroundingReward,
    RelevanceReward,
    RubricSignals,
    ShortAnswerPenalty,
)
from .sopo import SOPOReward
from .truthrl import TruthRLReward

__all__ = [
    "ClaimCountReward",
    "CopyPenalty",
    "CoverageReward",
    "FaithRLReward",
    "GatedCoverageReward",
    "GroundingReward",
    "RelevanceReward",
    "RubricSignals",
    "SOPOReward",
    "ShortAnswerPenalty",
    "TruthRLReward",
]
