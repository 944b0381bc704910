"""A Hub id, a file or a folder to canonical rows."""

import logging
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import datasets
from datasets import Dataset

from ..errors import InputError, first_line
from .canonical import canonical_rows, known_columns, rows_from_records
from .files import TEXT_FORMATS, file_format, read_records
from .layouts import flatten

logger = logging.getLogger(__name__)

_UNSPLIT = "the whole"
_FORMATS = (*TEXT_FORMATS, ".parquet")
_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "eval", "heldout", "holdout"),
}


def load_rows(
    name: str | Path,
    split: str | None = None,
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    held_out: bool = False,
) -> Dataset:
    """Read a data set as canonical rows.

    Args:
        name: A Hub id, a file or a folder.
        split: The default is the only split, else "train", or with `held_out` "test" and then "validation".
        config: The Hub data set's configuration, or a subfolder.
        columns: Your name for each canonical column that has an unusual one, as in `{"question": "Frage"}`.
    """
    source = find_source(name, split, config, held_out)
    if isinstance(source, Dataset):
        return canonical_rows(source, columns, str(name))
    records = (record for path in source for record in read_records(path, known_columns(columns)))
    return rows_from_records(flatten(records), columns, str(source[0] if len(source) == 1 else name))


def find_source(name: str | Path, split: str | None, config: str | None, held_out: bool) -> Dataset | list[Path]:
    """The split as `datasets` reads it, or the text files that hold it."""
    path = Path(name).expanduser()
    if path.is_file():
        if split is not None and _usual_name(split) != _split_of(Path(path.name)):
            raise InputError(f"{path} is one file, so it has no split {split!r}.")
        return _open_files([path])
    if path.is_dir():
        return _open_folder(path / (config or ""), split, held_out)
    if file_format(path) in _FORMATS or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", str(name)):
        raise InputError(f"There is no file or folder {name}.")
    try:
        splits = datasets.load_dataset(str(name), config)
    except Exception as error:  # the Hub client and each file reader raise their own kinds
        raise InputError(f"{name} is no file or folder, and did not load from the Hub: {first_line(error)}") from error
    return splits[_pick_split(splits, split, held_out, name)]


def _open_folder(folder: Path, split: str | None, held_out: bool) -> Dataset | list[Path]:
    if (folder / "dataset_dict.json").exists() or (folder / "state.json").exists():
        try:
            saved = datasets.load_from_disk(str(folder), keep_in_memory=True)
        except (OSError, ValueError, IndexError) as error:
            raise InputError(f"Cannot read {folder}: {first_line(error)}") from error
        splits = saved if isinstance(saved, dict) else {_UNSPLIT: saved}
        return splits[_pick_split(splits, split, held_out, folder)]
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if (
            path.is_file()
            and file_format(path) in _FORMATS
            and not any(part.startswith(".") for part in relative.parts)
        ):
            files.setdefault(_split_of(relative) or _UNSPLIT, []).append(path)
    if not files:
        raise InputError(f"{folder} holds no data file ({', '.join(_FORMATS)}).")
    if len(files) > 1 and (unnamed := files.pop(_UNSPLIT, None)):
        logger.warning(f"Files that name no split are left out: {', '.join(path.name for path in unnamed)}")
    return _open_files(files[_pick_split(files, split, held_out, folder)])


def _split_of(path: Path) -> str | None:
    """The split that the file's name gives, or else the nearest folder's."""
    for part in reversed(path.parts):
        found = set(re.split(r"[^a-z]+", re.sub(r"(held|hold)[_-]out", r"\1out", part.lower())))
        if split := next((split for split, names in _SPLIT_WORDS.items() if found.intersection(names)), None):
            return split
    return None


def _usual_name(split: str) -> str:
    return next((usual for usual, names in _SPLIT_WORDS.items() if split in names), split)


def _pick_split(available: Collection[str], split: str | None, held_out: bool, source: str | Path) -> str:
    if split is None and len(available) == 1:
        (only,) = available
        if held_out and only == "train":
            logger.warning(f"{source} has only a 'train' split, so evaluation reads that.")
        return only
    wanted = [split, _usual_name(split)] if split else ["test", "validation", "dev"] if held_out else ["train"]
    for name in wanted:
        if name in available:
            return name
    raise InputError(f"{source} has no split {wanted[0]!r}, only {', '.join(available)}.")


def _open_files(paths: list[Path]) -> Dataset | list[Path]:
    source = paths[0] if len(paths) == 1 else paths[0].parent
    formats = set(map(file_format, paths))
    if formats <= set(TEXT_FORMATS):
        return paths
    if formats != {".parquet"}:
        raise InputError(f"Cannot read {source}: expected Parquet alone, or {', '.join(TEXT_FORMATS)} files.")
    try:
        return Dataset.from_parquet(list(map(str, paths)))
    except Exception as error:
        raise InputError(f"Cannot read {source}: {first_line(error.__cause__ or error)}") from error
