"""Rates pooled from per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.stats import binomtest

from ..core.registry import of_all_methods
from ..core.scores import Scores

_RESAMPLES = 10_000
_MAX_DRAWS = 10_000_000  # resamples times distinct scores, which bounds time and memory


def _by_name(samples: Iterable[Scores]) -> dict[str, np.ndarray]:
    """Each rate's `(samples, 2)` parts and wholes. A rate with no whole at all is undefined, and left out."""
    columns = defaultdict(list)
    for scores in samples:
        for name, value in scores.items():
            columns[name].append(value if isinstance(value, tuple) else (value, 1))
    return {name: np.array(pairs, float) for name, pairs in columns.items() if any(whole for _, whole in pairs)}


def rates(samples: Iterable[Scores]) -> dict[str, float]:
    """Each name pooled over the samples that have it."""
    return {name: float(pairs[:, 0].sum() / pairs[:, 1].sum()) for name, pairs in _by_name(samples).items()}


def extremes(name: str, weights: Sequence[float] | None = None) -> tuple[float, float] | None:
    """The least and the most that one sample can score. A count has no most."""
    if name != "truthfulness":
        return None if name in of_all_methods("counts") else (0.0, 1.0)
    right, declined, wrong = weights or (1, 0, 1)
    return min(right, declined, -wrong), max(right, declined, -wrong)


def with_width(interval: list[float], count: int, limits: tuple[float, float] | None = (0.0, 1.0)) -> list[float]:
    """Resampling samples that all agree gives no width. Yet a share of others, up to Wilson's bound, may differ."""
    low, high = interval
    if limits is None or high - low > 1e-12 or not limits[0] <= low <= limits[1]:
        return interval
    unseen = wilson_interval(0, count)[1]
    return [low + unseen * (limit - low) for limit in limits]


def intervals(samples: Iterable[Scores], weights: Sequence[float] | None = None) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each rate. The same samples always give the same intervals."""
    result = {}
    for name, pairs in _by_name(samples).items():
        distinct, counts = np.unique(pairs, axis=0, return_counts=True)
        parts, wholes = (resampled_counts(counts, _resamples_for(counts)) @ distinct).T
        interval = percentile_interval(parts[wholes > 0] / wholes[wholes > 0])
        result[name] = with_width(interval, int(np.count_nonzero(pairs[:, 1])), extremes(name, weights))
    return result


def paired_difference(
    first: Sequence[Scores], second: Sequence[Scores], name: str
) -> tuple[float, list[float]] | None:
    """The second's rate minus the first's, over the samples that both have a verdict on, with its 95% interval."""
    rows = [[*_ratio(a, name), *_ratio(b, name)] for a, b in zip(first, second, strict=True) if a and b]
    if not rows:
        return None
    distinct, counts = np.unique(np.array(rows, float), axis=0, return_counts=True)
    sums = np.vstack([counts, resampled_counts(counts, _resamples_for(counts))]) @ distinct
    is_defined = (sums[:, 1] > 0) & (sums[:, 3] > 0)
    if not is_defined[0]:
        return None
    differences = sums[is_defined, 2] / sums[is_defined, 3] - sums[is_defined, 0] / sums[is_defined, 1]
    limits = extremes(name)
    widest = limits and (limits[0] - limits[1], limits[1] - limits[0])
    return float(differences[0]), with_width(percentile_interval(differences[1:]), len(rows), widest)


def _ratio(scores: Scores, name: str) -> tuple[float, float]:
    value = scores.get(name, (0.0, 0.0))
    return value if isinstance(value, tuple) else (value, 1.0)


def _resamples_for(counts: np.ndarray) -> int:
    return min(_RESAMPLES, max(_MAX_DRAWS // len(counts), 1_000))


def resampled_counts(counts: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """Bootstrap resamples of rows, given and returned as counts of each kind of row: `(resamples, kinds)`."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / max(counts.sum(), 1), size=resamples)


def wilson_interval(count: float, total: float) -> list[float]:
    """The 95% interval of a share, which unlike the bootstrap's has a width at none and at all."""
    return list(map(float, binomtest(int(count), int(total)).proportion_ci(method="wilson")))


def percentile_interval(resampled: np.ndarray) -> list[float]:
    return np.nanquantile(resampled, [0.025, 0.975]).tolist()
