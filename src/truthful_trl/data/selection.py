"""Repeatable parts of a data set."""

import hashlib
import json
import random
from collections.abc import Iterable, Sequence
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..core.progress import when_slow
from .conversation import CONVERSATION, Conversation

_JUDGED_ON = ("question", "context", "answers", "prompt", "response", "spans", "rubric", "evidence")


def subsample(rows: Dataset, size: int | None) -> Dataset:
    """A random subset, the same every time, in the rows' order."""
    return rows if size is None or size >= len(rows) else rows.select(sampled_numbers(len(rows), size))


def sampled_numbers(count: int, size: int | None) -> list[int]:
    return sorted(random.Random(0).sample(range(count), min(size or count, count)))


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
    is_log = "prompt" in names and CONVERSATION in rows.column_names

    def hashed(row: dict[str, Any]) -> str:
        if is_log and not isinstance(row["prompt"], str):
            row["prompt"] = _turns(Conversation.of(row))
        return digest([row[name] for name in names])

    read = [*names, CONVERSATION] if is_log else names
    return digest(list(map(hashed, each_row(rows, read, "Hashing"))))[:16]


def _turns(conversation: Conversation) -> list[dict[str, str]] | None:
    """What each role said, which does not depend on how a prompt shows the passages."""
    if conversation.is_flat:
        return None
    return [{"role": message["role"], "content": message["content"].strip()} for message in conversation.messages]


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
