"""Rates pooled from per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.registry import of_all_methods
from ..core.scores import Scores
from .bootstrap import SHARE, Limits, Statistic, bootstrap_interval, with_width
from .groups import Groups, numbered, sums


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


def extremes(name: str, weights: Sequence[float] | None = None) -> Limits:
    """The least and the most that one sample can score. A count or a reward has no such limits."""
    if name != "truthfulness":
        return None if name in (*of_all_methods("counts"), "reward") else SHARE
    right, declined, wrong = weights or (1, 0, 1)
    return min(right, declined, -wrong), max(right, declined, -wrong)


def intervals(
    samples: Iterable[Scores], weights: Sequence[float] | None = None, groups: Groups = None
) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each rate."""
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


def _interval(rows: np.ndarray, groups: Groups, statistic: Statistic, limits: Limits) -> list[float]:
    """For a `statistic` of the sums of the rows' parts and wholes."""
    numbers = numbered(groups)
    units = rows if numbers is None else sums(rows, numbers)
    with_a_whole = int(units[:, 1::2].any(axis=1).sum())
    return with_width(bootstrap_interval(rows, statistic, numbers, limits), with_a_whole, limits)


def _ratio(scores: Scores, name: str) -> tuple[float, float]:
    value = scores.get(name, (0.0, 0.0))
    return value if isinstance(value, tuple) else (value, 1.0)
