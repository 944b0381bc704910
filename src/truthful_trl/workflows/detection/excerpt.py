"""What a page shows of one conversation: its turns and its sources, as much of each as there is room for."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from ...data.conversation import Conversation
from ...data.records import Record
from ...text.evidence import EvidenceIndex
from ...text.readable import readable
from ...text.sentences import split_sentences
from ...text.terminal import shortened

_PIECE_SIZE = 1000  # characters; a long text is kept or left out piece by piece
_PIECE = re.compile(rf".{{1,{_PIECE_SIZE}}}(?:\Z|\n)|.{{1,{_PIECE_SIZE}}}\s|.{{1,{_PIECE_SIZE}}}", re.DOTALL)
_HEADING_SIZE = 100  # the room that a piece takes besides, so that very many short turns are limited too
_NEWEST = 6  # entries whose beginning and end are shown, however long the others are
_CLOSEST = 2  # pieces for each sentence of the reply


class Entry(NamedTuple):
    kind: str  # a role, "call", "context", or "elsewhere" for a turn that is shown among the sources
    place: str
    text: str
    call: str = ""  # that a tool's result answers


class Excerpt(NamedTuple):
    entries: list[tuple[Entry, list[str | int]]]  # each with its text, in which a number counts what is left out
    left_out: int  # characters


def turns_of(conversation: Conversation) -> list[Entry]:
    """Newest first."""
    sources = {source.turn for source in conversation.turn_sources if source.kind in ("tool", "system")}
    entries = []
    for turn, message in enumerate(conversation.messages, start=1):
        role = message["role"]
        text = message["content"].strip()
        place = "question" if conversation.is_flat else f"turn {turn} ({role})"
        if turn in sources:
            entries.append(Entry("elsewhere", place, "is among the sources"))
        elif text:
            entries.append(Entry(role, place, text))
        entries += [Entry("call", f"turn {turn} (call)", _call_text(call)) for call in message.get("tool_calls", ())]
    return entries[::-1]


def sources_of(conversation: Conversation) -> list[Entry]:
    """Newest first, which the row's own passages are. Two calls with equal results stay two."""
    calls = dict(_answered_calls(conversation.messages))
    entries = [Entry("context", f"passage {n}", text) for n, text in enumerate(conversation.passages, start=1)]
    for source in sorted(conversation.turn_sources, key=lambda source: -source.turn):
        call = calls.get(source.turn, "") if source.kind == "tool" else ""
        entries.append(Entry(source.kind, source.place, source.text, call))
    return [entry for entry in entries if entry.text.strip()]


def _answered_calls(messages: Sequence[Record]) -> Iterator[tuple[int, str]]:
    """The turn of each result, and its call. Where the log has no ids, a tool's calls are answered in order."""
    waiting: list[Record] = []
    for turn, message in enumerate(messages, start=1):
        waiting = [*message.get("tool_calls", ()), *waiting]
        if message["role"] != "tool":
            continue
        if call := next((call for call in waiting if _may_answer(message, call)), None):
            waiting.remove(call)
            yield turn, shortened(_call_text(call), _PIECE_SIZE)


def _may_answer(result: Record, call: Record) -> bool:
    if result.get("tool_call_id") and call.get("id"):
        return result["tool_call_id"] == call["id"]
    return result.get("name") in (None, call["function"].get("name"))


def _call_text(call: Record) -> str:
    arguments = call["function"].get("arguments") or ""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return f"{call['function'].get('name') or 'A tool'} {text}".strip()


def excerpt(entries: Sequence[Entry], reply: str, room: int) -> Excerpt:
    """As much of the entries, which are newest first, as fits in `room` characters."""
    pieces = [(number, text) for number, entry in enumerate(entries) for text in _pieces(entry.text)]
    sizes = [len(text) + _HEADING_SIZE for _, text in pieces]
    kept: set[int] = set()
    for index in range(len(pieces)) if sum(sizes) <= room else _by_need(pieces, reply, room):
        if index in kept:
            continue
        room -= sizes[index]
        if room < 0:
            break
        kept.add(index)
    parts: dict[int, list[str | int]] = defaultdict(list)
    for (number, is_kept), run in groupby(range(len(pieces)), lambda index: (pieces[index][0], index in kept)):
        text = "".join(pieces[index][1] for index in run)
        parts[number].append(text if is_kept else len(text))
    shown = sorted({pieces[index][0] for index in kept})
    left_out = sum(len(text) for index, (_, text) in enumerate(pieces) if index not in kept)
    return Excerpt([(entries[number], parts[number]) for number in shown], left_out)


@lru_cache(maxsize=1024)  # a chat's replies share their sources
def _pieces(text: str) -> list[str]:
    return _PIECE.findall(readable(text))


def _by_need(pieces: Sequence[tuple[int, str]], reply: str, room: int) -> Iterator[int]:
    """The newest entries' ends, the pieces that the reply may have been written from, then the rest by age."""
    for _, run in islice(groupby(range(len(pieces)), lambda index: pieces[index][0]), _NEWEST):
        indices = list(run)
        yield from (indices[0], indices[-1])
    search = EvidenceIndex.of([text for _, text in pieces])
    for sentence in split_sentences(reply)[: room // _PIECE_SIZE]:
        yield from search.ranked(sentence.text, _CLOSEST)
    yield from range(len(pieces))
