"""Rows that people have labelled, for measuring a judge: our own layouts, NQ301, RAGTruth and WiCE."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..errors import InputError
from ..settings import check_choice
from ..text.sentences import split_sentences
from . import ragtruth, spans
from .canonical import located_rows, missing_column, read_cell, rows_from_records
from .files import read_records
from .layouts import as_context, as_flag, as_optional_text, as_required_text, flatten, is_blank
from .loading import find_source
from .prompts import context_text
from .records import Located, Record, column_key
from .schemas import QUESTIONS

_COLUMN_NAMES = {
    "label": ("label", "acceptable?"),
    "completion": ("completion", "model_answer", "prediction"),
    "sentence": ("sentence", "claim"),
    "context": ("context", "evidence"),
}
_LABEL_WORDS = {
    **dict.fromkeys(("supported", "correct"), True),
    **dict.fromkeys(("partially_supported", "not_supported", "unsupported", "incorrect"), False),
}


def load_answer_rows(name: str, split: str | None, config: str | None, columns: Mapping[str, str]) -> Dataset:
    """Canonical rows, with `completion` and `label` if the data has labels."""
    own = {column: source for column, source in columns.items() if column in ("completion", "label")}
    canonical = {column: source for column, source in columns.items() if column not in own}
    source = find_source(name, split, config, held_out=True)
    records = list(flatten(_records(source, name, columns)))
    labelled = [(place, record) for place, record in records if _find(record, "label", own)]
    if not labelled:
        if "label" in own:
            raise InputError(f"{name} has no {own['label']!r} column.")
        return rows_from_records(records, QUESTIONS, canonical, name)
    is_nq301 = isinstance(source, list) and "Acceptable?" in labelled[0][1]
    golds = _nq301_answers(source[0].parent) if is_nq301 else {}
    rows = []
    for place, record in labelled if is_nq301 else records:
        completion = _read(place, record, "completion", own, as_optional_text)
        row = {**record, "completion": completion, "label": _read(place, record, "label", own, _as_label)}
        if is_nq301:
            if record.get("Question") not in golds:
                raise InputError(f"{place}: no JSON Lines file beside it has this question's gold answers.")
            row["answers"] = golds[record["Question"]]
        rows.append((place, row))
    return rows_from_records(rows, QUESTIONS, canonical, name)


def _nq301_answers(folder: Path) -> dict[str, Any]:
    records = (record for path in sorted(folder.glob("*.jsonl")) for _, record in read_records(path, ()))
    return {record["question"]: record["answer"] for record in records if {"question", "answer"} <= record.keys()}


def load_support_rows(name: str, split: str | None, config: str | None, columns: Mapping[str, str]) -> Dataset:
    """Rows of `context`, `sentence` and `label`. RAGTruth's also have `source_id` and `task`."""
    for column in columns:
        check_choice("A name before = in `columns`", column, ("context", "sentence", "label"))
    records = ragtruth.join_files(Path(name), split is not None)
    if records is None:
        records = list(_records(find_source(name, split, config, held_out=True), name, columns))
    elif split is not None:
        records = [(place, record) for place, record in records if record.get("split") == split]
    rows: list[Record] = []
    for place, record in spans.rewrite(records):
        is_response = {"response", "labels"} <= record.keys()
        rows += _labelled_sentences(place, record) if is_response else [_support_row(place, record, columns)]
    if not rows:
        raise InputError(f"{name} has no rows{f' in the split {split!r}' if split else ''}.")
    return Dataset.from_dict({column: [row.get(column) for row in rows] for column in dict.fromkeys(chain(*rows))})


def _support_row(place: str, record: Record, columns: Mapping[str, str]) -> Record:
    row = {
        "context": context_text({"context": _read(place, record, "context", columns, as_context)}),
        "sentence": _read(place, record, "sentence", columns, as_required_text),
        "label": _read(place, record, "label", columns, _as_label),
    }
    return row if is_blank(record.get("id")) else {"id": str(record["id"]), **row}


def _labelled_sentences(place: str, record: Record) -> Iterator[Record]:
    """A sentence is supported unless it touches a span that was marked as a hallucination."""
    context = context_text({"context": _read(place, record, "context", {}, as_context)})
    marked = read_cell(place, record, "labels", spans.as_spans)
    for sentence in split_sentences(read_cell(place, record, "response", spans.as_response)):
        yield {
            **{name: record[name] for name in ("source_id", "task") if name in record},
            "context": context,
            "sentence": sentence.text,
            "label": not any(span["start"] < sentence.end and sentence.start < span["end"] for span in marked),
        }


def _records(source: Dataset | list[Path], name: str, columns: Mapping[str, str]) -> Iterator[Located]:
    if isinstance(source, Dataset):
        return located_rows(source, name)
    known = QUESTIONS.known_names(columns).union(*_COLUMN_NAMES.values())
    return (record for path in source for record in read_records(path, known))


def _find(record: Record, column: str, columns: Mapping[str, str]) -> str | None:
    keys = {column_key(name): name for name in record}
    wanted = [column_key(columns[column])] if column in columns else _COLUMN_NAMES[column]
    return next((keys[key] for key in wanted if key in keys), None)


def _read(place: str, record: Record, column: str, columns: Mapping[str, str], convert: Callable[[Any], Any]) -> Any:
    name = _find(record, column, columns)
    if name is None:
        raise missing_column(place, record, column, columns)
    return read_cell(place, record, name, convert)


def _as_label(value: Any) -> bool:
    word = column_key(value) if isinstance(value, str) else None
    return _LABEL_WORDS[word] if word in _LABEL_WORDS else as_flag(value)
