"""The short help is written apart from the parsers, so it is checked against them."""

import re
import subprocess
import sys

import pytest

from truthful_trl.cli.help import commands

LEVELS = sorted({f"{name} {sub}".strip() for name, own in commands().items() for sub in own.subcommands or [""]})


def full_help(cli, capsys, level):
    with pytest.raises(SystemExit, match="0"):
        cli(*level.split(), "--help-all")
    entries = re.split(r"\n  (?=-)", capsys.readouterr().out)[1:]
    return {entry.split()[0].rstrip(","): " ".join(entry.split()) for entry in entries}


@pytest.mark.parametrize("level", LEVELS)
def test_the_short_help_has_few_flags_all_real_and_with_their_real_defaults(cli, capsys, level):
    status, out, _ = cli(*level.split(), "--help")
    shown, everything = dict(re.findall(r"^  (--\w+) +(.*)", out, re.MULTILINE)), full_help(cli, capsys, level)
    assert status == 0 and out.startswith(f"usage: truthful-trl {level}") and 0 < len(shown) <= 28
    assert shown.keys() - {"--config"} <= everything.keys()
    for flag, text in shown.items():
        assert all(default in everything[flag] for default in re.findall(r"\(default: .*\)", text)), flag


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


def test_flags_that_a_method_never_reads_are_refused(cli, capsys):
    sopo, truthrl = (full_help(cli, capsys, f"train {method}") for method in ("sopo", "truthrl"))
    assert {"--judge", "--judge_temperature", "--no_judge_cache"} <= truthrl.keys() - sopo.keys()
    assert "--judge_timeout" in sopo and "--tasks" in sopo.keys() - truthrl.keys()  # the teacher takes that timeout
    _, _, error = cli("train", "sopo", "--dataset_name", "x", "--judge_temperature", "1", "--judge", "exact")
    assert "Unknown argument --judge_temperature" in error
