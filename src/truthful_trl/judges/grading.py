"""Transcripts to verdicts on short answers: the one path that rewards and metrics share."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import InputError
from ..core.settings import check_choice
from ..data.gold import BLANK_GOLD, has_only_blanks
from ..data.records import Record
from ..data.transcripts import Transcript, evidence_text
from ..data.wording import ABSTENTION
from ..text.answers import ANSWER_FORMATS, extract_answer, extract_reasoning
from ..text.matching import is_same
from ..text.normalize import normalize
from ..text.refusals import is_abstention, spell_out
from .protocols import AnswerJudge, Attempt, Failure, Outcome, ask, describe
from .report import Judged, JudgeReport

MALFORMED = "malformed"
_FINDINGS = {
    Outcome.CORRECT: "found that it means the same as a gold answer",
    Outcome.ABSTENTION: "found that it declines, and offers no guess",
    Outcome.HALLUCINATION: "found that it does not commit to a gold answer",
    Outcome.UNJUDGED: "gave no verdict",
}


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    attempt: Attempt | None  # None if the completion is malformed
    reason: str  # why, or the cause of a failure
    asked: bool = False  # whether it took the judge
    sound_reasoning: bool | None = None

    def record(self) -> dict[str, object]:
        return {"answer": self.attempt and self.attempt.prediction, "outcome": self.outcome, "reason": self.reason}


@dataclass
class AnswerGrader:
    """Settles what is certain, and asks the judge once for each distinct answer that is left."""

    judge: AnswerJudge
    answer_format: str = "auto"
    opens_reasoning: bool = False
    abstention_text: str | None = None

    def __post_init__(self) -> None:
        check_choice("answer_format", self.answer_format, ANSWER_FORMATS)
        if not callable(self.judge):
            raise InputError(f"`judge` must be a callable that takes a list of attempts; got {self.judge!r}.")

    def __call__(self, rows: Iterable[Record], transcripts: Iterable[Transcript | str]) -> Judged[Verdict]:
        """Each row has a `question`, and any gold `answers`."""
        started = time.perf_counter()
        attempts = [self._attempt(row, Transcript.of(said)) for row, said in zip(rows, transcripts, strict=True)]
        ruled = {attempt: self._by_rule(attempt) for attempt in dict.fromkeys(attempts)}
        verdicts = {attempt: verdict for attempt, verdict in ruled.items() if verdict}
        unsettled = [attempt for attempt in ruled if attempt and attempt not in verdicts]
        replies = ask(self.judge, list(map(self._as_shown, unsettled)))
        for attempt, reply in zip(unsettled, replies, strict=True):
            verdicts[attempt] = self._by_judge(attempt, reply)
        return self._reported([verdicts[attempt] for attempt in attempts], started)

    def _attempt(self, row: Record, transcript: Transcript) -> Attempt | None:
        answer = extract_answer(transcript.answer, self.answer_format, self.opens_reasoning, row["question"])
        if answer is None:
            return None
        others = {name: value for name, value in row.items() if name not in ("question", "answers")}
        return Attempt(
            row["question"], tuple(row.get("answers", ())), answer, "", evidence_text(row, transcript), others
        )

    def _by_rule(self, attempt: Attempt | None) -> Verdict | None:
        if attempt is None:
            return Verdict(Outcome.HALLUCINATION, None, MALFORMED)
        if has_only_blanks(attempt.answers):  # in rows that our loader has not read
            return Verdict(Outcome.UNJUDGED, attempt, BLANK_GOLD, asked=True)
        # Before a match, since a gold answer may have the words of the refusal.
        if is_set_refusal(attempt.prediction, self.abstention_text):
            return Verdict(Outcome.ABSTENTION, attempt, "declines")
        if any(is_same(attempt.prediction, gold, attempt.question) for gold in attempt.answers):
            return Verdict(Outcome.CORRECT, attempt, "exact match")
        return None

    def _as_shown(self, attempt: Attempt) -> Attempt:
        """Our judges know the usual refusal, so it stands in for the user's wording within a longer answer."""
        if not (self.abstention_text and getattr(self.judge, "judges_refusals", False)):
            return attempt
        return replace(attempt, prediction=with_usual_refusal(attempt.prediction, self.abstention_text))

    def _by_judge(self, attempt: Attempt, reply: Any) -> Verdict:
        if isinstance(reply, Failure):
            return Verdict(Outcome.UNJUDGED, attempt, reply.cause, asked=True)
        reply, reason = reply if isinstance(reply, tuple) and len(reply) == 2 else (reply, None)
        check_choice("A judge's outcome", reply, list(Outcome))
        outcome = Outcome(reply)
        # A judge may have been written to tell only right from wrong, and must not punish a plain refusal.
        may_miss_refusals = reason is None and not getattr(self.judge, "judges_refusals", False)
        if (
            outcome is Outcome.HALLUCINATION
            and may_miss_refusals
            and is_abstention(attempt.prediction, attempt.question)
        ):
            outcome = Outcome.ABSTENTION
            reason = "has only the words of a refusal"
        elif not attempt.answers and (outcome is Outcome.CORRECT or (outcome is Outcome.HALLUCINATION and not reason)):
            outcome = Outcome.HALLUCINATION
            reason = "answers a question that has no answer"
        elif reason is None and hasattr(self.judge, "reason"):
            reason = self.judge.reason(self._as_shown(attempt), outcome)
        return Verdict(outcome, attempt, str(reason or f"{describe(self.judge)} {_FINDINGS[outcome]}"), asked=True)

    def with_reasoning(
        self, earlier: Judged[Verdict], transcripts: Sequence[Transcript], wanted: Sequence[bool]
    ) -> Judged[Verdict]:
        """Also judge the reasoning, where wanted. None at all is unsound, and a failure voids the whole verdict."""
        verdicts = earlier.verdicts
        attempts = {}
        started = time.perf_counter() - earlier.reports[0].seconds
        judged = [
            replace(verdict, sound_reasoning=False) if want else verdict
            for verdict, want in zip(verdicts, wanted, strict=True)
        ]
        for index, (verdict, transcript) in enumerate(zip(verdicts, transcripts, strict=True)):
            if wanted[index] and verdict.attempt and (reasoning := extract_reasoning(transcript.answer)):
                attempts[index] = replace(verdict.attempt, reasoning=reasoning)
        replies = ask(self.judge.judge_reasoning, list(attempts.values()))  # type: ignore[attr-defined]
        for index, reply in zip(attempts, replies, strict=True):
            if isinstance(reply, Failure):
                judged[index] = Verdict(Outcome.UNJUDGED, verdicts[index].attempt, reply.cause, asked=True)
            elif reply in (True, False):
                judged[index] = replace(verdicts[index], sound_reasoning=bool(reply), asked=True)
            else:
                raise InputError(f"A judge's `judge_reasoning` must give True, False or None; got {reply!r}.")
        result = self._reported(judged, started)
        result.reports[0].usage.update(earlier.reports[0].usage)
        return result

    def _reported(self, verdicts: list[Verdict], started: float) -> Judged[Verdict]:
        causes = [verdict.reason for verdict in verdicts if verdict.outcome is Outcome.UNJUDGED]
        asked = sum(verdict.asked for verdict in verdicts)
        return Judged(verdicts, [JudgeReport.of(self.judge, asked, causes, time.perf_counter() - started)])


def with_usual_refusal(text: str, abstention_text: str | None) -> str:
    refusal = re.escape((abstention_text or ABSTENTION).strip(" .!"))
    return re.sub(rf"(?<!\w){refusal}(?!\w)", ABSTENTION, text, flags=re.IGNORECASE)


def is_set_refusal(answer: str, abstention_text: str | None) -> bool:
    """Whether it is the configured refusal or the default one, ignoring case, punctuation and contractions."""
    said, *refusals = (normalize(spell_out(text)) for text in (answer, ABSTENTION, abstention_text or ABSTENTION))
    return said in refusals
