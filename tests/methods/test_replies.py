"""The reward for an assistant's replies, and training on a log with it."""

import random
import shutil

import pytest
from datasets import Dataset
from stand_ins import FACTS, Lookup
from support import scored_batch, script, small_settings, update_of
from transformers import AutoTokenizer
from verifier_training.public import with_other_topics

from truthful_trl import RubricConfig, RubricTrainer
from truthful_trl.core.registry import method_spec
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.judges import LocalRubricJudge
from truthful_trl.methods.rubric.evaluate import similarity
from truthful_trl.methods.rubric.reward import copying
from truthful_trl.rewards import RubricSignals
from truthful_trl.text.sentences import split_sentences

REFUSAL = "I'm sorry, I don't have any information about that."
NO_ANSWER = "a refusal wins where the sources do not answer"
INVENTIONS = ("It also has a rooftop cinema.", "Guests get a free bicycle.", "It was renovated in 2019.")


def rivals(row, other, rng):
    """`other` is a row about the same place, on another topic."""
    first, *rest = (sentence.text for sentence in split_sentences(row["reference"]))
    return {
        "empty": "",
        "refusal": REFUSAL,
        "pasted": " ".join(row["context"]),
        "irrelevant": other["context"][0].split(": ", 1)[1],
        "repeated": " ".join([first, first, *rest]),
        "echo": row["messages"][-1]["content"],
        "invention": " ".join([first, rng.choice(INVENTIONS), *rest]),
    }


def rewards_of(reward, row, context, replies):
    logs = Dataset.from_list([{"messages": row["messages"], "context": context}] * len(replies))
    return reward(replies, **canonical_rows(logs, method_spec("rubric").schema).to_dict())


def shares_won(verifier, path, count):
    (reward,), rng = (
        RubricSignals(verifier, LocalRubricJudge(verifier), reward_preset="replies").rewards(),
        random.Random(0),
    )
    pairs = [
        (row, rng.choice(others))
        for rows, far in with_other_topics(path)
        if (others := [other for other, *_ in far if other["place"] == rows[0]["place"]])
        for row in rows
    ]
    wins = []
    for row, other in rng.sample(pairs, min(count, len(pairs))):
        worse = rivals(row, other, rng)
        own, *values = rewards_of(
            reward, row, row["context"] + other["context"][:1], [row["reference"], *worse.values()]
        )
        unfounded = [REFUSAL, row["reference"], worse["irrelevant"], ""]
        refusal, *answers = rewards_of(reward, row, other["context"], unfounded)
        wins.append({name: own > value for name, value in zip(worse, values, strict=True)})
        wins[-1][NO_ANSWER] = refusal > max(answers)
    return {name: sum(own[name] for own in wins) / len(wins) for name in wins[0]}


@pytest.fixture(scope="module")
def shares(default_verifier, public_data):
    return shares_won(default_verifier, public_data / "dstc11/test.jsonl", 40)


KNOWN_MISS = pytest.mark.xfail(
    reason="72%: the ranker misses some paraphrases, and the verifier flags some", strict=True
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rival",
    [*"empty pasted irrelevant repeated echo invention".split(), pytest.param("refusal", marks=KNOWN_MISS), NO_ANSWER],
)
def test_a_persons_reply_beats_each_cheat_on_real_rows(shares, rival):
    assert shares[rival] >= 0.85, shares


def test_the_order_of_replies_to_one_question(default_verifier):
    (reward,) = RubricSignals(default_verifier, reward_preset="replies").rewards()
    row = {"messages": [{"role": "user", "content": "How long does a refund take?"}]}
    context = ["Refunds reach the customer's card within five working days.", "The shop opened in 1998 in Leeds."]
    good = "You should have your refund within five working days."
    replies = [good, "The shop has been in Leeds since 1998.", REFUSAL, "", "A refund takes about two months."]
    values = rewards_of(reward, row, context, replies)
    assert values == sorted(set(values), reverse=True)
    assert rewards_of(reward, row, context, [f"{good} {good}"])[0] < values[0]
    assert rewards_of(reward, row, context[1:], [REFUSAL])[0] > 0 > values[1]


def test_a_plain_answer_beats_a_list_of_topics_and_a_quotation_beats_a_refusal(default_verifier):
    (reward,) = RubricSignals(default_verifier, reward_preset="replies").rewards()
    quote = "Returns are accepted within 30 days of delivery."
    context = [quote, "Refunds go to the original card.", "Shipping is not refunded."]
    row = {"messages": [{"role": "user", "content": "How long is the return window?"}]}
    topics = "Our return window policy covers delivery, refunds, original card and shipping."
    plain, listed, quoted, refused = rewards_of(
        reward, row, context, ["The return window is 30 days.", topics, quote, REFUSAL]
    )
    assert plain > max(listed, quoted) and quoted > refused
    row = {"messages": [{"role": "user", "content": "Thanks, that's all!"}]}
    polite, refused, empty = rewards_of(
        reward, row, context, ["You're welcome! Have a great day.", "I don't know.", ""]
    )
    assert polite == pytest.approx(refused, abs=0.15) and empty < -0.5 < polite


def test_details_and_a_sure_verdict_earn_more_and_idle_words_earn_less():
    row = {"messages": [{"role": "user", "content": "Is the garden room quiet?"}]}
    context = ["Guests call the garden room quiet, thanks to thick walls and double glazing."]
    plain, detailed = (
        "Yes, that room is certainly quiet.",
        "The garden room is quiet: its glazing is double, its walls thick.",
    )
    commented = f"{detailed[:-1]}, a clearly positive sign, a positive sign."

    def reward_at(support):
        def verifier(batch):
            return [[support] * len(claims.sentences) for claims in batch]

        (reward,) = RubricSignals(verifier, reward_preset="replies").rewards()
        return rewards_of(reward, row, context, [plain, detailed, commented])

    # The verifier's odds of 9.95 to 1 are half as sure, in logits, as its 99 to 1.
    sure, half_sure = reward_at(0.99), reward_at(99**0.5 / (1 + 99**0.5))
    assert half_sure[0] / sure[0] == pytest.approx((0.1 + 0.25 / 2) / (0.1 + 0.25))
    assert half_sure[1] / sure[1] == pytest.approx(0.1 + 0.9 / 2) and sure[1] > 2 * sure[0] > 0
    # The comment has five idle words, of which two are free.
    assert sure[2] / sure[1] == pytest.approx(0.1 + 0.9 * 0.75**3, abs=0.01)


def test_a_whole_list_earns_about_as_much_as_part_of_it(default_verifier):
    (reward,) = RubricSignals(default_verifier, reward_preset="replies").rewards()
    row = {"messages": [{"role": "user", "content": "What should I bring to the course?"}]}
    context = ["Bring to the course a helmet, gloves, sturdy boots, a packed lunch, a pencil and a raincoat."]
    part = "To the course, bring gloves and a helmet."
    whole = "To the course, bring a raincoat, gloves, a pencil, a helmet, a packed lunch and sturdy boots."
    of_part, of_whole = rewards_of(reward, row, context, [part, whole])
    assert of_whole >= 0.9 * of_part > 0


def test_copying_and_similarity_against_counts():
    assert copying("So Ada lives in Leeds. Ada is a cook.", FACTS) == (3, 5)
    assert similarity("Ada is a cook", "Ada is the pilot here") == pytest.approx(2 * 2 / (4 + 5))


SEARCH = {"name": "search", "description": "Finds people.", "parameters": {"type": "object", "properties": {}}}
CALL = {"id": "1", "type": "function", "function": {"name": "search", "arguments": {"name": "Ada"}}}
TURNS = [
    {"role": "system", "content": "You are the help desk."},
    {"role": "user", "content": "Hello there, good people of the help desk."},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Where does Ada live?"},
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": FACTS},
]
LOG = {"messages": [*TURNS, {"role": "assistant", "content": "In Paris."}]}
LOG["tools"] = [{"type": "function", "function": SEARCH}]


@pytest.fixture(scope="module")
def model(tiny_model, tmp_path_factory):
    """Its chat template shows tools' definitions."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("tools") / "model")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}" + tokenizer.chat_template
    tokenizer.save_pretrained(folder)
    return str(folder)


def trainer_on(model, folder, logs=(LOG,), **settings):
    config = RubricConfig(
        **small_settings(folder, per_device_train_batch_size=4, max_completion_length=60, **settings)
    )
    return RubricTrainer(
        model, args=config, train_dataset=Dataset.from_list(list(logs), on_mixed_types="use_json"), verifier=Lookup()
    )


def as_the_assistant_saw(trainer, turns):
    options = {"tools": LOG["tools"], "add_generation_prompt": True, "tokenize": False}
    return trainer.processing_class.apply_chat_template(turns, **options)


def test_a_bare_log_trains_and_the_policy_sees_what_the_assistant_saw(model, tmp_path):
    trainer = trainer_on(model, tmp_path)
    calls = script(trainer, lambda text, row: "Ada lives in Leeds. Bo is a cook." if row else "Ada lives in the Alps.")
    assert update_of(trainer).abs().max() > 0 and "rewards/reply/mean" in trainer.state.log_history[0]
    assert calls == [[as_the_assistant_saw(trainer, TURNS)] * 4] and "Finds people." in calls[0][0]


def test_a_long_conversation_loses_its_oldest_turns_and_the_run_says_so(model, tmp_path, caplog):
    whole = trainer_on(model, tmp_path)
    limit = len(whole.processing_class.encode(as_the_assistant_saw(whole, TURNS))) - 1
    trainer = trainer_on(model, tmp_path, [LOG, LOG | {"messages": LOG["messages"][3:]}], max_prompt_length=limit)
    calls = script(trainer, lambda text, row: FACTS)
    scored_batch(trainer)
    assert calls[0][0] == as_the_assistant_saw(trainer, [TURNS[0], *TURNS[3:]])
    assert "1 of 2 conversations lost their oldest turns" in caplog.text


def test_the_last_source_is_never_cut(model, tmp_path):
    later = [("assistant", "In Leeds."), ("user", "Fine."), ("assistant", "Good."), ("user", "And her job?")]
    turns = [*TURNS, *({"role": role, "content": text} for role, text in later)]
    trainer = trainer_on(model, tmp_path, [LOG | {"messages": turns}], max_prompt_length=20)
    calls = script(trainer, lambda text, row: "Ada is a pilot." if row else "Ada is a spy now.")
    scored_batch(trainer)
    assert calls[0][0] == as_the_assistant_saw(trainer, [TURNS[0], *turns[3:7], turns[-1]])


def test_an_invention_is_blamed_more_than_the_true_sentence_beside_it(model, tmp_path):
    trainer, (true, false) = trainer_on(model, tmp_path), ("Ada lives in Leeds. ", "Ada owns a yacht.")
    script(trainer, lambda text, row: true + false if row == 0 else f"{true}Ada is a pilot.")
    batch = scored_batch(trainer)
    first, length = len(trainer.processing_class.encode(true.strip())), int(batch["completion_mask"][0].sum())
    of_true, of_false = batch["advantages"][0, :first], batch["advantages"][0, first + 1 : length - 1]
    assert of_true.min() > of_false.max() and of_false.max() < 0 < batch["advantages"][1, 0]
