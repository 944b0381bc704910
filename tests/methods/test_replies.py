"""Training on a log, with the reward for an assistant's replies."""

import shutil

import pytest
from datasets import Dataset
from stand_ins import FACTS, Lookup, LookupPoints
from support import scored_batch, script, small_settings, update_of
from transformers import AutoTokenizer

from truthful_trl import RubricConfig, RubricTrainer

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
    rows = Dataset.from_list(list(logs), on_mixed_types="use_json")
    return RubricTrainer(model, args=config, train_dataset=rows, verifier=Lookup(), judge=LookupPoints())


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
