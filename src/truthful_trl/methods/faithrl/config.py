"""The settings of `FaithRLTrainer`."""

from dataclasses import dataclass

from ...core.errors import InputError
from ...core.settings import documented
from ...judges.settings import VerifierSettings
from ...training.config import TruthfulConfig
from .reward import FaithRLRewardSettings


@documented
@dataclass
class FaithRLConfig(FaithRLRewardSettings, VerifierSettings, TruthfulConfig):
    """The settings of [`FaithRLTrainer`]: those of [`~trl.GRPOConfig`], and those in docs/settings.md."""

    method = "faithrl"

    @property
    def main_metric(self) -> str:
        return "correct_and_faithful" if self.needs_verifier else "accuracy"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.uses("sentence_rewards") or self.algorithm == "fspo":
            self._check_token_credit()
        if self.uses("truncated_resampling"):
            self._check_resampling()
        self.check_multi_round_settings(replaces_advantages=self.uses("sentence_rewards"))

    def _check_token_credit(self) -> None:
        if self.importance_sampling_level == "sequence":
            raise InputError(
                "`importance_sampling_level='sequence'` gives all tokens of a completion the same gradient weight, "
                "which erases each sentence's own credit. Use 'token'."
            )
        if self.loss_type in ("luspo", "vespo"):
            raise InputError(
                f"`loss_type={self.loss_type!r}` weighs whole sequences, so it does not fit per-token credit."
            )

    def _check_resampling(self) -> None:
        local_batch = self.per_device_train_batch_size * self.steps_per_generation
        if self.num_generations % 2 or local_batch % 2:
            raise InputError(
                "`truncated_resampling` pairs each rollout with its resample on the same rank, so `num_generations` "
                f"({self.num_generations}) and each rank's share of a generation batch ({local_batch}) must be even."
            )
        if self.vllm_structured_outputs_regex or "structured_outputs" in (self.generation_kwargs or {}):
            raise InputError("`truncated_resampling` cannot continue a structured output from its middle.")
