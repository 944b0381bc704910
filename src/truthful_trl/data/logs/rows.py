"""A conversation as a method's row: its `prompt`, the `question`, the logged `completion` and the sources."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from ...text.reasoning import completion_text
from ..conversation import (
    LOGGED_DETAILS,
    LOGGED_SOURCES,
    NO_CONVERSATION,
    NO_REPLY,
    Conversation,
    Unreadable,
    flat_prompt,
    sources_of,
)
from ..layouts import COLUMN_NAMES, as_optional_text, flatten, is_blank
from ..records import Located, Record, column_key, unquote_list
from .batches import whole_exchanges
from .messages import is_message, read_messages
from .reader import may_be_logged, other_columns, read_conversation

SKIPPED = "_skipped"  # in a record that is left out, the reason
LOGGED_REPLY = "logged_reply"  # of a row in plain columns, which is a target only where the row has no gold one
LOGGED_TURNS = "logged_turns"  # what each role said, by which the data is known again


def question_rows(records: Iterable[Located]) -> Iterator[Located]:
    return ((place, as_row(record)) for place, record in flatten(whole_exchanges(records)))


def as_row(record: Record) -> Record:
    """A row that is no conversation stays as it is. Beside a question's own column, `messages` are only a log."""
    asked = (value for name, value in record.items() if column_key(name) in COLUMN_NAMES["question"])
    if not may_be_logged(record) or any(not _holds_messages(value) for value in asked):
        return record
    prompt = unquote_list(record.get("prompt"))
    if isinstance(prompt, str) and "completion" in record:
        return record | {"question": prompt}
    has_prompt_alone = isinstance(prompt, list) and not record.keys() & {"completion", "response", "output"}
    try:
        conversation = read_conversation(record, answer_is_reply=False)
    except Unreadable as reason:
        return record if has_prompt_alone else {SKIPPED: str(reason)}
    if conversation is None:  # a tracing tool also exports the calls of other functions
        is_traced = any(not isinstance(record.get(name, ""), str) for name in ("input", "inputs"))
        return {SKIPPED: NO_CONVERSATION} if is_traced and record.keys() & {"output", "outputs"} else record
    if has_prompt_alone and all(message["role"] != "tool" for message in conversation.messages):
        return record
    if not (question := conversation.question.strip()) or (conversation.is_flat and isinstance(prompt, str)):
        return record if conversation.is_flat else {SKIPPED: "it has no user's turn"}
    reply = completion_text([conversation.reply]).strip() if conversation.reply else ""
    sources = [text for text in conversation.sources() if text not in sources_of({"context": conversation.context})]
    row = other_columns(record) | {"question": question, LOGGED_SOURCES: sources}
    if conversation.context is not None or "context" in row:
        row["context"] = conversation.context
    if conversation.is_flat:
        return row | {LOGGED_REPLY: reply}
    row |= {LOGGED_DETAILS: conversation.details} if conversation.details else {}
    if _is_trls_own(prompt, conversation):
        return row | {name: record[name] for name in ("prompt", "completion") if name in record}
    turns = [{"role": message["role"], "content": message["content"].strip()} for message in conversation.messages]
    return row | {"prompt": conversation.prompt(), LOGGED_TURNS: turns} | ({"completion": reply} if reply else {})


def _holds_messages(value: Any) -> bool:
    return isinstance(turns := unquote_list(value), list) and any(map(is_message, turns))


def _is_trls_own(prompt: Any, conversation: Conversation) -> bool:
    """Such a `prompt` is used as it is, unless its completion holds tools' results that the policy must see."""
    is_plain = isinstance(prompt, list) and all(
        isinstance(m, dict) and "role" in m and isinstance(m.get("content", 0), str | None) for m in prompt
    )
    return is_plain and len(conversation.messages) <= len(prompt)


def with_prompts_alike(rows: list[Record]) -> list[Record]:
    """Among conversations, a row in plain columns is one too."""
    if not any(LOGGED_TURNS in row for row in rows):
        return rows
    return [row if "prompt" in row else row | {"prompt": flat_prompt(row)} for row in rows]


def with_logged_target(record: Record, gold_names: Collection[str]) -> Record:
    """For the warm start. A row with no gold column is trained on its reference reply, or else on the logged one."""
    cells = {column_key(name): value for name, value in record.items()}
    if not cells.keys().isdisjoint(gold_names) or not is_blank(cells.get("completion")):
        return record
    replies = (cells.get(name) for name in ("reference", "expected_output", LOGGED_REPLY, "response"))
    if reply := next((text for text in replies if isinstance(text, str) and text.strip()), None):
        return record | {"completion": reply}
    return {SKIPPED: NO_REPLY} if LOGGED_SOURCES in record else record


def as_reply(value: Any) -> str:
    """Text, or TRL's list of one assistant message."""
    if not _holds_messages(value):
        return as_optional_text(value)
    return "".join(completion_text([last]).strip() for last in read_messages(unquote_list(value))[-1:])


def renamed(records: Iterable[Located], columns: Mapping[str, str]) -> Iterator[Located]:
    """A conversation is taken apart by its columns' names, so the user's own are replaced first."""
    for place, record in records:
        keys = {column_key(name): name for name in record}
        found = {column: record[keys[key]] for column, own in columns.items() if (key := column_key(own)) in keys}
        replaced = {*columns, *map(column_key, columns.values())}
        yield place, found | {name: value for name, value in record.items() if column_key(name) not in replaced}
