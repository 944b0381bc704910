"""Responses with hallucinated spans: canonical rows, RAGTruth, LettuceDetect, Mu-SHROOM and QA-Feedback."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..text.spans import Span
from .files import read_records
from .layouts import is_blank
from .records import Located, Record, Tidied, unquote_list

_SOURCES = "source_info.jsonl"
_RESPONSES = "response.jsonl"
_SPLITS = "split_by_source_id.json"
_UNGROUNDED_ERRORS = ("Unverifiable", "Wrong-Grounding")


@dataclass(frozen=True)
class Filters:
    tasks: Collection[str] | None = None
    good_quality_only: bool = False
    drop_implicit_true: bool = False

    def keeps(self, record: Record) -> bool:
        if self.tasks and str(record.get("task")).lower() not in map(str.lower, self.tasks):
            return False
        return not self.good_quality_only or record.get("quality") in (None, "good")


def rewrite(records: Iterable[Located], filters: Filters = Filters()) -> Iterator[Located]:
    for outer_place, outer in records:
        nested = ungroup(outer_place, outer) if is_grouped(outer) else [(outer_place, outer)]
        for place, record in nested:
            record = _renamed(record)
            if filters.drop_implicit_true:
                record = {name: _without_implicit_true(name, value) for name, value in record.items()}
            if filters.keeps(record):
                yield place, record


def _renamed(record: Record) -> Record:
    if "model_output_text" in record:  # Mu-SHROOM, which has no contexts
        names = {"id": "id", "model_input": "question", "model_output_text": "response", "hard_labels": "spans"}
        kept = {new: record[old] for old, new in (names | {"lang": "lang"}).items() if old in record}
        return {**kept, "context": record.get("context") or ""}
    if {"prediction 1", "feedback", "passages"} <= record.keys():
        return _from_qa_feedback(record)
    names = {} if "task" in record else {"task_type": "task"}
    if {"prompt", "answer", "labels"} <= record.keys() and "response" not in record:
        # LettuceDetect. Its `prompt` is what the response's writer was shown, not a prompt for a detector.
        names |= {"answer": "response", "prompt": "source_prompt" if record.get("context") else "context"}
    record = {names.get(name, name): value for name, value in record.items() if name not in names.values()}
    return {**record, "task": str(record["task"]).lower()} if names.get("task_type") in record else record


def _from_qa_feedback(record: Record) -> Record:
    """People marked errors in the first prediction. A passage is its title and then its sentences."""
    errors = [error for error in record["feedback"]["errors"] if error["error type"] in _UNGROUNDED_ERRORS]
    return {
        "question": record.get("question"),
        "context": [f"{title}: {' '.join(sentences)}" for title, *sentences in record["passages"]],
        "response": record["prediction 1"],
        "spans": [{"start": error["start"], "end": error["end"]} for error in errors],
    }


def _without_implicit_true(name: str, value: Any) -> Any:
    """RAGTruth marks spans that are true of the world, though not in the source."""
    labels = unquote_list(value) if name in ("spans", "labels", "hallucination_labels") else None
    if not isinstance(labels, list):
        return value
    return [label for label in labels if not (isinstance(label, dict) and label.get("implicit_true"))]


def as_response(value: Any) -> str:
    """Never changed: offsets count from its first character."""
    if not isinstance(value, str | int | float) or is_blank(value):
        raise InputError("expected the response's text")
    return value.written if isinstance(value, Tidied) else str(value)


def as_spans(value: Any) -> list[Record]:
    """Each with `start`, `end` and the `text` that it claims to hold, if any."""
    value = unquote_list(value)
    if not isinstance(value, list | tuple):
        found = "it is empty" if is_blank(value) else f"found {str(value)[:60]!r}"
        raise InputError(f"expected a list of spans with `start` and `end`, but {found}. Write [] for none")
    spans = []
    for item in value:
        span = dict(zip(("start", "end"), item, strict=True)) if _is_pair(item) else item
        if not isinstance(span, dict) or not all(_is_offset(span.get(name)) for name in ("start", "end")):
            raise InputError(f"a span needs whole numbers as `start` and `end`; found {str(item)[:60]!r}")
        spans.append({"start": int(span["start"]), "end": int(span["end"]), "text": span.get("text")})
    return spans


def _is_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def _is_offset(value: Any) -> bool:
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def checked(row: Record) -> Record:
    return {**row, "spans": within(row["response"], row["spans"])}


def within(response: str, spans: list[Record]) -> list[Record]:
    """The spans of `as_spans` as bare offsets, if they fit the response."""
    for span in spans:
        start = span["start"]
        end = span["end"]
        if not 0 <= start <= end <= len(response):
            raise InputError(f"the span {start} to {end} is not within the response's {len(response)} characters")
        if span["text"] is not None and span["text"] != response[start:end]:
            raise InputError(
                f"the span {start} to {end} quotes {str(span['text'])[:60]!r}, "
                f"but the response has {response[start:end][:60]!r} there"
            )
    return [{"start": span["start"], "end": span["end"]} for span in spans if span["start"] < span["end"]]


def gold_spans(response: str, labels: Any) -> tuple[Span, ...]:
    return tuple(Span(**span) for span in within(response, as_spans(labels)))


def join_ragtruth_files(path: Path, names_split: bool) -> list[Located] | None:
    """Records that each carry their `split`, if `path` is RAGTruth (Niu et al.) in more than one file."""
    folder = path if path.is_dir() else path.parent
    prefix = "" if path.is_dir() else path.name.removesuffix(_SOURCES).removesuffix(_RESPONSES)
    sources = folder / f"{prefix}{_SOURCES}"
    responses = folder / f"{prefix}{_RESPONSES}"
    if sources.is_file() and responses.is_file() and path in (folder, sources, responses):
        by_id = {str(record.get("source_id")): record for _, record in read_records(sources, ())}
        joined = []
        for place, response in read_records(responses, ()):
            if (source := by_id.get(str(response.get("source_id")))) is None:
                raise InputError(f"{place}: its source, {response.get('source_id')!r}, is not in {sources.name}.")
            joined.append((place, _flat(place, source.get("source_info"), response)))
        return joined
    # One file of the grouped layout is read whole, as any file is, unless a split is asked for.
    if not ((path.is_dir() or (path.is_file() and names_split)) and (folder / _SPLITS).is_file()):
        return None
    splits = {key: value for _, record in read_records(folder / _SPLITS, ()) for key, value in record.items()}
    files = sorted(folder.glob("*.jsonl")) if path.is_dir() else [path]
    records = [located for file in files for located in read_records(file, ())]
    if not records or not all(is_grouped(record) for _, record in records):
        return None
    return [
        (where, {**row, "split": splits.get(row["source_id"])})
        for place, record in records
        for where, row in ungroup(place, record)
    ]


def is_grouped(record: Record) -> bool:
    return isinstance(record.get("responses"), list) and "source_id" in record


def ungroup(place: str, record: Record) -> Iterator[Located]:
    source = record.get("source_info", record.get("source"))
    for number, response in enumerate(record["responses"]):
        if not isinstance(response, dict):
            raise InputError(f"{place}: each of `responses` must be an object with `response` and `labels`.")
        named = {"id": f"{record['source_id']}-{number}", **response, "source_id": record["source_id"]}
        yield f"{place}, responses[{number}]", _flat(place, source, named)


def _flat(place: str, source: Any, response: Record) -> Record:
    if isinstance(source, str):
        task = "summary"
        question = ""
        context = source
    elif not isinstance(source, dict):
        raise InputError(f"{place}: the response's source is missing.")
    elif "passages" in source:
        task = "qa"
        question = source.get("question", "")
        context = source["passages"]
    else:
        task = "data2txt"
        question = ""
        context = "\n".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in source.items())
    return {
        **response,
        "source_id": str(response["source_id"]),
        "task": task,
        "question": question,
        "context": context,
    }
