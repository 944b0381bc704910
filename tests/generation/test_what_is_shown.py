"""Whatever the template, the log's shape and the budget, a row's sources are exactly those in its rendered prompt."""

import random
import re

import pytest
from chat_templates import TEMPLATES, tokenizer_for
from data.test_logs import READ, SOURCE
from support import write_jsonl
from transformers import LlamaConfig

from truthful_trl import load_rows
from truthful_trl.data.conversation import Conversation
from truthful_trl.data.transcripts import evidence_text
from truthful_trl.generation.prompt_builder import PromptBuilder
from truthful_trl.generation.prompt_settings import PromptSettings

FACT = re.compile(r"FACT\d+X")


def turn(role, content):
    return {"role": role, "content": content}


def random_log(rng):
    """Each source holds a fact of its own, and a token that would end a turn."""
    facts = (f'FACT{number}X is "so".\nIt isn\'t <eos> otherwise.' for number in range(100))
    messages = [turn("system", next(facts)) for _ in range(rng.choice([0, 1, 1, 2]))]
    messages += [turn("assistant", "Welcome.")] * (rng.random() < 0.2)
    for exchange in range(count := rng.randint(1, 4)):
        messages += [turn("system", next(facts)) for _ in range(exchange and rng.random() < 0.2)]
        messages += [turn("user", "Hello?")] * (rng.random() < 0.2)
        messages.append(turn("user", f"And what of day {exchange}?"))
        for round_ in range(rng.choice([0, 1, 1, 2])):
            ids = [f"call_{exchange}_{round_}_{number}" for number in range(rng.choice([1, 1, 2]))]
            function = {"name": "timetable", "arguments": '{"pier": "North"}'}
            calls = [{"id": id_, "type": "function", "function": function} for id_ in ids]
            messages.append(turn("assistant", rng.choice([None, "Let me look."])) | {"tool_calls": calls})
            messages += [turn("tool", next(facts)) | {"tool_call_id": id_} for id_ in ids]
        messages.append(turn("assistant", "The last reply." if exchange == count - 1 else "An earlier reply."))
    row = {"messages": messages, "context": [next(facts) for _ in range(rng.choice([0, 0, 2]))]}
    parameters = {"type": "object", "properties": {"pier": {"type": "string", "description": "Which one."}}}
    tool = {"name": "timetable", "description": "Lists the sailings.", "parameters": parameters}
    return row | {"tools": [{"type": "function", "function": tool}] * (rng.random() < 0.5)}


def builder_for(template, budget=None):
    settings = PromptSettings(max_prompt_length=budget)
    return PromptBuilder(settings, tokenizer_for(template), LlamaConfig(max_position_embeddings=20_000), 16)


def loaded(tmp_path_factory, rows):
    return load_rows(write_jsonl(tmp_path_factory.mktemp("log") / "log.jsonl", rows), with_replies=True)


@pytest.fixture(scope="module")
def random_logs(tmp_path_factory):
    rng = random.Random(0)
    return loaded(tmp_path_factory, [random_log(rng) | {"id": number} for number in range(12)])


@pytest.fixture(scope="module")
def every_shape(tmp_path_factory):
    return loaded(tmp_path_factory, [row for name, row in READ.items() if name != "TRL's texts beside a context"])


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_row_keeps_exactly_the_sources_that_its_prompt_shows(template, random_logs):
    prompts = builder_for(template)
    whole = prompts.add_prompts(random_logs)
    prompts.budget = sorted(len(prompts.encode(prompt)) for prompt in whole["prompt"])[len(whole) // 3]
    cut = prompts.add_prompts(random_logs)
    assert len(whole) == len(cut) == len(random_logs) and not any(whole["context_cut"]) and any(cut["context_cut"])
    for row in (*whole, *cut):
        shown = prompts.render(row["prompt"])
        assert set(FACT.findall(shown)) == set(FACT.findall(evidence_text(row)))
        assert "isn't <eos>" not in shown and Conversation.of(row).question in shown
        assert ("Lists the sailings." in shown) == bool(Conversation.of(row).tools)


@pytest.mark.parametrize("template", TEMPLATES)
def test_calls_and_the_reply_are_the_targets_and_no_source_is(template, random_logs):
    prompts = builder_for(template)
    decode = prompts.tokenizer.decode
    function = {"name": "timetable", "arguments": {"pier": "East"}}
    call = {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}
    for row in prompts.add_prompts(random_logs.select(range(6))):
        ids, mask = prompts.encode(row["prompt"]), prompts.call_mask(row["prompt"])
        trained = decode([id_ for id_, is_call in zip(ids, mask, strict=True) if is_call])
        calls = sum(len(message.get("tool_calls", ())) for message in Conversation.of(row).messages)
        assert trained.count("North") == calls and not re.search("FACT|day|sailings|reply|look", trained)
        said, called = (prompts.encode_target(row["prompt"], target) for target in (row["completion"], call))
        assert "The last reply." in decode(said) and "East" in decode(called) and "day" not in decode(said + called)
        assert prompts.is_call(called) and not prompts.is_call(said)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.slow
def test_every_shape_of_log_shows_its_source(template, every_shape):
    prompts = builder_for(template)
    rows = prompts.add_prompts(every_shape)
    assert len(rows) == len(every_shape)
    assert all(SOURCE in prompts.render(row["prompt"]) and SOURCE in evidence_text(row) for row in rows)


def test_rows_that_were_fitted_once_show_their_sources_to_another_copy_of_the_model(random_logs):
    other = builder_for("phi4")
    for row in other.add_prompts(builder_for("phi4").add_prompts(random_logs)):
        assert set(FACT.findall(other.render(row["prompt"]))) == set(FACT.findall(evidence_text(row)))


@pytest.mark.parametrize(
    ("rule", "reason"),
    [("{{ raise_exception('no') }}", "refuses its messages"), ("{{ 1 + m.content }}", "refuses"), ("", "drops part")],
)
@pytest.mark.parametrize("streams", [False, True])
def test_a_row_that_no_form_suits_is_left_out_and_counted(tmp_path_factory, caplog, rule, reason, streams):
    prompts = builder_for("qwen2_5")
    prompts.tokenizer.chat_template = (
        "{% for m in messages %}{% if 'odd' in m.content %}"
        + rule
        + "{% else %}{{ m.content }}{% endif %}{% endfor %}"
    )
    logs = [{"messages": [turn("user", asked), turn("assistant", "So.")]} for asked in ("Is it odd?", "Is it even?")]
    rows = loaded(tmp_path_factory, logs)
    shown = prompts.add_prompts(rows.to_iterable_dataset() if streams else rows)
    assert [row["question"] for row in shown] == ["Is it even?"]
    assert f"Left out: 1 row where the chat template {reason}" in caplog.text
