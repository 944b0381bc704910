"""Any known layout to the canonical columns: `id`, `question`, `context` and `answers`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from datasets import Dataset, Features, IterableDataset, List, Value, concatenate_datasets

from ..errors import InputError, check_choice, first_line
from .files import Located, Record, column_key
from .layouts import (
    COLUMN_NAMES,
    DROPPED,
    MORE_ANSWERS,
    as_answers,
    as_context,
    as_flag,
    as_required_text,
    as_text,
    is_blank,
    unquote_list,
)

_OWN_COLUMNS = ("prompt", "out_of_knowledge")
_ANSWERABILITY_FLAGS = {"is_impossible": True, "answerable": False}  # the value that means unanswerable


def known_columns(columns: Mapping[str, str] | None) -> set[str]:
    """Every column name that canonical rows are made from."""
    names = {name for names in COLUMN_NAMES.values() for name in names}
    return {*names, *MORE_ANSWERS, *_OWN_COLUMNS, *_ANSWERABILITY_FLAGS, *map(column_key, (columns or {}).values())}


def canonical_rows(dataset: Any, columns: Mapping[str, str] | None = None, source: str = "The data set") -> Any:
    """A `Dataset` or `IterableDataset` with canonical columns. Other columns stay as they are."""
    if isinstance(dataset, IterableDataset):
        first = next(iter(dataset), None)
        if first is None:
            raise InputError(f"{source} has no rows.")
        kept = _canonical(source, first, columns)
        return dataset.map(
            lambda row: _canonical(source, row, columns), remove_columns=[name for name in first if name not in kept]
        )
    if not isinstance(dataset, Dataset):
        hint = " Pick one of its splits." if isinstance(dataset, dict) else ""
        raise InputError(f"{source} must be a `datasets.Dataset`; got a {type(dataset).__name__}.{hint}")
    if len(dataset) == 0:
        raise InputError(f"{source} has no rows.")
    dataset = dataset.with_format(None)
    _canonical(f"{source}, row 1", dataset[0], columns)  # so that a missing column's message lists all there are
    # The other columns are not read, so that they keep their features.
    read = [name for name in dataset.column_names if column_key(name) in known_columns(columns)]
    records = ((f"{source}, row {n}", row) for n, row in enumerate(dataset.select_columns(read), start=1))
    rows = rows_from_records(records, columns, source)
    others = [name for name in dataset.column_names if name not in (*read, *DROPPED, *rows.column_names)]
    return concatenate_datasets([rows, dataset.select_columns(others).flatten_indices()], axis=1) if others else rows


def rows_from_records(records: Iterable[Located], columns: Mapping[str, str] | None, source: str) -> Dataset:
    rows = [_canonical(place, record, columns) for place, record in records]
    if not rows:
        raise InputError(f"{source} has no rows.")
    table = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    for name in _OWN_COLUMNS:
        if None in table.get(name, ()):
            raise InputError(f"{source}: row {table[name].index(None) + 1} has no `{name}`, which other rows have.")
    if len({type(prompt) for prompt in table.get("prompt", ())}) > 1:
        raise InputError(f"{source}: `prompt` is text in some rows and messages in others.")
    features = {"answers": List(Value("string"))}
    if any(isinstance(context, list) for context in table.get("context", ())):
        table["context"] = [[c] if c and isinstance(c, str) else c or [] for c in table["context"]]
        features["context"] = List(Value("string"))
    elif "context" in table:
        table["context"] = [context or "" for context in table["context"]]
    try:
        dataset = Dataset.from_dict(table, on_mixed_types="use_json")
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{source} holds a value that no column can store: {first_line(error)}") from error
    # A column of empty lists has no type of its own.
    untyped = {name: feature for name, feature in features.items() if not any(table[name])}
    return dataset.cast(Features({**dataset.features, **untyped})) if untyped else dataset


def _canonical(place: str, record: Record, columns: Mapping[str, str] | None) -> Record:
    sources = _find_columns(place, record, columns or {})
    keys = {column_key(name): name for name in record}

    read = partial(read_cell, place, record)

    def answers(name: str) -> list[str]:
        flags = [(keys[key], value) for key, value in _ANSWERABILITY_FLAGS.items() if key in keys]
        if any(not is_blank(record[flag]) and read(flag, as_flag) == value for flag, value in flags):
            return []
        more = [keys[key] for key in MORE_ANSWERS if key in keys and not is_blank(record[keys[key]])]
        return list(dict.fromkeys(answer for column in (name, *more) for answer in read(column, as_answers)))

    converters = {
        "id": _as_id,
        "question": as_required_text,
        "context": as_context,
        "prompt": _as_prompt,
        "out_of_knowledge": as_flag,
    }
    row = {
        column: answers(name) if column == "answers" else read(name, converters[column])
        for column, name in sources.items()
    }
    used = {*sources.values(), *(keys.get(key) for key in (*MORE_ANSWERS, *DROPPED))}
    return row | {name: value for name, value in record.items() if name not in used and name not in row}


def _find_columns(place: str, record: Record, columns: Mapping[str, str]) -> dict[str, str]:
    """The record's own name for each canonical column that it has."""
    names = {**COLUMN_NAMES, **{name: (name,) for name in _OWN_COLUMNS}}
    for column in columns:
        check_choice("A name before = in `columns`", column, names)
    keys = {column_key(name): name for name in reversed(record)}
    taken = set(map(column_key, columns.values()))
    found = {}
    for column, usual in names.items():
        # `prompt` may serve as the question and still be the prompt.
        wanted = (
            [column_key(columns[column])]
            if column in columns
            else [n for n in usual if n not in taken or n == "prompt"]
        )
        if name := next((keys[key] for key in wanted if key in keys), None):
            found[column] = name
        elif column in columns or column in ("question", "answers"):
            raise missing_column(place, record, column, columns)
    return found


def read_cell(place: str, record: Record, name: str, convert: Callable[[Any], Any]) -> Any:
    try:
        return convert(record[name])
    except InputError as error:
        raise InputError(f"{place}, column {name!r}: {error}.") from None


def missing_column(place: str, record: Record, column: str, columns: Mapping[str, str]) -> InputError:
    fix = "" if column in columns else f" Rename one, or map it with --columns {column}=NAME."
    present = ", ".join(map(repr, record)) or "none"
    return InputError(f"{place}: there is no {columns.get(column, column)!r} column, only {present}.{fix}")


def _as_id(value: Any) -> str | None:
    return None if is_blank(value) else as_text(value)


def _as_prompt(value: Any) -> str | list[dict[str, Any]]:
    messages = unquote_list(value)
    if (
        isinstance(messages, list)
        and messages
        and all(isinstance(m, dict) and {"role", "content"} <= m.keys() for m in messages)
    ):
        return messages
    if not isinstance(value, str) or is_blank(value):
        raise InputError("expected text, or a list of messages with `role` and `content`")
    return value
