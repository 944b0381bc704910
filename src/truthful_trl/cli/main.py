"""The `truthful-trl` command."""

import logging
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..core.errors import CollapseError, DiskFull, InputError, JudgeError, disk_explained
from ..text.terminal import escape_terminal
from .commands import commands
from .help import parser_of, short_help, usage

_HELP = ("-h", "--help", "--help-all")


class _EscapingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return escape_terminal(super().format(record))  # warnings quote data and servers


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with disk_explained():
            _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (InputError, JudgeError, CollapseError, DiskFull) as error:
        print(escape_terminal(f"error: {error}"), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _dispatch(argv: list[str]) -> None:
    name, *rest = argv or [""]
    if name == "--version":
        return print(__version__)
    if name in _HELP:
        return print(usage())
    if rest and f"{name} {rest[0]}" in commands():
        name = f"{name} {rest.pop(0)}"
    if (command := commands().get(name)) is None:
        raise InputError(f"{f'There is no command {name!r}' if argv else 'Name a command'}.\n\n{usage()}")
    subcommand = rest.pop(0) if rest and rest[0] in command.subcommands else ""
    if command.subcommands and not subcommand:
        if rest and rest[0] in _HELP:
            return print(short_help(command, ""))
        *others, last = command.subcommands
        given = f"; got {rest[0]!r}" if rest else ""
        raise InputError(f"`{name}` needs a method first: {', '.join(others)} or {last}{given}.")
    if "-h" in rest or "--help" in rest:
        return print(short_help(command, subcommand))
    if "--help-all" in rest:
        return print(parser_of(command, subcommand).format_help())
    handler = logging.StreamHandler()
    handler.setFormatter(_EscapingFormatter())
    logging.basicConfig(handlers=[handler])
    return command.run(subcommand, rest)
