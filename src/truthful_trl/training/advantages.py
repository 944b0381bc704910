"""From a batch's rewards to its advantages. A missing reward is NaN."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from trl import GRPOTrainer

from ..data.records import Record
from ..data.transcripts import Transcript
from ..generation.rollouts import Rollout
from .reward import Grades
from .trl_seams import completion_logs, metrics

_ROUNDING = 2 * torch.finfo(torch.float32).eps  # TRL holds rewards as float32


@dataclass(frozen=True)
class ScoredBatch:
    """A generation batch with its rewards. `rewards` covers all ranks; the other fields are this rank's."""

    rows: list[Record]
    rollouts: list[Rollout]  # empty if TRL sampled
    transcripts: list[Transcript]
    tensors: Record  # what TRL's loss reads, with GRPO's own `advantages`
    grades: Grades
    rewards: torch.Tensor  # (samples, reward functions), the method's own first
    weights: torch.Tensor  # (reward functions,)
    group_size: int
    rank: int

    def local(self, gathered: Any) -> Any:
        """This rank's part of a value for each sample of all ranks."""
        return gathered[self.rank * len(self.rows) :][: len(self.rows)]

    @property
    def unjudged(self) -> torch.Tensor:
        return self.rewards.isnan().all(dim=1)

    @property
    def totals(self) -> torch.Tensor:
        weighted = self.rewards * self.weights.to(self.rewards.device)
        return weighted.nansum(dim=1).masked_fill(self.unjudged, torch.nan)

    def without_signal(self, rewards: torch.Tensor) -> torch.Tensor:
        """Marks the local samples of groups in which these `(samples, signals)` rewards do not vary."""
        return self.local(groups_without_signal(rewards, self.group_size))

    def standardized(self, token_rewards: Sequence[np.ndarray], scale: str) -> torch.Tensor:
        """Each rollout's token rewards to `(rows, tokens)` advantages, over the trained tokens of all ranks."""
        trained = trained_tokens(self.tensors).bool().cpu()
        kept = [values[mask[: len(values)].numpy()] for values, mask in zip(token_rewards, trained, strict=True)]
        values = np.concatenate(self.local(token_advantages(gather_object(kept), self.group_size, scale)))
        advantages = torch.zeros(trained.shape).masked_scatter(trained, torch.as_tensor(values, dtype=torch.float32))
        return advantages.to(self.rewards.device)


def trained_tokens(tensors: Record) -> torch.Tensor:
    return tensors["completion_mask"] * tensors.get("tool_mask", 1)


def groups_without_signal(rewards: torch.Tensor, group_size: int) -> torch.Tensor:
    """Mark the samples of each group whose rewards are all equal or missing.

    Args:
        rewards: `(samples, signals)`, with each group's samples adjacent.

    Returns:
        `(samples,)` booleans, true where no signal varies within the sample's group.
    """
    grouped = rewards.view(-1, group_size, rewards.size(1))
    missing = grouped.isnan()
    highest = grouped.masked_fill(missing, -torch.inf).amax(dim=1)
    lowest = grouped.masked_fill(missing, torch.inf).amin(dim=1)
    # Sums such as 0.1 + 0.2 and 0.3 may differ in the last bit, which standardising would turn into a gradient.
    equal = torch.isclose(highest, lowest, rtol=2 * torch.finfo(rewards.dtype).eps, atol=0.0) | missing.all(dim=1)
    return equal.all(dim=1).repeat_interleave(group_size)


def token_advantages(rewards: Sequence[np.ndarray], group_size: int, scale: str = "group") -> list[np.ndarray]:
    """Standardise over all trained tokens of each group, so that a longer sample weighs more.

    Args:
        rewards: For each sample, its trained tokens' rewards; none if it has no verdict. Groups are adjacent.
        scale: Divide by the population standard deviation of the "group", of the "batch", or by nothing.
    """
    everything = np.concatenate(rewards)
    advantages = []
    for start in range(0, len(rewards), group_size):
        group = rewards[start : start + group_size]
        tokens = np.concatenate(group)
        if len(tokens) == 0 or np.ptp(tokens) <= _ROUNDING * np.abs(tokens).max():
            advantages += [np.zeros(len(sample)) for sample in group]
            continue
        spread = 1.0 if scale == "none" else (tokens if scale == "group" else everything).std() + 1e-6
        advantages += [(sample - tokens.mean()) / spread for sample in group]
    return advantages


def log_advantages(trainer: GRPOTrainer, batch: ScoredBatch) -> None:
    """Correct TRL's logs of the latest batch, whose advantages are no longer those that it computed."""
    tensors = batch.tensors
    advantages = tensors["advantages"].view(len(tensors["advantages"]), -1)
    trained = trained_tokens(tensors) if tensors["advantages"].dim() == 2 else torch.ones_like(advantages)
    means = trainer.accelerator.gather((advantages * trained).sum(dim=1) / trained.sum(dim=1).clamp(min=1))
    largest = trainer.accelerator.gather((advantages * trained).abs().amax(dim=1))
    has_signal = largest.view(-1, batch.group_size).amax(dim=1) > 0
    with_signal = has_signal.float().mean().item()
    metrics(trainer)["groups_with_signal"].append(with_signal)
    metrics(trainer)["frac_reward_zero_std"][-1] = 1 - with_signal
    logged = completion_logs(trainer)["advantages"]
    for place, mean in enumerate(means.tolist()[::-1][: len(logged)], start=1):
        logged[-place] = mean
