"""The one check of a reply against its sources. `detect`, the warm start, the rewards and the metrics all use it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from ..data.conversation import Conversation, Turn
from ..text.reasoning import answer_start, split_reasoning
from ..text.refusals import is_abstention
from ..text.sentences import Sentence, split_sentences
from ..text.trimming import with_dependents, without
from .grading import is_set_refusal, with_usual_refusal
from .protocols import NO_FACT, Claims, Failure, Label, Step, Support, Verifier, verify

_SHORT_REPLY = 4  # claims
_LONG_REPLY = 20  # more earn no further allowance, or padding could hide a clear invention


@dataclass(frozen=True)
class SourcedReply:
    completion: str  # with any reasoning. Every offset counts from its start.
    sources: str
    question: str
    asked: str  # the question as a verifier gets it
    opens_reasoning: bool = False
    abstention_text: str | None = None
    earlier_turns: tuple[Turn, ...] = field(default=(), kw_only=True)

    @classmethod
    def to(cls, conversation: Conversation, completion: str, abstention_text: str | None = None) -> Self:
        return cls(
            completion,
            conversation.evidence,
            conversation.question,
            conversation.asked,
            abstention_text=abstention_text,
            earlier_turns=conversation.earlier_turns,
        )

    @cached_property
    def text(self) -> str:
        """Without any reasoning."""
        return split_reasoning(self.completion, self.opens_reasoning)[1]

    @cached_property
    def start(self) -> int:
        """The offset of `text` in the completion."""
        rest = self.completion[answer_start(self.completion, self.opens_reasoning) or 0 :]
        return len(self.completion) - len(rest.lstrip())

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [Sentence(self.start + s.start, self.start + s.end, s.text) for s in split_sentences(self.text)]

    @cached_property
    def is_set_refusal(self) -> bool:
        return is_set_refusal(self.text, self.abstention_text)

    def has_words_of_refusal(self, text: str, may_explain: bool = True) -> bool:
        return is_abstention(with_usual_refusal(text, self.abstention_text), self.question, may_explain=may_explain)

    def claims(self, verifier: object) -> list[Sentence]:
        """The sentences to verify. A refusal needs no support, but what is said beside it does."""
        if self.is_set_refusal:
            return []
        if knows_refusals(verifier) or not self.has_words_of_refusal(self.text):
            return self.sentences
        return [s for s in self.sentences if not self.has_words_of_refusal(s.text, may_explain=False)]

    def as_claims(self, sentences: Sequence[Sentence]) -> Claims:
        texts = tuple(sentence.text for sentence in sentences)
        return Claims(self.sources, texts, question=self.asked, earlier_turns=self.earlier_turns)

    def trimmed(self, steps: Sequence[Step], gone: Collection[Sentence]) -> tuple[str | None, list[Sentence]]:
        """The completion without these sentences and what depends on them, and all that it lost.

        It is `None` if it loses something and has no supported sentence left.
        """
        small_talk = {step.sentence for step in steps if step.label is Label.NO_FACT}
        lost = with_dependents(self.completion, self.sentences, gone, small_talk)
        if not lost:
            return self.completion, lost
        if all(step.sentence in lost for step in steps if step.label is Label.SUPPORTED):
            return None, lost
        return without(self.completion, self.sentences, lost), lost


def knows_refusals(verifier: object) -> bool:
    """Whether it recognises refusals itself. If not, they are recognised by their words."""
    return hasattr(verifier, "declines")


def check(verifier: Verifier, replies: Sequence[SourcedReply], threshold: float = 0.5) -> list[list[Step] | Failure]:
    """A verdict on each of each reply's claims, however short the reply is."""
    claims = [reply.claims(verifier) for reply in replies]
    asked = {number: replies[number].as_claims(sentences) for number, sentences in enumerate(claims) if sentences}
    found = dict(zip(asked, verify(verifier, list(asked.values())), strict=True))
    return [_steps(verifier, sentences, found.get(number, []), threshold) for number, sentences in enumerate(claims)]


def _steps(
    verifier: Verifier, sentences: Sequence[Sentence], supports: list[Support] | Failure, threshold: float
) -> list[Step] | Failure:
    if isinstance(supports, Failure):
        return supports
    if getattr(verifier, "allows_for_length", False):
        supports = _allowing_for_length(sentences, supports)
    return [Step.of(sentence, support, threshold) for sentence, support in zip(sentences, supports, strict=True)]


def _allowing_for_length(sentences: Sequence[Sentence], supports: list[Support]) -> list[Support]:
    """Each claim is a chance of a false alarm, so the odds of support grow with their number."""
    claims = {sentence.text for sentence, support in zip(sentences, supports, strict=True) if support != NO_FACT}
    if len(claims) <= _SHORT_REPLY:
        return supports
    factor = min(len(claims), _LONG_REPLY) / _SHORT_REPLY
    return [
        support if isinstance(support, str) else factor * support / (factor * support + (1 - support))
        for support in supports
    ]


def unsupported(steps: Sequence[Step]) -> list[Sentence]:
    return [step.sentence for step in steps if step.label is Label.UNSUPPORTED]
