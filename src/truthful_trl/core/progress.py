"""A progress bar for loops that are usually over at once."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm.auto import tqdm

from .ranks import is_first_rank

T = TypeVar("T")
SILENT_SECONDS = 2.0


def when_slow(items: Iterable[T], label: str, total: int | None = None, unit: str = "rows") -> Iterable[T]:
    return tqdm(items, label, total, unit=f" {unit}", delay=SILENT_SECONDS, disable=not is_first_rank())
