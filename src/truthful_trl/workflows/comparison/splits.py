"""The three splits that every arm shares."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from datasets import Dataset

from ...core.registry import method_spec
from ...data.arguments import DataArguments, column_names
from ...data.conversation import CONVERSATION, Conversation
from ...data.layouts import COLUMN_NAMES
from ...data.leakage import Leakage
from ...data.loading import NoSuchSplit, first_columns, load
from ...data.logs.reader import REPLIES
from ...data.records import Record
from ...data.schemas import QUESTIONS, Column, Schema
from ...data.selection import fingerprint, subsample
from ...data.splits import hold_out
from ...evaluation.results import with_columns
from ...migrations import has_first_arms, released_splits
from .arms import LOGGED

_LABELS = ("reference", "expected_output", "answer", "rubric")
_HELD_OUT = 0.15


class ComparedData(DataArguments):
    holds_out_by_itself = True


def is_a_bare_log(data: DataArguments) -> bool:
    """Whether it has conversations or logged replies, and no gold answers."""
    names = first_columns(QUESTIONS, data.dataset_name, data.dataset_train_split, data.dataset_config)
    names |= set(column_names(data.columns))
    return bool(names & {CONVERSATION, "response"}) and names.isdisjoint(COLUMN_NAMES["answers"])


def three_splits(data: DataArguments) -> dict[str, Dataset]:
    # `train sft` would take a user's own replies as targets, which the RL arms never see.
    return {name: without_columns(rows, "completion") for name, rows in _splits(data, QUESTIONS).items()}


def reply_splits(data: DataArguments, continued: Path | None = None) -> Mapping[str, Dataset]:
    """Only the test split keeps what people wrote or marked, so that no arm can learn or choose by it.

    `continued` is the folder of a comparison that goes on.
    """
    schema = method_spec("rubric").schema
    replies = {name: Column((name,), _text_or_none) for name in ("response", "answer")}
    schema = replace(schema, columns={**schema.columns, **replies})
    splits = _splits(data, schema)
    if continued:
        splits = released_splits(continued, splits, partial(load, schema))
    if not has_first_arms(continued):
        splits["test"] = _with_logged_replies(splits["test"])
    if "reference" not in (test := splits["test"]).column_names and "answer" in test.column_names:
        splits["test"] = test.rename_column("answer", "reference")
    return splits | {
        "train": without_columns(splits["train"], *_LABELS),
        "validation": unlabelled(splits["validation"]),
    }


def _with_logged_replies(test: Dataset) -> Dataset:
    """The log's assistant is the one to beat, so a few rows without its reply are left out."""
    replied = [number for number, row in enumerate(test) if logged_reply(row)]
    if len(replied) in (0, len(test)):
        return test
    if len(replied) < len(test) / 2:
        print(f"There is no arm {LOGGED}: only {len(replied):,} of {len(test):,} test conversations have a reply.")
        return test
    print(f"Left out of test: {len(test) - len(replied):,} conversations with no logged reply.")
    return test.select(replied)


def _text_or_none(value: object) -> str | None:
    return value if isinstance(value, str) else None


def unlabelled(rows: Dataset) -> Dataset:
    """Without what people wrote or marked, and without the logged replies."""
    rows = without_columns(rows, *_LABELS, *REPLIES)
    if CONVERSATION not in rows.column_names:
        return rows
    return with_columns(rows, {CONVERSATION: [without_reply(row)[CONVERSATION] for row in rows]})


def without_reply(row: Record) -> Record:
    rest = {name: value for name, value in row.items() if name not in REPLIES}
    if not row.get(CONVERSATION):
        return rest
    return rest | {CONVERSATION: replace(Conversation.of(row), reply=None, flaw=None).to_json()}


def logged_reply(row: Record) -> str:
    return Conversation.of(row).reply_text or row.get("response") or ""


def without_columns(rows: Dataset, *names: str) -> Dataset:
    return rows.remove_columns([name for name in names if name in rows.column_names])


def as_dataset(rows: Sequence[Record]) -> Dataset:
    """Made rows lack the log's own columns."""
    blank = dict.fromkeys(name for row in rows for name in row)
    return Dataset.from_list([blank | row for row in rows], on_mixed_types="use_json")


def _splits(data: DataArguments, schema: Schema) -> dict[str, Dataset]:
    """The data's own where it has them. One that it lacks is held out of the training rows."""
    whole = replace(data, max_train_samples=None, max_eval_samples=None)
    train = whole.train_rows(schema)
    test = (
        whole.test_rows(schema) if data.dataset_test_split else whole.separate_test_rows(schema, must_be_readable=True)
    )
    if test is not None and not data.dataset_test_split and fingerprint(test) == fingerprint(train):
        test = None  # a folder's only split serves as any
    validation = None
    named = replace(whole, holdout_fraction=None, holdout_by=None, dataset_test_split="validation")
    with suppress(NoSuchSplit):
        validation = None if whole.is_one_log() else named.test_rows(schema)
    if validation is not None and fingerprint(validation) in {fingerprint(rows) for rows in (train, test) if rows}:
        validation = None
    if test is None:
        train, test = hold_out(train, _HELD_OUT, data.holdout_by)
    if validation is None:
        train, validation = hold_out(train, _HELD_OUT, data.holdout_by)
    splits = {"train": subsample(train, data.max_train_samples)}
    for name, rows in {"validation": validation, "test": test}.items():
        splits[name] = subsample(rows, data.max_eval_samples)
        Leakage.of(splits["train"], splits[name]).warn()
    return splits
