"""What evaluation data shares with training data."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from datasets import Dataset

from .conversation import CONVERSATION, Conversation
from .records import Record
from .selection import digest, each_row, fingerprint
from .wording import context_text

logger = logging.getLogger(__name__)

_REMEMBERED_ROWS = 100_000


@dataclass(frozen=True)
class Leakage:
    """Counts of evaluation rows. Case and spacing do not tell texts apart."""

    rows: int
    same_example: int
    same_context: int  # with another question or response

    @classmethod
    def of(cls, train: Dataset, evaluation: Dataset) -> "Leakage":
        known = list(_keys(train))
        examples = {key.example for key in known}
        contexts = {key.context for key in known}
        others = [key.context for key in _keys(evaluation) if key.example not in examples]
        same_context = sum(context is not None and context in contexts for context in others)
        return cls(len(evaluation), len(evaluation) - len(others), same_context)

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
    hashes = sorted({key.example for key in _keys(rows)})[:_REMEMBERED_ROWS]
    hashes = sorted({*hashes, *(earlier["row_hashes"].split() if earlier else ())})
    return {"fingerprint": fingerprint(rows), "row_hashes": " ".join(hashes)}


def count_trained_on(rows: Dataset, training_data: Mapping[str, str] | None) -> int:
    """A lower bound, since a model remembers only some of its rows."""
    hashes = set(training_data["row_hashes"].split()) if training_data else set()
    return sum(key.example in hashes or key.without_turns in hashes for key in _keys(rows)) if hashes else 0


class _Key(NamedTuple):
    example: str
    without_turns: str  # as a model knows a question that it was asked outside a chat
    context: str | None


def _keys(rows: Dataset) -> Iterator[_Key]:
    columns = [name for name in ("question", "context", "response", CONVERSATION) if name in rows.column_names]
    return map(_key, each_row(rows, columns, "Hashing"))


def _key(row: Record) -> _Key:
    """Many chats end in the same words, so one with no passages is known by all its turns."""
    context = _folded(context_text(row))
    texts = [context, _folded(row.get("question") or ""), _folded(str(row.get("response") or ""))]
    messages = [] if context else Conversation.of(row).messages
    turns = [_folded(message["content"]) for message in messages] if len(messages) > 1 else []
    return _Key(digest([*texts, *turns])[:12], digest(texts)[:12], digest(context) if context else None)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
