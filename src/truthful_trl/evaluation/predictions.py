"""A file of predictions, matched to the rows that they answer."""

import logging
import math
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..data.canonical import read_cell
from ..data.files import read_records
from ..data.layouts import COLUMN_NAMES, as_id, is_blank
from ..data.records import Located, Record, by_column_key, column_key
from ..data.transcripts import TOOL_RESULTS
from .results import CUT_OFF

logger = logging.getLogger(__name__)

_ID_NAMES = (*COLUMN_NAMES["id"], "prompt_id")
_OWN_COLUMNS = ("completion", "spans")


def read_completions(path: Path, rows: Dataset) -> list[str]:
    return [completion_of(place, record) for place, record in matched_records(path, rows)]


def read_sample_columns(path: Path, rows: Dataset) -> dict[str, list[Any]]:
    """What a `samples.jsonl` says of how its answers came about, which must not be lost when they are judged again."""
    _, first = next(read_records(path, _OWN_COLUMNS))
    names = [name for name in (CUT_OFF, TOOL_RESULTS) if name in first and "scores" in first]
    records = matched_records(path, rows) if names else []
    return {name: [record.get(name) for _, record in records] for name in names}


def completion_of(place: str, record: Record, wanted: str = "`completion`") -> str:
    value = record.get("completion")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f'{place}: `completion` is {value}, so it is missing. If the model said nothing, write "".')
    if not isinstance(value, str | int | float):
        raise InputError(f"{place}: expected text in {wanted}; the fields are {', '.join(record) or 'none'}.")
    return str(value)


def matched_records(path: Path, rows: Dataset) -> list[Located]:
    """Each row's record: by `id` if both sides have one, else by order. Any `question` in it must be the row's."""
    records = _by_id_or_order(path, rows)
    questions = rows["question"] if "question" in rows.column_names else ()
    for (place, record), question in zip(records, questions, strict=False):
        asked = next((record[name] for name in COLUMN_NAMES["question"] if name in record), None)
        if question and asked and isinstance(asked, str) and _letters(question) not in _letters(asked):
            raise InputError(
                f"{place} answers {asked[:80]!r}, but its row asks {question[:80]!r}. The predictions are of other "
                "rows, or in another order: check --dataset_test_split, or give both sides an `id`."
            )
    return records


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _id_columns(records: list[Located], rows: Dataset) -> tuple[str, str] | None:
    """The predictions' column and the data's that identify a row. Of several pairs, the one with most in common."""
    names = set().union(*(record for _, record in records))
    filled = [name for name in names if not all(is_blank(record.get(name)) for _, record in records)]
    values = {name: {str(record.get(name)).strip() for _, record in records} for name in filled}
    pairs = [(name, "id") for name in _ID_NAMES if name in values and "id" in rows.column_names]
    for column in rows.column_names:  # under a name of the user's own, such as `ticket_id`
        name = column_key(column)
        is_id = column != "id" and name.endswith(("id", "idx", "index")) and name in values
        if is_id and all(isinstance(v, str | int) for v in rows[column]) and len(set(rows[column])) == len(rows):
            pairs.append((name, column))
    if "id" in rows.column_names:  # the data's `id` may have been mapped from such a name
        ids = set(rows["id"])
        pairs += [(name, "id") for name in sorted(values) if name.endswith("id") and ids <= values[name]]
    return max(pairs, key=lambda pair: len(values[pair[0]].intersection(map(str, rows[pair[1]]))), default=None)


def _by_id_or_order(path: Path, rows: Dataset) -> list[Located]:
    located = read_records(path, (*_ID_NAMES, *_OWN_COLUMNS))
    records = [(place, by_column_key(record)) for place, record in located]
    if (columns := _id_columns(records, rows)) is None:
        if len(records) != len(rows):
            raise InputError(
                f"{path} has {len(records)} predictions for {len(rows)} rows, and no ids to match them by."
            )
        if records[0][1].keys() & _ID_NAMES and not records[0][1].keys() & COLUMN_NAMES["question"]:
            logger.warning(f"The data has no ids, so {path} is matched by position, and its own ids are not used.")
        return records
    name, column = columns
    ids = [read_cell(place, record, name, as_id) if name in record else None for place, record in records]
    wanted = list(map(as_id, rows[column]))
    for source, values in ((path, ids), ("The data set", wanted)):
        if None in values:
            raise InputError(f"{source} has no `id` in record {values.index(None) + 1}, though others have one.")
        repeated, count = Counter(values).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"{source} has the id {repeated!r} {count} times, so predictions cannot be matched by id."
            )
    by_id = dict(zip(ids, records, strict=True))
    if missing := [id_ for id_ in wanted if id_ not in by_id]:
        raise InputError(
            f"{path} has no prediction for {len(missing)} of {len(wanted)} rows, the first being id {missing[0]!r}."
        )
    return [by_id[id_] for id_ in wanted]
