"""Plain, picklable TRL reward callables. Each works in a stock `GRPOTrainer`."""

from ..methods.faithrl.reward import FaithRLReward
from ..methods.rlcr.reward import RLCRReward
from ..methods.rubric.reward import (
    ClaimCountReward,
    CopyPenalty,
    CoverageReward,
    GatedCoverageReward,
    GroundingReward,
    RelevanceReward,
    ReplyReward,
    RubricSignals,
    ShortAnswerPenalty,
)
from ..methods.sopo.reward import SOPOReward
from ..methods.truthrl.reward import TruthRLReward

__all__ = [
    "ClaimCountReward",
    "CopyPenalty",
    "CoverageReward",
    "FaithRLReward",
    "GatedCoverageReward",
    "GroundingReward",
    "RLCRReward",
    "RelevanceReward",
    "ReplyReward",
    "RubricSignals",
    "SOPOReward",
    "ShortAnswerPenalty",
    "TruthRLReward",
]
