"""The settings of `TruthRLTrainer`."""

import warnings
from dataclasses import dataclass, field

from ..rewards.truthrl import TruthRLRewardSettings
from .base_config import TruthfulConfig


@dataclass
class TruthRLConfig(TruthRLRewardSettings, TruthfulConfig):
    """`GRPOConfig` with the prompt and judge settings, and TruthRL's reward."""

    balance_answerability: bool = field(
        default=False,
        metadata={"help": "Fill each generation batch with answerable and unanswerable questions in equal numbers."},
    )
    scale_rewards: str | None = field(
        default=None,
        metadata={
            "help": "'group', 'batch' or 'none'. The default is 'group', as in GRPO, and 'batch' when "
            "`confidence_target` is not 0.5, because scaling each group erases most of the target's effect."
        },
    )

    @property
    def main_metric(self) -> str:
        return "truthfulness"

    def __post_init__(self) -> None:
        self.check_reward_settings()
        has_target = self.confidence_target != 0.5
        if self.scale_rewards is None:
            self.scale_rewards = "batch" if has_target else "group"
        super().__post_init__()
        if has_target and (self.scale_rewards == "group" or self.multi_objective_aggregation == "normalize_then_sum"):
            warnings.warn(
                "Rewards are scaled by group, which erases `confidence_target` in every group that lacks one of the "
                "three outcomes. Use `scale_rewards='batch'` or 'none', with 'sum_then_normalize'.",
                stacklevel=3,
            )
