"""A row of any log to its conversation: find the request and the response, and read their messages."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..conversation import CONVERSATION, NO_REPLY, Conversation, Source, unseen
from ..layouts import COLUMN_NAMES, as_optional_text, is_blank
from ..left_out import Unreadable
from ..records import Record, unquote, unquote_list, unquote_mapping, well_formed
from ..wording import TOOLS, WEIGHT
from . import anthropic, deepeval, gemini, open_webui, openai, otel, traces
from .endings import CUT_OFF, is_cut_off
from .messages import DOCUMENT, REASONING, as_source, is_assistants, is_message, read_messages
from .parts import (
    ATTACHMENT,
    BROKEN_JSON,
    HIDDEN_RESULT,
    STORED_ELSEWHERE,
    by_log_key,
    filled,
    log_key,
    parts_in,
    said,
)
from .redactions import check_is_whole
from .responses import Response
from .tools import is_definition, offered_tools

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
_SHARE_KEPT = 0.6  # of an edited reply's words, which the model wrote
_JSON_TURNS = re.compile(r'.{0,40}\[\s*\{\s*"role"\s*:|\s*[\[{].*?"role": ?"(?:system|user)"', re.DOTALL)
_OF_A_REQUEST = {*_TURNS, *_WRAPPERS, *_INSTRUCTIONS, *_QUESTIONS, *_ELSEWHERE} - {"config", "params"}
_OF_A_LOG = {*_TURNS, *_WRAPPERS, *_REPLIES, "retrievalcontext", "conversationrecord"}


def may_be_logged(record: Mapping[str, Any]) -> bool:
    """A quick test, which spares ordinary rows the reader."""
    return any(map(_is_logged, record))


def has_request(record: Record) -> bool:
    return any(log_key(name) in (*_OF_A_REQUEST, *_CONTEXTS) for name in record)


def is_chat_alone(record: Record) -> bool:
    """Whether a row has only turns, and ends in the user's. A reply, even an empty one, is about the last turn."""
    kinds = (*CONVERSATIONS, "contents", "turns", "chat")
    chats = [unquote_list(value) for name, value in record.items() if log_key(name) in kinds]
    if any(isinstance(chat, list) and chat and is_assistants(chat[-1]) for chat in chats):
        return False
    names = set(map(log_key, record))
    replies = {*_REPLIES, *map(log_key, REFERENCES), "answer", "choices", "candidates", "result", "targets"}
    return bool(chats) and not names & replies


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


def read_conversation(record: Record, answer_is_reply: bool = True) -> Conversation | None:
    """`None` for a row that is no log's. Raises `Unreadable` for one that is, and cannot be read whole."""
    try:
        if stored := _stored(record):
            return stored
        if not (traced := otel.fields(record)) and otel.is_span(record):
            raise Unreadable("it is a span with no messages")
        fields = _fields(traced if otel.is_span(record) else record | traced)
        if not answer_is_reply:
            fields.pop("answer", None)
        return _conversation(fields)
    except (AttributeError, KeyError, TypeError):  # a known part, with something else in it than its provider puts
        raise Unreadable("one of its messages is malformed") from None


def _stored(row: Record) -> Conversation | None:
    """The record in a row that was read before, unless its `prompt` or `question` has been edited since."""
    if not row.get(CONVERSATION):
        return None
    try:
        context = None if row.get("context") is None else as_source(row["context"])
        conversation = Conversation.of(row | {"context": context})
    except ValueError:
        raise Unreadable(f"its `{CONVERSATION}` is broken or cut short") from None
    if isinstance(prompt := unquote_list(row.get("prompt")), list):
        if _spoken(prompt) != _spoken(conversation.prompt()):
            return None
    elif conversation.is_flat and not prompt and row.get("question") != conversation.question:
        return None
    known = ("", conversation.reply_text, *map(row.get, REFERENCES))
    if isinstance(text := row.get("completion"), str) and text.strip() not in known:
        return replace(conversation, reply={"role": "assistant", "content": text}, flaw=None)
    return conversation


def _spoken(messages: list[Record]) -> list[tuple[str, str]]:
    return [(message["role"], message["content"]) for message in messages]


def _fields(record: Record) -> Record:
    """The row's fields, with those of any request that it wraps."""
    fields = traces.decoded(by_log_key(record))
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


def _turns(fields: Record) -> list[Any] | None:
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


def _conversation(fields: Record) -> Conversation | None:
    if fields.get("level") == "ERROR":  # Langfuse, whose output is then the error's text
        raise Unreadable(NO_REPLY)
    if traces.is_other_step(fields):
        raise Unreadable("it is a step of a trace, and not a model's call")
    # Beside a column of replies, even an empty one, `answer` is the gold answer.
    turns = _turns(fields)
    response = Response.of(_first(fields, _REPLIES) or _first(fields, ["answer"]), fields)
    context = _context(fields, response)
    is_plain = not turns and context is not None and response.messages is None  # where `system` may name a model
    given = [fields.get(name) for name in _INSTRUCTIONS if not (is_plain and name == "system")]
    given += map(response.echoed, ("instructions", "system_instruction"))
    instructions = read_messages([_instruction(value) for value in given if value and not is_blank(value)])
    tools = read_messages([said("assistant", *deepeval.sources(fields))])
    is_traced = any(traces.retrieved(fields, with_tools=True)) or bool(traces.model_calls(fields))
    is_bare = context is None and not (instructions or tools or is_traced)
    is_flat = not (turns or tools or instructions or is_traced) and (
        context is not None or (is_bare and response.messages is None)
    )
    turns = turns or _one_turn(fields, response, context, is_bare)
    if turns is None:
        return None
    _check_has_history(fields, response, turns)
    defined = [turn["content"] for turn in turns if is_definition(turn)]
    history = read_messages([turn for turn in turns if not is_definition(turn)])
    first = [message for n, message in enumerate(instructions) if message not in (*instructions[:n], *history)]
    conversation = _with_reply(_with_traced(response.after(first + history + tools), fields), context, is_flat)
    check_is_whole(conversation)
    listed = turns[0].get(TOOLS) if isinstance(turns[0], dict) else None
    offered = offered_tools(fields) or offered_tools({"tools": listed or [*map(unquote, defined)]})
    flaw = CUT_OFF if is_cut_off({**fields, "turns": turns, "response": response.value}) else None
    if WEIGHT in (conversation.reply or ()) or fields.get(WEIGHT) in (0, "0"):
        flaw = "its reply has the weight 0, or is a broken call"
    return replace(conversation, tools=well_formed(offered), chat=_chat_id(fields), flaw=flaw)


def _check_has_history(fields: Record, response: Response, turns: list[Any]) -> None:
    is_continued = any(map(response.echoed, _CONTINUES)) and not fields.get("messages")
    if is_continued or any(map(fields.get, _ELSEWHERE)) or openai.is_stored(fields):
        raise Unreadable(STORED_ELSEWHERE)
    if anthropic.starts_in_summary(turns):
        raise Unreadable("its earlier turns were replaced by a summary")
    if open_webui.lacks_files(turns):
        raise Unreadable(ATTACHMENT)


def _with_traced(read: list[Record], fields: Record) -> list[Record]:
    """With what a trace's steps retrieved, and the sources of the call that wrote its reply."""
    if not read or read[-1]["role"] != "assistant":
        return read
    reply = read[-1]["content"].strip()
    found = list(traces.retrieved(fields, with_tools=all(message["role"] != "tool" for message in read)))
    if calls := traces.model_calls(fields):
        writers = _writers(calls, reply)
        sources = [source.text for writer in writers for source in writer.sources]
        found += unseen(sources, " ".join(m["content"] for m in read[:-1])) if writers else [""]
    # An agent may give its reply through a tool.
    return [*read[:-1], *({"role": DOCUMENT, "content": text} for text in found if text.strip() != reply), read[-1]]


def _writers(calls: list[Record], reply: str) -> list[Conversation]:
    """The calls that gave this reply. An application may edit it, as by adding citations."""
    readable: list[Conversation] = []
    for call in calls:
        with suppress(Unreadable):  # if it is the writer, the caller finds none
            readable += filter(None, [read_conversation(call)])
    exact = [call for call in readable if call.reply_text == reply]
    return exact or [call for call in readable if _is_edit(reply, call.reply_text)][-1:]


def _is_edit(reply: str, written: str) -> bool:
    reply_words = _distinct_words(reply)
    kept = reply_words & _distinct_words(written)
    return len(kept) > _SHARE_KEPT * len(reply_words)


def _distinct_words(text: str) -> set[str]:
    """Without numbers, which citations add."""
    return set(re.findall(r"[^\W\d]+", text.casefold()))


def _chat_id(fields: Record) -> str | None:
    metadata = unquote_mapping(fields.get("metadata"))
    named = by_log_key(metadata) if isinstance(metadata, dict) else {}
    found = (place.get(name) for name in _CHAT_IDS for place in (fields, named))
    return next((str(id_) for id_ in found if not is_blank(id_)), None)


def _context(fields: Record, response: Response) -> str | list[str] | None:
    """A chain or a graph returns what it retrieved beside its reply."""
    returned = response.value if isinstance(response.value, dict) and response.messages is not None else {}
    merged = filled(fields) if "done" in returned else by_log_key(returned) | filled(fields)
    column = _first(merged, _CONTEXTS) or _first(fields, _CONTEXTS)
    if column is None or deepeval.is_ideal(column, fields):
        return None
    return as_source(merged.get(column))


def _one_turn(fields: Record, response: Response, context: str | list[str] | None, is_bare: bool) -> list[Any] | None:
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


def _instruction(value: Any) -> Record:
    """Some APIs keep it outside the turns, as text or as parts."""
    parts = parts_in(value)
    return {"role": "system", "content": parts.get("parts", parts) if isinstance(parts, dict) else parts}


def _with_reply(read: list[Record], context: str | list[str] | None, is_flat: bool) -> Conversation:
    messages: list[Record] = []
    documents: list[Source] = []
    for message in read:
        if message["role"] != DOCUMENT:
            messages.append(message)
        elif message["content"]:
            documents.append(Source(message["content"], "context", len(messages), f"document {len(documents) + 1}"))
    if not messages:
        raise Unreadable(NO_REPLY)
    reply = messages.pop() if messages[-1]["role"] == "assistant" else None
    calls = sum(len(message.get("tool_calls", ())) for message in messages)
    results = sum(message["role"] == "tool" for message in messages)
    if (calls > results or _only_names_a_source(read)) and not (context or documents):
        raise Unreadable(HIDDEN_RESULT)
    messages = [{name: value for name, value in m.items() if name not in REASONING} for m in messages]
    return Conversation(messages, reply, context, is_flat=is_flat).with_sources(documents)


def _only_names_a_source(read: list[Record]) -> bool:
    """Whether the assistant cites something in an exchange in which no tool returned anything."""
    exchange = 0
    citing = set()
    with_results = set()
    for message in read:
        if message["role"] == "user":
            exchange += 1
        elif message["role"] == "tool":
            with_results.add(exchange)
        elif message["role"] == DOCUMENT and not message["content"]:
            citing.add(exchange)
    return bool(citing - with_results)
