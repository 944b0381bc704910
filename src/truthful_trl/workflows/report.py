"""`report`: one page that compares runs with the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.errors import InputError, explained
from ..core.folders import check_writable
from ..core.registry import method_spec
from ..core.settings import setting
from ..data.arguments import DataArguments
from ..data.selection import sampled_numbers
from ..methods.rubric.settings import RubricJudgeSettings
from ..reporting.page import MAX_EXAMPLES, write_report
from ..reporting.reply_change import preference_sentence
from ..reporting.runs import Evaluated
from .detection.change import write_change
from .detection.folder import is_detection
from .preference import preferences


@dataclass
class ReportArguments(RubricJudgeSettings):
    unused_flags = "verifier verifier_threshold relevance_model judge_failure_patience"

    output: str = setting("report.html", "The page to write.")
    max_examples: int = setting(MAX_EXAMPLES, "The most examples that the page shows of each data set.", at_least=0)
    max_judged: int = setting(200, "The most conversations whose replies the judge compares.", at_least=0)
    overwrite_output: bool = setting(False, "Replace the file if it exists.")


def report_runs(runs: Sequence[Path], args: ReportArguments) -> list[str]:
    """Write the page, and return what it concludes about any replies."""
    output = Path(args.output)
    check_writable(output.parent)
    if output.is_dir():
        raise InputError(f"{output} exists. Choose another --output.")
    if output.exists() and not args.overwrite_output:
        raise InputError(f"{output} exists. Choose another --output, or pass --overwrite_output.")
    if absent := [run for run in runs if not run.is_dir()]:
        raise InputError(f"There is no folder {absent[0]}.")
    if any(map(is_detection, runs)):
        return write_change(runs, output, args.max_examples, args, args.max_judged)
    preference = partial(_preference, args) if args.uses_llm_judge and args.max_judged else None
    return write_report(runs, output, args.max_examples, preference=preference)


def _preference(args: ReportArguments, current: Evaluated, new: Evaluated) -> str:
    """An evaluation keeps only an excerpt of the sources, so its rows are read again."""
    with explained(f"The judge needs the rows that {current.run} was evaluated on"):
        rows = DataArguments(**current.metrics["data"]).test_rows(method_spec(current.metrics["method"]).schema)
        if list(rows["question"]) != [sample["question"] for sample in current.samples]:
            raise ValueError(f"{current.metrics['data']['dataset_name']} has changed since")
    numbers = sampled_numbers(len(rows), args.max_judged)
    replies = [[run.samples[n]["completion"] for n in numbers] for run in (current, new)]
    found = preferences(args, rows.select(numbers), *replies)
    groups = new.groups
    return preference_sentence(current.run, new.run, found, [groups[n] for n in numbers])
