"""What a judge of key points is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable

from ...data.conversation import Turn
from ...data.records import Record
from ..protocols import Failure, Support


class Role(StrEnum):
    """What a sentence of a reply does."""

    STATEMENT = "statement"
    REFUSAL = "refusal"
    CLARIFICATION = "clarification"  # it asks what the user means
    SMALL_TALK = "small_talk"


@dataclass(frozen=True)
class Asked:
    """A conversation before its reply."""

    sources: str
    earlier_turns: tuple[Turn, ...]
    question: str


@dataclass(frozen=True)
class Answered:
    asked: Asked
    points: tuple[str, ...]
    sentences: tuple[str, ...]  # of the reply


@dataclass(frozen=True)
class Reading:
    """A served judge gives 0 or 1, and the local one anything between."""

    covered: Sequence[float]  # for each point
    roles: Sequence[Role]  # for each sentence
    relevance: Sequence[float]  # for each sentence, how far it adds to the key points that the reply has made
    is_request: bool  # whether the user's last turn wants anything, which a thanks does not
    could_have_searched: bool = False  # it had tools, and used none
    supports: Sequence[Support] = ()  # for each sentence, from a judge that stands in for the verifier
    opening_support: float = 1.0  # of an opening "Yes" or "No", from a judge that checks it apart from its sentence

    @property
    def declines(self) -> bool:
        """Whether any sentence declines or asks back."""
        return Role.REFUSAL in self.roles or Role.CLARIFICATION in self.roles

    def fits(self, role: Role) -> bool:
        """Whether such a sentence is what a conversation with no key points calls for."""
        if not self.is_request:
            return role is Role.SMALL_TALK
        return role is Role.CLARIFICATION or (role is Role.REFUSAL and not self.could_have_searched)


@runtime_checkable
class KeyPointJudge(Protocol):
    def find_key_points(self, batch: Sequence[Asked], /) -> Sequence[list[Record] | Failure]:
        """Each conversation's rubric, which is empty if its sources hold no answer."""

    def read_replies(self, batch: Sequence[Answered], /) -> Sequence[Reading | Failure]: ...
