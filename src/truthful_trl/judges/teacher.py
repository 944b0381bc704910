"""Socratic hints for a span detector: questions that lead toward the right spans, and never give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..text.quotes import Detection
from ..text.spans import Span, merged
from .protocols import Failure
from .server.client import ServedJudge
from .server.request import Request
from .templates import HINT_INSTRUCTIONS, tagged, tagged_if_given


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


@dataclass(eq=False)
class LLMTeacher(ServedJudge):
    instructions: str = HINT_INSTRUCTIONS

    def check(self) -> None:
        probe = Lesson("A week has seven days.", "", "A week has nine days.", (Span(11, 15),), Detection(()))
        self.client.check(self._request(probe))

    def __call__(self, lessons: Sequence[Lesson]) -> list[str | Failure]:
        return self._ask(map(self._request, lessons), lambda reply: reply["text"])

    def _request(self, lesson: Lesson) -> Request:
        parts = [
            *tagged_if_given(context=lesson.context, question=lesson.question, response=lesson.response),
            *([tagged("right_part", quote) for quote in lesson.gold_quotes] or ["The whole response is supported."]),
            tagged("attempt", lesson.attempt.completion),
        ]
        if lesson.rejected_hint:
            parts += [tagged("rejected", lesson.rejected_hint), "That gave a right part away. Avoid its words."]
        return Request(self.instructions, "\n".join([*parts, "Write your questions to the student."]))
