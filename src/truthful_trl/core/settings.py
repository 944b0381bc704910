"""Dataclass fields that are flags and recipe keys too, each declared with the values that it allows."""

import json
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, ClassVar, Self

from .errors import InputError

REQUIRED = MISSING
# TRL's parser hands a field's metadata to argparse, which refuses unknown keys.
_LIMITS: dict[Field, tuple[Collection[str] | None, bool, dict[str, float]]] = {}


def setting(
    default: Any, help: str, *, choices: Collection[str] | None = None, is_json: bool = False, **bounds: float
) -> Any:
    """A field that `Settings` checks. `bounds` are those of `check_range`, and any float must be finite."""
    declared = field(default=default, metadata={"help": help})
    _LIMITS[declared] = choices, is_json, bounds
    return declared


@dataclass
class Settings:
    """Checks each `setting` on its own. A subclass extends `__post_init__` to check how they combine."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            if declared not in _LIMITS:
                continue
            name = declared.name
            value = getattr(self, name)
            choices, is_json, bounds = _LIMITS[declared]
            if choices and not (value is None and declared.default is None):
                check_choice(name, value, choices)
            elif is_json:
                setattr(self, name, _json_object(name, value))
            elif bounds or declared.type is float:
                check_range(name, value, **bounds)
        if hasattr(super(), "__post_init__"):  # TRL's, in a config
            super().__post_init__()  # type: ignore[misc]

    def values_of(self, kind: type) -> dict[str, Any]:
        """Its values for the fields of one of its base classes."""
        return {declared.name: getattr(self, declared.name) for declared in fields(kind)}


@dataclass
class OverwriteSettings(Settings):
    overwrite_output_dir: bool = setting(False, "Replace the results of an earlier run in --output_dir.")


class FromSettings:
    """For a reward that takes the fields of `settings_class` as keywords."""

    settings_class: ClassVar[type]

    @classmethod
    def from_settings(cls, settings: Settings, *args: Any, **options: Any) -> Self:
        return cls(*args, **options, **settings.values_of(cls.settings_class))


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


def _json_object(name: str, value: Any) -> dict[str, Any] | None:
    """A setting that is a mapping in Python and YAML, and JSON on the command line."""
    if isinstance(value, str):
        with suppress(json.JSONDecodeError):
            value = json.loads(value)
    if not isinstance(value, dict | None):
        raise InputError(f"`{name}` must be a JSON object.")
    return value
