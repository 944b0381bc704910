"""A Hub id, a file or a folder to canonical rows."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import datasets
from datasets import Dataset
from pyarrow import parquet

from ..core.errors import InputError, explained
from . import spans
from .canonical import LOG_COLUMNS, canonical_rows, located_rows, rows_from_records
from .conversation import CONVERSATION
from .files import RECORD_FORMATS, read_records, unwrap
from .gold import UnlabelledSplit
from .logs.rows import SKIPPED
from .records import Located, Record, column_key
from .schemas import QUESTIONS, Schema
from .streams import content_format, file_format, read_bytes
from .tables import sheet_records

logger = logging.getLogger(__name__)

DROPPED_FILE = "dropped.jsonl"  # which `build-questions` writes beside its splits
LABELS_FILE = "truthful_trl_labels.jsonl"  # which the page of `detect` saves
_EVALUATE_FILES = ("metrics.json", "samples.jsonl")
_DETECT_FILES = ("metrics.json", "detect_metrics.json", "detections.jsonl", "detected_sources.json")
_RUN_FILES = ("truthful_trl.json", "comparison.json")  # a folder with one of these is all ours
_UNSPLIT = "the whole"
_FORMATS = (*RECORD_FORMATS, ".parquet")
_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "eval", "heldout", "holdout"),
}


class NoSuchSplit(InputError):
    """As opposed to a split that is there and cannot be read."""


def load(
    schema: Schema,
    name: str | Path,
    split: str | None = None,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    held_out: bool = False,
    filters: spans.Filters | None = None,
    has_splits: bool = False,
) -> Dataset:
    """As `read_rows`, with filters for span data, and the validation split in place of a withheld test split.

    With `has_splits`, the names of a log's files are taken for splits, even where they look like chance.
    """
    filters = filters or spans.Filters()
    tasks = [filters.tasks] if isinstance(filters.tasks, str) else filters.tasks or ()
    if tasks or filters.good_quality_only or filters.drop_implicit_true:
        if not schema.takes_filters:
            raise InputError("`tasks`, `good_quality_only` and `drop_implicit_true` filter span data alone.")
        schema = replace(schema, rewrite=partial(spans.rewrite, filters=replace(filters, tasks=tasks)))
    if columns and (of_a_log := columns.keys() & {"messages", "response"} - schema.columns.keys()):
        early = {column: name for column, name in columns.items() if column in (*of_a_log, "context")}
        schema = schema.renaming(early)
        columns = {c: name for c, name in columns.items() if c not in early}
    if columns and not schema.takes_filters:
        schema = schema.reading_logs_by({c: name for c, name in columns.items() if c in LOG_COLUMNS})
    must_match = False
    try:
        if split is None and not has_splits and is_one_log(name, config) and not schema.takes_filters:
            rows = read_logs(schema, str(name), None, config, columns)
        else:
            rows = read_rows(schema, name, split, config, columns, held_out)
    except NoSuchSplit:
        if split is None or not _marks_splits(schema, name, config):
            raise
        rows = read_rows(schema, name, None, config, columns)
        must_match = True
    except UnlabelledSplit as error:
        if split is not None or not held_out:
            raise
        try:
            rows = read_rows(schema, name, "validation", config, columns, held_out)
        except (NoSuchSplit, UnlabelledSplit):
            raise error from None
        logger.warning(f"The test split of {name} has no gold answers, so evaluation reads the validation split.")
    rows = _in_marked_split(rows, split, held_out, name, must_match)
    if tasks and (absent := [task for task in tasks if task.lower() not in map(str.lower, rows.unique("task"))]):
        raise InputError(f"{name} has no row of the task {absent[0]!r}. RAGTruth's are qa, summary and data2txt.")
    return rows


def _marks_splits(schema: Schema, name: str | Path, config: str | None) -> bool:
    """By the first record, since reading all of them may take minutes."""
    with suppress(InputError):
        first = _first_record(schema, name, None, config)
        return any(column_key(column) == "split" and _split_of(Path(str(mark))) for column, mark in first.items())
    return False


def _in_marked_split(rows: Dataset, split: str | None, held_out: bool, name: str | Path, must_match: bool) -> Dataset:
    """Rows that are all marked alike serve as any split, unless the column is the last place to look for `split`."""
    column = next((column for column in rows.column_names if column_key(column) == "split"), None)
    marks = [str(mark) for mark in rows[column]] if column else []
    usual = {mark: _split_of(Path(mark)) for mark in dict.fromkeys(marks)}
    splits = {mark: mark if mark == split else usual[mark] or mark for mark in usual}
    available = dict.fromkeys(splits.values())
    if not any(usual.values()) or (len(available) == 1 and not must_match):
        return rows
    chosen = _pick_split(available, split, held_out, f"The `{column}` column of {name}")
    kept = [number for number, mark in enumerate(marks) if splits[mark] == chosen]
    if split is None:
        logger.warning(f"Reading the {len(kept):,} rows of the split {chosen!r}, of {len(rows):,} in all.")
    return rows.select(kept)


def read_rows(
    schema: Schema,
    name: str | Path,
    split: str | None = None,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    held_out: bool = False,
) -> Dataset:
    path = Path(name).expanduser()
    records: Iterable[Located] | None = schema.join_files(path, split is not None)
    if records is None and path.is_file():
        records, split = _file_records(path, schema, columns, split, config, held_out)
        if isinstance(records, Dataset):
            if not schema.has_split_column:
                return canonical_rows(records, schema, columns, str(name))
            records = located_rows(records, str(name))
    elif records is None and schema.has_split_column and is_unsplit(name, config):
        records = _source_records(find_source(name, None, config, held_out), str(name), schema, columns)
    elif records is None:
        source = find_source(name, split, config, held_out)
        if isinstance(source, Dataset):
            return canonical_rows(source, schema, columns, str(name))
        records = _source_records(source, str(name), schema, columns)
        return rows_from_records(
            schema.rewrite(records), schema, columns, str(source[0] if len(source) == 1 else name)
        )
    flat = schema.rewrite(records)
    if schema.has_split_column:
        flat = _in_split(list(flat), split, held_out, path)
    return rows_from_records(flat, schema, columns, str(name))


def _files_of_one_log(name: str | Path, config: str | None) -> dict[str, list[Path]]:
    """A log's name may hold a split's by chance, as dev-server.jsonl does. Only train and another make real splits."""
    folder = Path(name).expanduser() / (config or "")
    files = _files_by_split(folder) if folder.is_dir() and not _is_saved(folder) else {}
    named = files.keys() - {_UNSPLIT}
    has_real_splits = "train" in named and len(named) > 1
    return {} if len(files) < 2 or has_real_splits else files


def _unnamed_log(name: str | Path, config: str | None) -> Path | None:
    """In a folder of which only some files are named as a split is, another one that is a log."""
    for path in _files_of_one_log(name, config).get(_UNSPLIT, ()):
        with suppress(InputError):  # notes may lie beside a data set
            records = QUESTIONS.rewrite(_first_records(QUESTIONS, [path], str(path)))
            if path.name != DROPPED_FILE and any(row.keys() & {CONVERSATION, SKIPPED} for _, row in records):
                return path
    return None


def is_one_log(name: str | Path, config: str | None) -> bool:
    return _unnamed_log(name, config) is not None


def read_logs(
    schema: Schema, name: str, split: str | None, config: str | None, columns: Mapping[str, str] | None = None
) -> Dataset:
    folder = Path(name).expanduser() / (config or "")
    files = _files_of_one_log(name, config) if split is None else {}
    if not files or schema.join_files(folder, False) is not None:
        return read_rows(schema, name, split, config, columns, held_out=True)
    every = sorted(chain(*files.values()))
    logger.warning(f"All {len(every)} files in {folder} are read. For one split, name its file.")
    records = _source_records(_open_files(every), name, schema, columns)
    return rows_from_records(schema.rewrite(records), schema, columns, name)


def _source_records(
    source: Dataset | list[Path], name: str, schema: Schema, columns: Mapping[str, str] | None
) -> Iterator[Located]:
    if isinstance(source, Dataset):
        return located_rows(source, name)
    return (record for file in source for record in _file_records(file, schema, columns)[0])


def _file_records(
    path: Path,
    schema: Schema,
    columns: Mapping[str, str] | None,
    split: str | None = None,
    config: str | None = None,
    held_out: bool = False,
) -> tuple[Iterable[Located], str | None]:
    """The chosen part of one file, and the split if it is still to be found in a column."""
    parts = _parts(path, schema, columns)
    if config is not None:
        if config not in parts:
            raise InputError(
                f"{path} has no sheet or key {config!r} with data: {', '.join(parts) or 'it is one table'}."
            )
        parts = {config: parts[config]}
    if len(parts) > 1:
        splits = {_split_of(Path(name.replace(".", "_"))): records for name, records in parts.items()}
        if None in splits or len(splits) < len(parts):
            raise InputError(f"{path} has data in several places: {', '.join(parts)}. Pick one with --dataset_config.")
        return splits[_pick_split(list(map(str, splits)), split, held_out, path)], None
    if not schema.has_split_column and _names_another_split(path, split):
        raise NoSuchSplit(f"{path} is one file, so it has no split {split!r}.")
    return next(iter(parts.values()), ()), split


def _parts(path: Path, schema: Schema, columns: Mapping[str, str] | None) -> Mapping[str, Iterable[Located]]:
    """A workbook's sheets, or the lists of examples in a JSON object. Any other file is one part."""
    if isinstance(source := _open_files([path]), Dataset):
        return {"": source}
    if content_format(path) == ".xlsx":
        return sheet_records(path, schema.known_names(columns))
    records = read_records(path, schema.known_names(columns))
    top = list(islice(records, 2))
    is_example = partial(schema.is_example, columns=columns)
    if len(top) == 1 and not is_example(*top[0]) and (wrapped := unwrap(*top[0], is_example)):
        return wrapped
    return {"": chain(top, records)}


def _in_split(records: list[Located], split: str | None, held_out: bool, path: Path) -> Iterator[Located]:
    marks = [record.get("split") for _, record in records]
    if not records or not all(isinstance(mark, str) and mark for mark in marks):
        if records and _names_another_split(path, split):
            raise NoSuchSplit(f"{path} has no `split` for each row, so it has no split {split!r}.")
        return iter(records)
    chosen = _pick_split(dict.fromkeys(map(str, marks)), split, held_out, path)
    if split is None and len(set(marks)) > 1:
        logger.warning(f"Reading the {marks.count(chosen):,} rows of the split {chosen!r}, of {len(marks):,} in all.")
    return (located for located, mark in zip(records, marks, strict=True) if mark == chosen)


def first_columns(schema: Schema, name: str | Path, split: str | None, config: str | None) -> set[str]:
    return set(map(column_key, _first_record(schema, name, split, config)))


def _first_record(schema: Schema, name: str | Path, split: str | None, config: str | None) -> Record:
    """The first that is not left out, once the schema has rewritten it."""
    path = (split is None and _unnamed_log(name, config)) or Path(name).expanduser()
    source = [path] if path.is_file() else find_source(name, split, config, held_out=False)
    first = schema.rewrite(_first_records(schema, source, str(name)))
    return next((record for _, record in first if SKIPPED not in record), {})


def _first_records(schema: Schema, source: Dataset | list[Path], name: str) -> Iterator[Located]:
    records = source if isinstance(source, Dataset) else next(iter(_parts(source[0], schema, None).values()), ())
    return islice(located_rows(records, name) if isinstance(records, Dataset) else records, 100)


def find_source(name: str | Path, split: str | None, config: str | None, held_out: bool) -> Dataset | list[Path]:
    """The split as `datasets` reads it, or the text files that hold it."""
    path = Path(name).expanduser()
    if path.is_file():
        if _names_another_split(path, split):
            raise NoSuchSplit(f"{path} is one file, so it has no split {split!r}.")
        return _open_files([path])
    if path.is_dir():
        return _open_folder(path / (config or ""), split, held_out)
    if file_format(path) in _FORMATS or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", str(name)):
        raise InputError(f"There is no file or folder {name}.")
    with explained(f"{name} is no file or folder, and did not load from the Hub"):
        splits = datasets.load_dataset(str(name), config)
    return splits[_pick_split(splits, split, held_out, name)]


def _open_folder(folder: Path, split: str | None, held_out: bool) -> Dataset | list[Path]:
    if _is_saved(folder):
        with explained(f"Cannot read {folder}"):
            saved = datasets.load_from_disk(str(folder), keep_in_memory=True)
        splits = saved if isinstance(saved, dict) else {_UNSPLIT: saved}
        return splits[_pick_split(splits, split, held_out, folder)]
    files = _files_by_split(folder)
    if not files:
        raise InputError(f"{folder} holds no data file ({', '.join(_FORMATS)}).")
    if len(files) > 1 and (unnamed := [path for path in files.pop(_UNSPLIT, ()) if path.name != DROPPED_FILE]):
        logger.warning(f"Files that name no split are left out: {', '.join(path.name for path in unnamed)}")
    return _open_files(files[_pick_split(files, split, held_out, folder)])


def _is_saved(folder: Path) -> bool:
    return (folder / "dataset_dict.json").exists() or (folder / "state.json").exists()


def _files_by_split(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if (
            path.is_file()
            and file_format(path) in _FORMATS
            and not any(part.startswith(".") for part in relative.parts)
            and not _is_output(path, folder)
        ):
            files.setdefault(_split_of(relative) or _UNSPLIT, []).append(path)
    return files


def _is_output(path: Path, folder: Path) -> bool:
    """A command's --output_dir may lie in the folder of its data."""
    inside = (folder / parent for parent in path.relative_to(folder).parents[:-1])
    if path.name.startswith(Path(LABELS_FILE).stem):
        return True
    if any((subfolder / name).exists() for subfolder in inside for name in _RUN_FILES):
        return True
    if path.name not in (*_EVALUATE_FILES, *_DETECT_FILES):
        return False
    return any(path.name in _files_of(metrics) for metrics in path.parent.glob("*metrics.json"))


def _files_of(metrics: Path) -> tuple[str, ...]:
    with metrics.open("rb") as file:
        start = file.read(64)
    if b'"format_version"' not in start:
        return ()
    return _DETECT_FILES if b'"detect"' in start else _EVALUATE_FILES


def is_read_as_data(path: Path, folder: Path) -> bool:
    path = path.expanduser().resolve()
    folder = folder.expanduser().resolve()
    return folder in path.parents and path in chain(*_files_by_split(folder).values())


def _words(path: str | Path) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(held|hold)[_-]out", r"\1out", str(path).lower())))


def is_unsplit(name: str | Path, config: str | None) -> bool:
    """Whether it is one file, or a folder in which no file names a split, so that only a column can."""
    path = Path(name).expanduser()
    folder = path / (config or "")
    return path.is_file() or (
        folder.is_dir() and not _is_saved(folder) and _files_by_split(folder).keys() == {_UNSPLIT}
    )


def _split_of(path: Path) -> str | None:
    """The split that the file's name gives, or else the nearest folder's."""
    for part in reversed(path.parts):
        found = _words(part)
        if split := next((split for split, names in _SPLIT_WORDS.items() if found.intersection(names)), None):
            return split
    return None


def _names_another_split(file: Path, split: str | None) -> bool:
    return split is not None and _usual_name(split) != _split_of(Path(file.name))


def _usual_name(split: str) -> str:
    return next((usual for usual, names in _SPLIT_WORDS.items() if split in names), split)


def _pick_split(available: Collection[str], split: str | None, held_out: bool, source: str | Path) -> str:
    if split is None and len(available) == 1:
        (only,) = available
        if held_out and only == "train":
            logger.warning(f"{source} has only a 'train' split, so evaluation reads that.")
        return only
    defaults = ["test", "validation", "dev"] if held_out else ["train"]
    wanted = [split, _usual_name(split)] if split else defaults
    for name in wanted:
        if name in available:
            return name
    raise NoSuchSplit(f"{source} has no split {wanted[0]!r}, only {', '.join(available)}.")


def _open_files(paths: list[Path]) -> Dataset | list[Path]:
    source = paths[0] if len(paths) == 1 else paths[0].parent
    formats = set(map(content_format, paths))
    if formats <= set(RECORD_FORMATS):
        return paths
    if formats != {".parquet"}:
        raise InputError(f"Cannot read {source}: expected Parquet alone, or {', '.join(RECORD_FORMATS)} files.")
    with explained(f"Cannot read {source}"):
        return datasets.concatenate_datasets([Dataset(parquet.read_table(read_bytes(path))) for path in paths])
