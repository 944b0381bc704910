"""Chat logs, or rows of `context` and `response`, as replies to check. Some may carry a person's verdict."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from datasets import Dataset
from pydantic_core import to_jsonable_python

from ...core.errors import InputError
from ...core.settings import check_choice
from ...data import spans
from ...data.canonical import rows_from_records
from ...data.conversation import LOGGED_DETAILS, NO_CONVERSATION, Conversation, Unreadable
from ...data.layouts import as_flag, is_blank
from ...data.loading import read_logs
from ...data.logs.batches import whole_exchanges
from ...data.logs.messages import as_source
from ...data.logs.reader import REPLIES, read_conversation
from ...data.records import Located, Record, column_key
from ...data.schemas import HALLUCINATION_FLAGS, RESPONSES, SPANS, Column

UNREADABLE = "_unreadable"  # the column with the reason why a row was not read
PLACES = "_places"  # and the one that says where each source is in the log
REQUEST = "_request"  # and the one with the conversation before the reply, as JSON
LABEL_NAMES = "_label_names"  # and the one with what the log calls its columns of labels
_COLUMNS = RESPONSES.columns


def _as_rows(record: Record, every_turn: bool, kinds: Collection[str] | None) -> Iterator[Record]:
    kept = {name: value for name, value in record.items() if column_key(name) in _ABOUT_A_REPLY}
    try:
        whole = read_conversation(record)
    except Unreadable as reason:
        yield kept | {"context": [], "response": "", UNREADABLE: str(reason)}
        return
    if whole is None:
        yield kept | {UNREADABLE: NO_CONVERSATION}
        return
    ids = {name: value for name, value in kept.items() if column_key(name) in (*LOGS.columns["id"].names, "source_id")}
    for conversation in (every_turn and whole.up_to_each_reply()) or [whole]:
        # The row's own question and labels are about its last reply.
        row = _as_row(conversation, kept if conversation.reply is whole.reply else ids, kinds)
        yield row | ({"turn": len(conversation.messages) + 1} if every_turn and conversation.reply else {})


def _as_row(conversation: Conversation, kept: Record, kinds: Collection[str] | None) -> Record:
    places, reply = conversation.evidence(kinds), conversation.reply["content"] if conversation.reply else ""
    row = kept | {"response": reply, "context": list(places), PLACES: list(places.values()), UNREADABLE: None}
    if conversation.is_flat and list(places) == conversation.passages:
        row["context"] = conversation.context
    if conversation.question or not conversation.is_flat:
        row["question"] = row.get("question") or conversation.short_question
    return row | {
        LOGGED_DETAILS: conversation.details,
        REQUEST: json.dumps(None if conversation.is_flat else conversation.prompt()),
    }


def _replies(
    records: Iterable[Located], every_turn: bool = False, kinds: Collection[str] | None = None
) -> Iterator[Located]:
    for number, (place, record) in enumerate(spans.rewrite(whole_exchanges(records)), start=1):
        yield from ((place, row | {"row": number}) for row in _as_rows(record, every_turn, kinds))


def read_replies(
    source: str | Iterable[Mapping[str, Any]],
    split: str | None,
    config: str | None,
    columns: Mapping[str, str],
    every_turn: bool = False,
    kinds: Collection[str] | None = None,
) -> Dataset:
    """From a file, a folder or a Hub id; or from rows, which may hold the objects of a provider's SDK."""
    for column in columns:
        check_choice("A name before = in `columns`", column, (*LOGS.columns, "messages"))
    name, seen = source if isinstance(source, str) else "The data", set[str]()

    def noted(located: Located) -> Located:
        seen.update(map(column_key, located[1]))
        return located

    def rewrite(records: Iterable[Located]) -> Iterator[Located]:
        return schema.rewrite(map(noted, records))

    schema = replace(LOGS, rewrite=partial(_replies, every_turn=every_turn, kinds=kinds)).renaming(columns)
    if isinstance(source, str):
        rows = read_logs(replace(schema, rewrite=rewrite), source, split, config)
    else:
        rows = rows_from_records(rewrite(_located(source)), schema, None, name)
    present = ", ".join(map(repr, sorted(seen)))
    if absent := [own for own in columns.values() if column_key(own) not in seen]:
        raise InputError(f"{name}: there is no {absent[0]!r} column, only {present}.")
    if "response" not in rows.column_names:
        lacking = "context" if {*seen, *columns} & set(LOGS.columns["response"].names) else "response"
        fix = f"Rename one, or map it with --columns {lacking}=NAME; or a conversation with --columns messages=NAME."
        raise InputError(f"{name}: there is no {lacking!r} column, only {present}. {fix}")
    given = {
        column: columns.get(column) or " or ".join(name for name in LOGS.columns[column].names if name in seen)
        for column in ("hallucinated", "supported")
    }
    return rows.add_column(LABEL_NAMES, [json.dumps(given)] * len(rows))


def is_all_turns(row: Record) -> bool:
    """Whether its sources are all turns of its conversation."""
    return all(place.startswith("turn") for place in row.get(PLACES) or ["a passage"])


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


def _as_verdict(value: Any) -> bool | None:
    return None if is_blank(value) else as_flag(value)


LOGS = replace(
    RESPONSES,
    columns={
        "id": replace(
            _COLUMNS["id"], names=(*_COLUMNS["id"].names, "conversation_id", "custom_id", "span_id", "spanid")
        ),
        "question": _COLUMNS["question"],
        "context": replace(_COLUMNS["context"], convert=as_source, required=False),
        "response": Column((*REPLIES, "answer"), _as_reply),
        "hallucinated": Column(HALLUCINATION_FLAGS, _as_verdict),
        "supported": Column(("supported", "grounded", "faithful"), _as_verdict),
    },
    rewrite=_replies,
    other_names=("input", "retrieval_context"),
)


_ABOUT_A_REPLY = {"question", "source_id", "label", *SPANS.columns["spans"].names}.union(
    *(LOGS.columns[name].names for name in ("id", "hallucinated", "supported"))
)
