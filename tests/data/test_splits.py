import random

import pytest
from datasets import Dataset
from support import write_jsonl

from truthful_trl import InputError
from truthful_trl.core.registry import method_spec
from truthful_trl.data.arguments import DataArguments
from truthful_trl.data.splits import hold_out
from truthful_trl.workflows.comparison.splits import reply_splits

SCHEMA = method_spec("rubric").schema


def turn(role, content):
    return {"role": role, "content": content}


def rows_of_chat(guest, window=99, **more):
    """A row for each turn, each with passages of its own. Nine in ten chats open alike, and all end alike."""
    greeting = "Hello." if guest % 10 else f"Hello from {guest}."
    said = [(greeting, "How can I help?"), *((f"Is {guest} in room {n}?", f"Yes, {guest}.") for n in range(3))]
    said.append(("Thanks!", "You are welcome."))
    turns = [turn(role, text) for pair in said for role, text in zip(("user", "assistant"), pair, strict=True)]
    for end in range(4, len(turns) + 1, 2):
        messages = [turn("system", "Be brief."), *turns[:end][-window:]]
        yield {"guest": guest, "messages": messages, "context": [f"Page {guest}.{end}."], **more}


def halves(tmp_path, rows, schema=SCHEMA, **flags):
    data = DataArguments(str(write_jsonl(tmp_path / "log.jsonl", rows)), holdout_fraction=0.2, **flags)
    return data.train_rows(schema), data.test_rows(schema)


@pytest.mark.parametrize("window", [99, 4])
@pytest.mark.parametrize("flags", [{}, {"holdout_by": "context"}])
def test_a_chat_stays_in_one_split_and_a_greeting_joins_none(tmp_path, window, flags):
    rows = [row for guest in range(50) for row in rows_of_chat(guest, window)]
    train, test = halves(tmp_path, rows, **flags)
    assert (len(train), len(test)) == (160, 40) and set(train["guest"]).isdisjoint(test["guest"])
    random.Random(0).shuffle(rows)
    assert set(halves(tmp_path, rows, **flags)[1]["guest"]) == set(test["guest"])


@pytest.mark.parametrize("shape", ["no reply", "retried", "retrieved"])
def test_a_chat_stays_together_though_its_rows_share_no_whole_exchange(tmp_path, shape):
    def rows(guest):
        first, said, second = turn("user", f"Why {guest}?"), turn("assistant", f"So, {guest}."), turn("user", "And?")
        if shape == "no reply":
            return [[first], [first, said, second]]
        if shape == "retried":
            return [[first, said], *([first, said, second, turn("assistant", f"{guest}.{n}")] for n in range(5))]
        return [[turn("user", f"Page {guest} says so.\nWhy {guest}?"), said], [first, said, second, said]]

    train, test = halves(tmp_path, [{"guest": n, "messages": messages} for n in range(20) for messages in rows(n)])
    assert len(set(test["guest"])) == 4 and set(train["guest"]).isdisjoint(test["guest"])


@pytest.mark.parametrize("named", [lambda id_: {"conversationId": id_}, lambda id_: {"metadata": {"thread_id": id_}}])
def test_a_logs_own_id_joins_rows_that_have_no_history(tmp_path, named):
    rows = [row for guest in range(20) for row in rows_of_chat(guest, 2, **named(f"c{guest}"))]
    train, test = halves(tmp_path, rows)
    assert len(test) == 16 and set(train["guest"]).isdisjoint(test["guest"])


@pytest.mark.parametrize("place", ["context", "system", "tool"])
def test_rows_that_share_any_source_stay_together(tmp_path, place):
    def row(number):
        shared, messages = f"Article {number % 10}.", [turn("user", f"Why {number}?"), turn("assistant", "So.")]
        if place == "context":
            return {"messages": messages, "context": ["Our terms.", f"Page {number}.", shared]}
        return {"messages": [turn("system", "Be brief."), messages[0], turn(place, shared), messages[1]]}

    train, test = halves(tmp_path, [row(number) | {"article": number % 10} for number in range(60)])
    assert len(test) == 12 and set(train["article"]).isdisjoint(test["article"])


def test_every_command_holds_out_the_same_rows(tmp_path):
    call = turn("assistant", None) | {"tool_calls": [{"function": {"name": "find", "arguments": "{}"}}]}
    endings = [[turn("assistant", "So.")], [], [call]]
    rows = [{"id": n, "messages": [turn("user", f"Why {n}?"), *endings[n % 3]]} for n in range(60)]
    warm_start, _ = halves(tmp_path, rows, SCHEMA.with_replies())
    train, test = halves(tmp_path, rows)
    assert set(train["id"]) < set(warm_start["id"]) and len(test) and set(warm_start["id"]).isdisjoint(test["id"])


def test_compare_divides_chats_that_open_alike(tmp_path):
    rows = [list(rows_of_chat(guest))[1] for guest in range(200)]
    splits = reply_splits(DataArguments(str(write_jsonl(tmp_path / "log.jsonl", rows))))
    assert {name: len(rows) for name, rows in splits.items()} == {"train": 144, "validation": 26, "test": 30}


@pytest.mark.parametrize("name", "abcdef")
def test_a_large_group_does_not_swell_the_held_out_share(tmp_path, name):
    messages = [[turn("user", f"Why {name}{n}?"), turn("assistant", "So.")] for n in range(100)]
    rows = [{"messages": own, "context": name if n < 38 else f"Page {n}."} for n, own in enumerate(messages)]
    assert len(halves(tmp_path, rows)[1]) == 20


def test_a_source_that_most_rows_have_joins_none(tmp_path):
    def row(number):
        messages = [turn("user", f"Why {number}?"), turn("assistant", "So.")]
        return {"messages": messages, "context": [f"Page {number}.", *["Our terms."] * (number < 45)]}

    assert len(halves(tmp_path, map(row, range(50)))[1]) == 10


@pytest.mark.parametrize(("fraction", "sizes"), [(0.01, [2, 1]), (0.99, [1, 2])])
def test_neither_split_is_left_empty(fraction, sizes):
    rows = Dataset.from_dict({"question": ["Who?", "Where?", "When?"]})
    assert list(map(len, hold_out(rows, fraction))) == sizes


def test_one_chat_cannot_be_divided(tmp_path):
    with pytest.raises(InputError, match="all of one chat"):
        halves(tmp_path, list(rows_of_chat(1)))
