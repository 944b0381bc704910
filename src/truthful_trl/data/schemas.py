"""The columns that a method reads, and how `inspect` shows them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from datasets import List, Value

from . import spans
from .layouts import (
    COLUMN_NAMES,
    MORE_ANSWERS,
    as_answers,
    as_context,
    as_flag,
    as_id,
    as_optional_text,
    as_prompt,
    as_required_text,
)
from .logs.fields import CONVERSATIONS, may_be_logged
from .logs.rows import SIDES, SKIPPED, as_preference, as_reply, question_rows, renamed, with_logged_target
from .records import Located, Record, column_key, mapped_cells
from .wording import PromptStyle

ANSWERABILITY_FLAGS = {"is_impossible": True, "answerable": False, "should_abstain": True}  # what means unanswerable
HALLUCINATION_FLAGS = ("hallucinated", "is_hallucinated", "hallucination", "has_hallucination")


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # the first that a record has is used
    convert: Callable[[Any], Any]
    required: bool = False
    empty_type: Any = None  # a column of empty lists has no type of its own
    unless: str = ""  # a column beside which it is not required


@dataclass(frozen=True)
class Schema:
    columns: Mapping[str, Column]
    # Public layouts to flat records with names that `columns` knows. Any other record passes unchanged.
    rewrite: Callable[[Iterable[Located]], Iterator[Located]] = question_rows
    # Checks and completes a row whose cells are each converted.
    finish: Callable[[Record], Record] = field(default=dict)
    # Given a path and whether a split was named: the records of a layout that spans several files, else `None`.
    join_files: Callable[[Path, bool], list[Located] | None] = field(default=lambda path, names_split: None)
    other_names: tuple[str, ...] = ()  # of columns that `rewrite` reads

    @property
    def required(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.required]

    @property
    def holds_spans(self) -> bool:
        return "spans" in self.columns

    def with_replies(self) -> "Schema":
        """For the warm start, where a row with a `completion` needs only its question."""
        if "response" in self.columns:  # a detector's target is its spans
            return self
        columns = {
            name: replace(c, unless="" if name == "question" else "completion") for name, c in self.columns.items()
        }
        return replace(self, columns=columns | {"completion": Column(("completion",), as_reply)})

    def with_preferences(self) -> "Schema":
        def rewrite(records: Iterable[Located]) -> Iterator[Located]:
            return self.rewrite((place, as_preference(record)) for place, record in records)

        sides = {name: Column((name,), list, required=True) for name in SIDES}
        return replace(self, columns={**self.columns, **sides}, rewrite=rewrite)

    def with_target(self, record: Record, columns: Mapping[str, str] | None) -> Record:
        if "completion" not in self.columns or self.columns["completion"].required:  # as in a judge's audit
            return record
        gold = self.columns["answers"].names if "answers" in self.columns else ("answer", "reference")
        targets = ("answers", "reference", "completion")
        mapped = [column_key(name) for column, name in (columns or {}).items() if column in targets]
        return with_logged_target(record, (*gold, *mapped))

    def renaming(self, columns: Mapping[str, str]) -> "Schema":
        """With the user's names for these columns replaced before any record is rewritten."""
        names = (*self.other_names, *map(column_key, columns.values()))
        return replace(self, rewrite=lambda records: self.rewrite(renamed(records, columns)), other_names=names)

    def reading_logs_by(self, columns: Mapping[str, str]) -> "Schema":
        """As `renaming`, for the rows that prove to be a log's. Any other's columns are mapped as they are read."""

        def copied(record: Record) -> Record:
            found = mapped_cells(record, columns)
            return record | found if may_be_logged(record | found) else record

        return replace(self, rewrite=lambda records: self.rewrite((place, copied(r)) for place, r in records))

    def known_names(self, columns: Mapping[str, str] | None = None) -> set[str]:
        """Every column name that canonical rows are made from."""
        names = {name for column in self.columns.values() for name in column.names}
        if "answers" in self.columns:
            names.update(MORE_ANSWERS, ANSWERABILITY_FLAGS, HALLUCINATION_FLAGS)
        return names.union(self.other_names, CONVERSATIONS, map(column_key, (columns or {}).values()))

    def is_example(self, place: str, record: Record, columns: Mapping[str, str] | None = None) -> bool:
        """Whether it has the text that an example is about, as opposed to holding other records."""
        subject = "response" if "response" in self.columns else "question"
        names = {*self.columns[subject].names, column_key((columns or {}).get(subject, subject))}
        _, flat = next(self.rewrite([(place, record)]), (None, None))
        return (
            flat is None
            or SKIPPED in flat
            or any(column_key(name) in names and not isinstance(value, list | dict) for name, value in flat.items())
        )


ID_COLUMN = Column(COLUMN_NAMES["id"], as_id)
QUESTION_COLUMN = Column(COLUMN_NAMES["question"], as_required_text, required=True)
CONTEXT_COLUMN = Column(COLUMN_NAMES["context"], as_context, empty_type=List(Value("string")))
PROMPT_COLUMN = Column(("prompt",), as_prompt)

QUESTIONS = Schema(
    {
        "id": ID_COLUMN,
        "question": QUESTION_COLUMN,
        "context": CONTEXT_COLUMN,
        "answers": Column(COLUMN_NAMES["answers"], as_answers, required=True, empty_type=List(Value("string"))),
        "prompt": PROMPT_COLUMN,
        "out_of_knowledge": Column(("out_of_knowledge",), as_flag),
    }
)
SPANS = Schema(
    {
        "id": ID_COLUMN,
        "question": Column(QUESTION_COLUMN.names, as_optional_text),
        "context": replace(CONTEXT_COLUMN, required=True),
        "response": Column(("response", "output"), spans.as_response, required=True),
        "spans": Column(
            ("spans", "labels", "hallucination_labels"),
            spans.as_spans,
            required=True,
            empty_type=List({"start": Value("int64"), "end": Value("int64")}),
        ),
        "prompt": PROMPT_COLUMN,
    },
    rewrite=spans.rewrite,
    finish=spans.checked,
    join_files=spans.join_ragtruth_files,
)


def _answer_lines(row: Record) -> list[str]:
    return [f"answers: {row['answers'] or 'none (unanswerable)'}"]


@dataclass(frozen=True)
class DataFormat:
    schema: Schema
    prompt: PromptStyle
    gold_column: str = "answers"
    kinds: tuple[str, str] = ("answerable", "unanswerable")  # of rows whose gold column is filled, and empty
    gold_lines: Callable[[Record], list[str]] = _answer_lines
