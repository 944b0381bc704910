"""Which of a folder's files are data, and of which split."""

import logging
from pathlib import Path

from ..core.errors import InputError
from ..core.folders import (
    COMPARISON_FILE,
    DETECTED_SOURCES,
    DETECTIONS,
    METRICS_FILE,
    RECORD_FILE,
    RESULT_FILES,
    SPARE_METRICS,
)
from .files import RECORD_FORMATS
from .split_names import pick_split, split_of
from .streams import file_format

logger = logging.getLogger(__name__)

DROPPED_FILE = "dropped.jsonl"  # which `build-questions` writes beside its splits
LABELS_FILE = "truthful_trl_labels.jsonl"  # which the page of `detect` saves
UNSPLIT = "the whole"
FORMATS = (*RECORD_FORMATS, ".parquet")
_DETECT_FILES = (METRICS_FILE, SPARE_METRICS, DETECTIONS, DETECTED_SOURCES)
_RUN_FILES = (RECORD_FILE, COMPARISON_FILE)  # a folder with one of these is all ours


def is_saved(folder: Path) -> bool:
    """By `save_to_disk`."""
    return (folder / "dataset_dict.json").exists() or (folder / "state.json").exists()


def files_by_split(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if (
            path.is_file()
            and file_format(path) in FORMATS
            and not any(part.startswith(".") for part in relative.parts)
            and not _is_output(path, folder)
        ):
            files.setdefault(split_of(relative) or UNSPLIT, []).append(path)
    return files


def files_of_split(folder: Path, split: str | None, held_out: bool) -> list[Path]:
    files = files_by_split(folder)
    if not files:
        raise InputError(f"{folder} holds no data file ({', '.join(FORMATS)}).")
    if len(files) > 1 and (unnamed := [path for path in files.pop(UNSPLIT, ()) if path.name != DROPPED_FILE]):
        logger.warning(f"Files that name no split are left out: {', '.join(path.name for path in unnamed)}")
    return files[pick_split(files, split, held_out, folder)]


def files_of_one_log(folder: Path) -> dict[str, list[Path]]:
    """A log's name may hold a split's by chance, as dev-server.jsonl does. Only train and another make real splits."""
    files = files_by_split(folder) if folder.is_dir() and not is_saved(folder) else {}
    named = files.keys() - {UNSPLIT}
    has_real_splits = "train" in named and len(named) > 1
    return {} if len(files) < 2 or has_real_splits else files


def _is_output(path: Path, folder: Path) -> bool:
    """A command's --output_dir may lie in the folder of its data."""
    inside = (folder / parent for parent in path.relative_to(folder).parents[:-1])
    if path.name.startswith(Path(LABELS_FILE).stem):
        return True
    if any((subfolder / name).exists() for subfolder in inside for name in _RUN_FILES):
        return True
    if path.name not in (*RESULT_FILES, *_DETECT_FILES):
        return False
    return any(path.name in _files_of(metrics) for metrics in path.parent.glob(f"*{METRICS_FILE}"))


def _files_of(metrics: Path) -> tuple[str, ...]:
    with metrics.open("rb") as file:
        start = file.read(64)
    if b'"format_version"' not in start:
        return ()
    return _DETECT_FILES if b'"detect"' in start else RESULT_FILES
