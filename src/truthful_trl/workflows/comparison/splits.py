"""The three splits that every arm shares."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from datasets import Dataset

from ...core.registry import method_spec
from ...data.arguments import DataArguments, column_names
from ...data.conversation import LOGGED_SOURCES
from ...data.layouts import COLUMN_NAMES
from ...data.leakage import Leakage
from ...data.loading import NoSuchSplit, first_columns
from ...data.logs.rows import LOGGED_REPLY, LOGGED_TURNS
from ...data.schemas import QUESTIONS, Column, Schema
from ...data.selection import digest, fingerprint, hold_out, subsample

LABELS = ("reference", "answer", "rubric", "completion", "response", LOGGED_REPLY)
_HELD_OUT, _OPENING = 0.15, "_opening"


class ComparedData(DataArguments):
    holds_out_by_itself = True


def is_a_bare_log(data: DataArguments) -> bool:
    """Whether it has conversations or logged replies, and no gold answers."""
    names = first_columns(QUESTIONS, data.dataset_name, data.dataset_train_split, data.dataset_config)
    names |= set(column_names(data.columns))
    return bool(names & {LOGGED_SOURCES, "response"}) and names.isdisjoint(COLUMN_NAMES["answers"])


def three_splits(data: DataArguments) -> dict[str, Dataset]:
    # `train sft` would take a user's own replies as targets, which the RL arms never see.
    return {name: without_columns(rows, "completion") for name, rows in _splits(data, QUESTIONS).items()}


def reply_splits(data: DataArguments) -> dict[str, Dataset]:
    """Only the test split keeps what people wrote or marked, so that no arm can learn or choose by it."""
    schema = method_spec("rubric").schema
    replies = {name: Column((name,), _text_or_none) for name in ("response", "answer")}
    splits = _splits(data, replace(schema, columns={**schema.columns, **replies}), _hold_out_conversations)
    if "reference" not in (test := splits["test"]).column_names and "answer" in test.column_names:
        splits["test"] = test.rename_column("answer", "reference")
    return {name: rows if name == "test" else without_columns(rows, *LABELS) for name, rows in splits.items()}


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _hold_out_conversations(rows: Dataset, fraction: float, by: str | None) -> tuple[Dataset, Dataset]:
    """A log may have a row for each turn. Rows that open with the same exchange then stay together."""
    if by is not None or LOGGED_TURNS not in rows.column_names:
        return hold_out(rows, fraction, by)
    said = (
        [turn["content"] for turn in row[LOGGED_TURNS] or () if turn["role"] != "system"] + [row.get("completion")]
        for row in rows
    )
    openings = [digest(turns[:2]) for turns in said]
    if not 1 < len(set(openings)) < len(openings):
        return hold_out(rows, fraction)
    kept, held = hold_out(rows.add_column(_OPENING, openings), fraction, _OPENING)
    return kept.remove_columns(_OPENING), held.remove_columns(_OPENING)


def without_columns(rows: Dataset, *names: str) -> Dataset:
    return rows.remove_columns([name for name in names if name in rows.column_names])


def _splits(
    data: DataArguments, schema: Schema, part: Callable[..., tuple[Dataset, Dataset]] = hold_out
) -> dict[str, Dataset]:
    """The data's own where it has them. One that it lacks is held out of the training rows."""
    whole = replace(data, max_train_samples=None, max_eval_samples=None)
    train = whole.train_rows(schema)
    test = (
        whole.test_rows(schema) if data.dataset_test_split else whole.separate_test_rows(schema, must_be_readable=True)
    )
    if test is not None and not data.dataset_test_split and fingerprint(test) == fingerprint(train):
        test = None  # a folder's only split serves as any
    validation = None
    with suppress(NoSuchSplit):
        validation = replace(whole, holdout_fraction=None, holdout_by=None, dataset_test_split="validation").test_rows(
            schema
        )
    if validation is not None and fingerprint(validation) in {fingerprint(rows) for rows in (train, test) if rows}:
        validation = None
    if test is None:
        train, test = part(train, _HELD_OUT, data.holdout_by)
    if validation is None:
        train, validation = part(train, _HELD_OUT, data.holdout_by)
    splits = {"train": subsample(train, data.max_train_samples)}
    for name, rows in {"validation": validation, "test": test}.items():
        splits[name] = subsample(rows, data.max_eval_samples)
        Leakage.of(splits["train"], splits[name]).warn()
    return splits
