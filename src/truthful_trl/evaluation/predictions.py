"""Completions made elsewhere, matched to a data set's rows."""

from collections import Counter
from pathlib import Path

from datasets import Dataset

from ..data.files import read_records
from ..data.layouts import as_text, is_blank
from ..errors import InputError


def read_predictions(path: Path, rows: Dataset) -> list[str]:
    """Each row's completion: by `id` if both sides have one, else by order."""
    completions, ids = [], []
    for place, record in read_records(path, ("id", "completion")):
        completion = record.get("completion")
        if not isinstance(completion, str | int | float):
            raise InputError(f"{place}: expected text in `completion`; the fields are {', '.join(record) or 'none'}.")
        completions.append(str(completion))
        ids.append(None if is_blank(record.get("id")) else as_text(record["id"]))

    if "id" not in rows.column_names or all(id_ is None for id_ in ids):
        if len(completions) != len(rows):
            raise InputError(
                f"{path} has {len(completions)} predictions for {len(rows)} rows, and no ids to match them by."
            )
        return completions
    wanted = list(rows["id"])
    for source, values in ((path, ids), ("The data set", wanted)):
        if None in values:
            raise InputError(f"{source} has no `id` in record {values.index(None) + 1}, though others have one.")
        repeated, count = Counter(values).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"{source} has the id {repeated!r} {count} times, so predictions cannot be matched by id."
            )
    by_id = dict(zip(ids, completions, strict=True))
    if missing := [id_ for id_ in wanted if id_ not in by_id]:
        raise InputError(
            f"{path} has no prediction for {len(missing)} of {len(wanted)} rows, the first being id {missing[0]!r}."
        )
    return [by_id[id_] for id_ in wanted]
