"""Plain, picklable TRL reward callables. Each works in a stock `GRPOTrainer`."""

from .truthrl import TruthRLReward

__all__ = ["TruthRLReward"]
