"""One odd row never ends a run: it is left out, and counted by reason."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from datasets import Dataset, IterableDataset

from ..core.errors import InputError
from ..core.progress import when_slow

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Unreadable(InputError):
    """A row that is left out. The message is the reason, by which such rows are counted."""


def left_out_lines(skipped: Mapping[str, int]) -> list[str]:
    return [f"Left out: {n:,} {'row' if n == 1 else 'rows'} where {reason}." for reason, n in skipped.items()]


def usable(rows: Iterable[Any], convert: Callable[[Any], T], if_none: str) -> dict[int, T]:
    """By its number, what `convert` makes of each row that it does not find `Unreadable`."""
    converted = {}
    skipped = Counter[str]()
    for number, row in enumerate(rows):
        try:
            converted[number] = convert(row)
        except Unreadable as reason:
            skipped[str(reason)] += 1
    if not converted:
        raise InputError(" ".join([if_none, *left_out_lines(skipped)]))
    for line in left_out_lines(skipped):
        logger.warning(line)
    return converted


def rows_where(
    rows: Dataset | IterableDataset, keeps: Callable[[Any], bool], reason: str, if_none: str, reads: str | None = None
) -> Dataset | IterableDataset:
    """The others are left out for `reason`. Those of a stream cannot be counted. `reads` is the only column needed."""
    if isinstance(rows, IterableDataset):
        rows = rows.filter(keeps)
        if next(iter(rows), None) is None:
            raise InputError(f"{if_none} In each, {reason}.")
        return rows

    def check(row: Any) -> None:
        if not keeps(row):
            raise Unreadable(reason)

    checked = rows.select_columns(reads) if reads else rows
    kept = usable(when_slow(checked, "Checking"), check, if_none)
    return rows if len(kept) == len(rows) else rows.select(list(kept))
