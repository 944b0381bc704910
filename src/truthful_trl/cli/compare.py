"""`compare`: try RL and the simpler ways on one data set, and say which to ship."""

from ..core.registry import DEFAULT_METHOD
from ..workflows.comparison.splits import ComparedData
from ..workflows.comparison.stages import CompareArguments
from ..workflows.comparison.steps import compare_arms
from ..workflows.flags import parse
from .console import print_table

_COLUMNS = 5  # that a terminal has room for, beside the arm's name


def run(argv: list[str]) -> None:
    found = compare_arms(*parse("compare", (CompareArguments, ComparedData), argv, DEFAULT_METHOD))
    summary = found.summary
    for start in range(1, len(summary.header), _COLUMNS):
        header, *rows = ([row[0], *row[start : start + _COLUMNS]] for row in (summary.header, *summary.rows))
        print_table(summary.heading if start == 1 else "", header, rows)
    print(f"{summary.text}\nThe report is in {found.report}.")
