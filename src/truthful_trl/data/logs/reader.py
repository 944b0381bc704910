"""A row of any log to its conversation."""

from dataclasses import replace

from ..conversation import CONVERSATION, NO_REPLY, Conversation, Source
from ..left_out import Unreadable
from ..records import Record, unquote, unquote_list, well_formed
from ..wording import TOOLS, WEIGHT
from . import deepeval, traces
from .endings import CUT_OFF, is_cut_off
from .fields import (
    CONVERSATIONS,
    REFERENCES,
    REPLIES,
    chat_id,
    check_has_history,
    context_in,
    fields_of,
    instructions_in,
    one_turn,
    response_in,
    turns_in,
)
from .messages import DOCUMENT, REASONING, as_source, read_messages, role_of
from .parts import HIDDEN_RESULT, log_key, said
from .redactions import check_is_whole
from .tools import is_definition, offered_tools


def is_chat_alone(record: Record) -> bool:
    """Whether a row has only turns, and ends in the user's. A reply, even an empty one, is about the last turn."""
    kinds = (*CONVERSATIONS, "contents", "turns", "chat")
    chats = [unquote_list(value) for name, value in record.items() if log_key(name) in kinds]
    if any(isinstance(chat, list) and chat and role_of(chat[-1]) == "assistant" for chat in chats):
        return False
    names = set(map(log_key, record))
    replies = {*map(log_key, (*REPLIES, *REFERENCES)), "answer", "choices", "candidates", "result", "targets"}
    return bool(chats) and not names & replies


def read_conversation(record: Record, answer_is_reply: bool = True) -> Conversation | None:
    """`None` for a row that is no log's. Raises `Unreadable` for one that is, and cannot be read whole."""
    try:
        if stored := _stored(record):
            return stored
        fields = fields_of(record)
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


def _conversation(fields: Record) -> Conversation | None:
    if fields.get("level") == "ERROR":  # Langfuse, whose output is then the error's text
        raise Unreadable(NO_REPLY)
    if traces.is_other_step(fields):
        raise Unreadable("it is a step of a trace, and not a model's call")
    turns = turns_in(fields)
    response = response_in(fields)
    context = context_in(fields, response)
    is_plain = not turns and context is not None and response.messages is None
    instructions = instructions_in(fields, response, is_plain)
    tools = read_messages([said("assistant", *deepeval.sources(fields))])
    is_traced = traces.has_sources(fields)
    is_bare = context is None and not (instructions or tools or is_traced)
    is_flat = not (turns or tools or instructions or is_traced) and (
        context is not None or (is_bare and response.messages is None)
    )
    turns = turns or one_turn(fields, response, context, is_bare)
    if turns is None:
        return None
    check_has_history(fields, response, turns)
    defined = [turn["content"] for turn in turns if is_definition(turn)]
    history = read_messages([turn for turn in turns if not is_definition(turn)])
    first = [message for n, message in enumerate(instructions) if message not in (*instructions[:n], *history)]
    read = traces.with_sources(response.after(first + history + tools), fields, read_conversation)
    conversation = _with_reply(read, context, is_flat)
    check_is_whole(conversation)
    listed = turns[0].get(TOOLS) if isinstance(turns[0], dict) else None
    offered = offered_tools(fields) or offered_tools({"tools": listed or [*map(unquote, defined)]})
    flaw = CUT_OFF if is_cut_off({**fields, "turns": turns, "response": response.value}) else None
    if WEIGHT in (conversation.reply or ()) or fields.get(WEIGHT) in (0, "0"):
        flaw = "its reply has the weight 0, or is a broken call"
    return replace(conversation, tools=well_formed(offered), chat=chat_id(fields), flaw=flaw)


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
