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
from ...judges.key_points.protocol import Role
from ...judges.protocols import Failure
from ...judges.replies import unsupported
from ...methods.rubric.evaluate import RubricEvaluation, evaluate_rubric
from ...methods.rubric.grading import GROUNDING, KEY_POINTS, Assessment, LongAnswerGrader
from ...methods.rubric.reply_score import ReplyScore, reply_score
from .drafts import draft, draft_prompts

_SIGNALS = (GROUNDING, KEY_POINTS)
_EARNS = 0.625  # the least credit of a sentence that is more likely than not to make a point


class Candidate(NamedTuple):
    text: str
    worth: float
    filtered: str  # without its flagged sentences, or a refusal if no claim is left
    target: str  # with only the sentences that make a point, and small talk
    target_worth: float


class ReplyJudge:
    """The judges that `train rubric` uses on a log."""

    def __init__(self, settings: RubricEvaluation) -> None:
        self.settings, self.refusal = settings, settings.abstention_text or f"{ABSTENTION}."
        verifier, judge = settings.build_rubric_judges(_SIGNALS, pick_device(settings.use_cpu))
        self.grader = LongAnswerGrader(verifier, judge, settings.verifier_threshold, settings.min_answer_words)

    def results(self, rows: Dataset, replies: Sequence[str]) -> Results:
        results = evaluate_rubric(rows, replies, self.grader, _SIGNALS, self.settings)
        results.check_judged(self.settings.judge_max_failure_share, "The same command continues from here.")
        return results

    def candidates(self, row: Record, replies: Sequence[str], cut_off: Sequence[bool]) -> list[Candidate] | Failure:
        """A call to a tool is no candidate, since nobody runs it."""
        transcripts = transcripts_of(replies, [row] * len(replies))
        is_cut_off = {said.answer: cut for said, cut in zip(transcripts, cut_off, strict=True)}
        said = [transcript.answer for transcript in transcripts if not transcript.awaits_tool]
        if isinstance(judged := self._judged(row, said), Failure):
            return judged
        targets = {reply: _target(*judged[reply], is_cut_off[reply]) for reply in said}
        if isinstance(
            trimmed := self._judged(row, [text for text in targets.values() if text not in judged]), Failure
        ):
            return trimmed
        judged |= trimmed
        candidates = []
        for reply in said:
            (assessment, score), (_, of_target) = judged[reply], judged[targets[reply]]
            target_worth = of_target.total if of_target.coverage > 0 else 0.0
            candidates.append(Candidate(reply, score.total, self._filtered(assessment), targets[reply], target_worth))
        return candidates

    def _judged(self, row: Record, replies: Sequence[str]) -> dict[str, tuple[Assessment, ReplyScore]] | Failure:
        rows, refusal = [row] * len(replies), self.settings.abstention_text
        results = self.grader(rows, transcripts_of(replies, rows), _SIGNALS, abstention_text=refusal).verdicts
        judged = {}
        for reply, result in zip(replies, results, strict=True):
            if isinstance(result, Failure):
                return result
            score = reply_score(result, self.settings, self.grader.threshold)
            assert score is not None  # since a comparison leaves out the rows that cannot be checked
            judged[reply] = result, score
        return judged

    def _filtered(self, assessment: Assessment) -> str:
        answer, steps = assessment.answer, assessment.steps or []
        flagged = unsupported(steps)
        filtered = answer.trimmed(steps, flagged)[0] if flagged else answer.completion
        return self.refusal if filtered is None else filtered


def _target(assessment: Assessment, score: ReplyScore, is_cut_off: bool) -> str:
    assert assessment.reading is not None
    answer, steps = assessment.answer, assessment.steps or []
    credits = zip(answer.sentences, assessment.reading.roles, score.sentences, strict=True)
    useless = [sentence for sentence, role, credit in credits if role is Role.STATEMENT and credit < _EARNS]
    useless += unsupported(steps)
    if is_cut_off and answer.states_facts:  # which would teach the model to stop in mid-sentence
        useless += answer.sentences[-1:]
    return answer.trimmed(steps, useless)[0] or ""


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
