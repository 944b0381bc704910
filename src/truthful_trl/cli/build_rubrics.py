"""`build-rubrics`: have served models write each question's key points."""

from ..data.arguments import DataArguments
from ..methods.rubric.build_rubrics import RubricArguments, build_rubrics
from ..workflows.flags import parse
from .console import print_built_rows


def run(argv: list[str]) -> None:
    print_built_rows(build_rubrics(*parse("build-rubrics", (RubricArguments, DataArguments), argv, "rubric")))
