"""Open WebUI's chats, which keep reasoning and tools' results as HTML in a reply, and passages beside it."""

import re
from contextlib import suppress
from typing import Any

from bs4 import BeautifulSoup

from ..left_out import Unreadable
from ..records import Record, parse_json, unquote_mapping
from .parts import HIDDEN_RESULT, NAMED_SOURCE, Call, Document, Parts, Result, said

BLOCK = re.compile(r'(<details type=".*?(?:</details>|\Z))', re.DOTALL)


def with_current_branch(record: Record) -> Record:
    """An export has a tree of messages, with every edit and retry. Its plain list may be stale or missing."""
    match chat := unquote_mapping(record.get("chat", record)):
        case {"history": {"messages": dict(tree), "currentId": str(id_)}} if tree.get(id_):
            branch: dict[str, Record] = {}
            while isinstance(message := tree.get(id_), dict) and id_ not in branch:
                branch[id_] = message
                id_ = str(message.get("parentId"))
            chat = {name: value for name, value in chat.items() if name != "history"}
            chat["messages"] = list(reversed(branch.values()))
            return record | {"chat": chat} if "chat" in record else chat
    return record


def items(message: Any) -> list[Any]:
    """A reply's `output` has its calls, results and text as items of the Responses API. `content` repeats some."""
    match message:
        case {"role": "assistant", "output": [{"type": _}, *_] as output}:
            has_text = any(item.get("type") == "message" and item.get("content") for item in output)
            text = [] if has_text else [said("assistant", BLOCK.sub("", message.get("content") or "").strip())]
            return [message | {"content": ""}, *map(_item, output), *text]
    return [message]


def _item(item: Record) -> Record:
    if item["type"] != "open_webui:code_interpreter":
        return item
    if item.get("output") is None:
        raise Unreadable(HIDDEN_RESULT)
    return said("assistant", Call("code_interpreter", {"code": item.get("code")}), Result(item["output"]))


def text_parts(text: str) -> Parts:
    pieces = BLOCK.split(text)
    if len(pieces) == 1:
        return [text]
    return [part for piece in pieces for part in (_block(piece) if BLOCK.match(piece) else [piece.lstrip()])]


def _block(html: str) -> Parts:
    block: Any = BeautifulSoup(html, "html.parser").details
    if block["type"] == "reasoning":
        return []
    if block["type"] not in ("tool_calls", "code_interpreter"):
        raise Unreadable(f"it has an unknown kind of part, {block['type'][:40]!r}")
    body = "".join(block.find_all(string=True, recursive=False)).strip()
    if block["type"] == "code_interpreter":
        call = Call("code_interpreter", {"code": body})
        result = block.get("output")
    else:
        call = Call(block.get("name"), _decoded(block.get("arguments", "{}")), block.get("id"))
        result = block.get("result", body)
    if result:
        return [call, Result(_decoded(result), call.id)]
    if block.get("done") == "true":
        raise Unreadable(HIDDEN_RESULT)
    return [call]


def _decoded(text: str) -> Any:
    with suppress(ValueError):
        return parse_json(text)
    return text


def sources(message: Record) -> Parts:
    parts: Parts = []
    for source in (found for name in ("sources", "citations") for found in message.get(name) or ()):
        match source:
            case {"document": [_, *_] as texts}:
                parts += map(Document, texts)
            case {"text": str(text)} | {"content": str(text)} | {"page_content": str(text)}:
                parts.append(Document(text))
            case _:
                parts.append(NAMED_SOURCE)
    return parts


def lacks_files(turns: list[Any]) -> bool:
    """A user's file is in the log only as the passages that were retrieved from it."""
    messages = [turn for turn in turns if isinstance(turn, dict)]
    files = [file for message in messages for file in message.get("files") or ()]
    return bool(files) and (any(file.get("type") == "image" for file in files) or not any(map(sources, messages)))
