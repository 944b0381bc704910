"""Other ways to write the same messages, for a chat template that refuses or drops the usual one."""

import json
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import chain, product

from ..data.records import Record
from ..data.wording import uses_tools

Messages = list[Record]
Choices = list[list[Callable[[Messages], Messages]]]  # of the changes to make


def forms_of(messages: Messages) -> Iterator[Messages]:
    """The messages as they are, and then in each other form, those that change least first."""
    calls: Choices = [[]]
    if uses_tools(messages):
        calls += [[_numbered_calls, *more] for more in ([], [arguments_as_text], [_one_call_at_a_time])]
    systems: Choices = [[], [_one_system_turn], [_system_as_user]]
    orders: Choices = [[], [_alternating]]
    tried = []
    for changes in product(calls, systems, orders):
        form = messages
        for change in chain(*changes):
            form = change(form)
        if form not in tried:
            tried.append(form)
            yield form


def _numbered_calls(messages: Messages) -> Messages:
    """Some templates want an id of nine characters on each call, and that id and the tool's name on its result."""
    messages = deepcopy(messages)
    waiting: list[tuple[str | None, Record]] = []
    count = 0
    for message in messages:
        for call in message.get("tool_calls") or ():
            count += 1
            waiting.append((call.get("id"), call))
            call["id"] = f"call{count:05}"
        if message["role"] == "tool" and waiting:
            place = next((n for n, (id_, _) in enumerate(waiting) if id_ == message.get("tool_call_id")), 0)
            _, call = waiting.pop(place)
            message |= {"tool_call_id": call["id"], "name": call["function"]["name"]}
    return messages


def arguments_as_text(messages: Messages) -> Messages:
    """Most chat templates take a call's arguments as a mapping. Some take JSON, as a server's API does."""
    messages = deepcopy(messages)
    for function in (call["function"] for message in messages for call in message.get("tool_calls") or ()):
        if not isinstance(function["arguments"], str):
            function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
    return messages


def _one_call_at_a_time(messages: Messages) -> Messages:
    """Each result follows its own call. The calls are numbered already."""
    ids = {call["id"] for message in messages for call in message.get("tool_calls") or ()}
    results = {message["tool_call_id"]: message for message in messages if message.get("tool_call_id") in ids}
    turns = []
    for message in messages:
        for number, call in enumerate(message.get("tool_calls") or ()):
            turns.append(message | {"content": "" if number else message["content"], "tool_calls": [call]})
            if call["id"] in results:
                turns.append(results[call["id"]])
        if not message.get("tool_calls") and results.get(message.get("tool_call_id")) is not message:
            turns.append(message)
    return turns


def _one_system_turn(messages: Messages) -> Messages:
    instructions = [message["content"] for message in messages if message["role"] == "system"]
    others = [message for message in messages if message["role"] != "system"]
    return [{"role": "system", "content": "\n\n".join(instructions)}, *others] if instructions else others


def _system_as_user(messages: Messages) -> Messages:
    first, *rest = _one_system_turn(messages)
    if first["role"] != "system":
        return messages
    if rest and rest[0]["role"] == "user":
        return [_joined(first | {"role": "user"}, rest[0]), *rest[1:]]
    return [first | {"role": "user"}, *rest]


def _alternating(messages: Messages) -> Messages:
    """One speaker's turns in a row become one, and the user speaks first."""
    turns: Messages = []
    for message in messages:
        last = turns[-1] if turns else {"role": "system"}
        if last["role"] == message["role"] and message["role"] in ("user", "assistant") and "tool_calls" not in last:
            turns[-1] = _joined(last, message)
            continue
        if last["role"] == "system" and message["role"] == "assistant":
            turns.append({"role": "user", "content": "..."})
        turns.append(message)
    return turns


def _joined(first: Record, second: Record) -> Record:
    return first | second | {"content": "\n\n".join(filter(None, [first["content"], second["content"]]))}
