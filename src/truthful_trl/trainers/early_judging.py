"""Ask served judges while TRL runs its reference and old-policy passes, which come before its rewards."""

from concurrent.futures import Future
from functools import partial
from typing import Any

import torch
from trl import GRPOTrainer

from ..judges.server.background import in_background
from ..judges.server.client import is_served
from .sampling import temporarily

# Their places in what TRL's `_generate` returns.
_COMPLETION_IDS, _COMPLETIONS, _EXTRA_FIELDS = 1, 3, 6


class EarlyJudgingMixin(GRPOTrainer):
    """Only the method's own rewards start early. The user's run where TRL runs them, in the main thread."""

    judge: Any = None
    verifier: Any = None
    _num_own_rewards: int
    _early_rewards: Future[list[Any]] | None = None

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        self._rows = inputs  # `_generate` is given the prompts alone
        return super()._generate_and_score_completions(inputs)

    def _judges_early(self) -> bool:
        judges = [judge for judge in (self.judge, self.verifier) if judge is not None]
        steps_per_batch = self.args.steps_per_generation * self.num_iterations
        has_passes = self.beta != 0 or self.args.gradient_accumulation_steps % steps_per_batch != 0
        return has_passes and bool(judges) and all(map(is_served, judges))

    def _generate(self, prompts: list[Any]) -> tuple[Any, ...]:
        output = super()._generate(prompts)
        self._early_rewards = None
        extra = output[_EXTRA_FIELDS] or {}
        if self._judges_early() and all(isinstance(values, list) for values in extra.values()):
            arguments = {
                **{name: [row[name] for row in self._rows] for name in self._rows[0]},
                **extra,
                "completions": output[_COMPLETIONS],
                "log_extra": self._log_completion_extra,
                "log_metric": self._log_metric,
                "trainer_state": self.state,
                "completion_ids": output[_COMPLETION_IDS],
                "prompts": prompts,
            }
            own = self.reward_funcs[: self._num_own_rewards]
            self._early_rewards = in_background(lambda: [reward(**arguments) for reward in own])
        return output

    def _calculate_rewards(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        if self._early_rewards is None:
            return super()._calculate_rewards(*args, **kwargs)
        done = [partial(_given, values) for values in self._early_rewards.result()]
        self._early_rewards = None
        with temporarily(self, reward_funcs=[*done, *self.reward_funcs[len(done) :]]):
            return super()._calculate_rewards(*args, **kwargs)


def _given(values: list[float | None], /, **columns: Any) -> list[float | None]:
    return values
