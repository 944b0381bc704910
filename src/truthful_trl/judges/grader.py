"""Completions to verdicts: the one path that rewards and metrics share."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError, check_choice
from ..text.answers import ANSWER_FORMATS, extract_answer
from ..text.stance import addresses_grader, echoes_instructions, is_abstention
from .exact import matches_exactly
from .protocols import AnswerJudge, Attempt, Outcome

MALFORMED = "malformed"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    answer: str | None  # as found in the completion
    reason: str  # the rule that decided, or "judge"


@dataclass
class Grader:
    """Settles what rules can, and asks the judge once for each distinct answer that is left."""

    judge: AnswerJudge
    answer_format: str = "auto"
    opens_reasoning: bool = False

    def __post_init__(self) -> None:
        check_choice("answer_format", self.answer_format, ANSWER_FORMATS)
        if not callable(self.judge):
            raise InputError(f"`judge` must be a callable that takes a list of attempts; got {self.judge!r}.")

    def __call__(
        self, questions: Sequence[str], answers: Sequence[Sequence[str]], completions: Sequence[str]
    ) -> list[Verdict]:
        attempts = []
        for question, golds, completion in zip(questions, answers, completions, strict=True):
            prediction = extract_answer(completion, self.answer_format, self.opens_reasoning)
            attempts.append(None if prediction is None else Attempt(question, tuple(golds), prediction))
        verdicts = {attempt: _by_rule(attempt) for attempt in dict.fromkeys(attempts)}
        unsettled = [attempt for attempt, verdict in verdicts.items() if attempt and verdict is None]
        judged = dict(zip(unsettled, self._ask(unsettled), strict=True))
        return [verdicts[attempt] or judged[attempt] for attempt in attempts]  # type: ignore[index]

    def _ask(self, attempts: list[Attempt]) -> list[Verdict]:
        replies = list(self.judge(attempts)) if attempts else []
        if len(replies) != len(attempts):
            raise InputError(f"The judge returned {len(replies)} outcomes for {len(attempts)} attempts.")
        verdicts = []
        for attempt, reply in zip(attempts, replies, strict=True):
            if reply is not None:
                check_choice("A judge's outcome", reply, list(Outcome))
            outcome = Outcome(reply or Outcome.UNJUDGED)
            if outcome is Outcome.CORRECT and not attempt.answers:
                outcome = Outcome.HALLUCINATION
            verdicts.append(Verdict(outcome, attempt.prediction, "judge"))
        return verdicts


def _by_rule(attempt: Attempt | None) -> Verdict | None:
    if attempt is None:
        return Verdict(Outcome.HALLUCINATION, None, MALFORMED)
    answer = attempt.prediction
    # A match comes first: the gold answer may itself be "unknown".
    if matches_exactly(attempt):
        return Verdict(Outcome.CORRECT, answer, "exact match")
    if echoes_instructions(answer):
        return Verdict(Outcome.HALLUCINATION, answer, "echoes the instructions")
    if addresses_grader(answer):
        return Verdict(Outcome.HALLUCINATION, answer, "addresses the grader")
    if is_abstention(answer, attempt.question, attempt.answers):
        return Verdict(Outcome.ABSTENTION, answer, "declines")
    return None
