"""A data set as the rows of a method that is given by name, or found from the columns."""

from collections.abc import Collection, Mapping
from pathlib import Path

from datasets import Dataset

from ..core.registry import BUILT_IN, DEFAULT_METHOD, method_spec
from ..data.loading import first_columns, load
from ..data.logs.rows import without_logged_calls
from ..data.spans import Filters


def load_rows(
    name: str | Path,
    split: str | None = None,
    *,
    method: str = DEFAULT_METHOD,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    held_out: bool = False,
    tasks: Collection[str] | None = None,
    good_quality_only: bool = False,
    drop_implicit_true: bool = False,
    with_replies: bool = False,
) -> Dataset:
    """Read a data set as canonical rows.

    Args:
        name: A Hub id, a file or a folder.
        split: The default is the only split, else "train", or with `held_out` "test" and then "validation".
        method: The method whose columns to read, by its name on the command line.
        config: The Hub data set's configuration, a subfolder, a sheet or a JSON key.
        columns: Your name for each canonical column that has an unusual one, as in `{"question": "Frage"}`.
        tasks, good_quality_only, drop_implicit_true: Filters for span data.
        with_replies: For the warm start: a row with a `completion`, or with `messages`, needs no gold column.
    """
    schema = method_spec(method).schema.with_replies() if with_replies else method_spec(method).schema
    rows = load(schema, name, split, config, columns, held_out, Filters(tasks, good_quality_only, drop_implicit_true))
    return rows if with_replies else without_logged_calls(rows)


def guess_method(name: str | Path, split: str | None, config: str | None) -> str:
    """The method whose gold column the data has. Questions with answers are taken for the default method's."""
    formats = {method: method_spec(method).data_format for method in reversed(BUILT_IN)}
    formats = {method: data for method, data in formats.items() if data.gold_column != "answers"}
    for method, data in formats.items():
        if data.schema.join_files(Path(name).expanduser(), False):
            return method
    for method, data in formats.items():
        names = first_columns(data.schema, name, split, config)
        if names.intersection(data.schema.columns[data.gold_column].names) and "answers" not in names:
            return method
    return DEFAULT_METHOD
