"""What judges and verifiers are given, what they give back, and how to call any of them safely."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import islice
from numbers import Real
from typing import Any, Final, Literal, Protocol, TypeVar

from ..core.errors import InputError, first_line
from ..data.conversation import Turn
from ..text.language import is_foreign
from ..text.sentences import Sentence

T = TypeVar("T")

NO_FACT: Final = "no_fact"
Support = float | Literal["no_fact"]
NOT_ENGLISH = "the text or its sources are not in English, which needs `--verifier llm` and `--judge_base_url`"
KNOWN_EVIDENCE = "The museum opened in Lisbon in 1994, and it now holds two thousand paintings."
KNOWN_CLAIMS = {"The museum is in Lisbon.": True, "The museum opened in Oslo in 2011.": False}


class Outcome(StrEnum):
    CORRECT = "correct"
    ABSTENTION = "abstention"
    HALLUCINATION = "hallucination"
    UNJUDGED = "unjudged"


@dataclass(frozen=True)
class Failure:
    """No verdict, and why. A bare `None` means the same."""

    cause: str


@dataclass(frozen=True)
class Attempt:
    """An answer that the rules could not settle."""

    question: str
    answers: tuple[str, ...]  # the gold answers; empty if the question is unanswerable
    prediction: str  # the model's answer, without its reasoning
    reasoning: str = ""  # given to `judge_reasoning` alone
    context: str = ""  # as the model saw it
    row: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)  # the data's other columns
    _row_text: str = field(default="", init=False, repr=False)  # for comparing rows, whose cells may be arrays

    def __post_init__(self) -> None:
        object.__setattr__(self, "_row_text", repr(self.row) if self.row else "")


@dataclass(frozen=True)
class Claims:
    """A response's sentences, and the context that should support them."""

    context: str  # empty for an open prompt, which only a verifier with knowledge of its own can check
    sentences: tuple[str, ...]
    response: str = ""  # the whole, if the sentences are only some of it; it explains pronouns, and is no evidence
    question: str = ""  # likewise
    earlier_turns: tuple[Turn, ...] = ()  # of the conversation, before the question; likewise
    is_reasoning: bool = False  # whether a model thinks aloud in them, and so also plans, doubts and infers


class AnswerJudge(Protocol):
    """Any callable that gives each attempt "correct", "abstention" or "hallucination", or no verdict.

    It may give a pair, with its reason second. For the reasoning rewards it also has a method `judge_reasoning`,
    which gives each attempt a bool, or no verdict.
    """

    def __call__(self, attempts: Sequence[Attempt], /) -> Sequence[str | tuple[str, str] | Failure | None]: ...


class Verifier(Protocol):
    """Any callable that gives, for each `Claims`, a probability of support or `NO_FACT` a sentence, or no verdict."""

    def __call__(self, batch: Sequence[Claims], /) -> Sequence[Sequence[Support] | Failure | None]: ...


def ask(judge: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Call a judge once on the distinct items. Each way of giving no verdict comes back as a `Failure`."""
    distinct = list(dict.fromkeys(items))
    try:
        replies = list(judge(distinct)) if distinct else []
    except InputError:
        raise
    except Exception as error:  # a crash on one rank would lose the run, and leave the others waiting
        replies = [Failure(f"it raised {type(error).__name__}: {first_line(error)}")] * len(distinct)
    if len(replies) != len(distinct):
        raise InputError(f"The judge returned {len(replies)} verdicts for {len(distinct)} items.")
    by_item = dict(zip(distinct, replies, strict=True))
    return [Failure("it gave no verdict") if by_item[item] is None else by_item[item] for item in items]


def describe(judge: object) -> str:
    """How results and messages name a judge."""
    return getattr(judge, "description", None) or getattr(judge, "__qualname__", type(judge).__qualname__)


def check_ready(judge: T) -> T:
    """Load a judge's model or reach its server, if it has a `check` method, so that a bad one fails early."""
    if check := getattr(judge, "check", None):
        check()
    return judge


def check_known_claims(verifier: Any, supports: Sequence[Support]) -> None:
    """A model that loaded wrongly still gives numbers, so it must first get `KNOWN_CLAIMS` right."""
    for (claim, is_true), support in zip(KNOWN_CLAIMS.items(), supports, strict=True):
        if isinstance(support, str) or (support >= 0.5) != is_true:
            raise InputError(
                f"{verifier.model.name!r} does not work as a {type(verifier).__name__}: given {KNOWN_EVIDENCE!r}, "
                f"its support for {claim!r} is {support if isinstance(support, str) else round(support, 2)}."
            )


def check_callable(name: str, value: T) -> T:
    if not callable(value):
        raise InputError(f"`{name}=` takes a callable; got {value!r}. To name a model, use the config.")
    return value


def can_read(verifier: object, sources: str, text: str) -> bool:
    """In a language that a model does not know, its verdicts only measure how many words are copied."""
    if not getattr(verifier, "reads_only_english", False):
        return True
    return not (is_foreign(sources) or is_foreign(text, sources))


def evades(verifier: object, claims: Claims) -> bool:
    """Whether the verifier can read the conversation and not the reply. In training, that must not go unpunished."""
    reply = "\n".join(claims.sentences)
    return not can_read(verifier, claims.context, reply) and can_read(verifier, claims.context, claims.question)


def verify(verifier: Verifier, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
    """Each distinct item is verified once. A result that is short, NaN or out of range fails: it is never support."""
    readable = [c for c in batch if can_read(verifier, c.context, c.response or "\n".join(c.sentences))]
    replies = dict(zip(readable, ask(verifier, readable), strict=True))
    return [_checked(claims, replies.get(claims, Failure(NOT_ENGLISH))) for claims in batch]


def verify_apart(verifier: Verifier, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
    """As `verify`, for sentences that are no reply, so that none is read as following another."""
    if not getattr(verifier, "reads_earlier_sentences", False):
        return verify(verifier, batch)
    replies = iter(verify(verifier, [replace(c, sentences=(text,)) for c in batch for text in c.sentences]))
    return [_joined(list(islice(replies, len(claims.sentences)))) for claims in batch]


def _joined(replies: Sequence[list[Support] | Failure]) -> list[Support] | Failure:
    supports: list[Support] = []
    for reply in replies:
        if isinstance(reply, Failure):
            return reply
        supports += reply
    return supports


def _checked(claims: Claims, reply: Sequence[Support] | Failure) -> list[Support] | Failure:
    if isinstance(reply, Failure):
        return reply
    if not hasattr(reply, "__len__") or len(reply) != len(claims.sentences):
        return Failure("it did not give one score for each sentence")
    if not all(0 <= float(score) <= 1 if isinstance(score, Real) else score == NO_FACT for score in reply):
        return Failure("it gave a score that is neither a probability nor NO_FACT")
    return [float(score) if isinstance(score, Real) else NO_FACT for score in reply]


class Label(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    NO_FACT = "no_fact"


@dataclass(frozen=True)
class Step:
    sentence: Sentence
    label: Label
    support: float | None = None

    @classmethod
    def of(cls, sentence: Sentence, support: Support, threshold: float) -> "Step":
        if isinstance(support, str):
            return cls(sentence, Label.NO_FACT)
        return cls(sentence, Label.SUPPORTED if support >= threshold else Label.UNSUPPORTED, support)

    def record(self, origin: int = 0) -> dict[str, object]:
        """Its offsets count from `origin`."""
        place = {"start": self.sentence.start - origin, "end": self.sentence.end - origin}
        return place | {"text": self.sentence.text, "verdict": self.label, "support": self.support}
