"""The AI SDK's model messages, and the UI messages that apps store."""

from typing import Any

from ..left_out import Unreadable
from ..records import Record
from .parts import ATTACHMENT, HIDDEN_RESULT, NAMED_SOURCE, WEB_TOOL, Call, Parts, Result

_NOT_SAID = ("reasoning", "redacted-reasoning", "step-start", "tool-approval-request", "tool-approval-response")


def part(block: Record) -> Parts | None:
    kind = block.get("type")
    name = block.get("toolName")
    id_ = block.get("toolCallId")
    match block:
        case {"providerExecuted": True} if WEB_TOOL.search(str(name or kind)):
            raise Unreadable(HIDDEN_RESULT)
        case {"toolCallId": _, "toolName": _} if kind is None:  # as its telemetry lists calls
            return [Call.of(block)]
        case {"type": "tool-call"}:
            return [Call.of(block)]
        case {"type": "tool-result"}:
            return [Result(_output(block["output"]) if "output" in block else block.get("result"), id_, name)]
        case {"type": "tool-invocation", "toolInvocation": dict(use)}:  # version 4
            return _invocation(use)
        case {"type": str(kind), "state": str(state)} if kind.startswith("tool-") or kind == "dynamic-tool":
            call = Call.of(block, kind.removeprefix("tool-"))
            result = Result(block.get("output", block.get("errorText")), id_)
            return [call, result] if state.startswith("output-") else [call]
        case {"type": "source" | "source-url" | "source-document"}:
            return [NAMED_SOURCE]
        case {"type": str(kind)} if kind.startswith("data-"):  # for the page, and not sent to the model
            return []
    return [] if kind in _NOT_SAID else None


def sources(message: Record) -> Parts:
    """Version 4 lists a message's tools beside its text, and again in its parts if it has any."""
    uses = () if message.get("parts") else message.get("toolInvocations", ())
    return [piece for use in uses for piece in _invocation(use)]


def _invocation(use: Record) -> Parts:
    call = Call.of(use)
    return [call, Result(use["result"], call.id)] if "result" in use else [call]


def _output(output: Any) -> Any:
    match output:
        case {"type": "content", "value": list(blocks)} if any(block.get("type") != "text" for block in blocks):
            raise Unreadable(ATTACHMENT)
        case {"type": "text" | "json" | "error-text" | "error-json" | "content", "value": value, **rest}:
            return value if rest.keys() <= {"providerOptions"} else output
    return output
