"""Replies that a model sampled, what the reward makes of them, and what the arms without RL take from that."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from datasets import Dataset
from transformers import set_seed

from ...data.records import Record
from ...data.transcripts import transcripts_of
from ...data.wording import ABSTENTION
from ...evaluation.answering import Policy
from ...evaluation.jobs import Journal, Ranks, check_verified, work_through
from ...evaluation.results import Results
from ...generation.models import pick_device
from ...judges.protocols import Failure, Label
from ...judges.replies import unsupported
from ...methods.rubric.evaluate import RubricEvaluation, evaluate_rubric
from ...methods.rubric.grading import GROUNDING, Assessment, LongAnswerGrader
from ...methods.rubric.replies import Worth, worths
from .drafts import draft, draft_prompts


class Candidate(NamedTuple):
    text: str
    worth: float
    filtered: str  # without its flagged sentences, or a refusal if no claim is left
    target: str  # with only the sentences that earn, and small talk
    target_worth: float


class ReplyJudge:
    """The verifier and the ranker that `train rubric` uses on a log."""

    def __init__(self, settings: RubricEvaluation) -> None:
        self.settings, device = settings, pick_device(settings.use_cpu)
        verifier, _ = settings.build_rubric_judges([GROUNDING], device)
        self.grader = LongAnswerGrader(verifier, None, settings.verifier_threshold, settings.min_answer_words)
        self.ranker, self.refusal = settings.build_ranker(device), settings.abstention_text or f"{ABSTENTION}."

    def results(self, rows: Dataset, replies: Sequence[str]) -> Results:
        results = evaluate_rubric(rows, replies, self.grader, [GROUNDING], self.settings, self.ranker)
        results.check_judged(self.settings.judge_max_failure_share, "The same command continues from here.")
        return results

    def candidates(self, row: Record, replies: Sequence[str], cut_off: Sequence[bool]) -> list[Candidate] | Failure:
        """A call to a tool is no candidate, since nobody runs it."""
        rows = [row] * len(replies)
        said = transcripts_of(replies, rows)
        results = self.grader(rows, said, [GROUNDING], abstention_text=self.settings.abstention_text).verdicts
        candidates = []
        for transcript, result, worth, is_cut_off in zip(
            said, results, worths(results, self.ranker), cut_off, strict=True
        ):
            if isinstance(result, Failure) and not transcript.awaits_tool:
                return result
            if worth is not None and not isinstance(result, Failure):
                candidates.append(_candidate(result, worth, is_cut_off, self.refusal))
        return candidates


def _candidate(assessment: Assessment, worth: Worth, is_cut_off: bool, refusal: str) -> Candidate:
    answer, steps = assessment.answer, assessment.steps or []
    flagged = unsupported(steps)
    filtered = answer.trimmed(steps, flagged)[0] if flagged else answer.completion
    credits = dict(zip((step.sentence for step in steps), worth.sentences, strict=True))
    useless = [step.sentence for step in steps if credits[step.sentence] <= 0 and step.label is not Label.NO_FACT]
    if is_cut_off and not assessment.is_too_short:  # which would teach the model to stop in mid-sentence
        useless += answer.sentences[-1:]
    target, lost = answer.trimmed(steps, useless)
    target_worth = 0.0 if target is None else worth.total - sum(credits.get(sentence, 0.0) for sentence in lost)
    if assessment.is_too_short:
        target_worth = min(target_worth, worth.total)
    filtered = refusal if filtered is None else filtered
    return Candidate(answer.completion, worth.total, filtered, target or "", target_worth)


def sampled(
    policy: Policy,
    judge: ReplyJudge,
    rows: Dataset,
    count: int,
    seed: int,
    folder: Path,
    given: Sequence[str] = (),
    opening: str | None = None,
) -> list[list[Candidate]]:
    """`count` candidates for each row that the policy has fitted. The first may be `given`.

    A row with no verdict has none. With an `opening`, the new ones are drafts that start with it.
    """
    assert policy.local is not None
    tokenizer = policy.local.prompts.tokenizer
    prompts = draft_prompts(policy, rows, opening) if opening else list(rows["prompt"])
    new, budget = count - bool(given), policy.settings.max_completion_length + len(tokenizer.tokenize(opening or ""))

    def sample(numbers: list[int]) -> list[list[str]]:
        set_seed((seed * len(rows) + numbers[0]) % 2**32)  # so that a resumed run draws what a whole one would
        said = policy([prompts[number] for number in numbers for _ in range(new)])
        replies = (draft(opening, rest) if opening else rest for rest in said)
        return [[*given[number : number + 1], *islice(replies, new)] for number in numbers]

    def verify(numbers: list[int]) -> list[Any]:
        return [
            judge.candidates(rows[n], groups[n], [len(tokenizer.tokenize(reply)) >= budget for reply in groups[n]])
            for n in numbers
        ]

    order, size = range(len(rows)), max(policy.batch_size // max(new, 1), 1)
    job = (policy.identity(), prompts, count, seed, given)
    groups = work_through(order, sample, size, Ranks(), Journal(folder, job), "Sampling")
    found = work_through(order, verify, 1, Ranks(), Journal(folder, (job, "verdicts")), "Verifying")
    check_verified(found, judge.settings.judge_max_failure_share, "conversations")
    return [[] if isinstance(own, Failure) else [Candidate(*fields) for fields in own] for own in found]


def supervised_rows(rows: Dataset, groups: Sequence[Sequence[Candidate]]) -> list[Record]:
    """Each conversation with its best target, if one earns anything."""
    best = (max(group, key=lambda own: own.target_worth, default=None) for group in groups)
    return [
        row | {"completion": own.target} for row, own in zip(rows, best, strict=True) if own and own.target_worth > 0
    ]


def preference_rows(rows: Dataset, groups: Sequence[Sequence[Candidate]]) -> list[Record]:
    """Each conversation with its best and its worst reply, if they differ in worth."""
    ranked = (sorted((own for own in group if own.text.strip()), key=lambda own: own.worth) for group in groups)
    return [
        row | {"chosen": own[-1].text, "rejected": own[0].text}
        for row, own in zip(rows, ranked, strict=True)
        if own and own[-1].worth > own[0].worth
    ]
