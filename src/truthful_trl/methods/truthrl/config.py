"""The settings of `TruthRLTrainer`."""

import warnings
from dataclasses import dataclass

from ...core.errors import InputError
from ...core.settings import documented, setting
from ...training.config import TruthfulConfig
from .reward import TruthRLRewardSettings


@documented
@dataclass
class TruthRLConfig(TruthRLRewardSettings, TruthfulConfig):
    """The settings of [`TruthRLTrainer`]: those of [`~trl.GRPOConfig`], and those in docs/settings.md."""

    method = "truthrl"
    main_metric = "truthfulness"

    balance_answerability: bool = setting(
        False, "Fill each generation batch with answerable and unanswerable questions in equal numbers."
    )
    scale_rewards: str | None = setting(
        None,
        "'group', 'batch' or 'none'. The default is 'group', as in GRPO, and 'batch' when "
        "`confidence_target` is not 0.5, because scaling each group erases most of the target's effect.",
    )

    def __post_init__(self) -> None:
        has_target = self.confidence_target != 0.5
        if self.scale_rewards is None:
            self.scale_rewards = "batch" if has_target else "group"
        super().__post_init__()
        local_batch = self.per_device_train_batch_size * self.steps_per_generation
        name = "reward_type" if self.reward_type == "boundary" else "abstention_baseline"
        if getattr(self, name) in ("boundary", "majority") and local_batch % self.num_generations:
            raise InputError(
                f"`{name}={getattr(self, name)!r}` needs whole groups on each rank, but a rank has {local_batch} "
                f"rollouts and a group {self.num_generations}. Raise `per_device_train_batch_size`."
            )
        if has_target and (self.scale_rewards == "group" or self.multi_objective_aggregation == "normalize_then_sum"):
            warnings.warn(
                "Rewards are scaled by group, which erases `confidence_target` in every group that lacks one of the "
                "three outcomes. Use `scale_rewards='batch'` or 'none', with 'sum_then_normalize'.",
                stacklevel=3,
            )
