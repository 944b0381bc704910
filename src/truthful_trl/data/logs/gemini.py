"""Gemini's contents, in the camel case of its API or the snake case of its Python SDK, and its Interactions."""

from typing import Any

from pydantic.alias_generators import to_camel

from ..left_out import Unreadable
from ..records import Record
from .parts import ATTACHMENT, HIDDEN_RESULT, STREAMED, Call, Document, Parts, Result, filled, said, titled

_ABOUT_A_PART = {"thought", "thoughtSignature", "partMetadata"}
_SPEAKERS = {"user_input": "user", "model_output": "assistant", "system_input": "system"}


def _camel(value: Any) -> Any:
    return {to_camel(name): item for name, item in filled(value).items()} if isinstance(value, dict) else {}


def part(block: Record) -> Parts | None:
    if "type" in block:
        return _step(block)
    block = _camel(block)
    match block:
        case {"thought": True}:
            return []
        case {"text": str(text)} if block.keys() - _ABOUT_A_PART == {"text"}:
            return [text]
        case {"functionCall": dict(call)}:
            return [Call.of(call)]
        case {"functionResponse": {"parts": [_, *_]}}:
            raise Unreadable(ATTACHMENT)
        case {"functionResponse": dict(result)}:
            return [Result(result.get("response"), result.get("id"), result.get("name"))]
        case {"executableCode": code}:
            return [Call("code_execution", code)]
        case {"codeExecutionResult": result}:
            return [Result(filled(result), name="code_execution")]
    return [] if "thoughtSignature" in block and block.keys() <= _ABOUT_A_PART else None


def _step(step: Record) -> Parts | None:
    """Of an interaction. OpenAI's converter reads its `function_call`."""
    match step["type"]:
        case "thought" | "tool_search_call" | "tool_search_result":
            return []
        case "mcp_server_tool_call" | "code_execution_call" as kind:
            return [Call.of(step, kind)]
        case "function_result" | "mcp_server_tool_result" | "code_execution_result" if "call_id" in step:
            return [Result(step.get("result"), step["call_id"], step.get("name"))]
        case "google_search_call" | "google_maps_call" | "url_context_call" | "retrieval_call":
            raise Unreadable(HIDDEN_RESULT)
    return None


def has_steps(body: Record) -> bool:
    steps = body.get("steps")
    return isinstance(steps, list) and any(isinstance(step, dict) and step.get("type") in _SPEAKERS for step in steps)


def message(content: Record) -> Record | None:
    if "parts" in content:
        return {"role": "user", **content}
    if not isinstance(kind := content.get("type"), str):
        return None
    if kind in _SPEAKERS:
        return {"role": _SPEAKERS[kind], "content": content.get("content")}
    return None if (parts := _step(content)) is None else said("assistant", *parts)


def response(body: Record) -> Any:
    match body:
        case {"steps": list(items), "status": _} | {"outputs": list(items), "status": _}:
            return items
        case {"steps": items} if has_steps(body):
            return items
        case {"content": {"parts": _}, "partial": True}:
            raise Unreadable(STREAMED)
        case {"content": {"parts": _}}:  # the Agent Development Kit logs the candidate alone
            body = {"candidates": [body]}
    body = _camel(body)
    if not body.keys() & {"candidates", "promptFeedback"}:
        return None
    candidate = _camel((body.get("candidates") or [{}])[0])
    reply = {**filled(candidate.get("content", {})), "role": "model"}
    return [*body.get("automaticFunctionCallingHistory", ()), said("user", *sources(candidate)), reply]


def sources(candidate: Record) -> Parts:
    """What Gemini retrieved for a reply. LangChain keeps that in a message's `response_metadata`."""
    candidate = _camel(candidate.get("response_metadata", candidate))
    grounding = _camel(candidate.get("groundingMetadata"))
    chunks = [_camel(chunk).get("retrievedContext") or {} for chunk in grounding.get("groundingChunks", ())]
    used_web = "urlContextMetadata" in candidate or grounding.get("webSearchQueries")
    if used_web or not all(chunk.get("text") for chunk in chunks):
        raise Unreadable(HIDDEN_RESULT)
    return [Document(titled(chunk.get("title"), chunk["text"])) for chunk in chunks]
