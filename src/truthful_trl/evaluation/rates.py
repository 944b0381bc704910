"""Rates as means of per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

_RESAMPLES = 10_000


def _by_name(samples: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    columns = defaultdict(list)
    for scores in samples:
        for name, value in scores.items():
            columns[name].append(value)
    return columns


def rates(samples: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Each name's mean over the samples that have it."""
    return {name: float(np.mean(values)) for name, values in _by_name(samples).items()}


def intervals(samples: Iterable[Mapping[str, float]]) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each rate. The same samples always give the same intervals."""
    result = {}
    for name, values in _by_name(samples).items():
        distinct, counts = np.unique(values, return_counts=True)
        result[name] = percentile_interval(resampled_counts(counts) @ distinct / len(values))
    return result


def resampled_counts(counts: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """Bootstrap resamples of rows, given and returned as counts of each kind of row: `(resamples, kinds)`."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / max(counts.sum(), 1), size=resamples)


def percentile_interval(resampled: np.ndarray) -> list[float]:
    return np.nanquantile(resampled, [0.025, 0.975]).tolist()
