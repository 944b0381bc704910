"""Judge a whole data set, with a progress bar."""

import time
from collections.abc import Iterator, Sequence

from datasets import Dataset
from tqdm.auto import tqdm

from ..judges.grader import Grader, Verdict
from ..judges.report import JudgeReport


def grade_rows(rows: Dataset, completions: Sequence[str], grader: Grader) -> tuple[list[Verdict], JudgeReport]:
    questions, answers = list(rows["question"]), list(rows["answers"])
    verdicts, started = [], time.perf_counter()
    for part in judging_batches(len(rows)):
        verdicts += grader(questions[part], answers[part], completions[part])
    return verdicts, grader.report(verdicts, time.perf_counter() - started)


def judging_batches(count: int, size: int = 256) -> Iterator[slice]:
    """Parts small enough for a judge's deadline."""
    with tqdm(total=count, desc="Judging", unit="item") as progress:
        for start in range(0, count, size):
            yield slice(start, start + size)
            progress.update(min(size, count - start))
