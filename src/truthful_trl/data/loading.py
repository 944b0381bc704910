"""A Hub id, a file or a folder to canonical rows."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from datasets import Dataset

from ..core.errors import InputError
from . import spans
from .canonical import LOG_COLUMNS, canonical_rows, rows_from_records
from .conversation import CONVERSATION
from .gold import UnlabelledSplit
from .listing import DROPPED_FILE, UNSPLIT, files_by_split, files_of_one_log
from .logs.rows import SKIPPED
from .origins import Opened, Origin
from .records import column_key
from .schemas import QUESTIONS, Schema
from .split_names import NoSuchSplit, in_marked_split

logger = logging.getLogger(__name__)


def load(
    schema: Schema,
    name: str | Path,
    split: str | None = None,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    held_out: bool = False,
    filters: spans.Filters | None = None,
    has_splits: bool = False,
) -> Dataset:
    """The rows of one split. Evaluation gets the validation split in place of a withheld test split.

    With `has_splits`, the names of a log's files are taken for splits, even where they look like chance.
    """
    filters = filters or spans.Filters()
    tasks = [filters.tasks] if isinstance(filters.tasks, str) else filters.tasks or ()
    if tasks or filters.good_quality_only or filters.drop_implicit_true:
        if not schema.holds_spans:
            raise InputError("`tasks`, `good_quality_only` and `drop_implicit_true` filter span data alone.")
        schema = replace(schema, rewrite=partial(spans.rewrite, filters=replace(filters, tasks=tasks)))
    origin = _with_own_names(Origin(schema, str(name), config), columns or {})
    is_log = split is None and not (has_splits or schema.holds_spans) and is_one_log(name, config)
    try:
        rows = _read_split(origin, split, held_out, is_log)
    except UnlabelledSplit as error:
        if split is not None or not held_out:
            raise
        try:
            rows = _read_split(origin, "validation", held_out, is_log=False)
        except (NoSuchSplit, UnlabelledSplit):
            raise error from None
        logger.warning(f"The test split of {name} has no gold answers, so evaluation reads the validation split.")
    if tasks and (absent := [task for task in tasks if task.lower() not in map(str.lower, rows.unique("task"))]):
        raise InputError(f"{name} has no row of the task {absent[0]!r}. RAGTruth's are qa, summary and data2txt.")
    return rows


def _with_own_names(origin: Origin, columns: Mapping[str, str]) -> Origin:
    """A log is taken apart by its columns' names, so the user's names for those are applied before it is read."""
    schema = origin.schema
    if of_a_log := columns.keys() & {"messages", "response"} - schema.columns.keys():
        early = {column: name for column, name in columns.items() if column in (*of_a_log, "context")}
        schema = schema.renaming(early)
        columns = {column: name for column, name in columns.items() if column not in early}
    if columns and not schema.holds_spans:
        schema = schema.reading_logs_by({column: name for column, name in columns.items() if column in LOG_COLUMNS})
    return replace(origin, schema=schema, columns=columns)


def _read_split(origin: Origin, split: str | None, held_out: bool, is_log: bool) -> Dataset:
    open_split = partial(origin.open_log, split) if is_log else partial(origin.open, split, held_out)
    opened = open_split()
    if origin.schema.holds_spans:
        return _divided_first(origin, opened, split, held_out)
    try:
        rows = _rows(origin, opened)  # which streams the records, and keeps a `Dataset`'s features
    except InputError:
        if not origin.may_mark_splits():
            raise
        return _divided_first(origin, open_split(), split, held_out)
    return in_marked_split(rows, split, held_out, origin.name, opened.must_match)


def _divided_first(origin: Origin, opened: Opened, split: str | None, held_out: bool) -> Dataset:
    """Another split's labels may be withheld, so its records are not converted."""
    records = list(origin.schema.rewrite(opened))
    is_marked = all(isinstance(record.get("split"), str) and record["split"] for _, record in records)
    names_own_splits = origin.schema.holds_spans and origin.is_unsplit() and is_marked
    records = in_marked_split(records, split, held_out, origin.name, opened.must_match or names_own_splits)
    return rows_from_records(records, origin.schema, origin.columns, opened.place)


def read_logs(schema: Schema, name: str, split: str | None, config: str | None) -> Dataset:
    """A log's rows, whatever its `split` column says."""
    origin = Origin(schema, name, config)
    return _rows(origin, origin.open_log(split))


def _rows(origin: Origin, opened: Opened) -> Dataset:
    if isinstance(opened.records, Dataset):
        return canonical_rows(opened.records, origin.schema, origin.columns, opened.place)
    return rows_from_records(origin.schema.rewrite(opened), origin.schema, origin.columns, opened.place)


def first_columns(schema: Schema, name: str | Path, split: str | None, config: str | None) -> set[str]:
    log = _unnamed_log(name, config) if split is None else None
    return set(map(column_key, Origin(schema, str(log or name), config).first_record(split)))


def is_one_log(name: str | Path, config: str | None) -> bool:
    return _unnamed_log(name, config) is not None


def _unnamed_log(name: str | Path, config: str | None) -> Path | None:
    """In a folder of which only some files are named as a split is, another one that is a log."""
    for path in files_of_one_log(Path(name).expanduser() / (config or "")).get(UNSPLIT, ()):
        with suppress(InputError):  # notes may lie beside a data set
            records = Origin(QUESTIONS, str(path)).first_records(None)
            if path.name != DROPPED_FILE and any(record.keys() & {CONVERSATION, SKIPPED} for record in records):
                return path
    return None


def is_read_as_data(path: Path, folder: Path) -> bool:
    path = path.expanduser().resolve()
    folder = folder.expanduser().resolve()
    return folder in path.parents and path in chain(*files_by_split(folder).values())
