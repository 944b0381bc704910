"""What a row holds as the assistant's response: text, or an API's whole object."""

import re
from typing import Any, NamedTuple, Self

from ..conversation import ends_in_reply, with_whole_reply
from ..layouts import is_blank
from ..left_out import Unreadable
from ..records import Record, unquote
from ..spans import as_response
from . import anthropic, bedrock, gemini, langchain, open_webui, openai
from .messages import DOCUMENT, PARTS, converted, is_message, read_messages, role_of
from .parts import BROKEN_JSON, STREAMED, UNKNOWN_RESPONSE, filled, said

_RESPONSES = (bedrock.response, gemini.response, openai.response, langchain.response, anthropic.response)
_AROUND_A_RESULT = {"output", "outputs", "result", "response", "answer", "text", "content", "completion", "body"}
_ABOUT_A_RESULT = {"model", "id", "usage", "stop_reason", "finish_reason", "created"}
_EVENT = re.compile(r"\s*(?:event: \S+\s+)?data: ?\{")
_API_JSON = re.compile(r'\s*[\[{].*?(?:"role": ?"(?:assistant|model)"|"object": ?"(?:chat\.|response))', re.DOTALL)


class Response(NamedTuple):
    name: str | None  # of its field
    value: Any
    messages: list[Any] | None  # None for plain text, and for an unknown shape

    @classmethod
    def of(cls, name: str | None, fields: Record) -> Self:
        if name is None:  # a response may have been merged into its request, or be a batch's `result`
            merged = {key: fields[key] for key in ("choices", "candidates", "role", "content") if key in fields}
            body = fields["result"] if isinstance(fields.get("result"), dict) else merged
            messages = response_messages(body)
            return cls("response", body, messages) if any(map(is_message, messages or ())) else cls(None, None, None)
        body = unquote(fields[name])
        if isinstance(body, str) and _EVENT.match(body):
            raise Unreadable(STREAMED)
        if isinstance(body, str) and _API_JSON.match(body):
            raise Unreadable(BROKEN_JSON)
        if isinstance(body, str) and open_webui.BLOCK.search(body):
            return cls(name, body, [said("assistant", body)])
        messages = response_messages(body)
        is_from_api = any(map(role_of, messages)) if messages else messages == [] and isinstance(body, dict)
        if isinstance(fields[name], str) and not is_from_api:  # JSON that the assistant wrote is its reply
            return cls(name, fields[name], None)
        return cls(name, body, messages)

    def echoed(self, name: str) -> Any:
        """An object of the Responses or the Interactions API repeats parts of its request."""
        is_whole = isinstance(self.value, dict) and ("status" in self.value or self.value.get("object") == "response")
        return self.value.get(name) if is_whole else None

    def after(self, history: list[Record]) -> list[Record]:
        """The history, with what the response adds to it."""
        is_text = not isinstance(self.value, dict | list)
        if self.messages is not None:
            added = read_messages(self.messages, joins_turns=True)
        elif ends_in_reply(history) and not (is_text and self.name == "response"):
            return _with_whole_reply(history)  # beside which a column such as `answer` is more likely the gold one
        elif not is_text:
            raise Unreadable(UNKNOWN_RESPONSE)
        else:  # as it was written, since offsets count from its first character
            added = [] if is_blank(self.value) else [{"role": "assistant", "content": as_response(self.value)}]
        # It may repeat the end of its request, as a graph's state or a copy of the reply does.
        if added and added == _with_whole_reply(history)[-1:]:
            return _with_whole_reply(history)
        repeated = overlap(history, added)
        if not repeated and history and history[-1]["role"] == "user" and history[-1] in added:  # a checkpointer's
            return [message for message in history if message not in added] + added
        added = added[repeated:]
        if not added:
            return _with_whole_reply(history)
        if self.messages and len(added) == 1 and ends_in_reply(history) and ends_in_reply(added):  # a prefill
            return [*history[:-1], {**added[0], "content": history[-1]["content"] + added[0]["content"]}]
        return history + added


def _with_whole_reply(history: list[Record]) -> list[Record]:
    """The sources of a reply's later messages go before its first."""
    start = len(history)
    while start and (history[start - 1]["role"] == DOCUMENT or ends_in_reply([history[start - 1]])):
        start -= 1
    return with_whole_reply(history[:start] + sorted(history[start:], key=lambda turn: turn["role"] != DOCUMENT))


def overlap(earlier: list[Any], later: list[Any]) -> int:
    """How many turns at the start of `later` repeat the end of `earlier`."""
    sizes = range(min(len(earlier), len(later)), 0, -1)
    return next((size for size in sizes if earlier[-size] == later[0] and earlier[-size:] == later[:size]), 0)


def response_messages(value: Any) -> list[Any] | None:
    """The messages in an API's response, not yet read. `None` if it is in no known shape."""
    if is_message(value):
        return [value]
    if isinstance(value, list):
        if value and all(converted(PARTS, block) is not None for block in value) and not all(map(is_message, value)):
            return [said("assistant", *value)]
        if sum(isinstance(item, dict) and "candidates" in item for item in value) > 1:
            raise Unreadable(STREAMED)
        inner = [[item] if is_message(item) else response_messages(item) for item in value]
        return None if None in inner else [message for messages in inner for message in messages or ()]
    if not isinstance(value, dict):
        return None
    fields = filled(value)
    names = fields.keys() - _ABOUT_A_RESULT
    body = converted(_RESPONSES, fields)
    if body is None and len(names) == 1 and names <= _AROUND_A_RESULT:
        body = fields[names.pop()]  # tracing tools wrap what a function returned
    if isinstance(body, str):
        return [said("assistant", body)]
    if body is None:
        return [] if fields.get("error") or "tool_calls" in fields else None
    found = response_messages(body)
    return body if found is None and isinstance(body, list) else found  # reading them then names what is unknown
