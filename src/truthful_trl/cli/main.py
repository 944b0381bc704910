"""The `truthful-trl` command."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import CollapseError, InputError, JudgeError
from ..text.terminal import inert

_METHODS = ("truthrl", "faithrl", "rubric", "sopo")  # not imported, so that --help is quick
# Each command is a module with a `run` function, imported on use: TRL takes seconds to load.
_COMMANDS = {
    "quickstart": ((), "Warm start, TruthRL and evaluation on built-in synthetic data"),
    "preflight": (_METHODS, "See whether a model, data and judge will give a learning signal"),
    "train": (("sft", *_METHODS), "Train a model; sft is the warm start"),
    "evaluate": (_METHODS, "Score a model, or a file of predictions"),
    "report": ((), "Write one HTML page that compares runs"),
    "probe": ((), "Mark the questions that a model cannot answer"),
    "inspect": (_METHODS, "Show how a data set is read"),
    "detect": ((), "Find hallucinated spans with a trained detector"),
    "build-rubrics": ((), "Have served models write each question's key points"),
    "build-attacks": ((), "Have a served model write FaithRL's attack questions"),
    "push": ((), "Upload a saved model to the Hub, with its card"),
    "check": ((), "Try each trainer on this machine's hardware, with no download"),
    "audit": (("answers", "support"), "Measure a judge against labels, or against cheating answers"),
}


class _InertFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return inert(super().format(record))  # warnings quote data and servers


def main(argv: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (InputError, JudgeError, CollapseError) as error:
        print(inert(f"error: {error}"), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _dispatch(argv: list[str]) -> None:
    if argv[:1] == ["--version"]:
        return print(__version__)
    if argv[:1] in (["-h"], ["--help"]):
        return print(_usage())
    if not argv or argv[0] not in _COMMANDS:
        raise InputError(f"{f'There is no command {argv[0]!r}' if argv else 'Name a command'}.\n\n{_usage()}")
    command, *rest = argv
    methods, _ = _COMMANDS[command]
    if methods and (not rest or rest[0] not in methods):
        if rest[:1] in (["-h"], ["--help"]):
            return print(_usage())
        given = f"; got {rest[0]!r}" if rest else ""
        raise InputError(f"`{command}` needs a method first: {', '.join(methods[:-1])} or {methods[-1]}{given}.")
    handler = logging.StreamHandler()
    handler.setFormatter(_InertFormatter())
    logging.basicConfig(handlers=[handler])
    module = import_module(f".{command.replace('-', '_')}", __package__)
    return module.run(rest[0], rest[1:]) if methods else module.run(rest)


def _usage() -> str:
    lines = [f"  {' '.join([name, '|'.join(methods)]):<40}{summary}" for name, (methods, summary) in _COMMANDS.items()]
    return "\n".join(
        ["usage: truthful-trl COMMAND [METHOD] [flags]", "", *lines, "", "Add --help after the method for its flags."]
    )
