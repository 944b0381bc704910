"""Replies that a model sampled, what the reward makes of them, and what the arms without RL take from that."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from datasets import Dataset
from transformers import set_seed

from ...data.conversation import Conversation
from ...data.records import Record
from ...data.transcripts import transcripts_of
from ...data.wording import ABSTENTION
from ...evaluation.answering import Policy
from ...evaluation.jobs import Journal, Ranks, check_verified, work_through
from ...evaluation.results import Results
from ...generation.models import pick_device
from ...judges.protocols import Failure, describe
from ...judges.replies import SourcedReply, check, unsupported
from ...methods.rubric.evaluate import RubricEvaluation, evaluate_rubric
from ...methods.rubric.grading import GROUNDING, KEY_POINTS, Assessment, LongAnswerGrader
from ...methods.rubric.reply_score import reply_score

_SIGNALS = (GROUNDING, KEY_POINTS)
_BATCH = 32


class Candidate(NamedTuple):
    text: str
    reward: float
    filtered: str  # without its flagged sentences, or a refusal if no claim is left
    target: str  # what of it may be imitated, if anything


class ReplyJudge:
    """The judges that `train rubric` uses on a log."""

    def __init__(self, settings: RubricEvaluation) -> None:
        self.settings = settings
        self.refusal = settings.abstention_text or f"{ABSTENTION}."
        verifier, judge = settings.build_rubric_judges(_SIGNALS, pick_device(settings.use_cpu))
        self.grader = LongAnswerGrader(verifier, judge, settings.verifier_threshold, settings.min_answer_words)
        # As in training. Otherwise one arm that drifts into another language would stop the whole comparison.
        self.grader.punishes_other_languages = True

    def results(self, rows: Dataset, replies: Sequence[str]) -> Results:
        results = evaluate_rubric(rows, replies, self.grader, _SIGNALS, self.settings)
        results.check_judged(self.settings.judge_max_failure_share, "The same command continues from here.")
        return results

    def passing(self, rows: Sequence[Record], folder: Path) -> list[int]:
        """The numbers of the rows whose `completion` has a verdict, and no flagged sentence."""
        verifier = self.grader.verifier
        refusal = self.settings.abstention_text
        assert verifier is not None  # grounding is one of the signals
        replies = [SourcedReply.to(Conversation.of(row), row["completion"], refusal) for row in rows]

        def passes(numbers: list[int]) -> list[bool | Failure]:
            found = check(verifier, [replies[number] for number in numbers], self.grader.threshold)
            return [steps if isinstance(steps, Failure) else not unsupported(steps) for steps in found]

        journal = Journal(folder, (describe(verifier), self.grader.threshold, list(map(astuple, replies))))
        verdicts = work_through(range(len(rows)), passes, _BATCH, Ranks(), journal, "Verifying")
        check_verified(verdicts, self.settings.judge_max_failure_share, "replies")
        return [number for number, verdict in enumerate(verdicts) if verdict is True]

    def candidates(
        self, rows: Sequence[Record], groups: Sequence[Sequence[str]], is_cut_off: Callable[[str], bool]
    ) -> list[list[Candidate] | Failure]:
        """Each row's group of replies, judged together. A call to a tool is no candidate, since nobody runs it."""
        said = [
            (number, transcript, reply)
            for number, (row, replies) in enumerate(zip(rows, groups, strict=True))
            for transcript, reply in zip(transcripts_of(replies, [row] * len(replies)), replies, strict=True)
            if not transcript.awaits_tool
        ]
        asked = [rows[number] for number, _, _ in said]
        transcripts = [transcript for _, transcript, _ in said]
        results = self.grader(asked, transcripts, _SIGNALS, abstention_text=self.settings.abstention_text).verdicts
        found: list[list[Candidate]] = [[] for _ in rows]
        failures: dict[int, Failure] = {}
        for (number, _, reply), result in zip(said, results, strict=True):
            if isinstance(result, Failure):
                failures[number] = result
            else:
                found[number].append(self._candidate(result, is_cut_off(reply)))
        return [failures.get(number, group) for number, group in enumerate(found)]

    def _candidate(self, assessment: Assessment, is_cut_off: bool) -> Candidate:
        answer = assessment.answer
        steps = assessment.steps or []
        score = reply_score(assessment, self.settings, self.grader.threshold)
        assert score is not None  # since a comparison leaves out the rows that cannot be checked
        flagged = unsupported(steps)
        filtered, _ = answer.trimmed(steps, flagged)
        # An unfinished sentence would teach the model to stop in the middle of one.
        unfinished = answer.sentences[-1:] if is_cut_off and answer.states_facts else []
        target, _ = answer.trimmed(steps, [*flagged, *unfinished])
        opens_rightly = assessment.reading is None or assessment.reading.opening_support >= self.grader.threshold
        earns = score.coverage > 0 and target is not None and opens_rightly
        return Candidate(answer.completion, score.total, filtered or self.refusal, str(target) if earns else "")


def sampled(
    policy: Policy, judge: ReplyJudge, rows: Dataset, count: int, seed: int, folder: Path, given: Sequence[str] = ()
) -> list[list[Candidate]]:
    """`count` candidates for each row that the policy has fitted, or none if the judge failed on it.

    The first of each may be `given`.
    """
    prompts = list(rows["prompt"])
    new = count - bool(given)

    def sample(numbers: list[int]) -> list[list[str]]:
        set_seed((seed * len(rows) + numbers[0]) % 2**32)  # so that a resumed run draws what a whole one would
        replies = iter(policy([prompts[number] for number in numbers for _ in range(new)]))
        return [[*given[number : number + 1], *islice(replies, new)] for number in numbers]

    def verify(numbers: list[int]) -> list[Any]:
        return judge.candidates([rows[n] for n in numbers], [groups[n] for n in numbers], policy.fills_budget)

    order = range(len(rows))
    size = max(policy.batch_size // max(new, 1), 1)
    job = (policy.identity(), prompts, count, seed, given)
    groups = work_through(order, sample, size, Ranks(), Journal(folder, job), "Sampling")
    verdicts = Journal(folder, (job, Candidate._fields))
    found = work_through(order, verify, max(_BATCH // count, 1), Ranks(), verdicts, "Verifying")
    check_verified(found, judge.settings.judge_max_failure_share, "conversations")
    return [[] if isinstance(group, Failure) else [Candidate(*fields) for fields in group] for group in found]


def best_of(group: Sequence[Candidate]) -> Candidate:
    return max(group, key=lambda candidate: candidate.reward)


def supervised_rows(rows: Dataset, groups: Sequence[Sequence[Candidate]]) -> list[Record]:
    """Each conversation with the target of its best reply that has one."""
    usable = ([candidate for candidate in group if candidate.target] for group in groups)
    return [row | {"completion": best_of(group).target} for row, group in zip(rows, usable, strict=True) if group]


def preference_rows(rows: Dataset, groups: Sequence[Sequence[Candidate]]) -> list[Record]:
    """Each conversation with its best and its worst reply, if their rewards differ."""
    pairs = []
    for row, group in zip(rows, groups, strict=True):
        ranked = sorted((candidate for candidate in group if candidate.text.strip()), key=lambda c: c.reward)
        if ranked and ranked[-1].reward > ranked[0].reward:
            pairs.append(row | {"chosen": ranked[-1].text, "rejected": ranked[0].text})
    return pairs
