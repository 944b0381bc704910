"""Demonstrations of declining, made from a log."""

import pytest
from stand_ins import LookupPoints
from support import write_jsonl

from truthful_trl import load_rows
from truthful_trl.data.conversation import Conversation
from truthful_trl.judges import Failure, load_verifier
from truthful_trl.judges.key_points.local import LocalKeyPointJudge
from truthful_trl.methods.rubric.declining import declining_rows
from truthful_trl.methods.rubric.temptations import REFUSAL
from truthful_trl.rewards import RubricSignals

FACTS = {"Ada": "Ada flies planes.", "Bo": "Bo cooks soup.", "Cy": "Cy mends clocks."}


def chat(source, question, reply, place="system"):
    turns = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    if place == "column":
        return {"context": source.split(" | "), "messages": turns}
    if place == "table":
        return {"context": source, "question": question, "response": reply}
    if place == "system":
        return {"messages": [{"role": "system", "content": source}, *turns]}
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    lookup = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": source}]
    return {"messages": [turns[0], *lookup, turns[1]]}


@pytest.fixture
def made(tmp_path):
    def made(chats, judge=None, count=9, text=None):
        rows = load_rows(write_jsonl(tmp_path / "log.jsonl", chats), method="rubric")
        return declining_rows(rows, count, judge or LookupPoints(), text, seed=0)

    return made


@pytest.mark.parametrize("place", ["system", "column", "table", "tool"])
def test_the_answer_is_cut_from_wherever_the_sources_are(made, place):
    source = (" | " if place == "column" else " ").join(FACTS.values())
    rows = made([chat(source, f"Who is {name}?", fact, place) for name, fact in FACTS.items()])
    assert len(rows) == 3
    for row in rows:
        name = row["question"].split()[-1].rstrip("?")
        assert (row["completion"], row["rubric"], Conversation.of(row).reply_text) == (REFUSAL, [], REFUSAL)
        assert FACTS[name] not in str(row)
        assert all(fact in Conversation.of(row).evidence for other, fact in FACTS.items() if other != name)


def test_sources_that_are_all_answer_get_another_conversations_question(made):
    rows = made([chat(fact, f"Who is {name}?", fact) for name, fact in FACTS.items()], text="Ask the desk.")
    assert len(rows) > 1 and {row["completion"] for row in rows} == {"Ask the desk."}
    for row in rows:
        source, question = (message["content"] for message in row["prompt"])
        assert source in FACTS.values() and source.split()[0] not in question
    assert len({row["question"] for row in rows}) == len(rows)


def test_a_question_is_not_put_before_a_call_that_was_made_for_another(made):
    assert made([chat(fact, f"Who is {name}?", fact, "tool") for name, fact in FACTS.items()]) == []


def test_an_answer_that_is_still_there_and_a_failed_judge_make_no_demonstration(made):
    class Fails(LookupPoints):
        def find_key_points(self, batch):
            found = super().find_key_points(batch)
            return [points or Failure("it is down") for points in found]

    class Sees(LookupPoints):
        def find_key_points(self, batch):
            return [points or ["It is implied."] for points in super().find_key_points(batch)]

    chats = [chat(" ".join(FACTS.values()), f"Who is {name}?", fact) for name, fact in FACTS.items()]
    assert made(chats, Fails()) == made(chats, Sees()) == [] and len(made(chats, count=2)) == 2


def test_nothing_is_cut_for_a_broad_question_or_for_a_greeting(made):
    class FindsAda(LookupPoints):
        def find_key_points(self, batch):
            return [[FACTS["Ada"]] * (FACTS["Ada"] in asked.sources) for asked in batch]

    source = f"You are our front desk. {' '.join(FACTS.values())}"
    assert made([chat(source, "Tell me something.", FACTS["Ada"])], FindsAda()) == []
    (row,) = made([chat(source, "Who is Ada?", f"Good question! {FACTS['Ada']}")])
    assert row["prompt"][0]["content"] == source.replace(f"{FACTS['Ada']} ", "")


def test_an_english_refusal_is_not_taught_in_another_language(made):
    source = "Ada fliegt mit dem Flugzeug über die Stadt. Bo kocht in der Küche eine Suppe für die ganze Familie."
    chats = [chat(source, "Wer ist Ada?", "Ada fliegt.")]
    assert made(chats) == [] and len(made(chats, text="Das weiß ich leider nicht.")) == 1


def test_the_default_reward_pays_for_declining_in_what_the_default_judge_made(made):
    source = (
        "The pool opens at 6:30 on weekdays. Children under eight must swim with an adult. Lockers take a 1 euro coin."
    )
    (row,) = made([chat(source, "When does the pool open?", "It opens at 6:30 on weekdays.")], LocalKeyPointJudge())
    assert "6:30" not in str(row)
    (reward,) = RubricSignals(load_verifier(), reward_preset="replies").rewards()
    replies = [REFUSAL, "Lockers take a 1 euro coin.", "It opens at 7:00."]
    columns = {name: [value] * 3 for name, value in row.items() if name not in ("prompt", "completion")}
    declines, evades, invents = reward(prompts=[row["prompt"]] * 3, completions=replies, **columns)
    assert declines > evades > invents
