"""Completions to verdicts on short answers: the one path that rewards and metrics share."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..settings import check_choice
from ..text.answers import ANSWER_FORMATS, extract_answer, extract_reasoning
from ..text.normalize import normalize
from ..text.stance import addresses_grader, echoes_instructions, is_abstention, without_hedges
from .protocols import AnswerJudge, Attempt, Failure, Outcome, ask
from .report import JudgeReport

MALFORMED = "malformed"


def matches_exactly(attempt: Attempt) -> bool:
    """Whether the prediction is a gold answer, ignoring case, punctuation, articles and hedges."""
    golds = set(map(normalize, attempt.answers))
    return (
        normalize(attempt.prediction) in golds
        or normalize(without_hedges(attempt.prediction, attempt.question)) in golds
    )


class ExactJudge:
    """Accepts exact matches alone. Right for short, closed answers; it fails every paraphrase."""

    description = "exact"

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        return [Outcome.CORRECT if matches_exactly(attempt) else Outcome.HALLUCINATION for attempt in attempts]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    attempt: Attempt | None  # None if the completion is malformed
    reason: str  # the rule that decided, "judge", or the cause of a failure
    asked: bool = False  # whether it took the judge
    sound_reasoning: bool | None = None

    def record(self) -> dict[str, object]:
        return {"answer": self.attempt and self.attempt.prediction, "outcome": self.outcome, "reason": self.reason}


@dataclass
class AnswerGrader:
    """Settles what rules can, and asks the judge once for each distinct answer that is left."""

    judge: AnswerJudge
    answer_format: str = "auto"
    opens_reasoning: bool = False
    reports: list[JudgeReport] = field(default_factory=list, init=False)  # of the latest call

    def __post_init__(self) -> None:
        check_choice("answer_format", self.answer_format, ANSWER_FORMATS)
        if not callable(self.judge):
            raise InputError(f"`judge` must be a callable that takes a list of attempts; got {self.judge!r}.")

    def __call__(
        self, questions: Sequence[str], answers: Sequence[Sequence[str]], completions: Sequence[str]
    ) -> list[Verdict]:
        attempts, started = [], time.perf_counter()
        for question, golds, completion in zip(questions, answers, completions, strict=True):
            prediction = extract_answer(completion, self.answer_format, self.opens_reasoning)
            attempts.append(None if prediction is None else Attempt(question, tuple(golds), prediction))
        ruled = {attempt: _by_rule(attempt) for attempt in dict.fromkeys(attempts)}
        verdicts = {attempt: verdict for attempt, verdict in ruled.items() if verdict}
        unsettled = [attempt for attempt in ruled if attempt and attempt not in verdicts]
        verdicts.update(zip(unsettled, map(_by_judge, unsettled, ask(self.judge, unsettled)), strict=True))
        return self._reported([verdicts[attempt] for attempt in attempts], started)

    def with_reasoning(
        self, verdicts: Sequence[Verdict], completions: Sequence[str], wanted: Sequence[bool]
    ) -> list[Verdict]:
        """Also judge the reasoning, where wanted. None at all is unsound, and a failure voids the whole verdict."""
        judged = [
            replace(verdict, sound_reasoning=False) if want else verdict
            for verdict, want in zip(verdicts, wanted, strict=True)
        ]
        attempts, started, earlier = {}, time.perf_counter(), self.reports[0]
        for index, (verdict, completion) in enumerate(zip(verdicts, completions, strict=True)):
            if wanted[index] and verdict.attempt and (reasoning := extract_reasoning(completion)):
                attempts[index] = replace(verdict.attempt, reasoning=reasoning)
        replies = ask(self.judge.judge_reasoning, list(attempts.values()))  # type: ignore[attr-defined]
        for index, reply in zip(attempts, replies, strict=True):
            if isinstance(reply, Failure):
                judged[index] = Verdict(Outcome.UNJUDGED, verdicts[index].attempt, reply.cause, asked=True)
            elif reply in (True, False):
                judged[index] = replace(verdicts[index], sound_reasoning=bool(reply), asked=True)
            else:
                raise InputError(f"A judge's `judge_reasoning` must give True, False or None; got {reply!r}.")
        self._reported(judged, started - earlier.seconds)
        self.reports[0].usage.update(earlier.usage)
        return judged

    def _reported(self, verdicts: list[Verdict], started: float) -> list[Verdict]:
        causes = [verdict.reason for verdict in verdicts if verdict.outcome is Outcome.UNJUDGED]
        asked = sum(verdict.asked for verdict in verdicts)
        self.reports = [JudgeReport.of(self.judge, asked, causes, time.perf_counter() - started)]
        return verdicts


def _by_rule(attempt: Attempt | None) -> Verdict | None:
    if attempt is None:
        return Verdict(Outcome.HALLUCINATION, None, MALFORMED)
    answer = attempt.prediction
    # A match comes first: the gold answer may itself be "unknown".
    if matches_exactly(attempt):
        return Verdict(Outcome.CORRECT, attempt, "exact match")
    if echoes_instructions(answer):
        return Verdict(Outcome.HALLUCINATION, attempt, "echoes the instructions")
    if addresses_grader(answer):
        return Verdict(Outcome.HALLUCINATION, attempt, "addresses the grader")
    if is_abstention(answer, attempt.question):
        return Verdict(Outcome.ABSTENTION, attempt, "declines")
    return None


def _by_judge(attempt: Attempt, reply: str | Failure) -> Verdict:
    if isinstance(reply, Failure):
        return Verdict(Outcome.UNJUDGED, attempt, reply.cause, asked=True)
    check_choice("A judge's outcome", reply, list(Outcome))
    impossible = reply == Outcome.CORRECT and not attempt.answers
    return Verdict(Outcome.HALLUCINATION if impossible else Outcome(reply), attempt, "judge", asked=True)
