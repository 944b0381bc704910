"""A log's row as a method's row: its `Conversation`, and the columns that TRL and users' rewards read."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any

from ...migrations import unflattened
from ...text import control_tokens
from ...text.reasoning import completion_text
from ..conversation import CONVERSATION, NO_CONVERSATION, ONLY_A_CALL, Conversation, unseen, with_passages
from ..layouts import COLUMN_NAMES, as_optional_text, flatten, is_blank
from ..left_out import Unreadable, rows_where
from ..records import Located, Record, by_column_key, column_key, mapped_cells, unquote, unquote_list
from ..wording import WEIGHT
from .batches import whole_exchanges
from .endings import is_cut_off
from .fields import CONVERSATIONS, REFERENCES, may_be_logged, other_columns
from .messages import as_passages, holds_messages, is_message, read_messages
from .reader import read_conversation
from .responses import overlap

SKIPPED = "_skipped"  # in a record that is left out, the reason
SIDES = ("chosen", "rejected")


def question_rows(records: Iterable[Located], is_open_book: bool = False) -> Iterator[Located]:
    rows = flatten(whole_exchanges(records))
    return ((place, as_row(record, COLUMN_NAMES["answers"], is_open_book)) for place, record in rows)


def as_row(record: Record, gold_names: Collection[str], is_open_book: bool) -> Record:
    """A row that is no log's stays as it is, and so does a labelled question whose columns hold all its sources.

    Args:
        gold_names: Of the columns that label a row.
        is_open_book: Whether the reward rests on the context. If not, a labelled row's `prompt` may withhold that.
    """
    record = unflattened(record)
    if not may_be_logged(record) or (record.get(CONVERSATION) and "context_cut" in record):  # already cut to fit
        return record
    cells = by_column_key(record)
    is_labelled = any(not is_blank(cells.get(name)) for name in gold_names)
    given = (cells.get(name) for name in COLUMN_NAMES["question"])
    question = next((text for text in given if not is_blank(text) and not holds_messages(text)), None)
    prompt = unquote_list(record.get("prompt"))
    may_withhold = is_labelled and not is_open_book and is_blank(record.get("completion"))
    try:
        conversation = read_conversation(record, answer_is_reply=False)
        if isinstance(prompt, str) and (conversation is None or conversation.is_flat):
            if may_withhold and question:
                return record
            return _with_text_prompt(record, question, None if is_labelled else conversation)
    except Unreadable as reason:
        awaits_reply = not record.keys() & {"completion", "response", "output"}
        is_usable = awaits_reply and (isinstance(prompt, list) or (is_labelled and question))
        return record if is_usable else {SKIPPED: str(reason)}
    if conversation is None:  # a tracing tool also exports the calls of other functions
        is_traced = any(not isinstance(unquote(record.get(name, "")), str) for name in ("input", "inputs"))
        is_call = is_traced and record.keys() & {"output", "outputs"} and not question
        return {SKIPPED: NO_CONVERSATION} if is_call else record
    if record.get(CONVERSATION) == conversation.to_json() and (prompt or conversation.is_flat):
        return record
    is_labelled = is_labelled and not record.get(CONVERSATION)
    if is_labelled and "completion" not in record and _is_ready_made(prompt, conversation):
        return record if may_withhold else record | {"prompt": with_passages(prompt, conversation.passages)}
    if not conversation.question:
        return record if conversation.is_flat else {SKIPPED: "it has no user's turn"}
    row = other_columns(record) | conversation_columns(conversation)
    if question:
        row["question"] = question
    if is_labelled and (conversation.is_flat or (question and not prompt and _adds_no_source(conversation))):
        row = {name: value for name, value in row.items() if name not in (CONVERSATION, "prompt")}
        return row if conversation.is_flat or "completion" in record else _without(row, "completion")
    return row


def conversation_columns(conversation: Conversation) -> Record:
    """A question in plain columns gets no `prompt`, since the method words that."""
    columns: Record = {"question": conversation.question, CONVERSATION: conversation.to_json()}
    if conversation.context is not None:
        columns["context"] = conversation.context
    if not conversation.is_flat or len(conversation.messages) > 1:
        columns["prompt"] = conversation.prompt()
    if conversation.reply_text and not conversation.is_flat:
        columns["completion"] = conversation.reply_text
    return columns


def _without(record: Record, *names: str) -> Record:
    return {name: value for name, value in record.items() if column_key(name) not in names}


def _is_ready_made(prompt: Any, conversation: Conversation) -> bool:
    """Plain messages, which any chat template takes as they are."""
    return (
        isinstance(prompt, list)
        and all(isinstance(message, dict) and isinstance(message.get("content"), str) for message in prompt)
        and all(message.get("role") in ("system", "user", "assistant") for message in prompt)
        and len(conversation.messages) <= len(prompt)
        and not conversation.tools
    )


def _adds_no_source(conversation: Conversation) -> bool:
    """As where `messages` only repeat a data set's question, context and answer."""
    if len(conversation.messages) > 1:
        return False
    return all(source.kind == "user" and conversation.passages for source in conversation.turn_sources)


def _with_text_prompt(record: Record, question: Any, logged: Conversation | None) -> Record:
    """Text goes to the model as it is, after any passages that it lacks. A rendered one cannot take those."""
    prompt = record["prompt"]
    row = record | {"question": prompt} if "completion" in record and not question else record
    contexts = (value for name, value in record.items() if column_key(name) in COLUMN_NAMES["context"])
    lacking = unseen(logged.passages if logged else as_passages(next(contexts, None)), prompt)
    if lacking and not control_tokens.USUAL.search(prompt):
        row = row | {"prompt": "\n\n".join([*control_tokens.as_text(lacking, control_tokens.USUAL), prompt])}
    elif lacking and (logged or "completion" in record):
        raise Unreadable("its `prompt` is already rendered, and lacks its context")
    if logged is None:
        return row
    return row | conversation_columns(logged) | {"question": question or prompt, "prompt": row["prompt"]}


def with_prompts_alike(rows: list[Record]) -> list[Record]:
    """Among conversations, a row in plain columns is one too."""
    if len({type(row.get("prompt")) for row in rows}) > 1:
        rows = [_without(row, "prompt") if _is_only_its_question(row) else row for row in rows]
    if not any(row.get(CONVERSATION) and isinstance(row.get("prompt"), list) for row in rows):
        return rows

    def as_conversation(row: Record) -> Record:
        conversation = Conversation.of(row)
        return row | {"prompt": conversation.prompt(), CONVERSATION: conversation.to_json()}

    return [row if "prompt" in row else as_conversation(row) for row in rows]


def _is_only_its_question(row: Record) -> bool:
    """Whether a log's `prompt` is text that a chat template can still be applied to."""
    is_text = isinstance(row.get("prompt"), str) and not control_tokens.USUAL.search(row["prompt"])
    return is_text and bool(row.get(CONVERSATION)) and Conversation.of(row).question == row["question"]


def without_logged_calls(rows: Any) -> Any:
    """Where the assistant called a tool there is no reply to ask for, so only the warm start has a use for the row."""
    if CONVERSATION not in next(iter(rows)):
        return rows
    return rows_where(rows, _asks_for_a_reply, ONLY_A_CALL, "No row can be used.", reads=CONVERSATION)


def _asks_for_a_reply(row: Record) -> bool:
    return not Conversation.of(row).ends_in_call


def with_logged_target(record: Record, gold_names: Collection[str]) -> Record:
    """For the warm start. A row with no `completion` or gold column takes its reference, or else its logged reply."""
    cells = by_column_key(record)
    if not is_blank(cells.get("completion")) or not cells.keys().isdisjoint(gold_names):
        return record
    is_logged = bool(record.get(CONVERSATION))
    logged = Conversation.of(record).reply_text if is_logged else cells.get("response")
    replies = (*map(cells.get, REFERENCES), logged)
    reply = next((text for text in replies if isinstance(text, str) and text.strip()), "")
    return record | {"completion": reply} if reply or is_logged else record


def as_reply(value: Any) -> str:
    """Text, or TRL's list of one assistant message."""
    if not holds_messages(value):
        return as_optional_text(value)
    return "".join(completion_text([last]).strip() for last in read_messages(unquote_list(value))[-1:])


def as_preference(record: Record) -> Record:
    """Each side becomes one message of the assistant's. The turns that both sides start with are the prompt's."""
    cells = by_column_key(record)
    if cells.keys().isdisjoint(SIDES):
        return record
    chosen, rejected = (_as_turns(cells.get(side), "assistant") for side in SIDES)
    pairs = zip(chosen[:-1], rejected[:-1], strict=False)
    shared = [turn for turn, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    try:
        sides = [read_messages(turns[len(shared) :], joins_turns=True) for turns in (chosen, rejected)]
        history = _history(cells, shared)
    except Unreadable as reason:
        return {SKIPPED: str(reason)}
    if not all(sides):
        return {SKIPPED: "`chosen` or `rejected` is empty"}
    if any([message["role"] for message in side] != ["assistant"] for side in sides):
        return {SKIPPED: "`chosen` and `rejected` differ in more than one turn of the assistant's"}
    if is_cut_off(chosen) or WEIGHT in sides[0][0]:
        return {SKIPPED: "`chosen` was cut off, or has the weight 0"}
    # With a column for a reply, the row is read as a log's, with all its sources.
    row = {"reply": None} | _without(record, *SIDES) | dict(zip(SIDES, sides, strict=True))
    return _without(row, "prompt", CONVERSATION, *CONVERSATIONS) | {"messages": history} if shared else row


def _history(cells: Record, shared: list[Any]) -> list[Any]:
    """The row's own prompt, and the turns that both sides start with. Either may repeat the other."""
    given = next((cells[name] for name in ("prompt", *CONVERSATIONS, "question") if cells.get(name)), "")
    if holds_messages(given):
        before = unquote_list(given)
        return shared if before[: len(shared)] == shared else before + shared[overlap(before, shared) :]
    read = read_messages(shared)
    if not unseen([str(given)], " ".join(message["content"] for message in read)):
        return shared
    if any(message["role"] == "user" for message in read):
        return [{"role": "system", "content": given}, *shared]
    instructions = sum(message["role"] == "system" for message in read)
    return [*shared[:instructions], {"role": "user", "content": given}, *shared[instructions:]]


def _as_turns(value: Any, role: str) -> list[Any]:
    turns = unquote_list(value)
    if is_blank(value) or turns == []:
        return []
    if is_message(value):
        return [value]
    return turns if holds_messages(value) else [{"role": role, "content": value}]


def renamed(records: Iterable[Located], columns: Mapping[str, str]) -> Iterator[Located]:
    """A conversation is taken apart by its columns' names, so the user's names are replaced first."""
    for place, record in records:
        yield place, mapped_cells(record, columns) | _without(record, *columns, *map(column_key, columns.values()))
