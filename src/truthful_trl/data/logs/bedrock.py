"""Amazon Bedrock's Converse, and the wrapper of its invocation logs."""

import json
from typing import Any

from ..left_out import Unreadable
from ..records import Record, as_tool_result
from .parts import ATTACHMENT, Call, Document, Parts, Result, filled, titled


def part(block: Record) -> Parts | None:
    match block:
        case {"reasoningContent": _} | {"cachePoint": _}:
            return []
        case {"guardContent": {"text": {"text": str(text)}}}:
            return [text]
        case {"citationsContent": {"content": list(pieces)}}:
            return [piece["text"] for piece in pieces]
        case {"toolUse": dict(call)}:
            return [Call.of(call)]
        case {"toolResult": {"content": list(blocks)} as result}:
            return [Result("\n".join(_returned(filled(inner)) for inner in blocks), result.get("toolUseId"))]
    return None if (attached := _document(block)) is None else [Document(attached)]


def _document(block: Record) -> str | None:
    match block:
        case {"document": {"name": title, "source": {"text": str(body)} | {"content": list(body)}}}:
            return titled(title, as_tool_result(body))
        case {"searchResult": {"title": title, "content": list(pieces)}}:
            return titled(title, as_tool_result(pieces))
    return None


def _returned(block: Record) -> str:
    if "json" in block:
        return json.dumps(block["json"], ensure_ascii=False)
    if (text := block.get("text", _document(block))) is None:
        raise Unreadable(ATTACHMENT)
    return text


def response(body: Record) -> Any:
    match body:
        case {"output": {"message": reply}} | {"outputBodyJson": reply}:
            return reply
    return None
