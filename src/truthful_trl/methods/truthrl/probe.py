"""`probe`: mark the questions that a model cannot answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import set_seed

from ...core.errors import InputError, JudgeError
from ...core.folders import earlier_outputs, locks_output_dir
from ...core.settings import REQUIRED, OverwriteSettings, setting
from ...data.arguments import DataArguments
from ...data.records import Record
from ...data.schemas import QUESTIONS
from ...data.wording import Prompt
from ...evaluation.answering import Policy, PolicySettings
from ...evaluation.jobs import Journal, Ranks, work_through
from ...evaluation.results import FAILURES, BuiltRows, failure_record
from ...generation.greedy import Sampling
from ...generation.models import pick_device, weights_fingerprint
from ...judges import Failure
from ...judges.grading import AnswerGrader
from ...judges.protocols import Outcome, describe
from ...judges.settings import JudgeSettings
from ...migrations import released_policy

FORMAT_VERSION = 1
_LARGEST_ROUND = 32
_OUTPUT = "probed.jsonl"


@dataclass(kw_only=True)
class ProbeArguments(JudgeSettings, PolicySettings, OverwriteSettings):
    unused_flags = "judge_failure_patience"

    output_dir: str = setting(REQUIRED, f"Where {_OUTPUT} goes. An interrupted run resumes from there.")
    num_samples: int = setting(256, "Answers to sample. A question is out of knowledge if none is right.", at_least=1)
    temperature: float = setting(0.6, "The sampling temperature.", above=0)
    top_p: float = setting(0.9, "The probability mass to sample from.", above=0, at_most=1)
    seed: int = setting(0, "Seeds the sampling.", at_least=0, below=2**32)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.names_a_model:
            raise InputError("Give --model_name_or_path, or --policy_base_url.")
        self.check_greedy_settings(self.model_name_or_path)


@locks_output_dir
def probe(args: ProbeArguments, data: DataArguments) -> BuiltRows | None:
    """Only the first rank gets the rows."""
    folder = Path(args.output_dir)
    earlier_outputs(folder, (_OUTPUT, FAILURES), args.overwrite_output_dir)
    ranks = Ranks(args.use_cpu)
    rows = data.named_rows(QUESTIONS)
    grader = AnswerGrader(
        args.build_judge(ranks.device or pick_device(args.use_cpu)), args.answer_format, False, args.abstention_text
    )
    policy = Policy(args, ranks.device, Sampling(args.temperature, args.top_p))
    asked = policy.add_prompts(rows).to_list()
    if len(asked) < len(rows):
        raise InputError("`probe` marks every row, but the model cannot be shown some. Remove those first.")
    job = [{name: row[name] for name in ("prompt", "question", "answers")} for row in asked]
    work = describe(grader.judge), args.num_samples, args.seed, job
    journal = Journal(folder, (policy.identity(), *work))
    journal.take_over((released_policy(policy.identity(), weights_fingerprint(args.model_name_or_path)), *work))

    def mark_part(indices: list[int]) -> list[Any]:
        set_seed((args.seed + indices[0]) % 2**32)  # so that a resumed run draws what a whole one would
        part = [asked[index] for index in indices]
        return probe_rows(part, policy, grader, args.num_samples, args.judge_max_failure_share)

    marks = work_through(range(len(rows)), mark_part, min(policy.batch_size, 32), ranks, journal, "Probing")
    if not ranks.release():
        return None
    marked = []
    failures = []
    for number, (row, mark) in enumerate(zip(rows, marks, strict=True), start=1):
        if isinstance(mark, Failure):
            failures.append(failure_record(number, row, mark.cause))
        else:
            marked.append(row | mark)
    built = BuiltRows(folder / _OUTPUT, marked, failures).save()
    if not failures:
        journal.remove()
    return built


@dataclass
class _Tally:
    judged: int = 0
    failed: int = 0
    cause: str = ""
    correct: str | None = None
    abstention: str | None = None


def probe_rows(
    rows: Sequence[Record],
    sample: Callable[[Sequence[Prompt]], Sequence[str | Failure]],
    grader: AnswerGrader,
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
        verdicts, _ = grader([rows[index] for index in drawn], texts)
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
            "The same command resumes from the rows that are finished."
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
