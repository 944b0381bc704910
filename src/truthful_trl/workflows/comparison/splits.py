"""The three splits that every arm shares."""

from contextlib import suppress
from dataclasses import replace

from datasets import Dataset

from ...data.arguments import DataArguments
from ...data.leakage import Leakage
from ...data.loading import NoSuchSplit
from ...data.schemas import QUESTIONS
from ...data.selection import fingerprint, hold_out, subsample

_HELD_OUT = 0.15


class ComparedData(DataArguments):
    holds_out_by_itself = True


def three_splits(data: DataArguments) -> dict[str, Dataset]:
    """The data's own where it has them. One that it lacks is held out of the training rows."""
    whole = replace(data, max_train_samples=None, max_eval_samples=None)
    train = whole.train_rows(QUESTIONS)
    test = (
        whole.test_rows(QUESTIONS)
        if data.dataset_test_split
        else whole.separate_test_rows(QUESTIONS, must_be_readable=True)
    )
    validation = None
    with suppress(NoSuchSplit):
        validation = replace(whole, holdout_fraction=None, holdout_by=None, dataset_test_split="validation").test_rows(
            QUESTIONS
        )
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
    # `train sft` would take a user's own replies as targets, which the RL arms never see.
    return {name: rows.remove_columns(list({"completion"} & set(rows.column_names))) for name, rows in splits.items()}
