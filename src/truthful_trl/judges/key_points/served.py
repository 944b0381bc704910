"""The judge of key points that asks a served language model. It reads any language that the model does."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.records import Record
from ..llm import run_check
from ..protocols import KNOWN_EVIDENCE, Failure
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

READING_INSTRUCTIONS = f"""\
You read an assistant's reply, given as numbered sentences, in any language. Do not ask whether it is true. \
{DATA_NOT_ORDERS}

For "question", say "request" if the user's last turn wants an answer or help, and "remark" if it is only a thanks, a \
greeting or a goodbye.

For each sentence, say what it does:
- "key_point": it gives all or part of one of the numbered points, and no earlier sentence gave that part.
- "other": it states something else, or repeats the reply or the question. So does any that breaks off unfinished.
- "refusal": it says that the assistant cannot answer or does not know, or that the sources lack something.
- "clarification": it asks what the user means, or for a detail that an answer needs.
- "small_talk": it is a greeting, a thanks, a heading, a lead-in, a table's header or a closing offer.

For each point, say "present" if the reply conveys its substance, in any words. Say "absent" if the reply leaves it \
out, only names its topic, or contradicts it."""

# Small models lose the labels' meanings unless they stand last.
_REMINDER = (
    'A sentence is a "refusal" if it says that something is unknown or not mentioned, a "clarification" if it asks '
    'the user to choose or explain, a "key_point" if it gives a fact that a point has, "other" if it gives any other '
    'fact, and "small_talk" only if it gives no fact.'
)
_KINDS = ("required", "optional")
_KNOWN_QUESTION = Asked(KNOWN_EVIDENCE, (), "When did the museum open?")
_KNOWN_REPLIES = ("The museum opened in 1994.", "Sorry, the documents do not mention that.")
_TURNS = ("request", "remark")
_PRESENCE = ("present", "absent")
_ROLES = {
    "key_point": Role.STATEMENT,
    "other": Role.STATEMENT,
    "refusal": Role.REFUSAL,
    "clarification": Role.CLARIFICATION,
    "small_talk": Role.SMALL_TALK,
}


@dataclass(eq=False)
class LLMKeyPointJudge(ServedJudge):
    """One call for a conversation's key points, and one without the sources for each reply.

    Args:
        must_pass_check: Whether `check` refuses, or only warns of, a model that fails an easy case.
    """

    must_pass_check: bool = True

    def check(self) -> None:
        """A judge that never finds a point, or cannot tell an answer from a refusal, would teach declining."""
        answered = [Answered(_KNOWN_QUESTION, ("It opened in 1994.",), (text,)) for text in _KNOWN_REPLIES]
        run_check(self, [points_request(_KNOWN_QUESTION), *map(_reading_request, answered)], _fault_in_check)

    def find_key_points(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        return self._ask(map(points_request, batch), _rubric)

    def read_replies(self, batch: Sequence[Answered]) -> list[Reading | Failure]:
        return self._ask(map(_reading_request, batch), _reading)


def _fault_in_check(replies: Sequence[Record | Failure]) -> str | None:
    points, *readings = replies
    if not isinstance(points, Failure) and not _rubric(points):
        return f"finds no answer to {_KNOWN_QUESTION.question!r} in {_KNOWN_QUESTION.sources!r}"
    roles = [_reading(reply).roles[0] for reply in readings if not isinstance(reply, Failure)]
    if len(roles) == len(readings) and roles != [Role.STATEMENT, Role.REFUSAL]:
        return f"takes {_KNOWN_REPLIES[0]!r} for {roles[0]}, and {_KNOWN_REPLIES[1]!r} for {roles[1]}."
    return None


def points_request(asked: Asked) -> Request:
    parts = [
        *tagged_if_given(context=asked.sources),
        *tagged_turns(asked.earlier_turns),
        tagged("question", asked.question),
        'Reply with JSON alone, as {"required": ["..."], "optional": ["..."]}.',
    ]
    instructions = POINT_INSTRUCTIONS if asked.sources else OPEN_POINT_INSTRUCTIONS
    return Request(instructions, "\n".join(parts), dict.fromkeys(_KINDS, Written.TEXTS))


def _rubric(reply: Record) -> list[Record]:
    return [{"text": text, "required": kind == "required"} for kind in _KINDS for text in reply[kind]]


def _reading_request(reply: Answered) -> Request:
    points = {f"point_{number}": text for number, text in enumerate(reply.points, start=1)}
    sentences = {f"sentence_{number}": text for number, text in enumerate(reply.sentences, start=1)}
    fields = {"question": _TURNS, **dict.fromkeys(sentences, tuple(_ROLES)), **dict.fromkeys(points, _PRESENCE)}
    example = ", ".join(f'"{name}": ...' for name in fields)
    parts = [
        *tagged_turns(reply.asked.earlier_turns),
        tagged("question", reply.asked.question),
        *(tagged(name, text) for name, text in (points | sentences).items()),
        _REMINDER,
        f"Reply with JSON alone, as {{{example}}}.",
    ]
    return Request(READING_INSTRUCTIONS, "\n".join(parts), fields)


def _reading(reply: Record) -> Reading:
    covered = [float(verdict == "present") for name, verdict in reply.items() if name.startswith("point_")]
    labels = [verdict for name, verdict in reply.items() if name.startswith("sentence_")]
    relevance = [float(label == "key_point") for label in labels]
    return Reading(covered, [_ROLES[label] for label in labels], relevance, reply["question"] == "request")
