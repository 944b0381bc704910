"""OpenAI's Chat Completions and Responses, and the servers that follow them."""

from typing import Any

from ..left_out import Unreadable
from ..records import Record
from .parts import HIDDEN_RESULT, STORED_ELSEWHERE, STREAMED, Call, Document, Parts, Result, filled, said, titled

_IGNORED_ITEMS = (
    "reasoning reasoning_deadline mcp_list_tools mcp_approval_request mcp_approval_response tool_search_call "
    "tool_search_output additional_tools configuration_update compaction_trigger"
).split()


def part(block: Record) -> Parts | None:
    match block:
        case {"annotations": list(notes)} if cites_the_web(notes):
            raise Unreadable(HIDDEN_RESULT)
        case {"type": "reference", "reference_ids": _}:  # Mistral's mark of a citation
            return []
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return [text]
        case {"type": "refusal", "refusal": str(text)}:
            return [text]
    return None


def cites_the_web(notes: list[Any]) -> bool:
    return any(isinstance(note, dict) and note.get("type") == "url_citation" for note in notes)


def sources(message: Record) -> Parts:
    """What a provider's own search found for a reply."""
    match message:
        case {"annotations": list(notes)} if cites_the_web(notes):
            raise Unreadable(HIDDEN_RESULT)
        case {"context": {"citations": list(passages)}}:  # Azure's
            return [Document(titled(passage.get("title"), passage["content"])) for passage in passages]
    return []


def is_stored(request: Record) -> bool:
    """Whether a request of the Responses API names its prompt or its earlier turns by an id."""
    values = (request.get(name) for name in ("prompt", "conversation"))
    ids = (value.get("id") if isinstance(value, dict) else value for value in values)
    return "input" in request and any(isinstance(id_, str) and id_.startswith(("pmpt_", "conv_")) for id_ in ids)


def message(item: Record) -> Record | None:
    """An item of the Responses API that has no role."""
    kind = item.get("type")
    id_ = item.get("call_id", item.get("id"))
    match item:
        case {"type": "message"}:
            return {"role": "assistant", **item}
        case {"type": "function_call" | "custom_tool_call"}:
            return said("assistant", Call.of(item))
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
    return said("assistant") if kind in _IGNORED_ITEMS else None


def response(body: Record) -> Any:
    match body:
        case {"choices": _, "citations": [_, *_]} | {"choices": _, "search_results": [_, *_]}:  # Perplexity
            raise Unreadable(HIDDEN_RESULT)
        case {"choices": [{"delta": dict()} as choice, *_]} if "message" not in filled(choice):  # Helicone has both
            raise Unreadable(STREAMED)
        case {"done": False, "model": _}:  # Ollama
            raise Unreadable(STREAMED)
        case {"choices": list(choices)}:
            return choices[:1]
        case {"message": dict(reply)} | {"text": str(reply), "finish_reason": _}:
            return reply
        case {"output": list(items)}:
            return items
        case {"status_code": _, "body": inner} | {"response": str(inner), "done": _}:  # a batch's line; Ollama
            return inner or []
    return None
