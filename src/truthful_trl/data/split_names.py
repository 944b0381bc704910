"""The splits that data comes with, by the names of its files or keys, or by its `split` column."""

import logging
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from .records import Located, column_key

logger = logging.getLogger(__name__)


_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "eval", "heldout", "holdout"),
}


class NoSuchSplit(InputError):
    """As opposed to a split that is there and cannot be read."""


def split_of(name: str | Path) -> str | None:
    """The split that a name gives. In a path, the file's name comes first, and then the nearest folder's."""
    for part in reversed(Path(name).parts):
        joined = re.sub(r"(held|hold)[_-]out", r"\1out", part.lower())
        words = set(re.findall(r"[a-z]+", joined))
        if split := next((split for split, names in _SPLIT_WORDS.items() if words.intersection(names)), None):
            return split
    return None


def names_another_split(file: Path, split: str | None) -> bool:
    return split is not None and _usual_name(split) != split_of(file.name)


def _usual_name(split: str) -> str:
    return next((usual for usual, names in _SPLIT_WORDS.items() if split in names), split)


def pick_split(available: Collection[str], split: str | None, held_out: bool, source: str | Path) -> str:
    if split is None and len(available) == 1:
        (only,) = available
        if held_out and only == "train":
            logger.warning(f"{source} has only a 'train' split, so evaluation reads that.")
        return only
    defaults = ["test", "validation", "dev"] if held_out else ["train"]
    wanted = [split, _usual_name(split)] if split else defaults
    for name in wanted:
        if name in available:
            return name
    raise NoSuchSplit(f"{source} has no split {wanted[0]!r}, only {', '.join(available)}.")


def split_column(names: Iterable[str]) -> str | None:
    return next((name for name in names if column_key(name) == "split"), None)


def in_marked_split(
    rows: Dataset | list[Located], split: str | None, held_out: bool, name: str, must_match: bool
) -> Any:
    """The rows, or the records, that their `split` column puts in the split.

    Marks that name no split divide nothing, and rows that are all marked alike serve as any split. Neither holds with
    `must_match`, where the column is the last place to look for `split`.
    """
    column, marks = _marks(rows)
    if must_match and len(rows) and column is None:
        raise NoSuchSplit(f"{name} has no `split` for each row, so it has no split {split!r}.")
    usual = {mark: split_of(mark) for mark in dict.fromkeys(marks)}
    splits = {mark: mark if mark == split else usual[mark] or mark for mark in usual}
    available = dict.fromkeys(splits.values())
    serves_as_any = not any(usual.values()) or (split is not None and len(available) == 1)
    if not marks or (serves_as_any and not must_match):
        return rows
    chosen = pick_split(available, split, held_out, f"The `{column}` column of {name}")
    if len(available) == 1:
        return rows
    kept = [number for number, mark in enumerate(marks) if splits[mark] == chosen]
    if split is None:
        logger.warning(f"Reading the {len(kept):,} rows of the split {chosen!r}, of {len(marks):,} in all.")
    return rows.select(kept) if isinstance(rows, Dataset) else [rows[number] for number in kept]


def _marks(rows: Dataset | list[Located]) -> tuple[str | None, list[str]]:
    if isinstance(rows, Dataset):
        column = split_column(rows.column_names)
        return column, [str(mark) for mark in rows[column]] if column else []
    column = split_column(name for _, record in rows for name in record)
    return column, [str(record.get(column)) for _, record in rows] if column else []
