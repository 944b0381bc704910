"""Rates pooled from per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..scores import Scores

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


def intervals(samples: Iterable[Scores]) -> dict[str, list[float]]:
    """The 95% percentile bootstrap interval of each rate. The same samples always give the same intervals."""
    result = {}
    for name, pairs in _by_name(samples).items():
        distinct, counts = np.unique(pairs, axis=0, return_counts=True)
        resamples = min(_RESAMPLES, max(_MAX_DRAWS // len(counts), 1_000))
        parts, wholes = (resampled_counts(counts, resamples) @ distinct).T
        result[name] = percentile_interval(parts[wholes > 0] / wholes[wholes > 0])
    return result


def resampled_counts(counts: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """Bootstrap resamples of rows, given and returned as counts of each kind of row: `(resamples, kinds)`."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / max(counts.sum(), 1), size=resamples)


def percentile_interval(resampled: np.ndarray) -> list[float]:
    return np.nanquantile(resampled, [0.025, 0.975]).tolist()
