"""Records from JSON, JSON Lines, CSV, TSV and xlsx files, with every value as it was typed.

Arrow's readers would turn "007" into 7 and "1972-12-14" into a timestamp, and cannot hold HotpotQA's mixed lists.
"""

import json
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .records import MAX_NESTING, Located, Record, count_characters, parse_json, too_deep
from .streams import content_format, read_lines
from .tables import separated_records, sheet_records

RECORD_FORMATS = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx")


def read_records(path: Path, known_columns: Collection[str]) -> Iterator[Located]:
    """Each record of the file. In a table, the header is the row that holds the most of `known_columns`."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    kind = content_format(path)
    if kind == ".xlsx":
        sheets = sheet_records(path, known_columns)
        if len(sheets) > 1:
            raise InputError(f"{path} has data in several sheets: {', '.join(sheets)}. Keep one.")
        yield from next(iter(sheets.values()), ())
    elif kind in (".csv", ".tsv"):
        yield from separated_records(list(read_lines(path, newline="")), path, known_columns)
    else:
        yield from _json_records(read_lines(path, is_document=kind == ".json"), path)


def _json_records(lines: Iterator[str], path: Path) -> Iterator[Located]:
    """The content decides between one document and one a line: both kinds of file carry both suffixes."""
    filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip())
    first = next(filled, None)
    if first is None:
        return
    number, line = first
    try:
        value = _parse(line, path, number)
    except InputError as error:
        if not isinstance(error.__cause__, json.JSONDecodeError):
            raise
        yield from _records_in(_parse(line + "".join(lines), path, number), str(path))
        return
    yield from _records_in(value, f"{path}, line {number}")
    for number, line in filled:
        yield from _records_in(_parse(line.rstrip(), path, number), f"{path}, line {number}")


def _parse(text: str, path: Path, first_line_number: int) -> Any:
    place = f"{path}, line {first_line_number}"
    try:
        value = parse_json(text)
    except json.JSONDecodeError as error:
        line = first_line_number + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg}, column {error.colno}).") from error
    except RecursionError:
        raise too_deep(place) from None
    except ValueError:
        raise InputError(f"{place}: a number has thousands of digits. Put it in quotes.") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        count_characters(place, value)
    return value


def _records_in(value: Any, place: str) -> Iterator[Located]:
    if isinstance(value, list):
        records = [(f"{place}, record {n}", item) for n, item in enumerate(value, 1)]
    else:
        records = [(place, value)]
    for where, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{where}: expected an object with named fields, found {str(record)[:60]!r}.")
        yield where, record


def unwrap(place: str, document: Record, is_example: Callable[[str, Record], bool]) -> dict[str, list[Located]]:
    """The lists of examples in `document`, each by the dotted path of its key.

    They lie under a key, by their ids, or as columns. `pandas.read_json` must be told which, and reads 1.10 as 1.1.
    """
    found: dict[str, list[Located]] = {}

    def search(value: Any, keys: tuple[str, ...]) -> None:
        records = _as_records(value)
        if records and is_example(place, next(iter(records.values()))):
            path = ".".join(keys)
            found[path] = [(f"{place}, {path}[{label!r}]", record) for label, record in records.items()]
        elif isinstance(value, dict):
            for key, inner in value.items():
                search(inner, (*keys, key))

    search(document, ())
    return found


def _as_records(value: Any) -> dict[Any, Record]:
    if isinstance(value, list):
        return dict(enumerate(value)) if all(isinstance(item, dict) for item in value) else {}
    if not isinstance(value, dict) or not value:
        return {}
    parts = list(value.values())
    if _is_split_frame(value):
        return {number: dict(zip(value["columns"], row, strict=True)) for number, row in enumerate(value["data"])}
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):  # a list for each column
        return {number: dict(zip(value, row, strict=True)) for number, row in enumerate(zip(*parts, strict=True))}
    if not all(isinstance(part, dict) for part in parts):
        return {}
    if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdigit, parts[0])):  # pandas' default
        return {label: {name: part[label] for name, part in value.items()} for label in parts[0]}
    return {key: {"id": key, **part} for key, part in value.items()}


def _is_split_frame(value: Record) -> bool:
    names = value.get("columns")
    rows = value.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(name, str) for name in names)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )
