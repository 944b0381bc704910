"""Anthropic's Messages."""

from typing import Any

from ..left_out import Unreadable
from ..records import Record, as_tool_result
from .parts import ATTACHMENT, HIDDEN_RESULT, Call, Document, Parts, Result, is_attachment, titled

_NOT_SAID = "thinking redacted_thinking compaction fallback tool_addition tool_removal mcp_tool_listing".split()


def part(block: Record) -> Parts | None:
    match block:
        case {"type": kind} if kind in _NOT_SAID:
            return []
        case {"type": "tool_use" | "server_tool_use" | "mcp_tool_use"}:
            return [Call.of(block)]
        case {"type": "web_search_tool_result", "content": [_, *_]}:  # its pages are encrypted
            raise Unreadable(HIDDEN_RESULT)
        case {"type": "web_fetch_tool_result", "content": {"content": page}}:
            return [Result([_readable(page)], block.get("tool_use_id"))]
        case {"type": str(kind)} if kind == "tool_result" or (
            kind.endswith("_tool_result") and "tool_use_id" in block
        ):
            data = block.get("content")
            return [Result(list(map(_readable, data)) if isinstance(data, list) else data, block.get("tool_use_id"))]
    return None if (text := _document(block)) is None else [Document(text)]


def _document(block: Any) -> str | None:
    match block:
        case {"type": "document", "source": {"type": "text", "data": body} | {"type": "content", "content": body}}:
            pass
        case {"type": "search_result", "source": str(), "content": list(body)}:
            pass
        case _:
            return None
    if isinstance(body, list) and any(map(is_attachment, body)):
        raise Unreadable(ATTACHMENT)
    return titled(block.get("title"), "\n".join(filter(None, [block.get("context"), as_tool_result(body)])))


def _readable(block: Any) -> Any:
    return block if (text := _document(block)) is None else {"type": "text", "text": text}


def starts_in_summary(turns: list[Any]) -> bool:
    """Whether the turns that were compacted are gone. Their summary is the model's own, and so no evidence."""
    match [turn for turn in turns[:2] if not (isinstance(turn, dict) and turn.get("role") == "system")]:
        case [{"content": [{"type": "compaction", "content": str()}, *_]}, *_]:
            return True
    return False


def response(body: Record) -> Any:
    """A batch's result that has no message."""
    return [] if body.get("type") in ("error", "errored", "canceled", "expired") else None
