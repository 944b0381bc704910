"""`probe`: mark the questions that a model cannot answer."""

from ..data.arguments import DataArguments
from ..methods.truthrl.probe import ProbeArguments, probe
from ..workflows.flags import parse
from .console import print_built_rows


def run(argv: list[str]) -> None:
    if built := probe(*parse("probe", (ProbeArguments, DataArguments), argv, "truthrl")):
        unknown = sum(row["out_of_knowledge"] for row in built.rows)
        print(f"{unknown:,} of {len(built.rows):,} questions are out of knowledge.")
        print_built_rows(built)
