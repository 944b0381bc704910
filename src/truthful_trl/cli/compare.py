"""`compare`: try prompting, SFT, a threshold and RL on one data set, and say which to ship."""

from ..core.registry import DEFAULT_METHOD
from ..workflows.comparison.splits import ComparedData
from ..workflows.comparison.stages import CompareArguments
from ..workflows.comparison.steps import compare_arms
from ..workflows.flags import parse
from .console import print_table


def run(argv: list[str]) -> None:
    found = compare_arms(*parse("compare", (CompareArguments, ComparedData), argv, DEFAULT_METHOD))
    print_table(found.summary.heading, found.summary.header, found.summary.rows)
    print(f"{found.summary.text}\nThe report is in {found.report}.")
