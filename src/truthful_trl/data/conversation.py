"""The record that every log becomes: OpenAI-style messages, the reply to them, and their sources."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..text.sentences import Sentence, split_sentences
from .records import Record

LOGGED_SOURCES = "logged_sources"  # the column with a conversation's evidence, beside any `context`
NO_REPLY, NO_SOURCE = "it has no reply", "it has no source to check against"
NO_CONVERSATION = "it holds no conversation"
_EMPTY_RESULT = "The tool returned nothing."
_MAX_QUESTION = 500  # characters; a longer turn is mostly its source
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

    @property
    def question(self) -> str:
        return next((m["content"] for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def short_question(self) -> str:
        """Without a text that was pasted around it."""
        if len(self.question) <= _MAX_QUESTION or (self.is_flat and self.context is not None):
            return self.question
        sentences = split_sentences(self.question)
        return " ".join(sentence.text for sentence in _asked(sentences) or sentences[-1:])

    @property
    def passages(self) -> list[str]:
        return [text for text in (*_listed(self.context), *self.documents) if text.strip()]

    def sources(self) -> list[str]:
        """What may support the reply. The assistant's earlier turns may not, or a repeated invention would pass."""
        sources, has_source = self.passages, bool(self.passages)
        for role, text in ((message["role"], message["content"]) for message in self.messages):
            if role in ("system", "tool"):
                sources, has_source = [*sources, text.strip() or _EMPTY_RESULT], True
            elif role == "user" and not (self.is_flat and self.context is not None):
                sentences = split_sentences(text)
                has_source |= len(text) > _MAX_QUESTION or len(sentences) > 1
                for sentence in reversed(_asked(sentences)):  # a question is no evidence for its own answer
                    text = text[: sentence.start] + text[sentence.end :]
                sources.append(text.strip())
        return list(dict.fromkeys(filter(None, sources))) if has_source else []

    def prompt(self) -> list[Record]:
        """The messages, with any passage that they lack in the system's, so that a policy sees all the evidence."""
        messages = [{**message, "content": message["content"].strip()} for message in self.messages]
        if unseen := [text for text in self.passages if not any(text in m["content"] for m in messages)]:
            first = [messages.pop(0)["content"]] if messages and messages[0]["role"] == "system" else []
            messages.insert(0, {"role": "system", "content": "\n\n".join(first + unseen)})
        return messages


def _asked(sentences: list[Sentence]) -> list[Sentence]:
    return [sentence for sentence in dict.fromkeys(sentences[:1] + sentences[-1:]) if sentence.text.endswith("?")]


def _listed(context: Any) -> list[str]:
    """A stock trainer's column may hold anything."""
    return [] if context is None else list(map(str, context)) if isinstance(context, list | tuple) else [str(context)]


def sources_of(row: Mapping[str, Any]) -> list[str]:
    passages = _listed(row.get("context"))
    return passages + [text for text in _listed(row.get(LOGGED_SOURCES)) if text not in passages]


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
    return [f"Left out: {count:,} rows where {reason}." for reason, count in skipped.items()]
