"""`report`: one HTML page that compares runs."""

from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ..errors import InputError, check_range
from ..report.page import MAX_EXAMPLES, write_report
from .output import earlier_outputs
from .parser import parse


@dataclass
class ReportArguments:
    output: str = field(default="report.html", metadata={"help": "The page to write."})
    max_examples: int = field(default=MAX_EXAMPLES, metadata={"help": "For each data set, a fixed random subset."})
    overwrite_output: bool = field(default=False, metadata={"help": "Replace the file if it exists."})

    def __post_init__(self) -> None:
        check_range("max_examples", self.max_examples, at_least=0)


def run(argv: list[str]) -> None:
    folders = list(takewhile(lambda part: not part.startswith("-"), argv))
    (args,) = parse("report DIR...", (ReportArguments,), argv[len(folders) :])
    if not folders:
        raise InputError("Name the runs' folders first, as in: report runs/base runs/truthrl --output report.html")
    output = Path(args.output)
    earlier_outputs(output.parent, (), overwrite=False)
    if output.is_dir() or (output.exists() and not args.overwrite_output):
        raise InputError(
            f"{output} exists. Choose another --output{'' if output.is_dir() else ', or pass --overwrite_output'}."
        )
    write_report(list(map(Path, folders)), output, args.max_examples)
    print(f"Wrote {output}.")
