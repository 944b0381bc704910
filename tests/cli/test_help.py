"""The help and the reference are generated from the settings' declarations."""

import re
import subprocess
import sys

import generate
import pytest

from truthful_trl.cli.commands import commands, with_subcommands
from truthful_trl.core.registry import method_specs

LEVELS = list(with_subcommands())


def full_help(cli, level):
    entries = re.split(r"\n  (?=-)", cli(*level.split(), "--help-all")[1])[1:]
    return {entry.split()[0].rstrip(","): " ".join(entry.split()) for entry in entries}


def short_help(cli, level):
    return re.findall(r"^  (--\w+) ", cli(*level.split(), "--help")[1], re.MULTILINE)


def test_what_is_stored_follows_the_declarations():
    assert generate.STORED_HELP.read_text() == generate.stored_help(), "Run `make docs`."
    assert generate.REFERENCE.read_text() == generate.reference(), "Run `make docs`."


@pytest.mark.parametrize("level", LEVELS)
def test_the_short_help_has_few_flags_and_all_are_real(cli, level):
    shown = short_help(cli, level)
    assert 0 < len(shown) == len(set(shown)) <= 28
    assert set(shown) <= full_help(cli, level).keys()


def test_each_flag_that_a_command_or_a_method_names_is_shown(cli):
    for name, command in commands().items():
        shown = {flag for level in LEVELS if level.startswith(name) for flag in short_help(cli, level)}
        assert {f"--{flag}" for flag in command.flags.split()} <= shown
    for method, spec in method_specs().items():
        assert {f"--{flag}" for flag in spec.train_flags} <= set(short_help(cli, f"train {method}"))


def test_no_help_imports_a_library():
    """That is what keeps it fast."""
    program = (
        "import sys; before = set(sys.modules); from truthful_trl.cli.main import main\n"
        "assert not any(main([*level.split(), '--help']) for level in sys.argv[1:])\n"
        "loaded = {name.split('.')[0] for name in sys.modules.keys() - before}\n"
        "print(loaded - sys.stdlib_module_names, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", program, "", "train", *LEVELS], capture_output=True, text=True)
    assert result.stderr.strip() == "{'truthful_trl'}"


def test_flags_that_a_method_never_reads_are_refused(cli):
    sopo, truthrl = (full_help(cli, f"train {method}") for method in ("sopo", "truthrl"))
    assert {"--judge", "--judge_temperature", "--no_judge_cache"} <= truthrl.keys() - sopo.keys()
    assert "--judge_timeout" in sopo and "--tasks" in sopo.keys() - truthrl.keys()  # the teacher takes that timeout
    _, _, error = cli("train", "sopo", "--dataset_name", "x", "--judge_temperature", "1", "--judge", "exact")
    assert "Unknown argument --judge_temperature" in error
