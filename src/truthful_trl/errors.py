"""Our errors, and the checks that settings share."""

import json
import math
from collections.abc import Collection
from contextlib import suppress
from typing import Any


class InputError(ValueError):
    """A setting, file or model that cannot be used. The command line prints its message with no traceback."""


class JudgeError(RuntimeError):
    """A judge cannot be reached, or keeps failing. The command line prints its message with no traceback."""


class CollapseError(RuntimeError):
    """Training has collapsed, and `on_collapse` is 'stop'. A checkpoint was saved."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{name}` must be one of {', '.join(choices)}; got {value!r}.")


def check_range(
    name: str,
    value: float | None,
    *,
    at_least: float | None = None,
    above: float | None = None,
    at_most: float | None = None,
    below: float | None = None,
) -> None:
    """Refuse anything but a finite number within the bounds. `None`, a setting left unset, passes."""
    if value is None or (
        isinstance(value, int | float)
        and math.isfinite(value)
        and (at_least is None or value >= at_least)
        and (above is None or value > above)
        and (at_most is None or value <= at_most)
        and (below is None or value < below)
    ):
        return
    bounds = {"at least": at_least, "above": above, "at most": at_most, "below": below}
    wanted = " and ".join(f"{word} {bound}" for word, bound in bounds.items() if bound is not None)
    raise InputError(f"`{name}` must be {wanted or 'a finite number'}; got {value!r}.")


def json_object(name: str, value: Any) -> dict[str, Any] | None:
    """A setting that is a mapping in Python and YAML, and JSON on the command line."""
    if isinstance(value, str):
        with suppress(json.JSONDecodeError):
            value = json.loads(value)
    if not isinstance(value, dict | None):
        raise InputError(f"`{name}` must be a JSON object.")
    return value


def first_line(error: BaseException) -> str:
    """The gist of a library's error, whose later lines are request ids and general advice."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)
