"""The record that every log becomes: OpenAI-style messages, the reply to them, and their sources."""

import json
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import InputError
from ..text.sentences import Sentence, split_sentences
from .records import Record
from .wording import split_tools, with_tools

LOGGED_SOURCES = "logged_sources"  # the column with a conversation's evidence, beside any `context`
LOGGED_DETAILS = "logged_details"  # and the one with `Conversation.details`
SOURCE_KINDS = ("tool", "context", "system", "user")
NO_REPLY, NO_SOURCE = "it has no reply", "it has no source to check against"
NO_CONVERSATION = "it holds no conversation"
_EMPTY_RESULT = "The tool returned nothing."
_MAX_QUESTION = 500  # characters; a longer turn is mostly its source
_LEAST_SOURCE = 3  # words; fewer are a greeting
_OF_A_TEXT_BLOCK = {"type", "text", "cache_control", "citations", "annotations", "providerOptions", "_meta"}


class Unreadable(InputError):
    """A row of a log that is left out. The message is the reason, by which such rows are counted."""


@dataclass(frozen=True)
class Conversation:
    messages: list[Record]  # before the reply, each with a `role` and text as its `content`, and maybe `tool_calls`
    reply: Record | None  # the assistant's final message
    context: str | list[str] | None = None  # the row's own column of passages
    documents: Sequence[str] = ()  # that were attached to a turn
    is_flat: bool = False  # a question and its reply in plain columns
    attached_after: Sequence[int] = ()  # for each document, the number of messages before it
    tools: Sequence[Record] = ()  # the definitions of those that the assistant could call

    @property
    def question(self) -> str:
        return next((m["content"] for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def short_question(self) -> str:
        return self.question if self.is_flat and self.context is not None else _shortened(self.question)

    @property
    def passages(self) -> list[str]:
        return [text for text in (*_listed(self.context), *self.documents) if text.strip()]

    def evidence(self, kinds: Collection[str] | None = None) -> dict[str, str]:
        """Each text that may support the reply, and where it is. `kinds` are some of `SOURCE_KINDS`.

        The assistant's earlier turns never do, or a repeated invention would pass.
        """
        found = [(text, "context", f"passage {n}") for n, text in enumerate(_listed(self.context), start=1)]
        found += [(text, "context", f"document {n}") for n, text in enumerate(self.documents, start=1)]
        for number, message in enumerate(self.messages, start=1):
            role, text = message["role"], message["content"].strip()
            if role == "user":
                text = _told(text) if kinds is not None or self._is_pasted(text) else ""
            if role != "assistant":
                found.append((text or _EMPTY_RESULT * (role == "tool"), role, f"turn {number} ({role})"))
        places: dict[str, str] = {}
        for text, kind, place in found:
            if text.strip() and (kinds is None or kind in kinds):
                places.setdefault(text, place)
        return places

    def sources(self) -> list[str]:
        return list(self.evidence())

    def _is_pasted(self, turn: str) -> bool:
        """Whether a user's turn holds a text to answer from. What users merely assert is no evidence."""
        if self.is_flat and self.context is not None:
            return False
        if len(turn) > _MAX_QUESTION:
            return True
        roles = {message["role"] for message in self.messages}
        if self.passages or "tool" in roles or len(_told(turn).split()) < _LEAST_SOURCE:
            return False
        return "\n" in turn or ": " in turn or ("system" not in roles and len(split_sentences(turn)) > 1)

    @property
    def details(self) -> str:
        """What the user said before the question, such as an order's number. A reply may repeat it."""
        *earlier, _ = [m["content"].strip() for m in self.messages if m["role"] == "user"] or [""]
        said = (turn if any(map(str.isdigit, turn)) else _told(turn) for turn in earlier if not self._is_pasted(turn))
        return " ".join(filter(None, said))

    def up_to_each_reply(self) -> list["Conversation"]:
        """One for each turn in which the assistant said something."""
        turns = [*self.messages, *filter(None, [self.reply])]
        said = [n for n, turn in enumerate(turns) if turn["role"] == "assistant" and turn["content"].strip()]
        return [
            replace(
                self, messages=turns[:n], reply=turns[n], documents=self.documents[: bisect(self.attached_after, n)]
            )
            for n in said
        ]

    def prompt(self) -> list[Record]:
        """The messages, with any passage that they lack in the system's, so that a policy sees all the evidence."""
        messages = [{**message, "content": message["content"].strip()} for message in self.messages]
        if unseen := [text for text in self.passages if not any(text in m["content"] for m in messages)]:
            first = [messages.pop(0)["content"]] if messages and messages[0]["role"] == "system" else []
            messages.insert(0, {"role": "system", "content": "\n\n".join(first + unseen)})
        return with_tools(messages, self.tools) if messages else messages


def flat_prompt(row: Mapping[str, Any]) -> list[Record]:
    """A question and its context as a conversation."""
    return Conversation([{"role": "user", "content": row["question"]}], None, row.get("context")).prompt()


def without_oldest_turn(row: Record) -> Record | None:
    """A row's `prompt` and sources without its first exchange that can go.

    Instructions stay, and so do the last exchange and the last one with a source.
    """
    (messages, tools), sources = split_tools(row["prompt"]), _listed(row.get(LOGGED_SOURCES))

    def is_in(turns: Iterable[int], text: str) -> bool:
        return any(text in messages[n]["content"] for n in turns)

    exchanges: list[list[int]] = []
    for n, message in enumerate(messages):
        if message["role"] != "system":
            exchanges += [[]] if message["role"] == "user" or not exchanges else []
            exchanges[-1].append(n)
    needed = exchanges[-1:] + [own for own in exchanges if any(is_in(own, text) for text in sources)][-1:]
    if (gone := next((own for own in exchanges if own not in needed), None)) is None:
        return None
    kept = [n for n in range(len(messages)) if n not in gone]
    shorter = Conversation([messages[n] for n in kept], None, row.get("context"), tools=tools or ())
    # What the model never saw is no evidence.
    seen = [text for text in sources if is_in(kept, text) or not is_in(gone, text)]
    return row | {"prompt": shorter.prompt(), LOGGED_SOURCES: seen}


def _asked(sentences: list[Sentence]) -> list[Sentence]:
    return [sentence for sentence in dict.fromkeys(sentences[:1] + sentences[-1:]) if sentence.text.endswith("?")]


def _shortened(question: str) -> str:
    """Without a text that was pasted around it."""
    if len(question) <= _MAX_QUESTION:
        return question
    sentences = split_sentences(question)
    return " ".join(sentence.text for sentence in _asked(sentences) or sentences[-1:])


def _told(turn: str) -> str:
    """A question is no evidence for its own answer."""
    for sentence in reversed(_asked(split_sentences(turn))):
        turn = turn[: sentence.start] + turn[sentence.end :]
    return turn.strip()


def _listed(context: Any) -> list[str]:
    """A stock trainer's column may hold anything."""
    return [] if context is None else list(map(str, context)) if isinstance(context, list | tuple) else [str(context)]


def sources_of(row: Mapping[str, Any]) -> list[str]:
    passages = _listed(row.get("context"))
    return passages + [text for text in _listed(row.get(LOGGED_SOURCES)) if text not in passages]


def asked_in(row: Mapping[str, Any]) -> str:
    """The question as a verifier gets it."""
    question = row.get("question") or ""
    is_logged = row.get(LOGGED_SOURCES) is not None
    return " ".join(filter(None, (row.get(LOGGED_DETAILS), _shortened(question) if is_logged else question)))


def as_tool_result(data: Any) -> str:
    """A tool's data stays whole, as JSON. Only a block that holds nothing but text is taken for that text."""
    if _is_text_block(data):
        return data["text"]
    if isinstance(data, list) and any(map(_is_text_block, data)):
        return "\n".join(map(as_tool_result, data))
    return data if isinstance(data, str) else "" if data is None else json.dumps(data, ensure_ascii=False, default=str)


def _is_text_block(data: Any) -> bool:
    if not (isinstance(data, dict) and isinstance(data.get("text"), str)):
        return False
    filled = {name for name, value in data.items() if value is not None}
    return data.get("type", "text") in ("text", "input_text", "output_text") and filled <= _OF_A_TEXT_BLOCK


def left_out_lines(skipped: Mapping[str, int]) -> list[str]:
    return [f"Left out: {count:,} row{'s' * (count != 1)} where {reason}." for reason, count in skipped.items()]
