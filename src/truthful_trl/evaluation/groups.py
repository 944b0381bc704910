"""Rows that share a source err together, so intervals and promises take such a group as their unit."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse, stats

from ..data.selection import digest
from ..data.transcripts import evidence_text

GROUP = "source_group"  # a column of rows and of samples
Groups = Iterable[Hashable] | None  # a key for each row, or `None` for a row that is on its own


def group_of(row: Mapping[str, Any]) -> str | None:
    if GROUP in row:
        return row[GROUP]
    has_id = row.get("source_id") not in (None, "")
    return digest(key)[:12] if (key := str(row["source_id"]) if has_id else evidence_text(row)) else None


def numbered(groups: Groups) -> np.ndarray | None:
    """`None` if rows are the units: none share a source, or all share one, such as the assistant's instructions."""
    numbers: dict[Hashable, int] = {}
    keys = () if groups is None else groups
    found = [numbers.setdefault(object() if key is None else key, len(numbers)) for key in keys]
    return np.array(found) if 1 < len(numbers) < len(found) else None


def sums(values: Any, numbers: np.ndarray) -> Any:
    """A row of sums for each group."""
    rows = np.arange(len(numbers))
    return sparse.csr_array((np.ones(len(numbers)), (numbers, rows))) @ values


def widened(interval: list[float], resampled: np.ndarray, numbers: np.ndarray) -> list[float]:
    """To hold the interval from resampling groups too. With few, that takes wider percentiles (Hesterberg, 2015)."""
    count = numbers.max() + 1
    tail = stats.norm.cdf(stats.t.ppf(0.025, count - 1) * np.sqrt(count / (count - 1)))
    low, high = np.nanquantile(resampled, [tail, 1 - tail]).tolist()
    return [min(interval[0], low), max(interval[1], high)]


def worth_of_a_row(residuals: np.ndarray, groups: Groups) -> float:
    """In independent rows, as Korn and Graubard (1998) count them. `residuals` are values less their mean."""
    if (numbers := numbered(groups)) is None:
        return 1.0
    sizes = np.bincount(numbers)
    # Where all rows agree, nothing shows that a group's rows could differ.
    alike = residuals if residuals.any() else np.ones(len(numbers))
    design_effect = np.square(sums(alike, numbers)).sum() / np.square(alike).sum() * len(sizes) / (len(sizes) - 1)
    few_groups = (stats.t.ppf(0.975, len(sizes) - 1) / stats.t.ppf(0.975, len(numbers) - 1)) ** 2
    return float(max(1 / (max(design_effect, 1) * few_groups), 1 / len(numbers)))
