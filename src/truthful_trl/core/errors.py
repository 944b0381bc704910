"""The errors that the command line prints without a traceback."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """A setting, file or model that cannot be used. The command line prints its message with no traceback."""


class JudgeError(RuntimeError):
    """A judge cannot be reached, or keeps failing. The command line prints its message with no traceback."""


class CollapseError(RuntimeError):
    """Training has collapsed, and `on_collapse` is 'stop'. A checkpoint was saved."""


class DiskFull(OSError):
    """A write failed for lack of space."""


@contextmanager
def disk_explained() -> Iterator[None]:
    """torch, safetensors and Arrow each wrap the system's error in a type of their own, so the message is matched."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause is not None and (isinstance(cause, InputError | JudgeError) or not _says_full(cause)):
            cause = cause.__cause__ or cause.__context__
        if cause is None:
            raise
        place = f" ({name})" if (name := getattr(cause, "filename", None)) else ""
        raise DiskFull(
            f"The disk is full, or a limit on its use is reached{place}: {first_line(cause).rstrip('.')}. Complete "
            "checkpoints and finished rows are kept. Free some space and run the command again; for training, with "
            "--resume_from_checkpoint auto."
        ) from error


def _says_full(error: BaseException) -> bool:
    codes = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    signs = (
        *map(os.strerror, codes),
        "PytorchStreamWriter failed writing",
        "unexpected pos ",
        "Not enough disk space",
    )
    return getattr(error, "errno", None) in codes or any(sign in str(error) for sign in signs)


def first_line(error: BaseException) -> str:
    """The first line of a library's error, whose later lines are request ids and general advice."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)


@contextmanager
def explained(what_failed: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn errors into one message. The default is any kind, since each reader and client raises its own."""
    kinds = kinds or (Exception,)
    try:
        yield
    except (InputError, MemoryError):
        raise
    except kinds as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else first_line(error)
        raise InputError(f"{what_failed}: {cause.rstrip('.')}.") from error


def read_versioned(path: str | Path, known: int) -> dict[str, Any]:
    """A JSON file that we stored, unless its `format_version` is newer than the `known` one."""
    stored = json.loads(Path(path).read_bytes())
    if stored["format_version"] > known:
        raise ValueError("it needs a newer truthful_trl")
    return stored
