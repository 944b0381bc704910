"""The settings of `TruthRLTrainer`."""

import warnings
from dataclasses import dataclass

from ...core.errors import InputError
from ...core.settings import setting
from ...training.config import TruthfulConfig
from .reward import TruthRLRewardSettings


@dataclass
class TruthRLConfig(TruthRLRewardSettings, TruthfulConfig):
    r"""
    Configuration class for the [`TruthRLTrainer`].

    For the fields that all methods share, see [`TruthfulConfig`] and [`~trl.GRPOConfig`].

    Parameters:
        reward_type (`str`, *optional*, defaults to `"ternary"`):
            `"ternary"` pays +1, 0 and -1 for a right answer, an abstention and a wrong answer. `"binary"` gives an
            abstention -1 too. `"knowledge"` pays only for abstaining where the `out_of_knowledge` column is true.
            `"boundary"` gives an abstention -1 if another sample of its question is right.
        confidence_target (`float`, *optional*, defaults to `0.5`):
            Answering pays only above this confidence. Any other value makes `scale_rewards` default to `"batch"`.
        correct_reward, abstention_reward (`float`, *optional*, default to `1.0` and `0.0`):
            A wrong answer's reward follows from these and `confidence_target`.
        abstention_baseline (`str`, *optional*, defaults to `"samples"`):
            What an abstention must beat: its group's sampled answers, or with `"majority"` the commonest of them.
        reasoning_reward (`str`, *optional*, defaults to `"none"`):
            How an LLM judge's verdict on the reasoning counts: `"multiplicative"`, `"conditional"`, or `"additive"`
            with `reasoning_weight` (0.5).
        truthfulness_weights (`list[float]`, *optional*, defaults to `[1.0, 0.0, 1.0]`):
            The weights of accuracy, abstention and hallucination in the metric. No reward uses them.
        balance_answerability (`bool`, *optional*, defaults to `False`):
            Fill each generation batch with answerable and unanswerable questions in equal numbers.
    """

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
