"""Rows that people have labelled, for measuring a judge: our own layouts, and those of public sets."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..text.sentences import split_sentences
from . import spans
from .canonical import canonical_row, rows_from_records
from .files import read_records
from .layouts import as_evidence, as_flag, as_optional_text, as_required_text, is_blank
from .logs.rows import question_rows
from .origins import Opened, Origin
from .records import Located, Record, column_key
from .schemas import QUESTIONS, SPANS, Column, Schema
from .split_names import in_marked_split

_LABEL_WORDS = {
    **dict.fromkeys("supported correct fully_attributable generic grounded faithful clean".split(), True),
    **dict.fromkeys(("hallucinated", "hallucination", "unfaithful", "ungrounded"), False),
    **dict.fromkeys("partially_supported not_supported unsupported incorrect not_fully_attributable".split(), False),
}
# What is kept of a support row's other columns. LLM-AggreFact names each row's set.
_ABOUT = {"id": "id", "source_id": "source_id", "dataset": "task", "task": "task"}


def as_label(value: Any) -> bool:
    word = column_key(value) if isinstance(value, str) else None
    return _LABEL_WORDS[word] if word in _LABEL_WORDS else as_flag(value)


_LABEL = Column(("label", "acceptable?", "begin_label"), as_label, required=True)
_EVIDENCE = Column(("context", "evidence", "doc", "document", "knowledge"), as_evidence, required=True)
_SENTENCE = Column(("sentence", "claim", "summary", "response"), as_required_text, required=True)
_COMPLETION = Column(("completion", "model_answer", "prediction"), as_optional_text, required=True)
_GRADED = Schema({"completion": _COMPLETION, "label": _LABEL})
_SUPPORT = Schema(
    {"context": _EVIDENCE, "question": SPANS.columns["question"], "sentence": _SENTENCE, "label": _LABEL}
)


def load_answer_rows(name: str, split: str | None, config: str | None, columns: Mapping[str, str]) -> Dataset:
    """Canonical rows, with `completion` and `label` if the data has labels."""
    grading = {column: source for column, source in columns.items() if column in ("completion", "label")}
    canonical = {column: source for column, source in columns.items() if column not in grading}
    opened = _open(Origin(QUESTIONS, name, config, columns), split)
    records = list(_one_for_each_system(question_rows(opened)))
    label_names = [column_key(grading["label"])] if "label" in grading else _GRADED.columns["label"].names
    labelled = [(place, record) for place, record in records if any(column_key(n) in label_names for n in record)]
    if not labelled:
        if "label" in grading:
            raise InputError(f"{name} has no {grading['label']!r} column.")
        return rows_from_records(records, QUESTIONS, canonical, name)
    if opened.files and "Acceptable?" in labelled[0][1]:
        records = list(_with_nq301_answers(labelled, opened.files[0].parent))
    graded = ((place, record | canonical_row(place, record, _GRADED, grading)) for place, record in records)
    return rows_from_records(graded, QUESTIONS, canonical, name)


def _one_for_each_system(records: Iterable[Located]) -> Iterator[Located]:
    """EVOUNA has `answer_X` and `judge_X` for each system X, and joins its gold answers with slashes."""
    for place, record in records:
        answered = [name.removeprefix("answer_") for name in record if name.startswith("answer_")]
        systems = [system for system in answered if f"judge_{system}" in record]
        if not (systems and "golden_answer" in record):
            yield place, record
            continue
        if record.get("improper"):
            continue
        golds = [gold for gold in str(record["golden_answer"]).split("/") if gold.strip()]
        for system in systems:
            completion = record[f"answer_{system}"]
            label = record[f"judge_{system}"]
            if not is_blank(label) and label != "nan":
                row = {"question": record.get("question"), "answers": golds, "system": system}
                yield f"{place}, {system}", {**row, "completion": completion, "label": label}


def _with_nq301_answers(labelled: list[Located], folder: Path) -> Iterator[Located]:
    beside = (record for path in sorted(folder.glob("*.jsonl")) for _, record in read_records(path, ()))
    golds = {record["question"]: record["answer"] for record in beside if {"question", "answer"} <= record.keys()}
    for place, record in labelled:
        if record.get("Question") not in golds:
            raise InputError(f"{place}: no JSON Lines file beside it has this question's gold answers.")
        yield place, {**record, "answers": golds[record["Question"]]}


def load_support_rows(name: str, split: str | None, config: str | None, columns: Mapping[str, str]) -> Dataset:
    """Rows of `context`, `sentence` and `label`, with any `question`, whole `response`, `source_id` and `task`."""
    rows: list[Record] = []
    for place, record in spans.rewrite(_open(Origin(SPANS, name, config, columns), split)):
        about = {column: str(record[key]) for key, column in _ABOUT.items() if not is_blank(record.get(key))}
        if set(map(column_key, record)).intersection(SPANS.columns["spans"].names) and "label" not in columns:
            rows += (about | row for row in _labelled_sentences(canonical_row(place, record, SPANS, columns)))
        else:
            row = canonical_row(place, record, _SUPPORT, columns)
            rows.append(about | {name: row[name] for name in _SUPPORT.columns if name in row})
    if not rows:
        raise InputError(f"{name} has no rows.")
    return Dataset.from_dict({column: [row.get(column) for row in rows] for column in dict.fromkeys(chain(*rows))})


def _labelled_sentences(row: Record) -> Iterator[Record]:
    """A sentence is supported unless it touches a span that was marked as a hallucination."""
    for sentence in split_sentences(row["response"]):
        yield {
            "context": as_evidence(row["context"]),
            "question": row.get("question") or "",
            "response": row["response"],
            "sentence": sentence.text,
            "label": not any(span["start"] < sentence.end and sentence.start < span["end"] for span in row["spans"]),
        }


def _open(origin: Origin, split: str | None) -> Opened:
    """Nothing is trained on these rows, so a `split` column divides them only if a split is named."""
    known = QUESTIONS.known_names() | _GRADED.known_names() | _SUPPORT.known_names() | SPANS.known_names()
    schema = replace(origin.schema, other_names=tuple(known))
    opened = replace(origin, schema=schema).open(split, held_out=True)
    if split is None:
        return opened
    return replace(opened, records=in_marked_split(list(opened), split, True, origin.name, opened.must_match))
