"""Dataclass fields that are flags and recipe keys too, each declared with the values that it allows."""

import inspect
import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, ClassVar, Self, TypeVar

from .errors import InputError

T = TypeVar("T", bound=type[Any])
REQUIRED = MISSING
# TRL's parser hands a field's metadata to argparse, which refuses unknown keys.
_LIMITS: dict[Field, tuple[Collection[str] | None, bool, dict[str, float]]] = {}


def setting(
    default: Any, help: str, *, choices: Collection[str] | None = None, is_json: bool = False, **bounds: float
) -> Any:
    """A field that `Settings` checks. `bounds` are those of `check_range`, and any float must be finite."""
    metadata = {"help": help}
    if isinstance(default, list):
        declared: Any = field(default_factory=default.copy, metadata=metadata)
    else:
        declared = field(default=default, metadata=metadata)
    _LIMITS[declared] = choices, is_json, bounds
    return declared


def like(kind: type, name: str, default: Any = MISSING) -> Any:
    """A field with the help and the limits of another class's, and its default unless one is given."""
    original = next(declared for declared in fields(kind) if declared.name == name)
    declared: Any = field(default=original.default if default is MISSING else default, metadata=original.metadata)
    _LIMITS[declared] = _LIMITS[original]
    return declared


def default_of(declared: Field) -> Any:
    return declared.default if declared.default_factory is MISSING else declared.default_factory()


def help_of(declared: Field) -> str:
    return declared.metadata["help"].replace("%%", "%")  # which argparse needs doubled


def is_setting(declared: Field) -> bool:
    """Whether we declared it, and not TRL."""
    return declared in _LIMITS


def check_settings(instance: Any) -> None:
    for declared in filter(is_setting, fields(instance)):
        name = declared.name
        value = getattr(instance, name)
        choices, is_json, bounds = _LIMITS[declared]
        if choices and not (value is None and declared.default is None):
            check_choice(name, value, choices)
        elif is_json:
            setattr(instance, name, _json_object(name, value))
        elif bounds or declared.type is float:
            check_range(name, value, **bounds)


def documented(kind: T) -> T:
    """Ends the class's docstring with its settings, for `help()`."""
    lines = [inspect.getdoc(kind) or "", "", "Parameters:"]
    for declared in filter(is_setting, fields(kind)):
        default = default_of(declared)
        stated = "required" if default is REQUIRED else f"defaults to `{default!r}`"
        lines += [f"    {declared.name} ({stated}):", f"        {help_of(declared)}"]
    kind.__doc__ = "\n".join(lines)
    return kind


@dataclass
class Settings:
    """Checks each `setting` on its own. A subclass extends `__post_init__` to check how they combine."""

    def __post_init__(self) -> None:
        check_settings(self)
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


def _json_object(name: str, value: Any) -> Mapping[str, Any] | None:
    """A setting that is a mapping in Python and YAML, and JSON on the command line."""
    if isinstance(value, str):
        with suppress(json.JSONDecodeError):
            value = json.loads(value)
    if not isinstance(value, Mapping | None):
        raise InputError(f"`{name}` must be a JSON object.")
    return value
