"""Which of a row's fields hold its request, its response and its passages."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..conversation import NO_REPLY, unseen
from ..layouts import COLUMN_NAMES, as_optional_text, is_blank
from ..left_out import Unreadable
from ..records import Record, unquote, unquote_mapping
from . import anthropic, deepeval, gemini, open_webui, openai, otel, traces
from .messages import as_source, is_message, read_messages
from .parts import ATTACHMENT, BROKEN_JSON, STORED_ELSEWHERE, by_log_key, filled, log_key, parts_in, said
from .responses import Response

CONVERSATIONS = ("messages", "conversation", "conversations")
REPLIES = (
    "response",
    "output",
    "reply",
    "completion",
    "actual_output",
    "output_text",
    "outputs",
    "response_body",
    "model_output",
)
REFERENCES = ("reference", "expected_output")  # replies that people wrote
# The names below are as `log_key` spells them.
_TURNS = (*CONVERSATIONS, "contents", "turns", "input", "inputs", "userinput", "prompt", "request")
_WRAPPERS = tuple(
    "request requestbody proxyserverrequest body params inputs input modelinput inputbodyjson config chat".split()
)
_INSTRUCTIONS = ("system", "systemprompt", "instructions", "systeminstruction")
_QUESTIONS = tuple(map(log_key, COLUMN_NAMES["question"]))
_CONTEXTS = ("retrievalcontext", *map(log_key, COLUMN_NAMES["context"]))  # DeepEval's `context` is the ideal one
_REPLIES = tuple(map(log_key, REPLIES))
_ELSEWHERE = ("previousresponseid", "previousinteractionid", "cachedcontent")
_CONTINUES = ("previous_response_id", "previous_interaction_id", "conversation", "cached_content")
_CHAT_IDS = ("conversationid", "chatid", "threadid", "dialogueid", "dialogid", "sessionid")
_JSON_TURNS = re.compile(r'.{0,40}\[\s*\{\s*"role"\s*:|\s*[\[{].*?"role": ?"(?:system|user)"', re.DOTALL)
_OF_A_REQUEST = {*_TURNS, *_WRAPPERS, *_INSTRUCTIONS, *_QUESTIONS, *_ELSEWHERE} - {"config", "params"}
_OF_A_LOG = {*_TURNS, *_WRAPPERS, *_REPLIES, "retrievalcontext", "conversationrecord"}


def may_be_logged(record: Mapping[str, Any]) -> bool:
    """A quick test, which spares ordinary rows the reader."""
    return any(map(_is_logged, record))


def has_request(record: Record) -> bool:
    return any(log_key(name) in (*_OF_A_REQUEST, *_CONTEXTS) for name in record)


def _is_logged(name: str) -> bool:
    return log_key(name) in _OF_A_LOG or name.startswith(otel.PREFIXES)


def other_columns(record: Record) -> Record:
    """A row without the request and response that its conversation was read from."""
    return {
        name: value
        for name, value in record.items()
        if log_key(name) not in (*CONVERSATIONS, *_CONTEXTS)
        and not (_is_logged(name) and isinstance(value, dict | list))
    }


def fields_of(record: Record) -> Record:
    """The row's fields by `log_key`, with those of any request that it wraps."""
    attributes = otel.fields(record)
    if otel.is_span(record) and not attributes:
        raise Unreadable("it is a span with no messages")
    fields = traces.decoded(by_log_key(attributes if otel.is_span(record) else record | attributes))
    while name := next((name for name in _WRAPPERS if _is_request(fields.get(name))), None):
        inner = by_log_key(filled(unquote_mapping(fields.pop(name))))
        fields = fields | {key: value for key, value in inner.items() if _is_empty(fields.get(key))}
    if gemini.has_steps(fields):  # the row is an interaction
        fields |= {"response": {"steps": fields["steps"]}} if fields.get("input") else {"messages": fields["steps"]}
    if isinstance(targets := fields.get("targets"), list) and any(map(is_message, targets)):  # MT-RAG
        fields["response"] = targets[:1]
    return fields


def _is_empty(value: Any) -> bool:
    return is_blank(value) or value in ({}, [], "{}")


def _is_request(value: Any) -> bool:
    request = unquote_mapping(value)
    return isinstance(request, dict) and any(log_key(name) in _OF_A_REQUEST for name in request)


def _first(fields: Record, names: Sequence[str]) -> str | None:
    """The first of these fields that is filled, else the first that is there."""
    present = [name for name in names if name in fields]
    return next((name for name in present if not is_blank(fields[name])), present[0] if present else None)


def response_in(fields: Record) -> Response:
    """Beside a column of replies, even an empty one, `answer` is the gold answer."""
    return Response.of(_first(fields, _REPLIES) or _first(fields, ["answer"]), fields)


def turns_in(fields: Record) -> list[Any] | None:
    for name in filter(fields.get, _TURNS):
        match value := unquote(fields[name]):
            case [[dict(), *_] as only]:  # LangSmith's batch of one
                return only
            case list() if name in CONVERSATIONS or any(map(is_message, value)):
                return value
            case list() if name == "contents":
                return [said("user", *value)]
            case [{"type": "text"}, *_] if name == "input":
                return [said("user", *value)]
            case dict() if is_message(value):
                return [value]
            case str() if _JSON_TURNS.match(value):
                raise Unreadable(BROKEN_JSON)
    return None


def chat_id(fields: Record) -> str | None:
    metadata = unquote_mapping(fields.get("metadata"))
    named = by_log_key(metadata) if isinstance(metadata, dict) else {}
    found = (place.get(name) for name in _CHAT_IDS for place in (fields, named))
    return next((str(id_) for id_ in found if not is_blank(id_)), None)


def context_in(fields: Record, response: Response) -> str | list[str] | None:
    """A chain or a graph returns what it retrieved beside its reply."""
    returned = response.value if isinstance(response.value, dict) and response.messages is not None else {}
    merged = filled(fields) if "done" in returned else by_log_key(returned) | filled(fields)
    column = _first(merged, _CONTEXTS) or _first(fields, _CONTEXTS)
    if column is None or deepeval.is_ideal(column, fields):
        return None
    return as_source(merged.get(column))


def one_turn(fields: Record, response: Response, context: str | list[str] | None, is_bare: bool) -> list[Any] | None:
    """For a request that is one text. A `prompt` that holds the context is no question."""
    has_context = context is not None
    names = [*_QUESTIONS, "input"]
    if not has_context:
        names += ["prompt", "contents", "request"]
    elif unseen([context] if isinstance(context, str) else context or [], str(fields.get("prompt"))):
        names.append("prompt")
    asked = next((name for name in names if isinstance(fields.get(name), str | int | float)), None)
    is_batched = "customid" in fields
    is_logged = is_batched or response.messages is not None or not fields.keys().isdisjoint(CONVERSATIONS)
    if is_logged and asked is None and not has_context:
        raise Unreadable("it has no request" if response.value else NO_REPLY)
    if not (response.name or is_batched) or (is_bare and asked in (None, *_QUESTIONS)):
        return None  # a question and a reply alone lack their column of sources, which the user must name
    history = fields.get("chathistory")
    earlier = history if isinstance(history, list) and all(map(is_message, history)) else []
    return [*earlier, said("user", as_optional_text(fields.get(str(asked))))]


def instructions_in(fields: Record, response: Response, is_plain: bool) -> list[Record]:
    """In a row of plain columns, `system` may name a model."""
    given = [fields.get(name) for name in _INSTRUCTIONS if not (is_plain and name == "system")]
    given += map(response.echoed, ("instructions", "system_instruction"))
    return read_messages([_instruction(value) for value in given if value and not is_blank(value)])


def _instruction(value: Any) -> Record:
    """Some APIs keep it outside the turns, as text or as parts."""
    parts = parts_in(value)
    return {"role": "system", "content": parts.get("parts", parts) if isinstance(parts, dict) else parts}


def check_has_history(fields: Record, response: Response, turns: list[Any]) -> None:
    is_continued = any(map(response.echoed, _CONTINUES)) and not fields.get("messages")
    if is_continued or any(map(fields.get, _ELSEWHERE)) or openai.is_stored(fields):
        raise Unreadable(STORED_ELSEWHERE)
    if anthropic.starts_in_summary(turns):
        raise Unreadable("its earlier turns were replaced by a summary")
    if open_webui.lacks_files(turns):
        raise Unreadable(ATTACHMENT)
