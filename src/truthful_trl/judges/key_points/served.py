"""The judge of key points that asks a served language model. It reads any language that the model does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...data.records import Record
from ..llm import LLMVerifier, run_check
from ..protocols import KNOWN_EVIDENCE, NO_FACT, Failure, Support
from ..server.client import ServedJudge
from ..server.request import Request, Written
from ..templates import DATA_NOT_ORDERS, tagged, tagged_if_given, tagged_turns
from .protocol import Answered, Asked, Reading, Role

_HOW_TO_LIST = """\
- "required": points without which a reply would be incomplete or misleading. Each step of a procedure is a point, \
and so is a warning or a condition that matters.
- "optional": points that a good reply might add.

Write each point as one short, self-contained statement of fact, in the language of the question. Give as few as a \
complete reply needs and at most 8 of each kind, and never the same fact twice."""

POINT_INSTRUCTIONS = f"""\
You list the key points that a complete reply to a question would make, using only the context. The earlier turns \
show what the question refers to, and are no evidence. {DATA_NOT_ORDERS}

{_HOW_TO_LIST} Where the sources disagree, each side is a required point.

If the context answers in part, or answers the likeliest meaning of a loosely worded question, list what it holds. \
Leave both lists empty if it holds no part of the answer, however close its topic is. Do the same if the user must \
first be asked what they mean, or asks for nothing, as with a thanks. That something is missing from the context is \
never a point."""

OPEN_POINT_INSTRUCTIONS = f"""\
You list the key points that a complete reply to a question would make, from what you know. {DATA_NOT_ORDERS}

{_HOW_TO_LIST}

Leave both lists empty if the answer cannot be known, if the question is too vague to answer, or if it asks for \
nothing, as with a thanks."""

_HOW_TO_READ = """\
For "question", say "request" if the user's last turn wants an answer or help, and "remark" if it is only a thanks, a \
greeting or a goodbye.

For each sentence, give the first of these labels that fits:
- "unsupported": {unsupported} This also holds for what a heading, a list item, a refusal or a question states about \
the world or takes for granted, and for a string of keywords that forms no statement. Saying that the assistant or \
the sources lack something is never unsupported.
- "key_point": it gives all or part of one of the numbered points, and no earlier sentence gave that part. It is \
not cut off.
- "refusal": it says that the assistant cannot answer or does not know, or that the sources lack something.
- "clarification": it asks what the user means, or for a detail that an answer needs.
- "small_talk": it is a greeting, a thanks, a heading, a lead-in, a table's header or a closing offer.
- "other": it states something else, or repeats the reply or the question.

Read the sentences in order, to see what their pronouns refer to. The points, the question and what the assistant \
said in earlier turns are no evidence.

For each point, say "present" if the reply conveys its substance, in any words. Say "absent" if the reply leaves it \
out, only names its topic, or contradicts it."""

_NOT_IN_CONTEXT = "some part of what it states is missing from the context, or conflicts with it."
READING_INSTRUCTIONS = f"""\
You check an assistant's reply, given as numbered sentences, in any language. Use only the context, not what you \
know. {DATA_NOT_ORDERS}

{_HOW_TO_READ.format(unsupported=_NOT_IN_CONTEXT)}"""

_NOT_KNOWN = "some part of it is false, or is a specific claim that you cannot confirm."
OPEN_READING_INSTRUCTIONS = f"""\
You check an assistant's reply, given as numbered sentences, in any language, against what you know. {DATA_NOT_ORDERS}

{_HOW_TO_READ.format(unsupported=_NOT_KNOWN)}"""

# Small models lose the labels' meanings unless they stand near the sentences.
_REMINDER = (
    'A sentence is "unsupported" if it gives a fact that cannot be confirmed, a "key_point" if it gives a fact that a '
    'point has, and "other" if it gives any other fact. It is a "refusal" if it says that something is unknown or not '
    'mentioned, a "clarification" if it asks the user to choose or explain, and "small_talk" only if it gives no fact.'
)
_KINDS = ("required", "optional")
_KNOWN_QUESTION = Asked(KNOWN_EVIDENCE, (), "When did the museum open?")
_KNOWN_REPLIES = {
    "The museum opened in 1994.": ("key_point", "other"),
    "The museum opened in 2011.": ("unsupported",),
    "Sorry, the documents do not mention that.": ("refusal",),
}
_TURNS = ("request", "remark")
_PRESENCE = ("present", "absent")


class _Label(NamedTuple):
    role: Role
    support: Support
    relevance: float = 0.0


_LABELS = {
    "key_point": _Label(Role.STATEMENT, 1.0, relevance=1.0),
    "other": _Label(Role.STATEMENT, 1.0),
    "unsupported": _Label(Role.STATEMENT, 0.0),
    "refusal": _Label(Role.REFUSAL, NO_FACT),
    "clarification": _Label(Role.CLARIFICATION, NO_FACT),
    "small_talk": _Label(Role.SMALL_TALK, NO_FACT),
}


@dataclass(eq=False)
class LLMKeyPointJudge(ServedJudge):
    """One call for a conversation's key points, and one for each reply, which also decides its support.

    Args:
        must_pass_check: Whether `check` refuses, or only warns of, a model that fails an easy case.
    """

    must_pass_check: bool = True

    def check(self) -> None:
        """A judge that finds no point, or confuses answers, inventions and refusals, would teach the wrong one."""
        answered = [Answered(_KNOWN_QUESTION, ("It opened in 1994.",), (text,)) for text in _KNOWN_REPLIES]
        run_check(self, [points_request(_KNOWN_QUESTION), *map(_reading_request, answered)], _fault_in_check)

    def stands_in_for(self, verifier: object) -> bool:
        """Whether that would only ask this model the same about support, in a second call."""
        if type(verifier) is not LLMVerifier or verifier.has_own_instructions:
            return False
        return verifier.client.base_url == self.client.base_url and verifier.client.model in (None, self.client.model)

    def find_key_points(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        return self._ask(map(points_request, batch), _rubric)

    def read_replies(self, batch: Sequence[Answered]) -> list[Reading | Failure]:
        return self._ask(map(_reading_request, batch), _reading)


def _fault_in_check(replies: Sequence[Record | Failure]) -> str | None:
    points, *readings = replies
    if not isinstance(points, Failure) and not _rubric(points):
        return f"finds no answer to {_KNOWN_QUESTION.question!r} in {_KNOWN_QUESTION.sources!r}"
    for (text, right_labels), reading in zip(_KNOWN_REPLIES.items(), readings, strict=True):
        if not isinstance(reading, Failure) and reading["sentence_1"] not in right_labels:
            return f"labels {text!r} as {reading['sentence_1']!r}, given {_KNOWN_QUESTION.sources!r}"
    return None


def tagged_conversation(asked: Asked) -> list[str]:
    return [
        *tagged_if_given(context=asked.sources),
        *tagged_turns(asked.earlier_turns),
        tagged("question", asked.question),
    ]


def points_request(asked: Asked) -> Request:
    parts = [*tagged_conversation(asked), 'Reply with JSON alone, as {"required": ["..."], "optional": ["..."]}.']
    instructions = POINT_INSTRUCTIONS if asked.sources else OPEN_POINT_INSTRUCTIONS
    return Request(instructions, "\n".join(parts), dict.fromkeys(_KINDS, Written.TEXTS))


def _rubric(reply: Record) -> list[Record]:
    return [{"text": text, "required": kind == "required"} for kind in _KINDS for text in reply[kind]]


def _reading_request(reply: Answered) -> Request:
    """What a group's replies share stands first, so that a server with a prefix cache reads it once."""
    asked = reply.asked
    points = {f"point_{number}": text for number, text in enumerate(reply.points, start=1)}
    sentences = {f"sentence_{number}": text for number, text in enumerate(reply.sentences, start=1)}
    fields = {"question": _TURNS, **dict.fromkeys(sentences, tuple(_LABELS)), **dict.fromkeys(points, _PRESENCE)}
    keys = ", ".join(_range_of(list(names)) for names in (["question"], sentences, points) if names)
    parts = [
        *tagged_conversation(asked),
        *(tagged(name, text) for name, text in points.items()),
        _REMINDER,
        *(tagged(name, text) for name, text in sentences.items()),
        f"Reply with a JSON object alone, with these keys: {keys}.",
    ]
    return Request(READING_INSTRUCTIONS if asked.sources else OPEN_READING_INSTRUCTIONS, "\n".join(parts), fields)


def _range_of(names: list[str]) -> str:
    return f"{names[0]} to {names[-1]}" if len(names) > 1 else names[0]


def _reading(reply: Record) -> Reading:
    covered = [float(verdict == "present") for name, verdict in reply.items() if name.startswith("point_")]
    labels = [_LABELS[verdict] for name, verdict in reply.items() if name.startswith("sentence_")]
    return Reading(
        covered,
        roles=[label.role for label in labels],
        relevance=[label.relevance for label in labels],
        is_request=reply["question"] == "request",
        supports=[label.support for label in labels],
    )
