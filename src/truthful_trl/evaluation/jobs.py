"""Long jobs over rows, with a progress bar. They may span the ranks of `accelerate launch`, and resume."""

import gc
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..core.errors import InputError, JudgeError
from ..core.ranks import has_other_ranks
from ..data.records import Record
from ..data.selection import digest
from ..data.transcripts import transcripts_of
from ..judges import Failure
from ..judges.report import Judged, JudgeReport

FORMAT_VERSION = 1


class Ranks:
    def __init__(self, use_cpu: bool = False) -> None:
        self.count = 1
        self.index = 0
        self.device = None
        if has_other_ranks():
            # A rank may wait long for one with harder rows.
            state = PartialState(cpu=use_cpu or not torch.accelerator.is_available(), timeout=timedelta(hours=6))
            self.count = state.num_processes
            self.index = state.process_index
            self.device = state.device

    def gather(self, value: Any) -> list[Any]:
        return gather_object([value]) if self.count > 1 else [value]

    def release(self) -> bool:
        """Ends the work in common, and tells whether this rank is the one that writes the results."""
        if self.count > 1:
            PartialState().destroy_process_group()
        return self.index == 0


class Journal:
    """Finished rows, a line each. The name is a hash of the job, so another job never takes them for its own."""

    def __init__(self, folder: Path, job: object) -> None:
        self.path = folder / f".progress-v{FORMAT_VERSION}-{digest(job)[:16]}.jsonl"

    def take_over(self, released_job: object) -> None:
        """Continue the work of an earlier release, which described the same job in this way."""
        if not self.path.exists():
            with suppress(FileNotFoundError):
                Journal(self.path.parent, released_job).path.rename(self.path)

    def read(self) -> dict[int, Any]:
        finished = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(ValueError, TypeError):  # a line that a kill cut short
                index, result = json.loads(line)
                finished[index] = result
        return finished

    def append(self, finished: dict[int, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="ascii") as file:
            file.writelines(f"\n{json.dumps(entry)}" for entry in finished.items())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def work_through(
    order: Sequence[int],
    work: Callable[[list[int]], list[Any]],
    size: int,
    ranks: Ranks,
    journal: Journal | None,
    label: str,
) -> list[Any]:
    """The results by rising index, on every rank. A `Failure` is not kept, so a later run tries it again.

    Args:
        order: The indices, in the order in which to work.
        work: Up to `size` indices to their results, which are JSON.
    """
    journal = journal if ranks.index == 0 else None
    results = ranks.gather(journal.read() if journal else {})[0]
    waiting = [index for index in order if index not in results]
    done = len(order) - len(waiting)
    with tqdm(total=len(order), initial=done, desc=label, unit="row", disable=ranks.index > 0) as progress:
        for start in range(0, len(waiting), size * ranks.count):
            wave = waiting[start : start + size * ranks.count]
            share = math.ceil(len(wave) / ranks.count)
            indices = wave[ranks.index * share :][:share]
            try:
                part: Any = dict(zip(indices, work(indices) if indices else [], strict=True))
            except (InputError, JudgeError) as error:  # which must stop the other ranks too
                part = error
            parts = ranks.gather(part)
            new = {index: result for part in parts if isinstance(part, dict) for index, result in part.items()}
            if journal:
                journal.append({index: result for index, result in new.items() if not isinstance(result, Failure)})
            if errors := [part for part in parts if isinstance(part, Exception)]:
                raise errors[0]
            results |= new
            progress.update(len(new))
    return [results[index] for index in sorted(order)]


def check_verified(results: Sequence[Any], max_failure_share: float, unit: str, role: str = "verifier") -> None:
    """Stop if too many of a job's results are a `Failure`."""
    failures = [result for result in results if isinstance(result, Failure)]
    if len(failures) > max_failure_share * len(results):
        raise JudgeError(f"The {role} failed on {len(failures)} of {len(results)} {unit}: {failures[0].cause}.")


def judge_in_parts(
    grader: Callable[..., Judged], rows: Iterable[Record], answers: Iterable[str], size: int = 64, **options: Any
) -> Judged:
    """What the grader gives for all the rows, from calls that are small enough for a judge's deadline."""
    rows = list(rows)
    transcripts = transcripts_of(answers, rows)
    parts = [grader(rows[part], transcripts[part], **options) for part in judging_batches(len(rows), size)]
    reports = [JudgeReport.total(of_one_judge) for of_one_judge in zip(*(p.reports for p in parts), strict=True)]
    return Judged([verdict for part in parts for verdict in part.verdicts], reports)


def judging_batches(count: int, size: int, label: str = "Judging") -> Iterator[slice]:
    """Parts small enough for a judge's deadline."""
    with tqdm(total=count, desc=label, unit="item") as progress:
        for start in range(0, count, size):
            yield slice(start, start + size)
            progress.update(min(size, count - start))


@contextmanager
def ranks_released() -> Iterator[None]:
    """Ends the process group after work whose objects are all out of scope by then."""
    yield
    # The trainer must go first. If DDP drops the last reference to a process group, it waits for the group's threads
    # while holding the GIL, which one of them may need.
    gc.collect()
    PartialState().destroy_process_group()
