"""LangChain's messages in each way that it serialises them, and LangSmith's runs. Ragas's messages are like them."""

from typing import Any

from ..left_out import Unreadable
from ..records import Record
from .parts import HIDDEN_RESULT, WEB_TOOL, Call, Document, Parts, Result, filled, titled

_ROLES = ("human", "ai", "system", "tool", "function")


def part(block: Record) -> Parts | None:
    match block:
        case {"type": "server_tool_call", "name": str(name)} if WEB_TOOL.search(name):
            raise Unreadable(HIDDEN_RESULT)
        case {"type": "tool_call" | "server_tool_call" | "function_call", "name": _}:
            return [Call.of(block)]
        case {"type": "server_tool_result", "output": data}:
            return [Result(data, block.get("tool_call_id"))]
        case {"type": "text-plain", "text": str(text)}:
            return [Document(titled(block.get("title"), text))]
    return None


def message(item: Record) -> Record | None:
    match item:
        case {"lc": _, "id": [*_, str(kind)], "kwargs": dict(fields)} | {"type": str(kind), "data": dict(fields)}:
            pass
        case {"type": str(kind), "content": _}:
            fields = item
        case _:
            return None
    role = kind.removesuffix("Chunk").removesuffix("Message").lower()
    return {"role": role, **filled(fields)} if role in _ROLES or fields.get("role") else None


def is_chunk(item: Any) -> bool:
    match item:
        case {"lc": _, "id": [*_, str(kind)]} | {"type": str(kind)}:
            return kind == "AIMessageChunk"
    return False


def response(body: Record) -> Any:
    match body:
        case {"generations": [[dict(first), *_], *_] | [dict(first), *_]}:
            return first.get("message") or first.get("text")
        case {"messages": list(messages)}:  # a graph's whole state, or the AI SDK's response
            return messages
        case {"answer": str(reply), "context": list()}:  # a retrieval chain
            return reply
    return None
