"""The settings of `RubricTrainer`."""

from dataclasses import dataclass

from ...core.settings import documented
from ...training.config import TruthfulConfig
from .settings import RubricJudgeSettings, RubricRewardSettings


@documented
@dataclass
class RubricConfig(RubricRewardSettings, RubricJudgeSettings, TruthfulConfig):
    """The settings of [`RubricTrainer`]: those of [`~trl.GRPOConfig`], and those in docs/settings.md."""

    method = "rubric"
