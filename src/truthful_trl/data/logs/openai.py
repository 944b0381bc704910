"""OpenAI's Chat Completions and Responses, and the servers that follow them."""

from typing import Any

from ..conversation import Unreadable
from ..records import Record
from .parts import HIDDEN_RESULT, STORED_ELSEWHERE, Call, Document, Parts, Result, said, titled

_NO_PART_OF_THE_TALK = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")


def part(block: Record) -> Parts | None:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)} | {
            "type": "refusal",
            "refusal": str(text),
        }:
            return [text]
    return None


def message(item: Record) -> Record | None:
    """An item of the Responses API that has no role."""
    kind, id_ = item.get("type"), item.get("call_id", item.get("id"))
    match item:
        case {"type": "message"}:
            return {"role": "assistant", **item}
        case {"type": "function_call" | "custom_tool_call"}:
            return said("assistant", Call(item.get("name"), item.get("arguments", item.get("input")), id_))
        case {"type": "function_call_output" | "custom_tool_call_output"}:
            return said("assistant", Result(item.get("output"), id_))
        case {"type": "file_search_call" | "web_search_call" | "code_interpreter_call" | "mcp_call"}:
            # The provider ran these, and gives their results only if it is asked to.
            result = next((item[key] for key in ("results", "outputs", "output", "error") if key in item), None)
            if result is None or kind == "web_search_call":  # whose results are only snippets of what was read
                raise Unreadable(HIDDEN_RESULT)
            asked = item.get("arguments") or {key: item[key] for key in ("queries", "code") if key in item}
            return said("assistant", Call(item.get("name", kind), asked, id_), Result(result, id_))
        case {"type": "item_reference" | "compaction"}:
            raise Unreadable(STORED_ELSEWHERE)
    return said("assistant") if kind in _NO_PART_OF_THE_TALK else None


def response(body: Record) -> Any:
    match body:
        case {"choices": list(choices)}:
            return choices[:1]
        case {"message": {"annotations": [{"type": "url_citation"}, *_]}}:
            raise Unreadable(HIDDEN_RESULT)
        case {"message": {"context": {"citations": list(passages)}} as reply}:  # Azure's search
            return [said("user", *(Document(titled(p.get("title"), p["content"])) for p in passages)), reply]
        case {"message": dict(reply)} | {"text": str(reply), "finish_reason": _}:
            return reply
        case {"output": list(items)}:
            return items
        case {"status_code": _, "body": inner} | {"response": str(inner), "done": _}:  # a batch's line; Ollama
            return inner or []
    return None
