"""A Hub id, a file or a folder to the records of one split, as they are stored."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import datasets
from datasets import Dataset
from pyarrow import parquet

from ..core.errors import InputError, explained
from .canonical import located_rows
from .files import RECORD_FORMATS, read_records, unwrap
from .listing import FORMATS, UNSPLIT, files_by_split, files_of_one_log, files_of_split, is_saved
from .logs.rows import SKIPPED
from .records import Located, Record
from .schemas import Schema
from .split_names import NoSuchSplit, names_another_split, pick_split, split_column, split_of
from .streams import content_format, file_format, read_bytes
from .tables import sheet_records

logger = logging.getLogger(__name__)

_FIRST_RECORDS = 100  # by which a layout is known


@dataclass(frozen=True)
class Opened:
    records: Dataset | Iterable[Located]  # a `Dataset` has features, which its other columns keep
    name: str
    files: Sequence[Path] = ()
    must_match: bool = False  # no file or key is named for the split, so a `split` column has to name it

    @property
    def place(self) -> str:
        return str(self.files[0]) if len(self.files) == 1 else self.name

    def __iter__(self) -> Iterator[Located]:
        if isinstance(self.records, Dataset):
            return located_rows(self.records.with_format(None), self.name)
        return iter(self.records)


@dataclass(frozen=True)
class Origin:
    """Where data is. The schema and `columns` tell a table's header, and examples from what surrounds them."""

    schema: Schema
    name: str
    config: str | None = None
    columns: Mapping[str, str] | None = None

    @property
    def path(self) -> Path:
        return Path(self.name).expanduser()

    @property
    def folder(self) -> Path:
        return self.path / (self.config or "")

    def is_unsplit(self) -> bool:
        """Whether it is one file, or a folder in which no file names a split, so that only a column can."""
        return self.path.is_file() or (not is_saved(self.folder) and files_by_split(self.folder).keys() == {UNSPLIT})

    def open(self, split: str | None, held_out: bool) -> Opened:
        """If only a `split` column can name the split, this has the other splits' records too."""
        try:
            return self._open_named(split, held_out)
        except NoSuchSplit:
            if split is None or not self.may_mark_splits():
                raise
        return replace(self._open_named(None, held_out=False), must_match=True)

    def open_log(self, split: str | None) -> Opened:
        """All of a folder's files, unless they are real splits. Then the held-out one."""
        files = files_of_one_log(self.folder) if split is None else {}
        if not files or self.schema.join_files(self.folder, False) is not None:
            return self._open_named(split, held_out=True)
        every = sorted(chain(*files.values()))
        logger.warning(f"All {len(every)} files in {self.folder} are read. For one split, name its file.")
        return self._open_files(every)

    def first_records(self, split: str | None) -> Iterator[Record]:
        """Once the schema has rewritten them. They are those of the first file, sheet or key."""
        opened = self._open_files([self.path]) if self.path.is_file() else self._open_collection(split, False)
        records = next(iter(self._parts(opened.files[0]).values()), ()) if opened.files else opened
        return (record for _, record in self.schema.rewrite(islice(records, _FIRST_RECORDS)))

    def first_record(self, split: str | None) -> Record:
        return next((record for record in self.first_records(split) if SKIPPED not in record), {})

    def may_mark_splits(self) -> bool:
        """By the first record, since reading all of them may take minutes. Span data may name its splits freely."""
        if self.schema.holds_spans and self.is_unsplit():
            return True
        with suppress(InputError):
            first = self.first_record(None)
            column = split_column(first)
            return column is not None and split_of(str(first[column])) is not None
        return False

    def _open_named(self, split: str | None, held_out: bool) -> Opened:
        if (joined := self.schema.join_files(self.path, split is not None)) is not None:
            must_match = self.schema.holds_spans and names_another_split(self.path, split)
            return Opened(joined, self.name, must_match=must_match)
        if not self.path.is_file():
            return self._open_collection(split, held_out)
        opened = self._open_files([self.path])
        parts = self._parts(self.path) if opened.files else {"": opened.records}
        return replace(opened, records=_pick_part(parts, self.path, split, self.config, held_out))

    def _open_collection(self, split: str | None, held_out: bool) -> Opened:
        """A folder or a Hub data set."""
        if not self.path.is_dir():
            splits = _from_hub(self.name, self.config)
            return Opened(splits[pick_split(splits, split, held_out, self.name)], self.name)
        if not is_saved(self.folder):
            return self._open_files(files_of_split(self.folder, split, held_out))
        with explained(f"Cannot read {self.folder}"):
            saved = datasets.load_from_disk(str(self.folder), keep_in_memory=True)
        splits = saved if isinstance(saved, dict) else {UNSPLIT: saved}
        return Opened(splits[pick_split(splits, split, held_out, self.folder)], self.name)

    def _open_files(self, paths: list[Path]) -> Opened:
        """Parquet is read at once, and the other formats as their records are asked for."""
        source = paths[0] if len(paths) == 1 else paths[0].parent
        formats = set(map(content_format, paths))
        if formats <= set(RECORD_FORMATS):
            records = chain.from_iterable(_pick_part(self._parts(path), path) for path in paths)
            return Opened(records, self.name, paths)
        if formats != {".parquet"}:
            raise InputError(f"Cannot read {source}: expected Parquet alone, or {', '.join(RECORD_FORMATS)} files.")
        with explained(f"Cannot read {source}"):
            tables = [Dataset(parquet.read_table(read_bytes(path))) for path in paths]
            return Opened(datasets.concatenate_datasets(tables), self.name)

    def _parts(self, path: Path) -> Mapping[str, Iterable[Located]]:
        """A workbook's sheets, or the lists of examples in a JSON object. Any other file is one part."""
        known_columns = self.schema.known_names(self.columns)
        if content_format(path) == ".xlsx":
            return sheet_records(path, known_columns)
        records = read_records(path, known_columns)
        top = list(islice(records, 2))
        is_example = partial(self.schema.is_example, columns=self.columns)
        if len(top) == 1 and not is_example(*top[0]) and (wrapped := unwrap(*top[0], is_example)):
            return wrapped
        return {"": chain(top, records)}


def _pick_part(
    parts: Mapping[str, Iterable[Located]],
    path: Path,
    split: str | None = None,
    config: str | None = None,
    held_out: bool = False,
) -> Iterable[Located]:
    if config is not None:
        if config not in parts:
            raise InputError(
                f"{path} has no sheet or key {config!r} with data: {', '.join(parts) or 'it is one table'}."
            )
        parts = {config: parts[config]}
    if len(parts) > 1:
        splits = {split_of(name.replace(".", "_")): records for name, records in parts.items()}
        if None in splits or len(splits) < len(parts):
            raise InputError(f"{path} has data in several places: {', '.join(parts)}. Pick one with --dataset_config.")
        return splits[pick_split(list(map(str, splits)), split, held_out, path)]
    if names_another_split(path, split):
        raise NoSuchSplit(f"{path} is one file, so it has no split {split!r}.")
    return next(iter(parts.values()), ())


def _from_hub(name: str, config: str | None) -> Mapping[str, Dataset]:
    if file_format(Path(name)) in FORMATS or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise InputError(f"There is no file or folder {name}.")
    with explained(f"{name} is no file or folder, and did not load from the Hub"):
        return datasets.load_dataset(name, config)
