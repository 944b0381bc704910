"""Settings from a command line, a recipe or keywords, with every mistake turned into one short message."""

import argparse
import difflib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import Field, fields
from os import PathLike, fspath
from typing import Any, NoReturn

import yaml
from trl import TrlParser

from ..core.errors import InputError, first_line
from ..core.registry import method_spec, method_specs
from ..data.spans import Filters
from ..migrations import recipe_without


class HelpWanted(Exception):
    def __init__(self, parser: "_Parser") -> None:
        self.parser = parser


class _Parser(TrlParser):
    keywords: Mapping[str, Any] = {}

    unused: Collection[str] = ()  # fields that the settings inherit, and that this command never reads

    def hide(self, names: Collection[str]) -> None:
        for action in self._actions:
            if action.dest in names:
                action.help = argparse.SUPPRESS

    def remove(self, names: Collection[str]) -> None:
        self.unused = names
        self.hide(names)
        for flag, action in list(self._option_string_actions.items()):
            if action.dest in names:
                del self._option_string_actions[flag]

    def declarations(self) -> dict[str, Field]:
        shown = {action.dest for action in self._actions if action.help != argparse.SUPPRESS}
        return {field.name: field for kind in self.dataclass_types for field in fields(kind) if field.name in shown}

    def print_help(self, file: Any = None) -> NoReturn:
        raise HelpWanted(self)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:].rstrip('.')}.")

    def parse_known_args(self, *args: Any, **kwargs: Any) -> tuple[argparse.Namespace, list[str]]:
        namespace, unknown = super().parse_known_args(*args, **kwargs)
        if unknown:
            name = unknown[0].split("=")[0]
            raise InputError(f"Unknown argument {name}.{_suggest(name, list(self._option_string_actions))}")
        return namespace, unknown

    def set_defaults_with_config(self, **values: Any) -> list[str]:
        return self._set_defaults(recipe_without(values, self.unused), " in the --config file")

    def parse_args_into_dataclasses(self, *args: Any, **kwargs: Any) -> Any:
        self._set_defaults(self.keywords, "")  # after the recipe's, which they override
        return super().parse_args_into_dataclasses(*args, **kwargs)

    def _set_defaults(self, values: Mapping[str, Any], place: str) -> list[str]:
        """argparse checks no default that is not a string."""
        actions = {action.dest: action for action in reversed(self._actions) if action.dest not in self.unused}
        for name, value in values.items():
            if name not in actions:
                raise InputError(f"Unknown setting {name!r}{place}.{_suggest(name, list(actions))}")
            if not _fits(actions[name], value):
                raise InputError(f"`{name}`{place} cannot be {value!r}.")
        return super().set_defaults_with_config(**values)


def parse(
    prog: str, dataclass_types: Sequence[type], argv: Sequence[str], method: str = "", /, **keywords: Any
) -> tuple[Any, ...]:
    """An instance of each dataclass. `argv` overrides the `keywords`, and both override any `config` file."""
    parser = _Parser(
        dataclass_types, prog=f"truthful-trl {prog}", usage="%(prog)s [--config FILE] [flags]", allow_abbrev=False
    )
    if (config := keywords.pop("config", None)) is not None:
        argv = [*argv, "--config", fspath(config)]
    if isinstance(keywords.get("columns"), Mapping):
        keywords["columns"] = [f"{column}={name}" for column, name in keywords["columns"].items()]
    parser.keywords = {name: fspath(v) if isinstance(v, PathLike) else v for name, v in keywords.items()}
    parser.remove(" ".join(getattr(kind, "unused_flags", "") for kind in dataclass_types).split())
    for action in parser._actions:
        if action.required:
            action.help = f"Required. {action.help}"
    if method in method_specs() and not method_spec(method).schema.holds_spans:
        parser.hide([span_filter.name for span_filter in fields(Filters)])
    argv = [part for arg in argv for part in (arg.split("=", 1) if arg.startswith("--config=") else [arg])]
    if argv[-1:] == ["--config"]:
        raise InputError("--config needs the path of a YAML file.")
    try:
        return parser.parse_args_and_config(argv)
    except InputError:
        raise
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the --config file: {' '.join(str(error).split())}") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{error.doc[:80]!r} is not valid JSON: {error.msg}.") from error
    except (ValueError, TypeError, ImportError) as error:  # the checks of TRL's and transformers' own configs
        raise InputError(first_line(error)) from error


def check_names(place: str, dataclass_types: Sequence[type], flags: Collection[str]) -> None:
    known = [field.name for kind in dataclass_types for field in fields(kind)]
    if unknown := next((name for name in flags if name not in known), None):
        raise InputError(f"Unknown setting {unknown!r} for {place}.{_suggest(unknown, known)}")


def _fits(action: argparse.Action, value: Any) -> bool:
    if value is None:
        return action.default is None or action.type not in (int, float, str)
    if action.nargs == "+":
        if not isinstance(value, list):
            return action.type is str and isinstance(value, str)
        return all(isinstance(item, str if action.type is str else int | float) for item in value)
    if action.choices is not None:
        # YAML reads a bare `no` as false, which transformers' strategies accept.
        return value in action.choices or (value is False and "no" in action.choices)
    if isinstance(value, str):
        return True  # argparse converts it
    if action.type is str:  # also the type of fields that take a mapping, a list or a switch
        return isinstance(value, dict | list | bool) or action.default == "auto"
    convert: Any = action.type or str
    try:
        convert(value if isinstance(value, dict) else str(value))
    except (ValueError, TypeError, argparse.ArgumentTypeError):
        return False
    return True


def _suggest(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(str(name), known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
