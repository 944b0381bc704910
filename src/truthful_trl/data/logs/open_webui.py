"""Open WebUI's chats, which keep reasoning and tools' results as HTML in a reply, and passages beside it."""

import re
from contextlib import suppress
from typing import Any

from bs4 import BeautifulSoup

from ..left_out import Unreadable
from ..records import Record, parse_json
from .parts import HIDDEN_RESULT, NAMED_SOURCE, Call, Document, Parts, Result

BLOCK = re.compile(r'(<details type=".*?(?:</details>|\Z))', re.DOTALL)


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
        call, result = Call("code_interpreter", {"code": body}), block.get("output")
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
