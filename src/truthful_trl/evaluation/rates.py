"""Rates pooled from per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.stats import norm

from ..core.registry import of_all_methods
from ..core.scores import Scores
from .groups import Groups, numbered, sums, widened

_RESAMPLES = 10_000
_MAX_DRAWS = 10_000_000  # resamples times distinct scores, which bounds time and memory


def _by_name(samples: Iterable[Scores]) -> dict[str, np.ndarray]:
    """Each rate's `(samples, 2)` parts and wholes. A rate with no whole at all is undefined, and left out."""
    columns = defaultdict(list)
    for scores in samples:
        for name in scores:
            columns[name].append(_ratio(scores, name))
    return {name: np.array(pairs, float) for name, pairs in columns.items() if any(whole for _, whole in pairs)}


def rates(samples: Iterable[Scores]) -> dict[str, float]:
    """Each name pooled over the samples that have it."""
    return {name: float(pairs[:, 0].sum() / pairs[:, 1].sum()) for name, pairs in _by_name(samples).items()}


def extremes(name: str, weights: Sequence[float] | None = None) -> tuple[float, float] | None:
    """The least and the most that one sample can score. A count or a reward has no such limits."""
    if name != "truthfulness":
        return None if name in (*of_all_methods("counts"), "reward") else (0.0, 1.0)
    right, declined, wrong = weights or (1, 0, 1)
    return min(right, declined, -wrong), max(right, declined, -wrong)


def with_width(interval: list[float], count: int, limits: tuple[float, float] | None = (0.0, 1.0)) -> list[float]:
    """Where all samples agree the bootstrap has no width, so allow for Wilson's bound on the share that differ."""
    low, high = interval
    if limits is None or high - low > 1e-12 or not limits[0] <= low <= limits[1]:
        return interval
    unseen = wilson_interval(0, count)[1]
    return [low + unseen * (limit - low) for limit in limits]


def intervals(
    samples: Iterable[Scores], weights: Sequence[float] | None = None, groups: Groups = None
) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each rate. The same samples always give the same intervals."""
    samples = list(samples)
    result = {}
    keys = [None] * len(samples) if groups is None else list(groups)
    for name, pairs in _by_name(samples).items():
        scored_keys = [key for key, scores in zip(keys, samples, strict=True) if name in scores]
        result[name] = _interval(pairs, scored_keys, lambda total: total[0] / total[1], extremes(name, weights))
    return result


def paired_difference(
    first: Sequence[Scores], second: Sequence[Scores], name: str, groups: Groups = None
) -> tuple[float, list[float]] | None:
    """The second's rate minus the first's, over the samples that both have a verdict on, with its 95% interval."""
    keys = [None] * len(first) if groups is None else groups
    both = [(a, b, key) for a, b, key in zip(first, second, keys, strict=True) if a and b]
    rows = np.array([[*_ratio(a, name), *_ratio(b, name)] for a, b, _ in both], float)
    if not (both and rows[:, 1].any() and rows[:, 3].any()):
        return None

    def difference(total: np.ndarray) -> np.ndarray:
        return total[2] / total[3] - total[0] / total[1]

    limits = extremes(name)
    widest = limits and (limits[0] - limits[1], limits[1] - limits[0])
    return float(difference(rows.sum(axis=0))), _interval(rows, [key for *_, key in both], difference, widest)


@np.errstate(invalid="ignore")
def _interval(
    rows: np.ndarray, groups: Groups, statistic: Callable[[np.ndarray], np.ndarray], limits: tuple[float, float] | None
) -> list[float]:
    """For a `statistic` of the sums of the rows' parts and wholes."""

    def resampled(units: np.ndarray) -> np.ndarray:
        distinct, counts = np.unique(units, axis=0, return_counts=True)
        resamples = min(_RESAMPLES, max(_MAX_DRAWS // len(counts), 1_000))
        return statistic((resampled_counts(counts, resamples) @ distinct).T)

    interval = percentile_interval(resampled(rows))
    if (numbers := numbered(groups)) is not None:
        rows = sums(rows, numbers)
        interval = widened(interval, resampled(rows), numbers, limits)
    return with_width(interval, int(rows[:, 1::2].any(axis=1).sum()), limits)


def _ratio(scores: Scores, name: str) -> tuple[float, float]:
    value = scores.get(name, (0.0, 0.0))
    return value if isinstance(value, tuple) else (value, 1.0)


def resampled_counts(counts: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """Bootstrap resamples of rows, given and returned as counts of each kind of row: `(resamples, kinds)`."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / max(counts.sum(), 1), size=resamples)


def wilson_interval(count: float, total: float) -> list[float]:
    """The 95% interval of a share, which unlike the bootstrap's has a width at none and at all."""
    z = norm.ppf(0.975)  # scipy's takes whole numbers alone, and rows in groups count as fractions
    middle = count + z**2 / 2
    half = z * np.sqrt(count * (1 - count / total) + z**2 / 4)
    return [float((middle - half) / (total + z**2)) if count else 0.0, float(min((middle + half) / (total + z**2), 1))]


def percentile_interval(resampled: np.ndarray) -> list[float]:
    return np.nanquantile(resampled, [0.025, 0.975]).tolist()
