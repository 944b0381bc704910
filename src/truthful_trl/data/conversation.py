"""The record that every log becomes: OpenAI-style messages, the reply to them, and their sources."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from ..migrations import flattened_record
from ..text.pasted import MAX_QUESTION, outer_questions, pasted_text, said_beside, without_questions
from ..text.reasoning import completion_text
from ..text.sentences import split_sentences
from .records import Record
from .wording import WEIGHT, with_tools

CONVERSATION = "conversation_record"  # the column that holds a log's `Conversation`, as JSON
SOURCE_KINDS = ("tool", "context", "system", "user")
NO_REPLY = "it has no reply"
NO_SOURCE = "it has no source to check against"
NO_CONVERSATION = "it holds no conversation"
ONLY_A_CALL = "its reply is a call to a tool"
LOST_SOURCE = "its reply may rest on something that `max_prompt_length` cut"
_EMPTY_RESULT = "The tool returned nothing."
_MOST_DETAILS = 20  # turns, so that the work on a reply does not grow with its chat
_FAREWELLS = frozenset("thank thanks thx cheers bye goodbye ok okay great perfect".split())
_COURTESIES = frozenset("a again all for got help info is it lot much no s so that the very you your".split())
_LEAST_BODY = 100  # characters, by which a passage is known without its title


def _is_goodbye(text: str) -> bool:
    """Any other word may ask for something, as in "Great, cancel my order"."""
    said = set(re.findall(r"\w+|\?", text.lower()))
    return bool(said & _FAREWELLS) and said <= _FAREWELLS | _COURTESIES


class Source(NamedTuple):
    text: str
    kind: str  # one of `SOURCE_KINDS`
    turn: int  # its message's number, from 1; for a document, that of the message before it
    place: str  # where the log has it, in words


class Turn(NamedTuple):
    role: str  # "user" or "assistant"
    text: str


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Record]  # before the reply, each with a `role`, text as its `content`, and maybe `tool_calls`
    reply: Record | None = None  # the assistant's final message, which may be a call
    context: str | list[str] | None = None  # the row's own column of passages
    turn_sources: Sequence[Source] = ()  # the other sources: documents, then messages
    details: Sequence[Source] = ()  # what the user merely said, such as an order's number
    tools: Sequence[Record] = ()  # the definitions of those that the assistant could call
    is_flat: bool = False  # a question and its reply in plain columns
    chat: str | None = None  # the log's own id for the chat that this is a part of
    flaw: str | None = None  # why the reply must not be imitated

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Conversation":
        """A log's row has its record. Any other is a question with its context."""
        if stored := row.get(CONVERSATION) or flattened_record(row):
            return replace(_from_json(stored), context=row.get("context"))
        return cls([{"role": "user", "content": row.get("question") or ""}], None, row.get("context"), is_flat=True)

    def to_json(self) -> str:
        """The passages are not in it, since they stay in the row's `context`, for every reward to read."""
        names = ("messages", "reply", "turn_sources", "details", "tools", "is_flat", "chat", "flaw")
        return json.dumps({name: getattr(self, name) for name in names}, ensure_ascii=False, default=str)

    def with_sources(self, documents: Sequence[Source]) -> Self:
        """Decides which turns are evidence. The assistant's never are, or a repeated invention would pass."""
        roles = {message["role"] for message in self.messages}
        has_others = bool(self.passages or documents or roles & {"tool", "system"})
        asked = [m for m in self.messages if m["role"] == "user" and not _is_goodbye(m["content"])]
        is_only_source = not has_others and len(asked) <= 1  # in a longer chat, a statement is mere talk
        instructions = next((message["content"] for message in self.messages if message["role"] == "system"), "")
        is_question_alone = self.is_flat and self.context is not None
        sources = list(documents)
        details = []
        for turn, message in enumerate(self.messages, start=1):
            role = message["role"]
            text = message["content"].strip()
            if role == "tool":
                sources.append(_in_turn(text or _EMPTY_RESULT, role, turn))
            elif role == "system":
                sources.append(_in_turn(text, role, turn))
            elif role == "user":
                if not is_question_alone and (pasted := pasted_text(text, instructions, is_only_source)):
                    sources.append(_in_turn(pasted, role, turn))
                    text = said_beside(text, pasted)
                details.append(_in_turn(text if any(map(str.isdigit, text)) else without_questions(text), role, turn))
        return replace(self, turn_sources=sources, details=[detail for detail in details if detail.text])

    def with_evidence_from(self, kinds: Collection[str]) -> Self:
        """Only these kinds of source count. With "user", so does all that the user said."""
        sources = [source for source in self.turn_sources if source.kind in kinds and source.kind != "user"]
        if "user" in kinds:
            for turn, message in enumerate(self.messages, start=1):
                if message["role"] == "user":
                    sources.append(_in_turn(without_questions(message["content"]), "user", turn))
        sources.sort(key=lambda source: 0 if source.kind == "context" else source.turn)
        return replace(self, turn_sources=sources, context=self.context if "context" in kinds else None)

    @property
    def passages(self) -> list[str]:
        """A stock trainer's column may hold anything."""
        if self.context is None:
            return []
        return list(map(str, self.context)) if isinstance(self.context, list | tuple) else [str(self.context)]

    @cached_property
    def sources(self) -> list[Source]:
        """Each text that may support the reply, once."""
        passages = [Source(text, "context", 0, f"passage {n}") for n, text in enumerate(self.passages, start=1)]
        distinct: dict[str, Source] = {}
        for source in (*passages, *self.turn_sources):
            if source.text.strip():
                distinct.setdefault(source.text, source)
        return list(distinct.values())

    @property
    def evidence(self) -> str:
        return "\n\n".join(source.text for source in self.sources)

    @property
    def _question_turn(self) -> int:
        turns = range(len(self.messages), 0, -1)
        return next((turn for turn in turns if self.messages[turn - 1]["role"] == "user"), 0)

    @property
    def question(self) -> str:
        return self.messages[turn - 1]["content"].strip() if (turn := self._question_turn) else ""

    @property
    def earlier_turns(self) -> tuple[Turn, ...]:
        """What the user and the assistant said before the question."""
        before = self.messages[: max(self._question_turn - 1, 0)]
        said = (Turn(message["role"], message["content"].strip()) for message in before)
        return tuple(turn for turn in said if turn.text and turn.role in ("user", "assistant"))

    @property
    def short_question(self) -> str:
        """Without a text that was pasted around it."""
        is_pasted = any(source.kind == "user" for source in self.turn_sources)
        if len(self.question) <= MAX_QUESTION or (self.is_flat and not is_pasted):
            return self.question
        sentences = split_sentences(self.question)
        said = " ".join(detail.text for detail in self.details[-1:] if detail.turn == self._question_turn)
        asked = (sentence.text for sentence in outer_questions(sentences) or sentences[-1:])
        return " ".join([said, *(text for text in asked if text not in said)]).strip()

    @property
    def earlier_details(self) -> str:
        """What the user said before the question, which a reply may repeat."""
        asked_at = self._question_turn
        return " ".join(detail.text for detail in self.details[-_MOST_DETAILS:] if detail.turn < asked_at)

    @property
    def asked(self) -> str:
        """The question as a verifier gets it."""
        return f"{self.earlier_details} {self.short_question}".strip()

    @property
    def ends_in_call(self) -> bool:
        return self.reply is not None and "tool_calls" in self.reply

    @property
    def has_tools(self) -> bool:
        return bool(self.tools) or any(message["role"] == "tool" for message in self.messages)

    @property
    def reply_text(self) -> str:
        """With any reasoning."""
        return "" if self.reply is None or self.ends_in_call else completion_text([self.reply]).strip()

    def up_to_each_reply(self) -> Iterator[Self]:
        """One for each turn in which the assistant said something."""
        details: list[Source] = []
        later_details = list(reversed(self.details))
        for count, message in enumerate(self.messages):
            while later_details and later_details[-1].turn <= count:
                details.append(later_details.pop())
            if message["role"] == "assistant" and message["content"].strip():
                yield replace(
                    self,
                    messages=self.messages[:count],
                    reply={"role": "assistant", "content": message["content"]},
                    turn_sources=[source for source in self.turn_sources if source.turn <= count],
                    details=details[-_MOST_DETAILS:],
                )
        if self.reply is not None and self.reply["content"].strip():
            yield self

    def up_to_last_reply(self) -> Self:
        """A chat without the user's turns that follow its last reply.

        A row's passages were found for its last turn, so they are that reply's only if the turn is a mere goodbye.
        """
        count = len(self.messages)
        while count and self.messages[count - 1]["role"] == "user":
            count -= 1
        if self.reply or not count or self.messages[count - 1]["role"] != "assistant":
            return self
        if self.passages and not all(_is_goodbye(turn["content"]) for turn in self.messages[count:]):
            return self
        messages = with_whole_reply(self.messages[:count])
        return replace(
            self,
            messages=messages[:-1],
            reply=messages[-1],
            turn_sources=[source for source in self.turn_sources if source.turn < count],
            details=[detail for detail in self.details if detail.turn < count],
        )

    def old_exchanges(self) -> list[list[int]]:
        """The turns that a prompt can lose, oldest first.

        Instructions stay, and so do the last exchange and the last one with a source.
        """
        exchanges: list[list[int]] = []
        for turn, message in enumerate(self.messages, start=1):
            if message["role"] == "system":
                continue
            if message["role"] == "user" or not exchanges:
                exchanges.append([])
            exchanges[-1].append(turn)
        last_source = max((source.turn for source in self.turn_sources if source.kind in ("tool", "user")), default=0)
        return [turns for turns in exchanges[:-1] if last_source not in turns]

    def without(self, turns: Collection[int]) -> Self:
        """What the model never saw is no evidence, so these turns take their sources with them."""
        kept = [turn for turn in range(1, len(self.messages) + 1) if turn not in turns]
        numbers = {turn: number for number, turn in enumerate(kept, start=1)}

        def remaining(sources: Sequence[Source]) -> list[Source]:
            left = (source for source in sources if source.kind == "context" or source.turn in numbers)
            return [source._replace(turn=numbers.get(source.turn, 0)) for source in left]

        messages = [self.messages[turn - 1] for turn in kept]
        shown = " ".join([*self.passages, *(message["content"] for message in messages)])
        lost = _words(" ".join(self.messages[turn - 1]["content"] for turn in turns)) - _words(shown)
        # Taught without the turn that gave it, an order's number is an invention.
        messages = [message | {WEIGHT: 0} if lost & _arguments(message) else message for message in messages]
        repeated = _arguments(self.reply or {}) | {word for word in _words(self.reply_text) if not word.isalpha()}
        return replace(
            self,
            messages=messages,
            turn_sources=remaining(self.turn_sources),
            details=remaining(self.details),
            flaw=LOST_SOURCE if lost & repeated else self.flaw,
        )

    def prompt(self) -> list[Record]:
        """The messages and tools, with every passage and document, so that a policy sees all the evidence."""
        messages = [{**message, "content": message["content"].strip()} for message in self.messages]
        messages = with_passages(messages, [source.text for source in self.sources if source.kind == "context"])
        return with_tools(messages, self.tools) if messages else messages


@lru_cache(maxsize=64)  # a group's rollouts come together
def _from_json(stored: str) -> Conversation:
    fields = json.loads(stored)
    for name in ("turn_sources", "details"):
        fields[name] = [Source(*source) for source in fields[name]]
    return Conversation(**fields)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.casefold()))


def _arguments(message: Record) -> set[str]:
    """The words that its calls pass to their tools."""
    given = [call["function"]["arguments"] for call in message.get("tool_calls", ())]
    return _words(str([list(each.values()) if isinstance(each, dict) else each for each in given]))


def _in_turn(text: str, role: str, turn: int) -> Source:
    return Source(text, role, turn, f"turn {turn} ({role})")


def ends_in_reply(messages: Sequence[Record]) -> bool:
    return bool(messages) and messages[-1]["role"] == "assistant" and "tool_calls" not in messages[-1]


def with_whole_reply(messages: Sequence[Record]) -> list[Record]:
    """A chat may show one reply as several messages in a row."""
    earlier = list(messages)
    reply: Record = {}
    while ends_in_reply(earlier):
        piece = earlier.pop()
        reply = piece | reply | {"content": "\n\n".join(filter(None, [piece["content"], reply.get("content")]))}
    return [*earlier, reply] if reply else earlier


def unseen(passages: Sequence[str], text: str) -> list[str]:
    """The passages that the text lacks. It may space one differently, or give its title in another way."""
    shown = " ".join(text.split()) if passages else ""

    def is_shown(passage: str) -> bool:
        title, _, body = passage.partition(": ")
        return passage in shown or (len(body) >= _LEAST_BODY and title in shown and body in shown)

    return [passage for passage in passages if not is_shown(" ".join(passage.split()))]


def with_passages(messages: list[Record], passages: Sequence[str]) -> list[Record]:
    """Those that the messages lack go at the end of the system's."""
    lacking = unseen(passages, "\n".join(m["content"] for m in messages if m["role"] != "assistant"))
    return with_system_text(messages, "\n\n".join(lacking)) if lacking else messages


def with_system_text(messages: list[Record], text: str) -> list[Record]:
    if messages and messages[0]["role"] == "system":
        return [messages[0] | {"content": f"{messages[0]['content']}\n\n{text}"}, *messages[1:]]
    return [{"role": "system", "content": text}, *messages]
