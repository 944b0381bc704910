"""Output folders: one run at a time in each, and no earlier results overwritten unasked."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from filelock import FileLock, Timeout

from .errors import InputError
from .ranks import is_first_rank

FILE_NAME = "_run.lock"

# What the commands write, which `data/listing.py` must not take for data.
METRICS_FILE = "metrics.json"
SAMPLES_FILE = "samples.jsonl"
RESULT_FILES = (METRICS_FILE, SAMPLES_FILE)
DETECTIONS = "detections.jsonl"
DETECTED_SOURCES = "detected_sources.json"
SPARE_METRICS = f"detect_{METRICS_FILE}"  # for when the usual name is taken
RECORD_FILE = "truthful_trl.json"
COMPARISON_FILE = "comparison.json"

_HELD: set[Path] = set()
Workflow = TypeVar("Workflow", bound=Callable[..., Any])


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"Cannot write to {folder}: {existing} is a file.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: permission denied.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The first rank holds the lock. The system frees it when the process dies, so a killed run leaves none."""
    check_writable(folder)
    folder = folder.resolve()
    if folder in _HELD or not is_first_rank():
        yield
        return
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / FILE_NAME).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another `output_dir`.") from None
    _HELD.add(folder)
    with lock:
        try:
            yield
        finally:
            _HELD.remove(folder)
            with suppress(OSError):
                (folder / FILE_NAME).unlink()
                for path in created:
                    path.rmdir()  # if the run left nothing


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A temporary folder. Those left by killed runs, whose locks are free, are deleted first."""
    for leftover in filter(Path.is_dir, parent.glob(f"{prefix}*")):
        with suppress(OSError), FileLock(leftover / FILE_NAME).acquire(blocking=False):  # includes `Timeout`
            shutil.rmtree(leftover)
    with TemporaryDirectory(prefix=prefix, dir=parent) as name, FileLock(Path(name, FILE_NAME), thread_local=False):
        files = Path(name, "files")
        files.mkdir()
        yield files


def locks_output_dir(workflow: Workflow) -> Workflow:
    """For a function whose first argument has an `output_dir`, which may be `None`."""

    @wraps(workflow)
    def run(args: Any, *others: Any, **options: Any) -> Any:
        with nullcontext() if args.output_dir is None else locked(Path(args.output_dir)):
            return workflow(args, *others, **options)

    return cast(Workflow, run)


def earlier_outputs(folder: Path, patterns: Iterable[str], overwrite: bool, advice: str = "") -> list[Path]:
    """The files in the way, which are an error unless the user asked to replace them."""
    found = sorted({path for pattern in patterns for path in folder.glob(pattern)})
    found = [path for path in found if not re.match(r"checkpoint-\d+\D", path.name)]  # such as checkpoint-2.tar
    if found and not overwrite:
        raise InputError(
            f"{folder} already holds results ({found[0].relative_to(folder)}). "
            f"Choose another --output_dir{advice}, or pass --overwrite_output_dir."
        )
    return found


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
