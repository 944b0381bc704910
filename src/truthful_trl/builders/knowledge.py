"""Which questions a model cannot answer, however often it tries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..data.prompts import Prompt
from ..errors import JudgeError
from ..judges import Failure, Outcome
from ..judges.grader import Grader

FORMAT_VERSION = 1
_LARGEST_ROUND = 32


@dataclass
class _Tally:
    judged: int = 0
    failed: int = 0
    cause: str = ""
    correct: str | None = None
    abstention: str | None = None


def probe_rows(
    rows: Sequence[Mapping[str, Any]],
    sample: Callable[[Sequence[Prompt]], Sequence[str | Failure]],
    grader: Grader,
    num_samples: int,
    max_failure_share: float,
) -> list[dict[str, Any] | Failure]:
    """Each row's mark. Rounds double from one sample, and a row leaves after the round of its first correct one.

    A sample with no verdict is drawn again: it might have been correct.
    """
    tallies = [_Tally() for _ in rows]

    def is_open(index: int) -> bool:
        tally = tallies[index]
        has_tries_left = tally.judged < num_samples and tally.failed <= max_failure_share * num_samples
        return bool(rows[index]["answers"]) and tally.correct is None and has_tries_left

    while waiting := list(filter(is_open, range(len(rows)))):
        drawn = [index for index in waiting for _ in range(_round_size(tallies[index], num_samples))]
        replies = sample([rows[index]["prompt"] for index in drawn])
        texts = [reply if isinstance(reply, str) else "" for reply in replies]
        verdicts = grader([rows[i]["question"] for i in drawn], [rows[i]["answers"] for i in drawn], texts)
        for index, reply, verdict in zip(drawn, replies, verdicts, strict=True):
            tally = tallies[index]
            if isinstance(reply, Failure) or verdict.outcome is Outcome.UNJUDGED:
                tally.failed += 1
                tally.cause = reply.cause if isinstance(reply, Failure) else verdict.reason
                continue
            tally.judged += 1
            if verdict.outcome is Outcome.CORRECT:
                tally.correct = tally.correct or reply
            elif verdict.outcome is Outcome.ABSTENTION:
                tally.abstention = tally.abstention or reply
    marks = [_mark(tally, bool(row["answers"]), num_samples) for row, tally in zip(rows, tallies, strict=True)]
    failures = [mark for mark in marks if isinstance(mark, Failure)]
    if len(failures) > max(max_failure_share * len(rows), 1):
        raise JudgeError(
            f"{len(failures)} of {len(rows)} questions got no verdict: {failures[0].cause}. "
            "The same command goes on from the rows that are finished."
        )
    return marks


def _round_size(tally: _Tally, num_samples: int) -> int:
    return min(max(tally.judged + tally.failed, 1), _LARGEST_ROUND, num_samples - tally.judged)


def _mark(tally: _Tally, is_answerable: bool, num_samples: int) -> dict[str, Any] | Failure:
    if is_answerable and tally.correct is None and tally.judged < num_samples:
        return Failure(tally.cause)
    return {
        "out_of_knowledge": tally.correct is None,
        "trace": tally.correct or tally.abstention,
        "probe_samples": tally.judged,
        "format_version": FORMAT_VERSION,
    }
