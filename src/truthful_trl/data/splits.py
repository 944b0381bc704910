"""Held-out rows, chosen so that nothing in them is also in the rows that are kept."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from datasets import Dataset
from scipy.cluster.hierarchy import DisjointSet

from ..core.errors import InputError
from ..text.reasoning import split_reasoning
from .conversation import CONVERSATION, Conversation
from .selection import columns_of, digest

Mark = TypeVar("Mark", bound=Hashable)

_USUAL_COLUMNS = ("source_id", "title", "context", "question", "response")
_OVERSHOOT = 1.25  # a group that would swell the held-out share by more stays in training
_MOST_BRANCHES = 3  # a chat forks where a reply is tried again. An exchange that forks more often is a greeting.


def hold_out(
    rows: Dataset, fraction: float, by: str | None = None, keeps_chats: bool = True
) -> tuple[Dataset, Dataset]:
    """The kept and the held-out rows. Rows with the same value of `by` stay together, and so do those of a chat.

    The split depends on the rows alone, not on a seed or their order, so every command finds the same one.
    By default it keeps together a source (`source_id`), else an article (`title`), a context or a question. In a log,
    it keeps together the rows that share any source.
    """
    column = by or next(name for name in _USUAL_COLUMNS if name in rows.column_names and all(rows[name]))
    if column not in rows.column_names:
        raise InputError(f"Cannot hold out by {column!r}: the columns are {', '.join(rows.column_names)}.")
    keys = [digest(value) for value in rows[column]]
    is_log = keeps_chats and CONVERSATION in rows.column_names
    conversations = list(map(Conversation.of, columns_of(rows, "question", "context", CONVERSATION))) if is_log else []
    follows_sources = is_log and by is None
    groups = DisjointSet(range(len(rows)))
    for numbers in _chats(conversations):
        _join(groups, numbers)
    if not follows_sources or column in ("source_id", "title"):
        for numbers in _rows_by_mark([key] for key in keys).values():
            _join(groups, numbers)
    if follows_sources:
        _join_by_source(groups, conversations)
        keys = [key + digest(conversation.messages) for key, conversation in zip(keys, conversations, strict=True)]
    ordered = sorted(groups.subsets(), key=lambda group: min(keys[number] for number in group))
    if len(ordered) < 2:
        cause = "the rows are all of one chat" if follows_sources else "every row has the same value"
        raise InputError(f"Cannot hold out by {column!r}: {cause}. Set --holdout_by, or give a test split.")
    if follows_sources:
        held = _nearest_share(ordered, fraction)
    else:
        count = min(max(round(fraction * len(ordered)), 1), len(ordered) - 1)
        held = set().union(*ordered[:count])
    return rows.select([number for number in range(len(rows)) if number not in held]), rows.select(sorted(held))


def _nearest_share(groups: Sequence[set[int]], fraction: float) -> set[int]:
    """A log's groups differ widely in size, so they are counted by their rows."""
    total = sum(map(len, groups))
    wanted = round(fraction * total)
    most = min(_OVERSHOOT * wanted, total - 1)
    held: set[int] = set()
    for group in groups:
        if len(held) + len(group) / 2 < wanted and len(held) + len(group) <= most:
            held |= group
    return held or min(groups, key=len)


def _join(groups: DisjointSet, numbers: Sequence[int]) -> None:
    for first, second in pairwise(numbers):
        groups.merge(first, second)


def _rows_by_mark(marks_of_rows: Iterable[Iterable[Mark]]) -> dict[Mark, list[int]]:
    rows = defaultdict(list)
    for number, marks in enumerate(marks_of_rows):
        for mark in set(marks):
            rows[mark].append(number)
    return rows


class _Marks(NamedTuple):
    """Hashes of a conversation's turns, in order."""

    exchanges: list[int]  # each turn of the assistant's, with the user's before it
    questions: list[int]  # each turn of the user's, with all their earlier ones
    replies: list[int]


def _marks(conversation: Conversation) -> _Marks:
    marks = _Marks([], [], [])
    asked = ""
    for message in (*conversation.messages, *filter(None, [conversation.reply])):
        if message["role"] == "user":
            asked = message["content"].strip()
            marks.questions.append(hash((*marks.questions[-1:], asked)))
        elif message["role"] == "assistant":
            calls = [call["function"] for call in message.get("tool_calls", ())]
            marks.replies.append(hash((split_reasoning(message["content"])[1], str(calls))))
            marks.exchanges.append(hash((asked, marks.replies[-1])))
    return marks


def _chats(conversations: Sequence[Conversation]) -> Iterator[list[int]]:
    """Rows that are of one chat: they have the same id, share an exchange, or one goes on where the other ends."""
    by_id = _rows_by_mark([conversation.chat] for conversation in conversations)
    yield from (numbers for id_, numbers in by_id.items() if id_ and len(by_id) > 1)
    marks = list(map(_marks, conversations))
    yield from _linked([row.exchanges for row in marks]).values()
    # A row may have no reply.
    last_questions = {row.questions[-1] for row in marks if row.questions}
    by_question = _linked([row.questions for row in marks])
    yield from (numbers for mark, numbers in by_question.items() if mark in last_questions)
    # Its question may hold retrieved text that the later rows lack. A stock reply follows many questions.
    distinct = {pair for row in marks for pair in zip(row.replies, row.exchanges, strict=True)}
    uses = Counter(reply for reply, _ in distinct)
    last_replies = {row.replies[-1] for row in marks if row.replies and uses[row.replies[-1]] <= _MOST_BRANCHES}
    yield from (numbers for mark, numbers in _linked([row.replies for row in marks]).items() if mark in last_replies)


def _linked(histories: Sequence[list[int]]) -> dict[int, list[int]]:
    """The rows of each mark that follows or precedes only a few others. A greeting or a thanks has many."""
    neighbours = {pair for history in histories for pair in pairwise(history)}
    next_ones = Counter(first for first, _ in neighbours)
    earlier_ones = Counter(second for _, second in neighbours)
    rows = _rows_by_mark(histories)
    return {mark: rows[mark] for mark in rows if 0 < max(next_ones[mark], earlier_ones[mark]) <= _MOST_BRANCHES}


def _join_by_source(groups: DisjointSet, conversations: Sequence[Conversation]) -> None:
    """The rarest first. What would join over half of the rows is the setting, as a system prompt is.

    Rows with no source are joined by their question.
    """
    texts = ([source.text for source in each.sources] or [each.question] for each in conversations)
    for _, numbers in sorted(_rows_by_mark(texts).items(), key=lambda item: (len(item[1]), item[0])):
        joined = sum(map(groups.subset_size, {groups[number] for number in numbers}))
        if 2 * joined <= len(conversations):
            _join(groups, numbers)
