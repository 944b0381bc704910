"""Group and token arithmetic on rewards. A missing reward is NaN."""

from collections.abc import Sequence

import numpy as np
import torch

_ROUNDING = 2 * torch.finfo(torch.float32).eps  # TRL holds rewards as float32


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
