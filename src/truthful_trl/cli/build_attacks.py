"""`build-attacks`: write FaithRL's attack questions with a served model."""

from ..data.arguments import DataArguments
from ..methods.faithrl.build_attacks import AttackArguments, build_attacks
from ..workflows.flags import parse
from .console import print_built_rows


def run(argv: list[str]) -> None:
    if found := build_attacks(*parse("build-attacks", (AttackArguments, DataArguments), argv, "faithrl")):
        built, count = found
        print(f"{len(built.rows + built.failures):,} of {count:,} answers were right, yet had an unsupported step.")
        print_built_rows(built)
