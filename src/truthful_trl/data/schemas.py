"""The columns that each method reads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from datasets import List, Value

from ..errors import InputError, check_choice
from . import ragtruth, rubrics, spans
from .layouts import (
    COLUMN_NAMES,
    MORE_ANSWERS,
    as_answers,
    as_context,
    as_flag,
    as_id,
    as_optional_text,
    as_prompt,
    as_required_context,
    as_required_text,
    flatten,
)
from .records import Located, Record, column_key

ANSWERABILITY_FLAGS = {"is_impossible": True, "answerable": False}  # the value that means unanswerable


@dataclass(frozen=True)
class Column:
    names: tuple[str, ...]  # the first that a record has is used
    convert: Callable[[Any], Any]
    required: bool = False
    empty_type: Any = None  # a column of empty lists has no type of its own


@dataclass(frozen=True)
class Schema:
    columns: Mapping[str, Column]
    # Public layouts to flat records with names that `columns` knows. Any other record passes unchanged.
    rewrite: Callable[[Iterable[Located]], Iterator[Located]] = flatten
    # Checks and completes a row whose cells are each converted.
    finish: Callable[[Record], Record] = field(default=dict)
    # Given a path and whether a split was named: the records of a layout that spans several files, else `None`.
    join_files: Callable[[Path, bool], list[Located] | None] = field(default=lambda path, names_split: None)
    has_split_column: bool = False

    def known_names(self, columns: Mapping[str, str] | None = None) -> set[str]:
        """Every column name that canonical rows are made from."""
        names = {name for column in self.columns.values() for name in column.names}
        if "answers" in self.columns:
            names.update(MORE_ANSWERS, ANSWERABILITY_FLAGS)
        return names.union(map(column_key, (columns or {}).values()))

    def is_example(self, place: str, record: Record, columns: Mapping[str, str] | None = None) -> bool:
        """Whether it has the text that an example is about, as opposed to holding other records."""
        subject = "response" if "response" in self.columns else "question"
        names = {*self.columns[subject].names, column_key((columns or {}).get(subject, subject))}
        _, flat = next(self.rewrite([(place, record)]), (None, None))
        return flat is None or any(
            column_key(name) in names and not isinstance(value, list | dict) for name, value in flat.items()
        )


_ID = Column(COLUMN_NAMES["id"], as_id)
_QUESTION = Column(COLUMN_NAMES["question"], as_required_text, required=True)
_CONTEXT = Column(COLUMN_NAMES["context"], as_context, empty_type=List(Value("string")))
_PROMPT = Column(("prompt",), as_prompt)

QUESTIONS = Schema(
    {
        "id": _ID,
        "question": _QUESTION,
        "context": _CONTEXT,
        "answers": Column(COLUMN_NAMES["answers"], as_answers, required=True, empty_type=List(Value("string"))),
        "prompt": _PROMPT,
        "out_of_knowledge": Column(("out_of_knowledge",), as_flag),
    }
)
_OPEN_BOOK_QUESTIONS = Schema(
    {**QUESTIONS.columns, "context": replace(_CONTEXT, convert=as_required_context, required=True)}
)
_RUBRICS = Schema(
    {
        "id": replace(_ID, names=(*_ID.names, "prompt_id")),
        "question": replace(_QUESTION, names=(*_QUESTION.names, "user_request", "input")),
        "context": replace(_CONTEXT, names=(*_CONTEXT.names, "context_document", "docs")),
        "rubric": Column(
            ("rubric", "rubrics", "key_points", "claims", "nuggets"),
            rubrics.as_rubric,
            empty_type=List({"text": Value("string"), "required": Value("bool")}),
        ),
        "evidence": Column(("evidence",), rubrics.as_evidence),
        "reference": Column(("reference",), as_optional_text),
        "prompt": _PROMPT,
    },
    rewrite=rubrics.rewrite,
    join_files=rubrics.join_trec_files,
)
_SPANS = Schema(
    {
        "id": _ID,
        "question": Column(_QUESTION.names, as_optional_text),
        "context": replace(_CONTEXT, required=True),
        "response": Column(("response", "output"), spans.as_response, required=True),
        "spans": Column(
            ("spans", "labels", "hallucination_labels"),
            spans.as_spans,
            required=True,
            empty_type=List({"start": Value("int64"), "end": Value("int64")}),
        ),
        "prompt": _PROMPT,
    },
    rewrite=spans.rewrite,
    finish=spans.checked,
    join_files=ragtruth.join_files,
    has_split_column=True,
)
RESPONSES = replace(
    _SPANS,
    columns={name: column for name, column in _SPANS.columns.items() if name != "spans"},
    finish=dict,
    has_split_column=False,
)

_SCHEMAS = {"truthrl": QUESTIONS, "faithrl": _OPEN_BOOK_QUESTIONS, "rubric": _RUBRICS, "sopo": _SPANS}
METHODS = tuple(_SCHEMAS)


def schema_of(
    method: str,
    tasks: Collection[str] | None = None,
    good_quality_only: bool = False,
    drop_implicit_true: bool = False,
) -> Schema:
    check_choice("method", method, METHODS)
    if not (tasks or good_quality_only or drop_implicit_true):
        return _SCHEMAS[method]
    if method != "sopo":
        raise InputError("`tasks`, `good_quality_only` and `drop_implicit_true` filter span data, which is for sopo.")
    filters = spans.Filters(tasks, good_quality_only, drop_implicit_true)
    return replace(_SPANS, rewrite=partial(spans.rewrite, filters=filters))
