"""Group arithmetic on rewards. A missing reward is NaN."""

import torch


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
