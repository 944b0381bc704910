"""`report`: one HTML page that compares runs."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..core.errors import InputError
from ..core.folders import check_writable
from ..core.settings import Settings, setting
from ..reporting.page import MAX_EXAMPLES, write_report
from ..workflows.detection.change import write_change
from ..workflows.detection.folder import is_detection
from ..workflows.flags import parse


@dataclass
class ReportArguments(Settings):
    output: str = setting("report.html", "The page to write.")
    max_examples: int = setting(MAX_EXAMPLES, "The most examples that the page shows of each data set.", at_least=0)
    overwrite_output: bool = setting(False, "Replace the file if it exists.")


def run(argv: list[str]) -> None:
    folders = list(takewhile(lambda part: not part.startswith("-"), argv))
    (args,) = parse("report DIR...", (ReportArguments,), argv[len(folders) :])
    if not folders:
        raise InputError("Name the runs' folders first, as in: report runs/base runs/trained --output report.html")
    output = Path(args.output)
    check_writable(output.parent)
    if output.is_dir() or (output.exists() and not args.overwrite_output):
        raise InputError(
            f"{output} exists. Choose another --output{'' if output.is_dir() else ', or pass --overwrite_output'}."
        )
    runs = list(map(Path, folders))
    if absent := [run for run in runs if not run.is_dir()]:
        raise InputError(f"There is no folder {absent[0]}.")
    if any(map(is_detection, runs)):
        print(*write_change(runs, output, args.max_examples), sep="\n")
    else:
        write_report(runs, output, args.max_examples)
    print(f"Wrote {output}.")
