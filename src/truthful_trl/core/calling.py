"""Calling code that we do not control: loading it by name, in the background, or with a time limit."""

import hashlib
import inspect
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread, current_thread, main_thread
from typing import Any, NoReturn, TypeVar
from unittest.mock import patch
from uuid import uuid4

from .errors import explained

T = TypeVar("T")


def load_named(name: str) -> Any:
    """What `package.module:name` names. A class is instantiated."""
    # A console script, unlike `python -m`, does not look in the working folder.
    with explained(f"Cannot load {name}"), patch.object(sys, "path", [*sys.path, os.getcwd()]):
        found = resolve_name(name)
        return found() if isinstance(found, type) else found


def code_fingerprint(code: Any) -> str | None:
    """A hash of the module of a user's function or object, or `None` for one of ours."""
    defined = code if inspect.isroutine(code) else getattr(code, "func", type(code))
    if defined.__module__.partition(".")[0] == __name__.partition(".")[0]:
        return None
    try:
        return hashlib.sha256(Path(inspect.getfile(defined)).read_bytes()).hexdigest()[:16]
    except (OSError, TypeError):  # it was typed in a notebook, and may change at any time
        return uuid4().hex


def in_background(work: Callable[[], T]) -> Future[T]:
    """The thread is a daemon, so that Ctrl-C does not wait for a stalled server."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


class _Interrupted(BaseException):
    """Not an `Exception`, so that the work cannot catch it by accident."""


def _interrupt(*args: object) -> NoReturn:
    raise _Interrupted


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises `TimeoutError`. The main thread runs the work itself. In any other, timed-out work keeps running."""
    if current_thread() is not main_thread() or not hasattr(signal, "setitimer"):
        return in_background(work).result(seconds)
    handler = signal.signal(signal.SIGALRM, _interrupt)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work()
    except _Interrupted:
        raise TimeoutError from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
