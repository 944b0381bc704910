"""Chat logs, or rows of `context` and `response`, as replies to check. Some may carry a person's verdict."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from datasets import Dataset
from pydantic_core import to_jsonable_python

from ...core.errors import InputError
from ...core.settings import check_choice
from ...data import spans
from ...data.canonical import rows_from_records
from ...data.conversation import CONVERSATION, NO_CONVERSATION, Conversation
from ...data.layouts import is_blank
from ...data.left_out import Unreadable
from ...data.loading import read_logs
from ...data.logs.batches import whole_exchanges
from ...data.logs.messages import as_source
from ...data.logs.reader import REPLIES, is_chat_alone, read_conversation
from ...data.logs.rows import renamed
from ...data.records import Located, Record, column_key
from ...data.schemas import CONTEXT_COLUMN, ID_COLUMN, SPANS, Column, Schema
from ...migrations import unflattened

LABEL_MEANINGS = ("hallucinated", "supported")  # by which `--columns` says what true means in a column of labels
LABEL = "_label"  # the column with a row's label as JSON, if one was asked for
EARLY_TURN = "it is an earlier turn, and the log has only the last turn's passages"
_UNREADABLE = "_unreadable"  # the column with the reason why a row was not read
_IS_CHAT = "_is_chat"  # and the one that says that its turns are all that it has
_RETRIEVES = "_retrieves"  # and the one that says whether earlier turns had passages of their own


@dataclass(frozen=True)
class LoggedReply:
    conversation: Conversation
    row: Record  # its `row` number, `question` and `response`, and any `turn`, `id` and labels
    unreadable: str | None = None
    whole: Conversation | None = None  # the row's, with all its turns and sources

    @property
    def turn(self) -> int | None:
        """Its place in a chat. The row has a `turn` only in a run over all turns."""
        return self.row.get("turn") or (None if self.conversation.is_flat else len(self.conversation.messages) + 1)


def contexts_of(replies: Sequence[LoggedReply]) -> list[Any]:
    """Each reply's sources, as the names of progress files have them."""
    if all(reply.conversation.is_flat and isinstance(reply.conversation.context, str) for reply in replies):
        return [reply.conversation.context for reply in replies]
    return [[source.text for source in reply.conversation.sources] for reply in replies]


def _as_row(record: Record) -> Record:
    kept = {name: value for name, value in record.items() if column_key(name) in _ABOUT_A_REPLY}
    try:
        conversation = read_conversation(unflattened(record))
    except Unreadable as reason:
        return kept | {"context": [], "response": "", _UNREADABLE: str(reason)}
    if conversation is None:
        return kept | {_UNREADABLE: NO_CONVERSATION}
    return kept | {
        CONVERSATION: conversation.to_json(),
        "response": _said(conversation),
        _IS_CHAT: is_chat_alone(record),
        _RETRIEVES: _retrieves_for_each_turn(conversation),
        "context": conversation.context if conversation.is_flat else conversation.passages,
    }


def _said(conversation: Conversation) -> str:
    """As it was written, since offsets count from its first character."""
    return "" if conversation.reply is None or conversation.ends_in_call else conversation.reply["content"]


def _replies(records: Iterable[Located], label_keys: Collection[str]) -> Iterator[Located]:
    for number, (place, record) in enumerate(spans.rewrite(whole_exchanges(records)), start=1):
        cells = [cell for name, cell in record.items() if column_key(name) in label_keys]
        label = {LABEL: json.dumps(cells[0], default=str)} if cells else {}
        yield place, _as_row(record) | {"row": number} | label


def logged_replies(
    rows: Iterable[Record], every_turn: bool, kinds: Collection[str] | None, are_prompts: bool = False
) -> Iterator[LoggedReply]:
    """The last reply of each row that `read_replies` gave, or all its replies. `kinds` are those of its sources.

    A chat may go on after its last reply, unless the rows `are_prompts`, whose last turn is to be answered.
    """
    for stored in rows:
        row = {name: value for name, value in stored.items() if name not in (CONVERSATION, _UNREADABLE, "context")}
        logged = Conversation.of(stored)
        if row.pop(_IS_CHAT, False) and not (logged.reply or are_prompts):
            logged = logged.up_to_last_reply()
            row["response"] = _said(logged)
        whole = logged if kinds is None else logged.with_evidence_from(kinds)
        if_early = EARLY_TURN if row.pop(_RETRIEVES, False) and (kinds is None or "context" in kinds) else None
        ids = {name: row.get(name) for name in ("row", "id", "source_id")}
        each_reply = list(whole.up_to_each_reply()) if every_turn else []
        for conversation in each_reply or [whole]:
            # The row's own question and labels are about its last reply.
            about = dict(row) if conversation is whole else ids | {"response": _said(conversation)}
            if conversation.question or not conversation.is_flat:
                about["question"] = about.get("question") or conversation.short_question
            if every_turn and conversation.reply:
                about["turn"] = len(conversation.messages) + 1
            unreadable = stored.get(_UNREADABLE) if conversation is whole else if_early
            yield LoggedReply(conversation, about, unreadable, logged)


def _retrieves_for_each_turn(conversation: Conversation) -> bool:
    """Even an empty column of passages shows that, unless the turns hold what was retrieved."""
    is_in_turns = any(source.kind in ("tool", "context") for source in conversation.turn_sources)
    return any(conversation.passages) or (conversation.context is not None and not is_in_turns)


def read_replies(
    source: str | Iterable[Mapping[str, Any]],
    split: str | None,
    config: str | None,
    columns: Mapping[str, str],
    label_columns: Collection[str] = (),
) -> Dataset:
    """From a file, a folder or a Hub id; or from rows, which may hold the objects of a provider's SDK."""
    columns = {"response" if column == "completion" else column: name for column, name in columns.items()}
    for column in columns:
        check_choice("columns", column, (*COLUMNS, "messages", *LABEL_MEANINGS))
    name = source if isinstance(source, str) else "The data"
    seen = set[str]()

    def noted(located: Located) -> Located:
        seen.update(map(column_key, located[1]))
        return located

    def rewrite(records: Iterable[Located]) -> Iterator[Located]:
        return _replies(renamed(map(noted, records), columns), set(map(column_key, label_columns)))

    other_names = ("input", "retrieval_context", *map(column_key, columns.values()))
    schema = Schema(COLUMNS, rewrite, join_files=spans.join_ragtruth_files, other_names=other_names)
    if isinstance(source, str):
        rows = read_logs(schema, source, split, config)
    else:
        rows = rows_from_records(rewrite(_located(source)), schema, None, name)
    present = ", ".join(map(repr, sorted(seen)))
    if absent := [column for column in columns.values() if column_key(column) not in seen]:
        raise InputError(f"{name}: there is no {absent[0]!r} column, only {present}.")
    if "response" not in rows.column_names:
        lacking = "context" if {*seen, *columns} & set(COLUMNS["response"].names) else "response"
        fix = f"Rename one, or map it with --columns {lacking}=NAME; or a conversation with --columns messages=NAME."
        raise InputError(f"{name}: there is no {lacking!r} column, only {present}. {fix}")
    if label_columns and LABEL not in rows.column_names:
        wanted = " or ".join(map(repr, label_columns))
        raise InputError(f"--labels: there is no file {wanted}. {name} has no such column either, only {present}.")
    return rows


def _located(rows: Iterable[Any]) -> Iterator[Located]:
    for number, row in enumerate(rows, start=1):
        record = to_jsonable_python(
            row, bytes_mode="base64", fallback=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
        )
        if not isinstance(record, dict):
            raise InputError(f"Row {number} must be a mapping, such as one with `messages`; got {str(row)[:60]!r}.")
        yield f"Row {number}", record


def _as_reply(value: Any) -> str:
    return "" if is_blank(value) else spans.as_response(value)


COLUMNS = {
    "id": replace(ID_COLUMN, names=(*ID_COLUMN.names, "conversation_id", "custom_id", "span_id", "spanid")),
    "question": SPANS.columns["question"],
    "context": replace(CONTEXT_COLUMN, convert=as_source),
    "response": Column((*REPLIES, "answer"), _as_reply),
}
_ABOUT_A_REPLY = {"question", "source_id", *COLUMNS["id"].names}
