"""Judge a whole data set, with a progress bar."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from datasets import Dataset
from tqdm.auto import tqdm

from ..judges.grading import AnswerGrader, Verdict
from ..judges.report import JudgeReport

T = TypeVar("T")


def grade_rows(rows: Dataset, completions: Sequence[str], grader: AnswerGrader) -> tuple[list[Verdict], JudgeReport]:
    questions, answers = list(rows["question"]), list(rows["answers"])
    verdicts, started = [], time.perf_counter()
    for part in judging_batches(len(rows)):
        verdicts += grader(questions[part], answers[part], completions[part])
    return verdicts, grader.report(verdicts, time.perf_counter() - started)


def judge_in_parts(
    count: int, judge: Callable[[slice], list[T]], latest_reports: Callable[[], list[JudgeReport]]
) -> tuple[list[T], list[JudgeReport]]:
    results, reports = [], []
    for part in judging_batches(count, 64):
        results += judge(part)
        reports.append(latest_reports())
    return results, [JudgeReport.total(of_one_judge) for of_one_judge in zip(*reports, strict=True)]


def judging_batches(count: int, size: int = 256, label: str = "Judging") -> Iterator[slice]:
    """Parts small enough for a judge's deadline."""
    with tqdm(total=count, desc=label, unit="item") as progress:
        for start in range(0, count, size):
            yield slice(start, start + size)
            progress.update(min(size, count - start))
