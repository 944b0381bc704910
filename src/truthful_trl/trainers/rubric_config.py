"""The settings of `RubricTrainer`."""

from dataclasses import dataclass

from ..judges.settings import RubricJudgeSettings
from ..rewards.rubric_settings import RubricRewardSettings
from .base_config import TruthfulConfig


@dataclass
class RubricConfig(RubricRewardSettings, RubricJudgeSettings, TruthfulConfig):
    """`GRPOConfig` with the prompt, judge and verifier settings, and the weights of the rubric rewards."""

    method = "rubric"

    def __post_init__(self) -> None:
        self.check_reward_settings()
        super().__post_init__()
