"""Exports whose sources are apart from the reply: they are found, or the row is left out."""

import pytest

from truthful_trl.data.left_out import Unreadable
from truthful_trl.data.logs.batches import whole_exchanges
from truthful_trl.data.logs.reader import read_conversation

FACT, REPLY = "Helmets cost 2 euros a day.", "A helmet is 2 euros."
BRIEF, INFORMED = ({"role": "system", "content": text} for text in ("Be brief.", FACT))
USER, ANSWER = {"role": "user", "content": "What is a helmet?"}, {"role": "assistant", "content": REPLY}
ROOT = {"trace_id": "t", "input": [BRIEF, USER], "output": REPLY}
GENERATION = {"trace_id": "t", "type": "GENERATION", "input": [INFORMED, USER], "output": ANSWER}


def read(row):
    ((_, record),) = whole_exchanges([("Row 1", row)])
    return read_conversation(record)


@pytest.mark.parametrize(
    "steps",
    [
        {"child_run_ids": ["a"], "child_runs": None},
        {"child_runs": [{"run_type": "retriever", "outputs": {}}]},
        {"observations": [{"type": "TOOL", "output": None}]},
        {"observations": [GENERATION | {"input": "<truncated due to size exceeding limit>"}]},
        {"observations": [GENERATION | {"input": [USER | {"content": "redacted-by-litellm"}]}]},
        {"observations": [GENERATION | {"output": "Something else."}]},
    ],
)
def test_a_trace_that_lacks_its_sources_is_left_out(steps):
    with pytest.raises(Unreadable, match="lacks"):
        read(ROOT | steps)


def test_an_edited_reply_has_the_sources_of_the_call_that_wrote_it():
    guard = GENERATION | {"input": [{"role": "system", "content": f"Is this safe? {REPLY}"}, USER], "output": "safe"}
    conversation = read(ROOT | {"output": f"{REPLY} [1]", "observations": [GENERATION, guard]})
    assert conversation.evidence == f"{FACT}\n\nBe brief."


def test_of_flat_observations_only_the_generation_is_a_reply():
    assert read(GENERATION).evidence == FACT
    with pytest.raises(Unreadable, match="step of a trace"):
        read(ROOT | {"type": "SPAN"})


@pytest.mark.parametrize("content", ["", REPLY])
@pytest.mark.parametrize("listed", [{}, {"messages": [USER, ANSWER | {"content": "Stale."}]}])
def test_open_webuis_current_branch_is_read_with_its_output_items(listed, content):
    output = [
        {"type": "reasoning"},
        {"type": "function_call", "call_id": "1", "name": "prices", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": [{"type": "input_text", "text": FACT}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
    ]
    tree = {
        "current": ANSWER | {"parentId": "asked", "content": content, "output": output},
        "asked": USER | {"parentId": None},
        "retried": ANSWER | {"parentId": "asked", "content": "Stale."},
    }
    conversation = read({"chat": {"history": {"messages": tree, "currentId": "current"}, **listed}})
    assert (conversation.question, conversation.evidence, conversation.reply_text) == (USER["content"], FACT, REPLY)


@pytest.mark.parametrize("mark", ["***", "[Message hidden]"])
def test_a_hidden_turn_of_the_users_matters_only_if_it_is_the_question(mark):
    hidden = USER | {"content": mark}
    assert read({"messages": [INFORMED, hidden, ANSWER, USER, ANSWER]}).evidence == FACT
    with pytest.raises(Unreadable, match="hides"):
        read({"messages": [INFORMED, hidden, ANSWER]})
