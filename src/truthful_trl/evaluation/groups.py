"""Rows that share a source err together, so intervals and promises take such a group as their unit."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse, stats

from ..data.conversation import Conversation
from ..data.selection import digest

GROUP = "source_group"  # a column of rows and of samples
_CHAT = "chat-"
_USUAL = 0.2
Groups = Iterable[Hashable] | None  # a key for each row, or `None` for a row that is on its own


def group_of(row: Mapping[str, Any], conversation: Conversation | None = None) -> str | None:
    """Hashes of its `source_id` and of its conversation's sources, marked if those are all turns of a chat."""
    if GROUP in row:
        return row[GROUP]
    conversation = conversation or Conversation.of(row)
    source = "" if row.get("source_id") is None else str(row["source_id"])
    text = conversation.evidence
    kind = "" if any(found.kind == "context" for found in conversation.sources) else _CHAT
    return f"{source and digest(source)[:12]}/{text and kind + digest(text)[:12]}" if source or text else None


def numbered(groups: Groups) -> np.ndarray | None:
    """Each row's group number, or `None` if the rows are independent.

    A source that all rows share makes no group, nor does a system prompt that a large share of a log has.
    """
    if groups is None:
        return None
    parts = [("", "") if key is None else str(key).rpartition("/")[::2] for key in groups]
    has_ids = len({source for source, _ in parts}) > 1
    keys = [source if has_ids and source else text for source, text in parts]
    usual = {key for key, count in Counter(keys).items() if key.startswith(_CHAT) and count > _USUAL * len(keys)}
    numbers: dict[Hashable, int] = {}
    found = [numbers.setdefault(key if key and key not in usual else object(), len(numbers)) for key in keys]
    return np.array(found) if 1 < len(numbers) < len(found) else None


def sums(values: Any, numbers: np.ndarray) -> Any:
    """A row of sums for each group."""
    rows = np.arange(len(numbers))
    return sparse.csr_array((np.ones(len(numbers)), (numbers, rows))) @ values


def inverse_design_effect(residuals: np.ndarray, groups: Groups) -> float:
    """Effective sample size per row (Korn and Graubard, 1998). `residuals` are values less their mean."""
    if (numbers := numbered(groups)) is None:
        return 1.0
    sizes = np.bincount(numbers)
    # Where all rows agree, nothing shows that a group's rows could differ.
    alike = residuals if residuals.any() else np.ones(len(numbers))
    design_effect = np.square(sums(alike, numbers)).sum() / np.square(alike).sum() * len(sizes) / (len(sizes) - 1)
    few_groups = (stats.t.ppf(0.975, len(sizes) - 1) / stats.t.ppf(0.975, len(numbers) - 1)) ** 2
    return float(max(1 / (max(design_effect, 1) * few_groups), 1 / len(numbers)))
