"""A Hub id, a file or a folder to canonical rows."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import datasets
from datasets import Dataset

from ..errors import InputError, first_line
from .canonical import canonical_rows, known_columns, rows_from_records
from .files import TEXT_FORMATS, file_format, read_records
from .layouts import flatten

_FORMATS = (*TEXT_FORMATS, ".parquet")
_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "eval"),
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
    path = Path(name).expanduser()
    if path.is_file():
        if split not in (None, _split_of(Path(path.name))):
            raise InputError(f"{path} is one file, so it has no split {split!r}.")
        return _read_files([path], columns)
    if path.is_dir():
        return _read_folder(path / (config or ""), split, columns, held_out)
    if file_format(path) in _FORMATS or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", str(name)):
        raise InputError(f"There is no file or folder {name}.")
    try:
        splits = datasets.load_dataset(str(name), config)
    except Exception as error:  # the Hub client and each file reader raise their own kinds
        raise InputError(f"{name} is no file or folder, and did not load from the Hub: {first_line(error)}") from error
    return canonical_rows(splits[_pick_split(splits, split, held_out, name)], columns, str(name))


def _read_folder(folder: Path, split: str | None, columns: Mapping[str, str] | None, held_out: bool) -> Dataset:
    if (folder / "dataset_dict.json").exists() or (folder / "state.json").exists():
        try:
            saved = datasets.load_from_disk(str(folder), keep_in_memory=True)
        except (OSError, ValueError, IndexError) as error:
            raise InputError(f"Cannot read {folder}: {first_line(error)}") from error
        splits = saved if isinstance(saved, dict) else {split or "train": saved}
        return canonical_rows(splits[_pick_split(splits, split, held_out, folder)], columns, str(folder))
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if (
            path.is_file()
            and file_format(path) in _FORMATS
            and not any(part.startswith(".") for part in relative.parts)
        ):
            files.setdefault(_split_of(relative) or "", []).append(path)
    if not files:
        raise InputError(f"{folder} holds no data file ({', '.join(_FORMATS)}).")
    unnamed = files.pop("", [])
    files = files or {"train": unnamed}
    return _read_files(files[_pick_split(files, split, held_out, folder)], columns)


def _split_of(path: Path) -> str | None:
    parts = set(re.split(r"[^a-z]+", str(path).lower()))
    return next((split for split, names in _SPLIT_WORDS.items() if parts.intersection(names)), None)


def _pick_split(available: Collection[str], split: str | None, held_out: bool, source: str | Path) -> str:
    if split is None and len(available) == 1:
        return next(iter(available))
    wanted = [split] if split else ["test", "validation", "dev"] if held_out else ["train"]
    for name in wanted:
        if name in available:
            return name
    raise InputError(f"{source} has no split {wanted[0]!r}, only {', '.join(available)}.")


def _read_files(paths: list[Path], columns: Mapping[str, str] | None) -> Dataset:
    source = str(paths[0] if len(paths) == 1 else paths[0].parent)
    formats = set(map(file_format, paths))
    if formats == {".parquet"}:
        try:
            table = Dataset.from_parquet(list(map(str, paths)))
        except Exception as error:
            raise InputError(f"Cannot read {source}: {first_line(error.__cause__ or error)}") from error
        return canonical_rows(table, columns, source)
    if not formats <= set(TEXT_FORMATS):
        raise InputError(
            f"Cannot read {source}: expected Parquet alone, or {', '.join(TEXT_FORMATS)}, plain or as .gz, .bz2 or .xz."
        )
    records = (record for path in paths for record in read_records(path, known_columns(columns)))
    return rows_from_records(flatten(records), columns, source)
