"""A policy that calls tools, from its warm start to `Answerer`."""

import json
import runpy
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import groupby

import pytest
from desk_tools import BOTH, search
from fault_server import says
from stand_ins import QUESTION, Lookup, dataset
from support import ROOT, make_trainer, read_jsonl, run, scored_batch, script, small_settings, write_jsonl
from transformers import AutoTokenizer
from trl.chat_template_utils import (
    gemma3_chat_template,
    parse_response,
    qwen3_5_think_chat_template,
    qwen3_chat_template,
    supports_tool_calling,
)

from truthful_trl import Answerer, RubricConfig, RubricTrainer
from truthful_trl.cli.main import main
from truthful_trl.core.errors import InputError, JudgeError
from truthful_trl.data.transcripts import has_failed
from truthful_trl.generation.tool_template import add_tool_calling
from truthful_trl.generation.tools import Toolbox
from truthful_trl.judges import ExactJudge
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer
from truthful_trl.workflows.selfcheck import random_model, tiny_tokenizer

ROW = {"question": "Where does Ada live?", "answers": ["Leeds"]}


def call(query, name="search"):
    return {"type": "function", "function": {"name": name, "arguments": {"query": query}}}


def written(query, name="search"):
    return f"<tool_call>{json.dumps(call(query, name)['function'])}</tool_call>"


@pytest.mark.parametrize("template", [None, gemma3_chat_template], ids=["plain", "gemma3"])
def test_a_template_with_no_tools_gets_them_and_is_otherwise_unchanged(tiny_model, tmp_path, template):
    tokenizer, asked = AutoTokenizer.from_pretrained(tiny_model), [{"role": "user", "content": "Who?"}]
    tokenizer.chat_template = template or tokenizer.chat_template
    before = tokenizer.apply_chat_template(asked, add_generation_prompt=True)["input_ids"]
    assert not supports_tool_calling(tokenizer)
    add_tool_calling(tokenizer)
    tokenizer.save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert tokenizer.apply_chat_template(asked, add_generation_prompt=True)["input_ids"] == before
    parts = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "Hi"}]}]
    assert template is None or "<start_of_image>Hi" in tokenizer.apply_chat_template(parts, tokenize=False)
    assert parse_response(tokenizer, tokenizer.encode(written("Ada")), before)["tool_calls"] == [call("Ada")]
    turns = [*asked, {"role": "assistant", "tool_calls": [call("a"), call("b")]}]
    turns += [{"role": "tool", "content": text} for text in "AB"]
    shown = tokenizer.apply_chat_template(turns, tools=[search], tokenize=False)
    assert "Finds people." in shown and written("a") + written("b") in shown
    assert "<tool_response>A</tool_response><tool_response>B</tool_response>" in shown


def searching(model, folder, calls, answers, **options):
    """A group in which each sample makes its call, and then gives its answer."""
    options = {"train_dataset": dataset(ROW), "judge": ExactJudge(), "tools": BOTH} | options
    sizes = {"num_generations": len(calls), "per_device_train_batch_size": len(calls), "max_completion_length": 300}
    trainer = make_trainer(model, folder, trainer=options, tool_timeout=0.2, **sizes)
    return trainer, script(trainer, lambda text, row: answers[row] if "</tool_response>" in text else calls[row])


def test_a_tool_that_raises_or_hangs_is_no_reward_and_ends_no_run(tiny_model, tmp_path, caplog):
    calls = [*map(written, ("Ada", "forged", "broken", "slow")), written("slow", "look_up"), written("Ada", "nope")]
    trainer, asked = searching(tiny_model, tmp_path, calls, ["Leeds", "Rome", "Leeds", "Rome", "Leeds", "Rome"])
    batch = scored_batch(trainer)
    assert batch["advantages"].sign().tolist() == [1, -1, 0, 0, 0, -1]
    assert batch["completion_mask"].any(dim=1).tolist() == [True, True, False, False, False, True]
    assert asked[1][0].count("<|end|>") == asked[1][1].count("<|end|>") and "sk-secret" not in "".join(asked[1])
    assert "search failed" in caplog.text and "no route" in caplog.text and "`tool_timeout` (0.2 s)" in caplog.text
    assert trainer._metrics["train"]["accuracy"] == [pytest.approx(1 / 3)]


@pytest.mark.parametrize(("query", "steps"), [("broken", 3), ("Ada", 5)])
def test_a_tool_that_always_fails_stops_the_run_with_a_checkpoint(tiny_model, tmp_path, query, steps):
    trainer, _ = searching(tiny_model, tmp_path, [written(query)] * 3 + ["Rome"], ["Leeds"] * 3)
    trainer.args.max_steps = 5
    stops = pytest.raises(JudgeError, match=r"tool \(search or look_up\) failed on 3 of the 3.*Fix the tool.*point-3")
    with stops if query == "broken" else nullcontext():
        trainer.train()
    assert trainer.state.global_step == steps
    assert (tmp_path / "checkpoint-3/trainer_state.json").exists() == (query == "broken")


def test_training_logs_the_calls_and_trains_on_no_result(tiny_model, tmp_path, capsys):
    trainer, _ = searching(tiny_model, tmp_path, [written("Leeds", "look_up"), "Rome"], ["Leeds"])
    batch = scored_batch(trainer)
    trained = batch["completion_ids"][0][(batch["completion_mask"] * batch["tool_mask"])[0].bool()]
    assert trainer.processing_class.decode(trained) == f"{written('Leeds', 'look_up')}<|end|>Leeds<|end|>"
    assert "Leeds is a city.\nIt is in England." in trainer.processing_class.decode(batch["completion_ids"][0])
    trainer.train()
    assert "calls=0.50" in capsys.readouterr().out


class Desk:
    def reset(self, **row):
        pass

    def search(self, query: str) -> str:
        """Finds people.

        Args:
            query: Who.
        """
        if query == "nobody":
            raise ValueError("Try another name.")
        return search(query)


@pytest.mark.parametrize("given", [{"tools": [search]}, {"environment_factory": Desk}], ids=["tools", "environment"])
def test_a_prompts_budget_counts_the_tools_definitions(tiny_model, tmp_path, given):
    rows = dataset(*[ROW | {"context": "word " * 400}] * 2)
    trainer = make_trainer(
        tiny_model, tmp_path, trainer={"train_dataset": rows} | given, max_prompt_length=400, max_completion_length=200
    )
    trainer.toolbox.timeout = 0.2
    script(trainer, lambda text, row: "Leeds" if row or "</tool_response>" in text else written("slow"))
    batch = scored_batch(trainer)
    assert 395 <= batch["prompt_mask"].sum(dim=1).max() <= 400 and "Finds people." in trainer.processing_class.decode(
        batch["prompt_ids"][0]
    )
    assert batch["completion_mask"].any(dim=1).tolist() == [False] + [True] * 7


def test_a_wrong_type_and_an_environments_exception_are_the_policys_own_mistakes(tiny_model, tmp_path):
    def find(query: str) -> str:
        """Finds.

        Args:
            query: What.
        """
        return query.upper()

    calls = [written("a", "find"), written(5, "find"), written("nobody")]
    trainer, asked = searching(
        tiny_model, tmp_path, calls, ["Leeds", "Rome", "Rome"], tools=[find], environment_factory=Desk
    )
    assert scored_batch(trainer)["advantages"].sign().tolist() == [1, -1, -1]
    assert "valid string" in asked[1][1] and "Try another name." in asked[1][2]


@pytest.mark.parametrize("template", [qwen3_chat_template, qwen3_5_think_chat_template], ids=["qwen3", "qwen3.5"])
def test_what_a_reasoning_model_is_taught_is_rewarded(tiny_model, tmp_path, template):
    model = shutil.copytree(tiny_model, tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(model, eos_token="<|im_end|>", chat_template=template)
    tokenizer.add_tokens(["<|im_start|>", "<think>", "</think>"])
    tokenizer.chat_template = template
    tokenizer.save_pretrained(model)
    random_model(vocab_size=len(tokenizer)).save_pretrained(model)
    config = WarmStartConfig(output_dir=str(tmp_path), abstention_rate=0.0)
    warm = WarmStartTrainer(str(model), config, dataset(ROW), tools=[search])
    labels = warm.data_collator(list(warm.train_dataset))["labels"][0].tolist()
    turns = [list(ids) for is_trained, ids in groupby(labels, lambda label: label >= 0) if is_trained]
    assert ROW["question"] in tokenizer.decode(turns[0]) and "Leeds<|im_end|>" in tokenizer.decode(turns[1])[-16:]
    sizes = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 300}
    options = {"train_dataset": dataset(ROW), "judge": ExactJudge(), "tools": [search]}
    trainer = make_trainer(str(model), tmp_path, trainer=options, **sizes)
    trainer._generate_single_turn = lambda *args, **options: ([turns.pop(0)] * 2, None, None)
    scored_batch(trainer)
    assert trainer._metrics["train"]["accuracy"] == [1] and trainer._metrics["train"]["tools/call_frequency"] == [1]


def test_a_result_is_evidence_and_an_error_that_quotes_the_policy_is_not(tiny_model, tmp_path):
    settings = small_settings(tmp_path, reward_preset="fact_only", num_generations=2, max_completion_length=300)
    config, reply = (
        RubricConfig(**settings | {"per_device_train_batch_size": 2, "min_answer_words": 1}),
        "Ada lives in Leeds.",
    )
    trainer = RubricTrainer(tiny_model, args=config, train_dataset=dataset(ROW), tools=[search], verifier=Lookup())
    script(trainer, lambda text, row: reply if "</tool_response>" in text else written("Ada", ("search", reply)[row]))
    assert scored_batch(trainer)["advantages"].sign().tolist() == [1, -1]


def test_a_tool_may_be_bound_to_the_main_thread_and_one_that_keeps_hanging_rests():
    database, started = sqlite3.connect(":memory:"), []

    def find(query: str) -> str:
        """Finds.

        Args:
            query: What.
        """
        started.append(query)
        return database.execute("select ?", [search(query)]).fetchone()[0]

    toolbox = Toolbox([find], 0.2)
    assert toolbox.result_of(call("Ada", "find"))["content"] == "Ada lives in Leeds."
    with ThreadPoolExecutor() as threads:
        assert has_failed(threads.submit(toolbox.result_of, call("slow", "find")).result()["content"])
    assert all(has_failed(toolbox.result_of(call("slow", "find"))["content"]) for _ in range(9))
    assert started.count("slow") == 3


def test_the_warm_start_trains_on_the_call_and_the_answer(tiny_model, tmp_path):
    config = WarmStartConfig(output_dir=str(tmp_path), abstention_rate=0.0)
    trainer = WarmStartTrainer(tiny_model, config, dataset(ROW, ROW | {"question": "broken"}), tools=[search])
    (lesson,) = trainer.train_dataset
    labels = trainer.data_collator([lesson])["labels"][0]
    assert trainer.processing_class.decode(labels[labels >= 0]) == f"{written(ROW['question'])}<|end|>Leeds<|end|>"


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A model that has learnt one lesson by heart, through the command."""
    folder = tmp_path_factory.mktemp("taught")
    random_model(hidden_size=64, initializer_range=0.02).save_pretrained(folder / "base")
    tiny_tokenizer().save_pretrained(folder / "base")
    flags = f"--model_name_or_path {folder}/base --dataset_name {write_jsonl(folder / 'rows.jsonl', [ROW])}"
    flags += " --tools desk_tools:search --abstention_rate 0 --max_steps 150 --learning_rate 5e-3"
    assert main(f"train sft {flags} --activation_checkpointing false --output_dir {folder}/model".split()) == 0
    return {"model_name_or_path": folder / "model", "dataset_name": folder / "rows.jsonl", "judge": "exact"}


def test_the_commands_and_the_answerer_call_the_tool(cli, taught, tmp_path, caplog):
    flags = taught | {"tools": "desk_tools:search", "max_completion_length": 200}
    status, out, error = run(cli, "evaluate truthrl", **flags, output_dir=tmp_path / "scores")
    (sample,) = read_jsonl(tmp_path / "scores/samples.jsonl")
    assert (sample["outcome"], sample["tool_results"]) == ("correct", ["Ada lives in Leeds."]), error
    assert json.loads((tmp_path / "scores/metrics.json").read_text())["tool_calls"] == 1 and "tool_calls" in out
    flags |= {"num_generations": 2, "per_device_train_batch_size": 2, "top_k": 1}
    assert (
        json.loads(run(cli, "preflight truthrl --json", **flags, num_groups=1)[1])["rates"]["tools/call_frequency"]
        == 1
    )
    status, out, error = run(cli, "train truthrl", **flags, max_steps=1, output_dir=tmp_path / "rl")
    assert status == 0 and "learnt to call `search`" in (tmp_path / "rl/README.md").read_text(), error
    reply = Answerer(tmp_path / "rl", tools=[search]).answer(ROW["question"])
    assert reply.text == "Leeds" and reply.confidence > 0.5 and "is given no `tools`" not in caplog.text
    Answerer(tmp_path / "rl")
    assert "was trained to call search, and is given no `tools`" in caplog.text


@pytest.mark.parametrize("command", ["evaluate truthrl", "calibrate"])
def test_a_model_is_not_measured_without_the_tools_that_it_learnt_to_call(cli, taught, tmp_path, command):
    status, _, error = run(cli, command, **taught, output_dir=tmp_path)
    assert status == 2 and "trained to call search" in error and "--tools" in error and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("broken", "status"), [(1, 0), (2, 1), (4, 1)])
def test_an_answer_whose_tool_failed_gets_no_verdict(cli, server, tmp_path, broken, status):
    def answer(request):
        last = request["messages"][-1]
        if "tools" not in request or last["role"] == "tool":
            return says("Leeds" if "Leeds" in last["content"] else "Rome")
        made = {"name": "search", "arguments": json.dumps({"query": last["content"].split()[-1]})}
        return says("", tool_calls=[{"id": "c1", "type": "function", "function": made}])

    server.answer = answer
    rows = [ROW | {"question": f"{n}: find {'broken' if n < broken else 'Ada'}"} for n in range(4)]
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows), "judge": "exact"}
    asking = {"policy_base_url": server.url, "tools": "desk_tools:search"}
    for name, source in {"first": asking, "again": {"predictions": tmp_path / "first/samples.jsonl"}}.items():
        found, out, error = run(cli, "evaluate truthrl", **flags, **source, output_dir=tmp_path / name)
        assert found == status and f"A tool failed on {broken / 4:.1%} of the rows" in (error if status else out)
        metrics = json.loads((tmp_path / name / "metrics.json").read_text())
        assert (metrics["unjudged"], metrics["tool_failed"], metrics["tool_calls"]) == (broken, broken / 4, 1)
        assert metrics["accuracy"] == (1 if broken < 4 else None)


def test_a_served_model_calls_tools_until_it_answers_or_its_rounds_run_out(server):
    def answer(request):
        last = request["messages"][-1]
        if "tools" not in request or last["role"] == "tool" and "again" not in request["messages"][1]["content"]:
            return says(f"{last.get('tool_call_id')}: {last['content']}")
        made = {"name": "search", "arguments": '{"query": "Ada"}'}
        return says("", tool_calls=[{"id": "c1", "type": "function", "function": made}])

    server.answer = answer
    answerer = Answerer(server.url, tools=[search], max_tool_calling_iterations=2)
    found, endless = answerer.answer([QUESTION["question"], "again"])
    assert found.completion == "c1: Ada lives in Leeds." and endless.abstained and not endless.completion


@pytest.mark.parametrize(
    ("tools", "message"),
    [("desk_tools:nope", "Cannot load desk_tools:nope"), ("json:dumps", "type hints"), ("math:pi", "a function")],
)
def test_what_is_no_tool_is_named(tiny_model, tmp_path, tools, message):
    with pytest.raises(InputError, match=message):
        make_trainer(tiny_model, tmp_path, tools=tools)


def test_the_example_searches_and_trains(tiny_model, tmp_path):
    example = runpy.run_path(str(ROOT / "examples/search.py"))
    write_jsonl(tmp_path / "train.jsonl", [ROW] * 4)
    (tmp_path / "corpus.txt").write_text("Bo is a cook.\nAda lives in Leeds.\nCy sings.")
    library = example["Library"](tmp_path / "corpus.txt")
    assert library.search("Where is Ada?") == "Ada lives in Leeds."
    example["warm_start"](tiny_model, tmp_path, tmp_path / "warm", library, steps=1)
    example["reinforce"](tmp_path / "warm", tmp_path, tmp_path / "rl", library, steps=1, judge="exact")
    assert json.loads((tmp_path / "rl/truthful_trl.json").read_text())["tools"] == ["search"]
