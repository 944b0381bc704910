"""What evaluation data shares with training data."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from datasets import Dataset

from .prompts import context_text

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Overlap:
    """Counts of evaluation rows. Case and spacing do not tell texts apart."""

    rows: int
    same_example: int
    same_context: int  # with another question or response

    @classmethod
    def of(cls, train: Dataset, evaluation: Dataset) -> "Overlap":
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
        return f"Of {self.rows:,} evaluation rows, {found}, so scores will flatter. --holdout_fraction splits cleanly."

    def warn(self) -> None:
        if warning := self.warning():
            logger.warning(warning)


def _keys(rows: Dataset) -> Iterator[tuple[int, int | None]]:
    columns = [name for name in ("question", "context", "response") if name in rows.column_names]
    for batch in rows.select_columns(columns).iter(1000):
        for values in zip(*batch.values(), strict=True):
            row = dict(zip(batch, values, strict=True))
            texts = [context_text(row), row.get("question") or "", row.get("response") or ""]
            context, *rest = (" ".join(text.casefold().split()) for text in texts)
            yield hash((context, *rest)), hash(context) if context else None
