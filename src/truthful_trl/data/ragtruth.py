"""RAGTruth (Niu et al.), as its official two files or grouped by source, to a flat record for each response."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import read_records
from .records import Located, Record

_SOURCES, _RESPONSES = "source_info.jsonl", "response.jsonl"
_SPLITS = "split_by_source_id.json"


def join_files(path: Path, names_split: bool) -> list[Located] | None:
    """Records that each carry their `split`, if `path` is RAGTruth in more than one file."""
    folder = path if path.is_dir() else path.parent
    prefix = "" if path.is_dir() else path.name.removesuffix(_SOURCES).removesuffix(_RESPONSES)
    sources, responses = folder / f"{prefix}{_SOURCES}", folder / f"{prefix}{_RESPONSES}"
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
        task, question, context = "summary", "", source
    elif not isinstance(source, dict):
        raise InputError(f"{place}: the response's source is missing.")
    elif "passages" in source:
        task, question, context = "qa", source.get("question", ""), source["passages"]
    else:
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in source.items())
        task, question, context = "data2txt", "", "\n".join(lines)
    return {
        **response,
        "source_id": str(response["source_id"]),
        "task": task,
        "question": question,
        "context": context,
    }
