"""Completions made elsewhere, matched to a data set's rows."""

from collections import Counter
from pathlib import Path

from datasets import Dataset

from ..data.canonical import read_cell
from ..data.files import read_records
from ..data.layouts import as_id
from ..data.records import Located, Record
from ..errors import InputError


def read_completions(path: Path, rows: Dataset) -> list[str]:
    return [completion_of(place, record) for place, record in matched_records(path, rows)]


def completion_of(place: str, record: Record, wanted: str = "`completion`") -> str:
    if not isinstance(record.get("completion"), str | int | float):
        raise InputError(f"{place}: expected text in {wanted}; the fields are {', '.join(record) or 'none'}.")
    return str(record["completion"])


def matched_records(path: Path, rows: Dataset) -> list[Located]:
    """Each row's record: by `id` if both sides have one, else by order."""
    records = list(read_records(path, ("id", "completion", "spans")))
    ids = [read_cell(place, record, "id", as_id) if "id" in record else None for place, record in records]
    if "id" not in rows.column_names or all(id_ is None for id_ in ids):
        if len(records) != len(rows):
            raise InputError(
                f"{path} has {len(records)} predictions for {len(rows)} rows, and no ids to match them by."
            )
        return records
    wanted = list(rows["id"])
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
