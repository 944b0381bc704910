"""Chat logs, or rows of `context` and `response`, as replies to check. Some may carry a person's verdict."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from datasets import Dataset

from ...core.errors import InputError
from ...core.settings import check_choice
from ...data import spans
from ...data.labelled import LABEL_WORDS
from ...data.layouts import as_context, as_flag, is_blank
from ...data.loading import read_rows
from ...data.records import Located, Record, column_key, unquote_list, unquote_mapping
from ...data.schemas import CONTEXT_COLUMN, HALLUCINATION_FLAGS, RESPONSES, Column
from ...text.sentences import split_sentences

logger = logging.getLogger(__name__)

_CONVERSATIONS = ("messages", "conversation", "conversations")
_COLUMNS = RESPONSES.columns
_REPLY_NAMES = (*_COLUMNS["response"].names, "reply", "completion", "answer")
_INSTRUCTIONS = ("system", "system_prompt", "instructions")  # which some APIs keep outside the turns
_ENVELOPES = ("choices", "candidates", "message", "output", "content", "parts", "response", "text")
_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant", "bot": "assistant"}
_TEXT_FIELDS = ("text", "content", "output", "refusal", "source", "data")
_NOT_SAID = ("thinking", "reasoning", "redacted_thinking", "tool_use", "base64")
_MAX_QUESTION = 500  # characters; a longer turn is mostly its source


def _text(content: Any) -> str:
    """Content as a string or as parts. An image, a call or hidden reasoning has no text."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if not isinstance(content, dict):
        return "" if content is None else str(content)
    if "type" not in content and content.keys() != {"text"}:  # a tool's result
        return json.dumps(content, ensure_ascii=False)
    said = (content[name] for name in _TEXT_FIELDS if content.get(name) and content.get("type") not in _NOT_SAID)
    return _text(next(said, None))


def _turns(place: str, value: Any) -> list[tuple[str, str]]:
    messages = unquote_list(value)
    if not isinstance(messages, list) or not all(
        isinstance(m, dict) and {"role", "from"} & m.keys() for m in messages
    ):
        raise InputError(f"{place}: `messages` must be a list of objects with `role` and `content`.")
    turns = []
    for message in messages:
        role = str(message.get("role") or message.get("from")).strip().lower()
        role, content = _ROLES.get(role, role), message.get("content", message.get("value", message.get("parts")))
        if isinstance(content, list) and any(isinstance(p, dict) and p.get("type") == "tool_result" for p in content):
            role = "tool"
        is_data = role not in ("user", "assistant") and isinstance(content, dict) and "text" not in content
        text = json.dumps(content, ensure_ascii=False) if is_data else _text(content)
        turns.append((role, text or _text(message.get("refusal"))))
    return turns


def _asked_and_told(turn: str) -> tuple[str, str]:
    """A user's question is no evidence for its answer. What else the turn says, such as a pasted text, is."""
    sentences = split_sentences(turn)
    asked = [s for s in dict.fromkeys(sentences[:1] + sentences[-1:]) if s.text.endswith("?")]
    told = turn
    for sentence in reversed(asked):
        told = told[: sentence.start] + told[sentence.end :]
    return turn if len(turn) <= _MAX_QUESTION else " ".join(
        sentence.text for sentence in asked or sentences[-1:]
    ), told


def _reply_in(value: Any) -> str:
    """Text, or an API's whole response. An error or a call alone is no reply."""
    found = None if is_blank(value) else unquote_mapping(value)
    if not isinstance(found, dict):
        return _text(found)
    if name := next((name for name in _ENVELOPES if name in found), None):
        inner = found[name]
        return _reply_in((inner or [None])[0] if name in ("choices", "candidates") else inner)
    return "" if found.keys() & {"error", "tool_calls"} else json.dumps(found, ensure_ascii=False)


def _from_conversation(place: str, record: Record, name: str) -> Record:
    """Earlier assistant turns are no evidence, or a repeated invention would pass."""
    turns, keys = _turns(place, record[name]), {column_key(key): key for key in record}
    own = next((keys[key] for key in _REPLY_NAMES if key in keys), None)
    last = max((n for n, (role, text) in enumerate(turns) if role == "assistant" and text.strip()), default=None)
    reply = _reply_in(record[own]) if own else ""
    # Beside a conversation that ends in a reply, a column such as `answer` is more likely the gold one.
    if last is not None and (not own or (last == len(turns) - 1 and not (reply and own == keys.get("response")))):
        reply, turns = turns[last][1], turns[:last]
    column = next((keys[key] for key in CONTEXT_COLUMN.names if key in keys), None)
    given = _as_source(record[column]) if column else []
    sources, question = [given] if isinstance(given, str) else given, ""
    sources += [_text(record[keys[key]]) for key in _INSTRUCTIONS if key in keys]
    has_source = any(map(str.strip, sources))
    for role, text in turns:
        if role == "assistant" or not text.strip():
            continue
        has_source |= role != "user" or len(text) > _MAX_QUESTION or len(split_sentences(text)) > 1
        if role == "user":
            question, text = _asked_and_told(text)
        sources.append(text)
    others = {key: value for key, value in record.items() if key not in (name, column, own)}
    context = [text for text in sources if has_source and text.strip()]
    return {"question": question, **others, "context": context, "response": reply}


def _as_source(value: Any) -> str | list[str]:
    """Passages, or else any JSON, such as an order's record."""
    try:
        return as_context(value)
    except InputError:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _rewrite(records: Iterable[Located]) -> Iterator[Located]:
    for place, record in spans.rewrite(records):
        keys = {column_key(key): key for key in record}
        names = [keys[key] for key in _CONVERSATIONS if key in keys]
        has_reply = bool(keys.keys() & set(_REPLY_NAMES))
        # Beside a reply, text such as a conversation's id is not meant as its turns.
        held = (n for n in names if not is_blank(record[n]))
        if name := next((n for n in held if not has_reply or isinstance(unquote_list(record[n]), list)), None):
            yield place, _from_conversation(place, record, name)
        elif names:  # a lost conversation is skipped, and does not stop the others
            yield place, _from_conversation(place, record | {names[0]: []}, names[0])
        else:
            yield place, record


def read_replies(name: Any, split: str | None, config: str | None, columns: Mapping[str, str]) -> Dataset:
    """`columns` are renamed first, since a conversation is taken apart by their names."""
    for column in columns:
        check_choice("A name before = in `columns`", column, (*LOGS.columns, "messages"))
    new_names, seen = {column_key(own): column for column, own in columns.items()}, set[str]()

    def renamed(place: str, record: Record) -> Located:
        keys = {key: column_key(key) for key in record}
        seen.update(keys.values())
        kept = {key: value for key, value in record.items() if keys[key] not in (*new_names, *columns)}
        return place, {new_names[keys[key]]: record[key] for key in record if keys[key] in new_names} | kept

    schema = replace(
        LOGS, rewrite=lambda records: _rewrite(starmap(renamed, records)), other_names=(*_CONVERSATIONS, *new_names)
    )
    try:
        return read_rows(schema, name, split, config, held_out=True)
    finally:  # a mistyped name is the cause of any other complaint
        if seen and (absent := [own for own in columns.values() if column_key(own) not in seen]):
            raise InputError(f"{name}: there is no {absent[0]!r} column, only {', '.join(map(repr, sorted(seen)))}.")


def _as_reply(value: Any) -> str:
    return "" if is_blank(value) else spans.as_response(value)


def _as_verdict(value: Any) -> bool | None:
    return None if is_blank(value) else as_flag(value)


LOGS = replace(
    RESPONSES,
    columns={
        "id": replace(_COLUMNS["id"], names=(*_COLUMNS["id"].names, "conversation_id")),
        "question": _COLUMNS["question"],
        "context": replace(_COLUMNS["context"], convert=_as_source),
        "response": Column(_REPLY_NAMES, _as_reply, required=True),
        "hallucinated": Column(HALLUCINATION_FLAGS, _as_verdict),
        "supported": Column(("supported", "grounded", "faithful"), _as_verdict),
    },
    rewrite=_rewrite,
    other_names=_CONVERSATIONS,
)


def _has_spans(value: Any) -> bool:
    return bool(spans.as_spans(value))


def _says_unsupported(value: Any) -> bool:
    """True means supported, as in `audit support`."""
    word = column_key(value) if isinstance(value, str) else ""
    return not (LABEL_WORDS[word] if word in LABEL_WORDS else as_flag(value))


def verdicts(rows: Sequence[Record]) -> list[bool | None]:
    """Whether a person found each reply hallucinated, where one looked."""
    readers = {"hallucinated": bool, "supported": lambda value: not value, "label": _says_unsupported}
    readers |= dict.fromkeys(("spans", "labels", "hallucination_labels"), _has_spans)
    columns = {column_key(name): name for name in rows[0]}
    for key, read in readers.items():
        values = [row[columns[key]] for row in rows] if key in columns else []
        try:
            found = [None if is_blank(value) else read(value) for value in values]
        except InputError as error:  # logs have such columns for other ends too
            logger.warning(f"The column {columns[key]!r} is not taken for verdicts on the replies: {error}.")
            continue
        # Lists that are all empty may as well be a ticket's tags.
        if any(found) or (False in found and read is not _has_spans):
            if key == "label":
                logger.warning("In `label`, true or 1 means supported. For the opposite, name it `hallucinated`.")
            return found
    return [None] * len(rows)
