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
        # Resampling rows is a multinomial draw over the distinct scores, whose cost does not grow with the rows.
        distinct, counts = np.unique(values, return_counts=True)
        draws = np.random.default_rng(0).multinomial(len(values), counts / len(values), size=_RESAMPLES)
        result[name] = np.quantile(draws @ distinct / len(values), [0.025, 0.975]).tolist()
    return result
