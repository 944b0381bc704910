"""Read a server's reply strictly. Nothing is repaired: a guess at a broken verdict would become a reward."""

import json
import re
from typing import Any

import httpx2

_CLOSING = re.compile(r"\s*(?:```)?\s*\.?\s*")


class BadResponse(httpx2.TransportError):
    """The server did not answer with a chat completion. As a transport error, it is retried by the SDK."""


class BadVerdict(Exception):
    """The model answered, but not with a verdict. In the message, `{role}` stands for the settings' prefix."""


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
    final = content.rpartition("</think>")[2]
    return "" if "<think>" in final else final


def read_reasoning(body: dict[str, Any]) -> str:
    """Servers give it in a field of its own, or leave it in the content."""
    message = body["choices"][0]["message"]
    inline = message["content"].rpartition("</think>")[0].replace("<think>", "")
    return str(message.get("reasoning") or message.get("reasoning_content") or inline).strip()


def read_verdict(body: dict[str, Any]) -> dict[str, Any]:
    """The JSON object with which the model ends."""
    final = read_text(body)
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    position = 0
    while (start := final.find("{", position)) >= 0:
        try:
            value, position = decoder.raw_decode(final, start)
        except (ValueError, RecursionError):
            break  # an object inside a broken one is no verdict
        if _CLOSING.fullmatch(final, position):
            return value
    raise BadVerdict("the reply does not end in a JSON verdict")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return dict(pairs)
