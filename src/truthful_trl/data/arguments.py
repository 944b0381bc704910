"""The flags that say which data to read."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from datasets import Dataset

from ..core.errors import InputError
from ..core.settings import REQUIRED, Settings, setting
from .gold import UnlabelledSplit
from .loading import is_one_log, load
from .logs.rows import without_logged_calls
from .schemas import Schema
from .selection import fingerprint, subsample
from .spans import Filters
from .split_names import NoSuchSplit
from .splits import hold_out


def column_names(pairs: list[str] | str | None) -> dict[str, str]:
    pairs = [pairs] if isinstance(pairs, str) else pairs or []
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--columns takes pairs such as question=Frage; got {bad[0]!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


@dataclass
class SourceArguments(Settings):
    dataset_name: str = setting(REQUIRED, "A Hub id, a file or a folder.")
    dataset_config: str | None = setting(None, "A Hub configuration, a subfolder, a sheet or a JSON key.")
    dataset_test_split: str | None = setting(
        None, "The split to evaluate on. The default is 'test', else 'validation', or the only one."
    )
    columns: list[str] | None = setting(None, "Your own column names, as in: --columns question=Frage answers=Antwort")
    max_eval_samples: int | None = setting(None, "Evaluate on a fixed random subset.", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        column_names(self.columns)


@dataclass
class DataArguments(SourceArguments):
    holds_out_by_itself = False

    dataset_train_split: str | None = setting(None, "The split to train on. The default is 'train', or the only one.")
    holdout_fraction: float | None = setting(
        None,
        "Hold out this share of the training split's groups. Training leaves them out and evaluation "
        "uses them alone, so give both commands the same value.",
        above=0,
        below=1,
    )
    holdout_by: str | None = setting(
        None,
        "The column that makes a group: by default 'source_id', 'title', 'context' or 'question', or in a log any "
        "source. A chat is never divided.",
    )
    max_train_samples: int | None = setting(None, "Train on a fixed random subset.", at_least=1)
    tasks: list[str] | None = setting(None, "Span data: keep these of qa, summary, data2txt.")
    good_quality_only: bool = setting(False, "Span data: leave out responses whose `quality` is not 'good'.")
    drop_implicit_true: bool = setting(False, "Span data: leave out spans marked as true, though not in the context.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.holdout_by is not None and self.holdout_fraction is None and not self.holds_out_by_itself:
            raise InputError("--holdout_by needs --holdout_fraction.")
        if self.holdout_fraction is not None and self.dataset_test_split is not None:
            raise InputError("Give --holdout_fraction or --dataset_test_split, not both.")

    def train_rows(self, schema: Schema) -> Dataset:
        return subsample(self._rows(schema, held_out=False), self.max_train_samples)

    def test_rows(self, schema: Schema) -> Dataset:
        return subsample(self._rows(schema, held_out=True), self.max_eval_samples)

    def named_rows(self, schema: Schema) -> Dataset:
        """For a command that reads one split: the training rows, unless --dataset_test_split names others."""
        return self.test_rows(schema) if self.dataset_test_split else self.train_rows(schema)

    def train_and_test_rows(self, schema: Schema) -> tuple[Dataset, Dataset]:
        train = self._rows(schema, held_out=False)
        test = self._rows(schema, held_out=True)
        if fingerprint(train) == fingerprint(test):
            raise InputError(f"{self.dataset_name} has no separate rows to evaluate on. Set --holdout_fraction.")
        return subsample(train, self.max_train_samples), subsample(test, self.max_eval_samples)

    def separate_test_rows(self, schema: Schema, must_be_readable: bool = False) -> Dataset | None:
        """The evaluation rows, if the data has any beside the training rows."""
        if self.holdout_fraction is not None:
            return self.test_rows(schema)
        if self.is_one_log():
            return None
        ignored = (NoSuchSplit, UnlabelledSplit) if must_be_readable else (InputError,)
        for split in [self.dataset_test_split] if self.dataset_test_split else ["test", "validation"]:
            with suppress(*ignored):
                rows = replace(self, dataset_test_split=split)._rows(schema, held_out=True)
                is_one_file = Path(self.dataset_name).expanduser().is_file()
                if not (is_one_file and fingerprint(rows) == fingerprint(self._rows(schema, held_out=False))):
                    return subsample(rows, self.max_eval_samples)
        return None

    def is_one_log(self) -> bool:
        names_split = self.dataset_train_split or self.dataset_test_split
        return not names_split and is_one_log(self.dataset_name, self.dataset_config)

    def all_rows(self, schema: Schema, from_test_split: bool = False) -> Dataset:
        """Before any are held out."""
        split = self.dataset_test_split if from_test_split else self.dataset_train_split
        filters = Filters(self.tasks, self.good_quality_only, self.drop_implicit_true)
        where = (self.dataset_name, split, self.dataset_config, column_names(self.columns), from_test_split)
        return load(schema, *where, filters, has_splits=bool(self.dataset_train_split or self.dataset_test_split))

    def _rows(self, schema: Schema, held_out: bool) -> Dataset:
        return self.divided(self.all_rows(schema, held_out and self.holdout_fraction is None), schema, held_out)

    def divided(self, rows: Dataset, schema: Schema, held_out: bool) -> Dataset:
        if self.holdout_fraction is not None:  # first, so that every command divides the same rows
            kept, held = hold_out(rows, self.holdout_fraction, self.holdout_by)
            rows = held if held_out else kept
        return rows if "completion" in schema.columns else without_logged_calls(rows)
