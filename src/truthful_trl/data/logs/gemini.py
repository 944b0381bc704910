"""Gemini's contents, in the camel case of its API or the snake case of its Python SDK."""

from typing import Any

from pydantic.alias_generators import to_camel

from ..left_out import Unreadable
from ..records import Record
from .parts import ATTACHMENT, HIDDEN_RESULT, Call, Document, Parts, Result, filled, said, titled

_ABOUT_A_PART = {"thought", "thoughtSignature", "partMetadata"}


def _camel(value: Any) -> Any:
    return {to_camel(name): item for name, item in filled(value).items()} if isinstance(value, dict) else {}


def part(block: Record) -> Parts | None:
    if "type" in block:
        return None
    match block := _camel(block):
        case {"thought": True}:
            return []
        case {"text": str(text)} if block.keys() - _ABOUT_A_PART == {"text"}:
            return [text]
        case {"functionCall": dict(call)}:
            return [Call(call.get("name"), call.get("args"), call.get("id"))]
        case {"functionResponse": {"parts": [_, *_]}}:
            raise Unreadable(ATTACHMENT)
        case {"functionResponse": dict(result)}:
            return [Result(result.get("response"), result.get("id"), result.get("name"))]
        case {"executableCode": code}:
            return [Call("code_execution", code)]
        case {"codeExecutionResult": result}:
            return [Result(filled(result), name="code_execution")]
    return [] if "thoughtSignature" in block and block.keys() <= _ABOUT_A_PART else None


def message(content: Record) -> Record | None:
    return {"role": "user", **content} if "parts" in content else None


def response(body: Record) -> Any:
    if not (body := _camel(body)).keys() & {"candidates", "promptFeedback"}:
        return None
    candidate = _camel((body.get("candidates") or [{}])[0])
    reply = {**filled(candidate.get("content", {})), "role": "model"}
    return [*body.get("automaticFunctionCallingHistory", ()), said("user", *sources(candidate)), reply]


def sources(candidate: Record) -> Parts:
    """What Gemini retrieved for a reply. LangChain keeps that in a message's `response_metadata`."""
    candidate = _camel(candidate.get("response_metadata", candidate))
    grounding = _camel(candidate.get("groundingMetadata"))
    chunks = [_camel(chunk).get("retrievedContext") or {} for chunk in grounding.get("groundingChunks", ())]
    if (
        "urlContextMetadata" in candidate
        or grounding.get("webSearchQueries")
        or not all(c.get("text") for c in chunks)
    ):
        raise Unreadable(HIDDEN_RESULT)
    return [Document(titled(chunk.get("title"), chunk["text"])) for chunk in chunks]
