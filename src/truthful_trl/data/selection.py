"""Repeatable parts of a data set."""

import hashlib
import json
import random
from collections.abc import Iterable, Sequence
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..core.progress import when_slow
from .logs.rows import LOGGED_TURNS

_JUDGED_ON = ("question", "context", "answers", "prompt", "response", "spans", "rubric", "evidence")


def hold_out(rows: Dataset, fraction: float, by: str | None = None) -> tuple[Dataset, Dataset]:
    """The kept and the held-out rows. Rows with the same value of `by` stay together.

    The split depends on those values alone, not on a seed or the rows' order, so every command finds the same one.
    By default it keeps together a source (`source_id`), else an article (`title`), a context or a question.
    """
    if by is None:
        usual = ("source_id", "title", "context", "question", "response")
        by = next(name for name in usual if name in rows.column_names and all(rows[name]))
    if by not in rows.column_names:
        raise InputError(f"Cannot hold out by {by!r}: the columns are {', '.join(rows.column_names)}.")
    keys = [digest(value) for value in rows[by]]
    groups = sorted(set(keys))
    if len(groups) < 2:
        raise InputError(f"Cannot hold out by {by!r}: every row has the same value. Set --holdout_by.")
    held = set(groups[: min(max(round(fraction * len(groups)), 1), len(groups) - 1)])
    kept = [index for index, key in enumerate(keys) if key not in held]
    return rows.select(kept), rows.select([index for index, key in enumerate(keys) if key in held])


def subsample(rows: Dataset, size: int | None) -> Dataset:
    """A random subset, the same every time, in the rows' order."""
    if size is None or size >= len(rows):
        return rows
    return rows.select(sorted(random.Random(0).sample(range(len(rows)), size)))


def balanced_subsample(rows: Dataset, size: int | None, by: str = "label") -> Dataset:
    """As `subsample`, with as many rows where `by` is true or holds something as rows where it does not."""
    pools = [[index for index, value in enumerate(rows[by]) if bool(value) is wanted] for wanted in (True, False)]
    each = min(*map(len, pools), (size or len(rows)) // 2)
    if each == 0:
        raise InputError(f"Balancing needs at least one row of each kind of `{by}`.")
    return rows.select(sorted(index for pool in pools for index in random.Random(0).sample(pool, each)))


def fingerprint(rows: Dataset, columns: Sequence[str] = _JUDGED_ON) -> str:
    """A hash of what a model is asked and judged on, whatever file or layout it came from."""
    names = [name for name in columns if name in rows.column_names]
    if LOGGED_TURNS in rows.column_names:  # as checkpoints of earlier releases know the same log
        names = [LOGGED_TURNS if name == "prompt" else name for name in names]
    return digest([digest([row[name] for name in names]) for row in each_row(rows, names, "Hashing")])[:16]


def each_row(rows: Dataset, names: list[str], label: str) -> Iterable[dict[str, Any]]:
    """Read in batches, which is several times faster than row by row."""
    batches = rows.select_columns(names).iter(1000)
    each = (dict(zip(batch, values, strict=True)) for batch in batches for values in zip(*batch.values(), strict=True))
    return when_slow(each, label, len(rows))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def columns_of(rows: Dataset, *names: str) -> list[dict[str, Any]]:
    """The rows, with those of these columns that they have."""
    return rows.select_columns([name for name in names if name in rows.column_names]).to_list()
