"""A question for a served model, and its reply, read strictly: a guess at a broken verdict would become a reward."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import httpx2

from ...text.answers import end_of_braces
from ...text.normalize import without_surrogates
from ...text.reasoning import split_reasoning

_OPENING = re.compile(r'\{\s*"[^"\n{}]*"\s*:')  # any other brace is prose
_CLOSING = re.compile(r"\s*+(?:```)?\s*+\.?\s*+")


class BadResponse(httpx2.TransportError):
    """The server did not answer with a chat completion. As a transport error, it is retried by the SDK."""


class BadVerdict(Exception):
    """The model answered, but not with a verdict. In the message, `{role}` stands for the settings' prefix."""


class Written(Enum):
    """A field that the model writes freely."""

    TEXT = "text"
    TEXTS = "a list of texts"


@dataclass(frozen=True)
class Request:
    """A prompt whose reply must be a JSON object with these fields, each written or one of its allowed values.

    With no fields, the reply is prose, which is returned as the field "text".
    """

    system: str
    user: str
    fields: Mapping[str, Sequence[str] | Written] | None = None
    keeps_reasoning: bool = False  # in prose, between think tags

    def messages(self) -> list[dict[str, str]]:
        turns = {"system": self.system, "user": self.user}
        return [{"role": role, "content": content} for role, content in turns.items() if content]

    def response_format(self) -> dict[str, Any]:
        if self.fields is None:
            return {}
        schema = {
            "type": "object",
            "properties": {name: _schema_of(kind) for name, kind in self.fields.items()},
            "required": list(self.fields),
            "additionalProperties": False,
        }
        named = {"name": "verdict", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def read(self, response: dict[str, Any]) -> dict[str, Any]:
        if self.fields is not None:
            return self.validated(read_verdict(response))
        text = read_text(response)
        reasoning = read_reasoning(response) if self.keeps_reasoning else ""
        return self.validated({"text": f"<think>\n{reasoning}\n</think>\n\n{text.strip()}" if reasoning else text})

    def validated(self, reply: Mapping[str, Any]) -> dict[str, Any]:
        """Servers may ignore a schema. A remark beside the verdict does no harm, but a verdict too many does."""
        fields = self.fields or {"text": Written.TEXT}
        values = {name: _value_of(reply.get(name), kind) for name, kind in fields.items()}
        choices = [choice for kind in fields.values() if not isinstance(kind, Written) for choice in kind]
        if None in values.values() or any(_value_of(reply[name], choices) for name in reply.keys() - fields.keys()):
            raise BadVerdict("the reply's JSON does not have the fields and values that were asked for")
        return values


def _schema_of(kind: Sequence[str] | Written) -> dict[str, Any]:
    if kind is Written.TEXTS:
        return {"type": "array", "items": {"type": "string"}}
    return {"type": "string"} if isinstance(kind, Written) else {"type": "string", "enum": list(kind)}


def _value_of(value: Any, kind: Sequence[str] | Written) -> Any:
    """The normalised value, or `None` if it is not of this kind."""
    if kind is Written.TEXTS:
        texts = [_value_of(item, Written.TEXT) for item in value] if isinstance(value, list) else [None]
        return None if None in texts else texts
    text = without_surrogates(value).strip() if isinstance(value, str) else ""
    if isinstance(kind, Written):
        return text or None
    return text.lower() if text.lower() in kind else None


def read_response(text: str) -> dict[str, Any]:
    """The response's body, checked as far as its first message."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        kind = "HTML" if text.lstrip().startswith("<") else "broken JSON"
        raise BadResponse(f"the server answered with {kind}, not a chat completion") from None
    match body:
        case {"choices": [{"message": dict()}, *_]}:
            return body
    raise BadResponse("the server's answer has no choices")


def read_text(body: dict[str, Any]) -> str:
    """What the model says after any reasoning; nothing, if the reasoning never closes."""
    choice = body["choices"][0]
    if choice.get("finish_reason") == "length":
        raise BadVerdict("the reply was cut off at the token limit; raise `{role}_max_tokens` or turn thinking off")
    content = choice["message"].get("content")
    if choice.get("finish_reason") == "content_filter" or not isinstance(content, str) or not content.strip():
        raise BadVerdict("the reply has no content")
    return split_reasoning(content)[1]


def read_reasoning(body: dict[str, Any]) -> str:
    """Servers give it in a field of its own, or leave it in the content."""
    message = body["choices"][0]["message"]
    inline = split_reasoning(message["content"])[0]
    return str(message.get("reasoning") or message.get("reasoning_content") or inline).strip()


def read_verdict(body: dict[str, Any]) -> dict[str, Any]:
    """The JSON object with which the model ends."""
    final = read_text(body)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    position = 0
    while opening := _OPENING.search(final, position):
        try:
            value, position = decoder.raw_decode(final, opening.start())
        except (ValueError, RecursionError):
            # Such as the format, quoted back. If it is not closed, all that follows lies in a broken object.
            if (end := end_of_braces(final, opening.start())) is None:
                break
            position = end
        else:
            if _CLOSING.fullmatch(final, position):
                return value
    raise BadVerdict("the reply does not end in a JSON verdict")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)
