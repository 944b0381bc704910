"""What evaluation data shares with training data."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from datasets import Dataset

from .selection import digest, each_row, fingerprint
from .wording import context_text

logger = logging.getLogger(__name__)

_REMEMBERED_ROWS = 2000


@dataclass(frozen=True)
class Leakage:
    """Counts of evaluation rows. Case and spacing do not tell texts apart."""

    rows: int
    same_example: int
    same_context: int  # with another question or response

    @classmethod
    def of(cls, train: Dataset, evaluation: Dataset) -> "Leakage":
        examples, contexts = set(), set()
        for example, context in _keys(train):
            examples.add(example)
            contexts.add(context)
        keys = list(_keys(evaluation))
        others = [context for example, context in keys if example not in examples]
        return cls(len(keys), len(keys) - len(others), sum(c is not None and c in contexts for c in others))

    def warning(self) -> str | None:
        counts = {"are also training rows": self.same_example, "share a context with one": self.same_context}
        if not self.same_example:
            counts = {"share a context with a training row": self.same_context}
        if not (found := " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)):
            return None
        return f"Of {self.rows:,} evaluation rows, {found}, which inflates scores. --holdout_fraction avoids it."

    def warn(self) -> None:
        if warning := self.warning():
            logger.warning(warning)


def training_data_record(rows: object, earlier: Mapping[str, str] | None = None) -> dict[str, str] | None:
    """Enough to know the data again: its fingerprint, and hashes of some rows and of the `earlier` record's.

    Nothing for a stream.
    """
    if not isinstance(rows, Dataset):
        return None
    hashes = sorted({example for example, _ in _keys(rows)})[:_REMEMBERED_ROWS]
    hashes = sorted({*hashes, *(earlier["row_hashes"].split() if earlier else ())})
    return {"fingerprint": fingerprint(rows), "row_hashes": " ".join(hashes)}


def count_trained_on(rows: Dataset, training_data: Mapping[str, str] | None) -> int:
    """A lower bound, since a model remembers only some of its rows."""
    hashes = set(training_data["row_hashes"].split()) if training_data else set()
    return sum(example in hashes for example, _ in _keys(rows)) if hashes else 0


def warn_if_trained_on(rows: Dataset, training_data: Mapping[str, str] | None) -> None:
    if seen := count_trained_on(rows, training_data):
        logger.warning(
            f"The model was trained on at least {seen:,} of these {len(rows):,} rows, so its scores will be inflated. "
            "If training had a --holdout_fraction, give the same here."
        )


def _keys(rows: Dataset) -> Iterator[tuple[str, str | None]]:
    columns = [name for name in ("question", "context", "response") if name in rows.column_names]
    for row in each_row(rows, columns, "Hashing"):
        texts = [context_text(row), row.get("question") or "", str(row.get("response") or "")]
        context, *rest = (" ".join(text.casefold().split()) for text in texts)
        yield digest([context, *rest])[:12], digest(context) if context else None
