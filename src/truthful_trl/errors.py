"""The errors that the command line prints without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A setting, file or model that cannot be used. The command line prints its message with no traceback."""


class JudgeError(RuntimeError):
    """A judge cannot be reached, or keeps failing. The command line prints its message with no traceback."""


class CollapseError(RuntimeError):
    """Training has collapsed, and `on_collapse` is 'stop'. A checkpoint was saved."""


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


def check_version(stored: dict, known: int) -> None:
    if stored["format_version"] > known:
        raise ValueError("it needs a newer truthful_trl")
