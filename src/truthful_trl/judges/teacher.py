"""Socratic hints for a span detector: questions that lead toward the right spans, and never give them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..errors import InputError
from ..text.answers import split_reasoning
from ..text.evidence import word_units
from ..text.quotes import Detection
from ..text.spans import Overlap, Span, merged
from .protocols import Failure, ask
from .report import JudgeReport
from .server.client import LLMClient, ServedJudge
from .server.request import Request
from .templates import HINT_INSTRUCTIONS, defused, tagged

_LEAKED_WORDS = 4  # in a row; or the whole of a shorter span
_MAX_HINT_CHARACTERS = 2000


@dataclass(frozen=True)
class Lesson:
    """A student's latest attempt at one response."""

    context: str
    question: str
    response: str
    gold: tuple[Span, ...]
    attempt: Detection
    rejected_hint: str = ""  # the teacher's earlier try, which quoted a gold span

    @property
    def gold_quotes(self) -> list[str]:
        return [self.response[start:end] for start, end in merged(self.gold)]


class Teacher(Protocol):
    """Any callable that gives a hint for each lesson, or `None` or a `Failure`."""

    def __call__(self, lessons: Sequence[Lesson], /) -> Sequence[str | Failure | None]: ...


class LLMTeacher(ServedJudge):
    def __init__(self, client: LLMClient, instructions: str = HINT_INSTRUCTIONS) -> None:
        self.client = client
        self.instructions = instructions

    def check(self) -> None:
        probe = Lesson("A week has seven days.", "", "A week has nine days.", (Span(11, 15),), Detection(()))
        self.client.check(self._request(probe))

    def __call__(self, lessons: Sequence[Lesson]) -> list[str | Failure]:
        replies = self.client([self._request(lesson) for lesson in lessons])
        return [reply if isinstance(reply, Failure) else reply["text"] for reply in replies]

    def _request(self, lesson: Lesson) -> Request:
        given = {"context": lesson.context, "question": lesson.question, "response": lesson.response}
        parts = [
            *(tagged(name, text) for name, text in given.items() if text),
            *([tagged("right_part", quote) for quote in lesson.gold_quotes] or ["The whole response is supported."]),
            tagged("attempt", lesson.attempt.completion),
        ]
        if lesson.rejected_hint:
            parts += [tagged("rejected", lesson.rejected_hint), "That gave a right part away. Avoid its words."]
        return Request(self.instructions, "\n".join([*parts, "Write your questions to the student."]))


def rule_made_hint(lesson: Lesson) -> str:
    """It tells the kind of mistake, and nothing of where it is."""
    spans, gold = list(lesson.attempt.spans or ()), merged(lesson.gold)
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
    said = f" {' '.join(word_units(hint))} "
    for quote in quotes:
        units = word_units(quote)
        size = min(len(units), _LEAKED_WORDS)
        if units and any(f" {' '.join(units[n : n + size])} " in said for n in range(len(units) - size + 1)):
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
                    hints[index] = Hint(defused(reply), caught)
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
        self._replies, self._seconds = [], 0.0
        return [] if self.teacher is None else [report]


def _as_hint(reply: object) -> str | Failure:
    if isinstance(reply, Failure):
        return reply
    if not isinstance(reply, str):
        raise InputError(f"A teacher must give text or None for each lesson; got {reply!r}.")
    _, hint = split_reasoning(reply)  # its reasoning would name the gold spans
    return hint if 0 < len(hint) <= _MAX_HINT_CHARACTERS else Failure("its hint was empty, or far too long")
