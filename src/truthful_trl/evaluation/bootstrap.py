"""95% intervals. The same rows always give the same interval."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse, stats

from .groups import sums

Limits = tuple[float, float] | None  # the least and the most that a value can be
Statistic = Callable[[np.ndarray], np.ndarray]  # `(columns, resamples)` sums to a value for each resample

SHARE = (0.0, 1.0)
_MAX_DRAWS = 10_000_000  # resamples times distinct rows, which bounds the time
_AT_ONCE = 100  # resamples, which bounds the memory


@np.errstate(invalid="ignore")
def bootstrap_interval(
    rows: Any, statistic: Statistic, groups: np.ndarray | None, limits: Limits = SHARE
) -> list[float]:
    """The percentile interval of a statistic of the rows' sums. `rows` is a matrix, and `groups` numbers them.

    With groups it also covers a bootstrap of whole groups, and a t interval, since percentiles of few are too narrow.
    """
    interval = percentile_interval(_resampled(rows, statistic))
    if groups is None:
        return interval
    count = groups.max() + 1
    resampled = _resampled(sums(rows, groups), statistic)
    half = stats.t.ppf(0.975, count - 1) * np.sqrt(count / (count - 1)) * np.nanstd(resampled)
    least, most = limits or (-np.inf, np.inf)
    students = (np.nanmean(resampled) + np.array([-half, half])).clip(least, most)
    ends = [*interval, *percentile_interval(resampled), *students]
    return [float(np.nanmin(ends)), float(np.nanmax(ends))]


def _resampled(rows: Any, statistic: Statistic) -> np.ndarray:
    if sparse.issparse(rows):  # it has many columns, so each resample costs more
        counts = np.ones(rows.shape[0], int)
        resamples = np.clip(_MAX_DRAWS // len(counts), 200, 1_000)
    else:
        rows, counts = np.unique(rows, axis=0, return_counts=True)
        resamples = np.clip(_MAX_DRAWS // len(counts), 1_000, 10_000)
    generator = np.random.default_rng(0)
    values = []
    for _ in range(resamples // _AT_ONCE):
        copies = generator.multinomial(counts.sum(), counts / counts.sum(), size=_AT_ONCE)
        values.append(statistic((copies @ rows).T))
    return np.concatenate(values)


def percentile_interval(draws: np.ndarray) -> list[float]:
    return np.nanquantile(draws, [0.025, 0.975]).tolist()


def with_width(interval: list[float], count: int, limits: Limits = SHARE) -> list[float]:
    """Where all samples agree the bootstrap has no width, so allow for Wilson's bound on the share that differ."""
    low, high = interval
    if limits is None or high - low > 1e-12 or not limits[0] <= low <= limits[1]:
        return interval
    unseen = wilson_interval(0, count)[1]
    return [low + unseen * (limit - low) for limit in limits]


def wilson_interval(count: float, total: float) -> list[float]:
    """The interval of a share, which unlike the bootstrap's has a width at none and at all."""
    z = stats.norm.ppf(0.975)  # scipy's takes whole numbers alone, and rows in groups count as fractions
    middle = count + z**2 / 2
    half = z * np.sqrt(count * (1 - count / total) + z**2 / 4)
    return [float((middle - half) / (total + z**2)) if count else 0.0, float(min((middle + half) / (total + z**2), 1))]
