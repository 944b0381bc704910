"""What tracing tools do to an exchange: they save it as JSON text, and keep its sources in steps of their own."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..conversation import Conversation, unseen
from ..left_out import Unreadable
from ..records import Record, as_tool_result, parse_json, unquote
from .messages import DOCUMENT, as_passages, holds_messages
from .parts import BROKEN_JSON, UNKNOWN_RESPONSE, filled, first_value, log_key

_REQUESTS = ("input", "inputs", "request", "requestbody", "proxyserverrequest")
_RESPONSES = ("output", "outputs", "response", "responsebody")
_STEPS = ("spans", "observations", "childruns")  # MLflow, Langfuse and LangSmith
_OF_A_TRACE = {*_STEPS, "traceid", "runtype"}
_MODELS = ("llm", "chatmodel", "generation")
_OTHER_OBSERVATIONS = ("SPAN", "CHAIN", "AGENT", "TOOL", "RETRIEVER", "EVENT", "EVALUATOR", "EMBEDDING", "GUARDRAIL")
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')
_PRINTED_OBJECT = re.compile(r"<[\w. ]+>$|[A-Z]\w+\(\w+=|content=['\"]")
_SHARE_KEPT = 0.6  # of an edited reply's words, which the model wrote

_Reader = Callable[[Record], Conversation | None]


class Step(NamedTuple):
    kind: str
    inputs: Any
    outputs: Any


def decoded(fields: Record) -> Record:
    """Beside a request that was saved as JSON text, JSON in the response is the tool's, and not the assistant's."""
    requests = {name: unquote(fields[name]) for name in _REQUESTS if isinstance(fields.get(name), str)}
    requests = {name: value for name, value in requests.items() if not isinstance(value, str)}
    is_trace = not _OF_A_TRACE.isdisjoint(fields)
    if not any(is_trace or _is_a_chat(request) for request in requests.values()):
        return fields
    responses = {name: _response(fields[name]) for name in _RESPONSES if isinstance(fields.get(name), str)}
    return fields | requests | responses


def _is_a_chat(request: Any) -> bool:
    return bool(request.keys() & {"messages", "contents"}) if isinstance(request, dict) else holds_messages(request)


def _response(text: str) -> Any:
    if isinstance(value := _loaded(text), str) and _JSON.match(value):
        raise Unreadable(BROKEN_JSON)
    if isinstance(value, str) and _PRINTED_OBJECT.match(value):
        raise Unreadable(UNKNOWN_RESPONSE)
    return value


def _loaded(value: Any) -> Any:
    if isinstance(value, str) and (value.startswith('"') or value == "null"):
        with suppress(ValueError):
            value = parse_json(value)
    return unquote(value)


def steps(fields: Record) -> Iterator[Step]:
    for step in _listed_steps(fields):
        if isinstance(step, dict):
            named = filled(step) | (unquote(step.get("attributes")) or {})
            keyed = {log_key(name.removeprefix("mlflow.")): value for name, value in named.items()}
            kind = _first(keyed, "spantype", "runtype", "type")
            inputs = _first(keyed, "spaninputs", "inputs", "input")
            yield Step(log_key(str(kind)), inputs, _first(keyed, "spanoutputs", "outputs", "output"))
            yield from steps(keyed)


def _listed_steps(fields: Record) -> list[Any]:
    lists = (unquote(fields.get(name)) for name in _STEPS)
    return next((listed for listed in lists if isinstance(listed, list)), [])


def _first(fields: Record, *names: str) -> Any:
    return _loaded(first_value(fields, *names))


def is_other_step(fields: Record) -> bool:
    """Langfuse exports each observation as a row. A span repeats its generation's reply, without the sources."""
    return "traceid" in fields and fields.get("type") in _OTHER_OBSERVATIONS and not _listed_steps(fields)


def has_sources(fields: Record) -> bool:
    return any(_retrieved(fields, with_tools=True)) or bool(_model_calls(fields))


def with_sources(read: list[Record], fields: Record, read_call: _Reader) -> list[Record]:
    """With what a trace's steps retrieved, and the sources of the call that wrote its reply."""
    if not read or read[-1]["role"] != "assistant":
        return read
    reply = read[-1]["content"].strip()
    found = list(_retrieved(fields, with_tools=all(message["role"] != "tool" for message in read)))
    if calls := _model_calls(fields):
        writers = _writers(calls, reply, read_call)
        sources = [source.text for writer in writers for source in writer.sources]
        found += unseen(sources, " ".join(m["content"] for m in read[:-1])) if writers else [""]
    # An agent may give its reply through a tool.
    return [*read[:-1], *({"role": DOCUMENT, "content": text} for text in found if text.strip() != reply), read[-1]]


def _writers(calls: list[Record], reply: str, read_call: _Reader) -> list[Conversation]:
    """The calls that gave this reply. An application may edit it, as by adding citations."""
    readable: list[Conversation] = []
    for call in calls:
        with suppress(Unreadable):  # if it is the writer, the caller finds none
            readable += filter(None, [read_call(call)])
    exact = [call for call in readable if call.reply_text == reply]
    return exact or [call for call in readable if _is_edit(reply, call.reply_text)][-1:]


def _is_edit(reply: str, written: str) -> bool:
    reply_words = _distinct_words(reply)
    kept = reply_words & _distinct_words(written)
    return len(kept) > _SHARE_KEPT * len(reply_words)


def _distinct_words(text: str) -> set[str]:
    """Without numbers, which citations add."""
    return set(re.findall(r"[^\W\d]+", text.casefold()))


def _model_calls(fields: Record) -> list[Record]:
    """Each as a row of a log."""
    return [{"input": step.inputs, "output": step.outputs} for step in steps(fields) if step.kind in _MODELS]


def _retrieved(fields: Record, with_tools: bool) -> Iterator[str]:
    """An empty text stands for a source that the trace names and does not hold."""
    has_ids = "traceid" in fields or "htmlpath" in fields or "sessionid" in fields
    if has_ids and sum(isinstance(step, str) for step in _listed_steps(fields)) > 1:  # one is the model's call
        yield ""
    if unquote(fields.get("childrunids")) and not _listed_steps(fields):
        yield ""
    for kind, _, outputs in steps(fields):
        if kind == "retriever":
            found = outputs.get("documents", outputs.get("output", outputs)) if isinstance(outputs, dict) else outputs
            yield from [""] if found in (None, {}) else as_passages(found)
        elif kind == "tool" and with_tools:
            yield "" if outputs in (None, {}) else as_tool_result(outputs)


def as_exchange(record: Record) -> Record:
    """MLflow's `Trace.to_json()` has the exchange only in its first span."""
    match record:
        case {"info": dict(info), "data": {"spans": [{"attributes": dict(root)}, *_] as spans}}:
            exchange = {"request": root.get("mlflow.spanInputs"), "response": root.get("mlflow.spanOutputs")}
            return {"id": info.get("trace_id"), **exchange, "spans": spans}
    return record
