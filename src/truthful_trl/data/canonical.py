"""Any known layout to a method's canonical columns."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from datasets import Dataset, Features, IterableDataset, concatenate_datasets

from ..core.errors import InputError, explained
from ..core.progress import when_slow
from ..core.settings import check_choice
from .conversation import CONVERSATION
from .gold import Unlabelled, UnlabelledSplit, warn_of_likely_marks, without_blanks
from .layouts import COLUMN_NAMES, DROPPED, MORE_ANSWERS, as_answers, as_flag, as_more_answers, is_blank
from .left_out import Unreadable, left_out_lines
from .logs.fields import may_be_logged
from .logs.rows import SKIPPED, with_prompts_alike
from .records import Located, Record, check_size, column_key, well_formed
from .schemas import ANSWERABILITY_FLAGS, HALLUCINATION_FLAGS, QUESTIONS, Schema

logger = logging.getLogger(__name__)

LOG_COLUMNS = ("question", "context", "prompt", "completion")
_IN_EVERY_ROW_OR_NONE = ("prompt", "out_of_knowledge")
_NUMBER = "_row_number"


def canonical_rows(
    dataset: Any, schema: Schema = QUESTIONS, columns: Mapping[str, str] | None = None, source: str = "The data set"
) -> Any:
    """A `Dataset` or `IterableDataset` with canonical columns. Other columns stay as they are."""
    if isinstance(dataset, IterableDataset):
        return _canonical_stream(dataset, schema, columns, source)
    if not isinstance(dataset, Dataset):
        hint = " Pick one of its splits." if isinstance(dataset, dict) else ""
        raise InputError(f"{source} must be a `datasets.Dataset`; got a {type(dataset).__name__}.{hint}")
    if len(dataset) == 0:
        raise InputError(f"{source} has no rows.")
    dataset = dataset.with_format(None)
    first = (f"{source}, row 1", dataset[0])
    # Whether a row is a log's may depend on its cells. A ready-made `prompt` alone never makes it one.
    is_logged = may_be_logged({name: None for name in first[1] if name != "prompt"})
    is_logged |= "prompt" in first[1] and not set(map(column_key, first[1])).isdisjoint(COLUMN_NAMES["context"])
    if (
        schema.holds_spans
        or is_logged
        or list(schema.rewrite([first])) != [first]
        or _is_unlabelled(first, schema, columns)
    ):
        return rows_from_records(schema.rewrite(located_rows(dataset, source)), schema, columns, source)
    # The other columns are not read, so that they keep their features.
    read = [name for name in dataset.column_names if column_key(name) in schema.known_names(columns)]
    numbered = enumerate(located_rows(dataset.select_columns(read), source))
    records = ((place, record | {_NUMBER: number}) for number, (place, record) in numbered)
    rows = rows_from_records(records, schema, columns, source)
    if len(rows) < len(dataset):
        dataset = dataset.select(rows[_NUMBER])
    rows = rows.remove_columns(_NUMBER)
    others = [name for name in dataset.column_names if name not in (*read, *DROPPED, *rows.column_names)]
    return concatenate_datasets([rows, dataset.select_columns(others).flatten_indices()], axis=1) if others else rows


def _is_unlabelled(located: Located, schema: Schema, columns: Mapping[str, str] | None) -> bool:
    """Any other fault is raised here, where a missing column's message can list all there are."""
    try:
        canonical_row(*located, schema, columns)
    except (Unlabelled, Unreadable):
        return True
    return False


def located_rows(dataset: Dataset, source: str) -> Iterator[Located]:
    return ((f"{source}, row {number}", _unpadded(row)) for number, row in enumerate(dataset, start=1))


def _unpadded(row: Mapping[str, Any]) -> Record:
    """Arrow gives every object in a column the keys of all the others, so one tool would get another's arguments."""

    def without_nulls(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without_nulls(item) for key, item in value.items() if item is not None or key == "content"}
        return list(map(without_nulls, value)) if isinstance(value, list) else value

    return {name: without_nulls(value) for name, value in row.items()} if may_be_logged(row) else dict(row)


def _canonical_stream(
    dataset: IterableDataset, schema: Schema, columns: Mapping[str, str] | None, source: str
) -> IterableDataset:
    def convert(record: Record) -> Record:
        flat = list(schema.rewrite([(source, _unpadded(record))]))
        if len(flat) != 1:
            raise InputError(f"{source} holds several examples in a row, so it cannot be streamed. Use a `Dataset`.")
        return canonical_row(*flat[0], schema, columns)

    def is_readable(record: Record) -> bool:
        try:
            for place, flat in schema.rewrite([(source, _unpadded(record))]):
                canonical_row(place, flat, schema, columns)
        except Unreadable:
            return False
        return True

    dataset = dataset.filter(is_readable)
    first = next(iter(dataset), None)
    if first is None:
        raise InputError(f"{source} has no rows.")
    kept = convert(first)
    return dataset.map(convert, remove_columns=[name for name in first if name not in kept])


def rows_from_records(
    records: Iterable[Located], schema: Schema, columns: Mapping[str, str] | None, source: str
) -> Dataset:
    rows = []
    skipped = Counter[str]()
    remaining = iter(when_slow(records, "Reading"))
    faults: list[InputError] = []
    for place, record in remaining:
        try:
            rows.append(canonical_row(place, record, schema, columns))
        except Unreadable as reason:
            skipped[str(reason)] += 1
        except Unlabelled as error:
            if not rows and all(_is_unlabelled(located, schema, columns) for located in remaining):
                raise UnlabelledSplit(f"{error} If this split's answers are withheld, use another.") from None
            raise
        except InputError as error:
            faults.append(error)
    # A log has stray lines. In a data set that someone prepared, or among labels, a bad row is a mistake to mend.
    if faults and ("question" not in schema.required or len(faults) > sum(CONVERSATION in row for row in rows)):
        raise faults[0]
    if faults:
        skipped[f"a column is missing or cannot be read ({str(faults[0]).rstrip('.')})"] = len(faults)
    left_out = "".join(f" {line}" for line in left_out_lines(skipped))
    if not rows:
        lacking = "rows that can be used" if skipped else "rows"
        raise InputError(f"{source} has no {lacking}.{left_out}")
    if skipped:
        logger.warning(f"{source} has {len(rows):,} rows that can be used.{left_out}")
    rows = with_prompts_alike(rows)
    table = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    if "answers" in schema.columns:
        warn_of_likely_marks(table.get("answers", ()), source)
    for name in _IN_EVERY_ROW_OR_NONE:
        if None in table.get(name, ()):
            raise InputError(f"{source}: row {table[name].index(None) + 1} has no `{name}`, which other rows have.")
    if len({type(prompt) for prompt in table.get("prompt", ())}) > 1:
        raise InputError(f"{source}: `prompt` is text in some rows and messages in others.")
    if any(isinstance(context, list) for context in table.get("context", ())):
        table["context"] = [[c] if c and isinstance(c, str) else c or [] for c in table["context"]]
    elif "context" in table:
        table["context"] = [context or "" for context in table["context"]]
    with explained(f"{source} holds a value that no column can store", ValueError, TypeError, OverflowError):
        dataset = Dataset.from_dict(table, on_mixed_types="use_json")
    untyped = {
        name: column.empty_type
        for name, column in schema.columns.items()
        if [] in table.get(name, ()) and not any(table[name])
    }
    return dataset.cast(Features({**dataset.features, **untyped})) if untyped else dataset


def canonical_row(place: str, record: Record, schema: Schema, columns: Mapping[str, str] | None) -> Record:
    check_size(place, record)
    record = schema.with_target(record, columns)
    if SKIPPED in record:
        raise Unreadable(record[SKIPPED])
    if record.get(CONVERSATION):  # it was read by the user's names for these
        columns = {column: name for column, name in (columns or {}).items() if column not in LOG_COLUMNS}
    sources = _find_columns(place, record, schema, columns or {})
    if "completion" in sources and (record.get(CONVERSATION) or not is_blank(record[sources["completion"]])):
        # Beside a reply, the warm start needs no gold column.
        needless = [
            c for c, name in sources.items() if schema.columns[c].unless == "completion" and record[name] in (None, "")
        ]
        record = {name: value for name, value in record.items() if name not in map(sources.get, needless)}
        sources = {column: name for column, name in sources.items() if column not in needless}
    if "id" in sources and not is_blank(record[sources["id"]]):
        place = f"{place} (id {str(record[sources['id']])[:80]})"
    keys = {column_key(name): name for name in record}
    read = partial(read_cell, place, record)
    more = [keys[key] for key in MORE_ANSWERS if key in keys and "answers" in sources]

    def answers(name: str) -> list[str]:
        flags = [(keys[key], value) for key, value in ANSWERABILITY_FLAGS.items() if key in keys]
        flags = [(flag, value) for flag, value in flags if not is_blank(record[flag])]
        if any(read(flag, as_flag) == value for flag, value in flags):
            return []
        marks = [keys[key] for key in HALLUCINATION_FLAGS if key in keys and "answers" not in (columns or {})]
        if column_key(name) == "answer" and any(str(record[m]).strip().lower() in ("yes", "true", "1") for m in marks):
            raise InputError(
                f"{place}: {marks[0]!r} says that {name!r} is a hallucination, so it cannot be the gold answer. "
                "Use data with right answers, such as HaluEval's `qa`, or name them with --columns answers=NAME."
            )
        golds = [] if flags and is_blank(record[name]) else read(name, as_answers)
        golds += [gold for column in more if not is_blank(record[column]) for gold in read(column, as_more_answers)]
        if flags and not golds:
            raise Unlabelled(
                f"{place}: {flags[0][0]!r} says that the question can be answered, but {name!r} has no answer. "
                "Give it one, or leave the row out."
            )
        return without_blanks(list(dict.fromkeys(golds)))

    row = {
        column: answers(name) if column == "answers" else read(name, schema.columns[column].convert)
        for column, name in sources.items()
    }
    try:
        row = schema.finish(row)
    except InputError as error:
        raise InputError(f"{place}: {error}.") from None
    used = {*sources.values(), *more, *(keys.get(key) for key in DROPPED)}
    return well_formed(row | {name: value for name, value in record.items() if name not in used and name not in row})


def _find_columns(place: str, record: Record, schema: Schema, columns: Mapping[str, str]) -> dict[str, str]:
    """The record's own name for each canonical column that it has."""
    for column in columns:
        check_choice("columns", column, schema.columns)
    keys = {column_key(name): name for name in reversed(record)}
    taken = set(map(column_key, columns.values()))
    found = {}
    for column, spec in schema.columns.items():
        if column in columns:
            wanted = [column_key(columns[column])]
        else:  # `prompt` may serve as the question and still be the prompt
            wanted = [key for key in spec.names if key not in taken or key == "prompt"]
        if name := next((keys[key] for key in wanted if key in keys), None):
            found[column] = name
            if column == "answers" and column_key(name) != column:
                _check_one_gold_column(place, record, [keys[k] for k in wanted if k in keys and k not in MORE_ANSWERS])
        elif column in columns or (
            spec.required and not (spec.unless and columns.get(spec.unless, spec.unless).lower() in keys)
        ):
            fix = "" if column in columns else f" Rename one, or map it with --columns {column}=NAME."
            present = ", ".join(map(repr, record)) or "none"
            kind = Unlabelled if column == "answers" and column not in columns else InputError
            raise kind(f"{place}: there is no {columns.get(column, column)!r} column, only {present}.{fix}")
    return found


def _check_one_gold_column(place: str, record: Record, names: list[str]) -> None:
    """Beside `ground_truth`, an `answer` is often a model's."""
    if len({str(record[name]) for name in names}) > 1:
        raise InputError(
            f"{place}: both {names[0]!r} and {names[1]!r} may hold the gold answers. "
            "Say which with --columns answers=NAME."
        )


def read_cell(place: str, record: Record, name: str, convert: Callable[[Any], Any]) -> Any:
    try:
        return convert(record[name])
    except InputError as error:
        raise type(error)(f"{place}, column {name!r}: {error}.") from None
