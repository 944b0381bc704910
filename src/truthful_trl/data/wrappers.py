"""Records that one JSON object holds: under a key, by their ids, or as columns.

`pandas.read_json` must be told the layout, and turns the answer 1.10 into 1.1.
"""

from collections.abc import Callable
from typing import Any

from .records import Located, Record


def unwrap(place: str, document: Record, is_example: Callable[[str, Record], bool]) -> dict[str, list[Located]]:
    """The lists of examples in `document`, each by the dotted path of its key."""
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
    names, rows = value.get("columns"), value.get("data")
    return (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(isinstance(name, str) for name in names)
        and all(isinstance(row, list) and len(row) == len(names) for row in rows)
    )
