"""Rates pooled from per-sample scores, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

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
        parts, wholes = (resampled_counts(counts, _resamples_for(counts)) @ distinct).T
        result[name] = percentile_interval(parts[wholes > 0] / wholes[wholes > 0])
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
    return float(differences[0]), percentile_interval(differences[1:])


def _ratio(scores: Scores, name: str) -> tuple[float, float]:
    value = scores.get(name, (0.0, 0.0))
    return value if isinstance(value, tuple) else (value, 1.0)


def _resamples_for(counts: np.ndarray) -> int:
    return min(_RESAMPLES, max(_MAX_DRAWS // len(counts), 1_000))


def resampled_counts(counts: np.ndarray, resamples: int = _RESAMPLES) -> np.ndarray:
    """Bootstrap resamples of rows, given and returned as counts of each kind of row: `(resamples, kinds)`."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / max(counts.sum(), 1), size=resamples)


def percentile_interval(resampled: np.ndarray) -> list[float]:
    return np.nanquantile(resampled, [0.025, 0.975]).tolist()
