"""Spans with OpenTelemetry's GenAI attributes, or with those of the instrumentations that came before them."""

import re
from collections import defaultdict
from typing import Any

from ..layouts import is_blank
from ..left_out import Unreadable
from ..records import Record, unquote, unquote_list
from .parts import BROKEN_JSON, REDACTED, Parts, Result, filled, first_value, parts_in

# A conversation's field, and the attributes that may hold it.
_FIELDS = {
    "system": ("gen_ai.system_instructions",),
    "messages": ("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages"),
    "response": ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages"),
}
_ABOUT_A_REPLY = {
    "finish_reasons": "gen_ai.response.finish_reasons",
    "finish_reason": "llm.finish_reason",
    "conversation_id": "gen_ai.conversation.id",
    "session_id": "session.id",
}
PREFIXES = ("gen_ai", "llm.input_messages", "attributes")
_MOST_ATTRIBUTES = 128  # which an SDK keeps by default
_NUMBERED = re.compile(r"(?:llm\.input_messages|gen_ai\.prompt)\.(\d+)\.")


def part(block: Record) -> Parts | None:
    match block:
        case {"type": "text", "content": str(text)}:
            return [text]
        case {"message_content": {"type": "text", "text": str(text)}}:  # OpenInference
            return [text]
        case {"type": "tool_call_response" | "server_tool_call_response" as kind}:
            return [Result(first_value(block, "response", "result", kind), block.get("id"))]
    return None


def spans_in(record: Record) -> list[Record] | None:
    """The spans of one OTLP export."""
    if not isinstance(resources := record.get("resourceSpans"), list):
        return None
    scopes = (scope for resource in resources for scope in resource.get("scopeSpans", ()))
    return [span for scope in scopes for span in scope.get("spans", ())]


def is_span(record: Record) -> bool:
    ids = record["context"] if isinstance(record.get("context"), dict) else ()
    return "attributes" in record and bool({*record, *ids} & {"spanId", "span_id"})


def fields(record: Record) -> Record:
    if not any(name.startswith(PREFIXES) for name in record):
        return {}
    attributes = unquote(record.get("attributes"))
    if isinstance(attributes, list):
        attributes = _value({"kvlistValue": {"values": attributes}})
    flat = {name.removeprefix("attributes."): value for name, value in record.items()}
    attributes = attributes if isinstance(attributes, dict) else {}
    tree = _nested(flat | attributes)
    found = {
        field: value
        for field, paths in _FIELDS.items()
        for path in reversed(paths)
        if not is_blank(value := _at(tree, path))
    }
    if found and _has_lost_attributes(flat, attributes):
        raise Unreadable(REDACTED)
    for field, role in (("messages", "user"), ("response", "assistant")):
        if isinstance(messages := unquote_list(found.get(field)), list):
            # Of the output's messages, each is one choice.
            found[field] = [_message(item, role) for item in (messages[:1] if field == "response" else messages)]
        elif str(messages).lstrip().startswith("[{"):
            raise Unreadable(BROKEN_JSON)
    about = {field: _at(tree, path) for field, path in _ABOUT_A_REPLY.items()}
    return {"response": None, **filled(about), **found} if found else {}


def _has_lost_attributes(span: Record, attributes: Record) -> bool:
    """Not every export counts them. The span is then full, or its messages' numbers have a gap."""
    dropped = span.get("droppedAttributesCount") or span.get("dropped_attributes_count")
    numbers = {int(found[1]) for name in span | attributes if (found := _NUMBERED.match(name))}
    has_gap = numbers != set(range(len(numbers)))
    return dropped not in (None, "", 0, "0") or len(attributes) == _MOST_ATTRIBUTES or has_gap


def _message(item: Record, role: str) -> Record:
    message = _nested(item).get("message", item)
    if "content" not in message:
        return message
    return {"role": role, **message, "content": parts_in(message["content"])}


def _at(node: Any, dotted_path: str) -> Any:
    for name in dotted_path.split("."):
        node = node.get(name) if isinstance(node, dict) else None
    return node


def _value(typed: Record) -> Any:
    """OTLP wraps each value in its type."""
    match typed:
        case {"kvlistValue": dict(inner)}:
            return {pair["key"]: _value(pair["value"]) for pair in inner.get("values", ())}
        case {"arrayValue": dict(inner)}:
            return list(map(_value, inner.get("values", ())))
    return next(iter(typed.values()), None)


def _nested(flat: Record) -> Any:
    """`{"a.0.b": 1}` is `{"a": [{"b": 1}]}`."""
    groups: dict[str, Record] = defaultdict(dict)
    for name, value in flat.items():
        head, _, rest = name.partition(".")
        if not is_blank(value):
            groups[head][rest] = value
    tree = {head: group[""] if group.keys() == {""} else _nested(group) for head, group in groups.items()}
    return [tree[index] for index in sorted(tree, key=int)] if tree and all(map(str.isdigit, tree)) else tree
