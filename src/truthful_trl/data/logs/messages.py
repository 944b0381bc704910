"""Any provider's messages to OpenAI-style messages. What no converter knows is never guessed at."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from ...core.errors import InputError
from ..layouts import PASSAGE_TEXTS, as_context
from ..left_out import Unreadable
from ..records import Record, as_tool_result, column_key, unquote_list, unquote_mapping, well_formed
from ..wording import WEIGHT
from . import ai_sdk, anthropic, bedrock, deepeval, gemini, langchain, open_webui, openai, otel
from .parts import (
    ATTACHMENT,
    HIDDEN_RESULT,
    NAMED_SOURCE,
    STREAMED,
    Call,
    Document,
    Parts,
    Result,
    by_log_key,
    filled,
    first_value,
    is_attachment,
)

DOCUMENT = "document"  # a role, until the reader takes such messages out
PARTS = (openai.part, anthropic.part, gemini.part, bedrock.part, ai_sdk.part, otel.part, langchain.part)
_MESSAGES = (langchain.message, gemini.message, openai.message)
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "bot", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), "tool"),
}
_MEDIA = re.compile(r"image|audio|video|file|document|blob|media|inline_?data|^uri$", re.IGNORECASE)
_OF_A_SEARCH = re.compile(r"(?:^|_)(?:title|type|idx?|score|rank|distance|embedding|vector|supporting)$")
_CIPHERTEXT = re.compile(r"""encrypted_?(?:content|stdout)\\?["']: ?\\?["']""", re.IGNORECASE)
REASONING = ("reasoning_content", "thinking", "reasoning")


def converted(converters: Sequence[Callable[[Record], Any]], value: Any) -> Any:
    found = (convert(filled(value)) for convert in converters) if isinstance(value, dict) else ()
    return next((result for result in found if result is not None), None)


def _unknown(what: str, name: object) -> Unreadable:
    return Unreadable(f"it has an unknown {what}, {str(name)[:40]!r}")


def _kind(value: Any) -> str:
    fields = filled(value) if isinstance(value, dict) else {"type": type(value).__name__}
    return str(fields.get("type") or ", ".join(fields))


def _with_role(value: Any) -> Record | None:
    match filled(value):
        case {"role": _} as message:
            return message
        case {"from": "function_call", "value": call}:  # LLaMA-Factory's ShareGPT
            return {"role": "assistant", "function_call": unquote_mapping(call)}
        case {"from": role, "value": content} as message:  # ShareGPT
            return {"role": role, "content": content, "weight": message.get("weight")}
        case {"speaker": role, "text": content} | [str(role), content]:  # MT-RAG; LangChain's pairs
            return {"role": role, "content": content}
    return converted(_MESSAGES, value)


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and _with_role(value) is not None


def holds_messages(value: Any) -> bool:
    return isinstance(turns := unquote_list(value), list) and any(map(is_message, turns))


def role_of(value: Any) -> str | None:
    """`None` for what is no message, or has an unknown role."""
    message = _with_role(value) if isinstance(value, dict) else None
    return None if message is None else _role_of(message)


def _role_of(message: Record) -> str | None:
    return _ROLES.get(str(message["role"]).strip().lower())


def read_messages(values: Sequence[Any], joins_turns: bool = False) -> list[Record]:
    """With `joins_turns`, the assistant's messages in a row are one, as they are within one response."""
    messages: list[Record] = []
    if any(langchain.is_chunk(first) and langchain.is_chunk(second) for first, second in pairwise(values)):
        raise Unreadable(STREAMED)
    items = (item for value in values for item in open_webui.items(value))
    for message in (message for value in items for message in _read_message(value, messages)):
        last = messages[-1] if messages else {}
        if last.get("role") == message["role"] == "assistant" and (joins_turns or not message["content"]):
            calls = [*last.get("tool_calls", ()), *message.get("tool_calls", ())]
            last["content"] = _joined([last["content"], message["content"]], "\n\n")
            last |= filled({"tool_calls": calls or None, WEIGHT: message.get(WEIGHT)})
        else:
            messages.append(message)
    return messages


def _called_last(messages: list[Record]) -> list[str]:
    caller = next((message for message in reversed(messages) if message["role"] != "tool"), {})
    return [call["function"]["name"] for call in caller.get("tool_calls", ())]


def _read_message(value: Any, earlier: list[Record]) -> Iterator[Record]:
    if (message := _with_role(value)) is None:
        raise _unknown("kind of message", _kind(value))
    if _role_of(message) is None and message["role"] in _called_last(earlier):  # Langfuse names the tool there
        message = message | {"role": "tool", "name": message["role"]}
    if (role := _role_of(message)) is None:
        raise _unknown("role", message["role"])
    if message.get("phase") == "commentary":  # what an agent says while it works
        return
    content = first_value(message, "parts", "content", "contents", "text", "refusal")
    parts = _tool_parts(message, content) if role == "tool" else _parts(message, content)
    parts.sort(key=lambda part: part is not NAMED_SOURCE)  # a citation does not divide a reply
    # A tool's result divides a turn: what follows it was written after it.
    for kind, run in groupby(parts, lambda part: type(part) if isinstance(part, Result | Document) else str):
        group: list[Any] = list(run)
        if kind is str:
            yield from _turn(role, group, message)
        elif kind is Result:
            yield from map(_tool_message, group)
        else:
            yield from ({"role": DOCUMENT, "content": document.text} for document in group)


def _parts(message: Record, content: Any) -> Parts:
    keyed = by_log_key(message)
    is_assistant = _role_of(message) == "assistant"
    if any(map(keyed.get, ("audio", "images", "attachments", "experimentalattachments"))):
        raise Unreadable(ATTACHMENT)
    parts: Parts = [*map(Document, as_passages(keyed.get("retrievalcontext"))), *deepeval.sources(keyed)]
    parts += [part for provider in (openai, gemini, ai_sdk) for part in provider.sources(message)]
    if is_assistant:
        parts += open_webui.sources(message)
    if content is None:
        content = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict) and block.get("type") == "non_standard":  # LangChain's wrapper
            block = block["value"]
        if isinstance(block, str) and is_assistant:
            parts += open_webui.text_parts(block)
        elif isinstance(block, Call | Result | Document | str):
            parts.append(block)
        elif isinstance(block, int | float):
            parts.append(str(block))
        elif (known := converted(PARTS, block)) is not None:
            parts += known
        else:
            raise Unreadable(ATTACHMENT) if _MEDIA.search(_kind(block)) else _unknown("kind of part", _kind(block))
    # LangChain repeats in `tool_calls` those of its content, and once kept them only with the provider's fields.
    if not keyed.get("toolcalls") and isinstance(provided := keyed.get("additionalkwargs"), dict):
        keyed["toolcalls"] = provided.get("tool_calls")
    listed = [*(unquote_list(keyed.get("toolcalls")) or ()), *filter(None, [keyed.get("functioncall")])]
    seen = {part.id for part in parts if isinstance(part, Call)}
    return parts + [call for call in map(_call, listed) if call.id is None or call.id not in seen]


def _call(call: Record) -> Call:
    call = call.get("tool_call", call)
    inner = call.get("function") or call.get("custom") or call
    return Call.of(inner)._replace(id=call.get("id"))


def _tool_parts(message: Record, content: Any) -> Parts:
    """A tool's turn holds a provider's results, which name their call, or else the tool's own data."""
    blocks = [converted(PARTS, block) for block in content] if isinstance(content, list) else [None]
    results = [part for parts in blocks for part in parts or ()]
    if None not in blocks and results and all(isinstance(r, Result) and (r.id or r.name) for r in results):
        return results
    return [Result(content, message.get("tool_call_id"), message.get("name"))]


def _tool_message(result: Result) -> Record:
    if isinstance(result.data, list) and any(map(is_attachment, result.data)):
        raise Unreadable(ATTACHMENT)
    if _CIPHERTEXT.search(content := as_tool_result(result.data)):
        raise Unreadable(HIDDEN_RESULT)
    return filled({"role": "tool", "content": content, "tool_call_id": result.id, "name": result.name})


def _turn(role: str, parts: list[str | Call], message: Record) -> Iterator[Record]:
    texts = [part for part in parts if isinstance(part, str)]
    turn: Record = {"role": role, "content": _as_written(texts) if role == "assistant" else _joined(texts, "\n")}
    for call in (part for part in parts if isinstance(part, Call)):
        arguments = well_formed(unquote_mapping(call.arguments or {}))  # as chat templates want them
        if isinstance(arguments, str) and arguments.lstrip().startswith("{"):  # broken JSON is nothing to imitate
            turn[WEIGHT] = 0
        function = {"name": call.name, "arguments": arguments}
        turn.setdefault("tool_calls", []).append(filled({"id": call.id, "type": "function", "function": function}))
    if role == "assistant" and message.get(WEIGHT) == 0:
        turn[WEIGHT] = 0
    if turn["content"].strip() or "tool_calls" in turn:
        yield turn | {name: message[name] for name in REASONING if isinstance(message.get(name), str)}


def _joined(texts: Iterable[str], separator: str) -> str:
    return separator.join(filter(None, texts))


def _as_written(pieces: list[str]) -> str:
    """A citation cuts a sentence into pieces, which join as they are. Whole sentences keep a break between them."""
    text = ""
    for piece in pieces:
        if text.endswith((".", "!", "?")) and piece[:1].isupper():
            text += "\n"
        text += piece
    return text


def as_passages(value: Any) -> list[str]:
    context = as_source(value)
    if isinstance(context, str):
        return [context] if context else []
    return context


def _whole(passage: Any) -> Any:
    """A passage's other fields, such as a price, may support a reply too."""
    if not isinstance(passage, dict):
        return passage
    text = next((name for name in PASSAGE_TEXTS if name in passage), None)
    if text is None:
        return passage
    others = {name: item for name, item in filled(passage).items() if name != text and item not in ("", {}, [])}
    others = {name: item for name, item in others.items() if not _OF_A_SEARCH.search(column_key(name))}
    if not others or not isinstance(passage[text], str):
        return passage
    return {**passage, text: f"{passage[text]}\n{as_tool_result([others])[1:-1]}"}


def as_source(value: Any) -> str | list[str]:
    """Passages, or else any JSON, such as an order's record."""
    try:
        given = unquote_list(value)
        return as_context(list(map(_whole, given)) if isinstance(given, list) else _whole(given))
    except InputError:
        return [value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
