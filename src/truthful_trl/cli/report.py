"""`report`: one HTML page that compares runs."""

from itertools import takewhile
from pathlib import Path

from ..core.errors import InputError
from ..text.terminal import escape_terminal
from ..workflows.flags import parse
from ..workflows.report import ReportArguments, report_runs


def run(argv: list[str]) -> None:
    folders = list(takewhile(lambda part: not part.startswith("-"), argv))
    (args,) = parse("report DIR...", (ReportArguments,), argv[len(folders) :])
    if not folders:
        raise InputError("Name the runs' folders first, as in: report runs/base runs/trained --output report.html")
    for conclusion in report_runs(list(map(Path, folders)), args):
        print(escape_terminal(conclusion))
    print(f"Wrote {args.output}.")
