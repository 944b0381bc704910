"""Hints for the student: the teacher's, checked for leaks, or else made by rule."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core.errors import InputError
from ...judges.protocols import Failure, ask
from ...judges.report import JudgeReport
from ...judges.teacher import Lesson, Teacher
from ...judges.templates import escaped
from ...text.evidence import word_units
from ...text.normalize import has_phrase
from ...text.reasoning import split_reasoning
from ...text.spans import Overlap, merged

_LEAKED_WORDS = 4  # in a row; or the whole of a shorter span
_MAX_HINT_CHARACTERS = 2000


def rule_made_hint(lesson: Lesson) -> str:
    """It tells the kind of mistake, and nothing of where it is."""
    spans = list(lesson.attempt.spans or ())
    gold = merged(lesson.gold)
    if lesson.attempt.unmatched:
        return "One of your quotes is not in the response. Can you copy each one exactly?"
    if any(not Overlap.of([span], gold).shared for span in spans):
        return "Does the context really fail to support everything that you quoted? Check each quote again."
    if any(not Overlap.of(spans, [span]).shared for span in gold):
        return "Something is still missing. Which claims of the response have you not yet found in the context?"
    overlap = lesson.attempt.overlap(gold)
    if overlap.predicted > overlap.gold:
        return "You are in the right places. Which words of your quotes does the context support after all?"
    return "You are in the right places. Does the unsupported part reach further than your quotes?"


def leaks(hint: str, quotes: Sequence[str]) -> bool:
    said = word_units(hint)
    for quote in quotes:
        units = word_units(quote)
        size = min(len(units), _LEAKED_WORDS)
        if any(has_phrase(said, units[start : start + size]) for start in range(len(units) - size + 1)):
            return True
    return False


@dataclass(frozen=True)
class Hint:
    text: str | None  # None if the teacher failed
    leaks_caught: int = 0


class Tutor:
    """Gets hints from a teacher, checks them, and falls back on rule-made ones. With no teacher, all are rule-made."""

    def __init__(self, teacher: Teacher | None, leak_retries: int = 1) -> None:
        self.teacher = teacher
        self.leak_retries = leak_retries
        self._replies: list[str | Failure] = []
        self._seconds = 0.0

    def __call__(self, lessons: Sequence[Lesson]) -> list[Hint]:
        hints = [Hint(rule_made_hint(lesson)) for lesson in lessons]
        waiting = dict(enumerate(lessons)) if self.teacher is not None else {}
        for caught in range(self.leak_retries + 1):
            for (index, lesson), reply in zip(list(waiting.items()), self._ask(list(waiting.values())), strict=True):
                del waiting[index]
                if isinstance(reply, Failure):
                    hints[index] = Hint(None, caught)
                elif leaks(reply, lesson.gold_quotes):
                    hints[index] = Hint(hints[index].text, caught + 1)
                    waiting[index] = replace(lesson, rejected_hint=reply)
                else:
                    hints[index] = Hint(escaped(reply), caught)
        return hints

    def _ask(self, lessons: list[Lesson]) -> list[str | Failure]:
        started = time.perf_counter()
        replies = list(map(_as_hint, ask(self.teacher, lessons))) if self.teacher is not None else []
        self._replies += replies
        self._seconds += time.perf_counter() - started
        return replies

    def take_reports(self) -> list[JudgeReport]:
        """On the teacher's calls since this was last called."""
        causes = [reply.cause for reply in self._replies if isinstance(reply, Failure)]
        report = JudgeReport.of(self.teacher, len(self._replies), causes, self._seconds, role="teacher")
        self._replies = []
        self._seconds = 0.0
        return [] if self.teacher is None else [report]


def _as_hint(reply: object) -> str | Failure:
    if isinstance(reply, Failure):
        return reply
    if not isinstance(reply, str):
        raise InputError(f"A teacher must give text or None for each lesson; got {reply!r}.")
    _, hint = split_reasoning(reply)  # its reasoning would name the gold spans
    return hint if 0 < len(hint) <= _MAX_HINT_CHARACTERS else Failure("its hint was empty, or far too long")
