"""A model that was trained on a log, from the warm start to the exported folder and the second measurement."""

import pickle

import pytest
import torch
from fault_server import says
from safetensors.torch import load_file
from stand_ins import FACTS, Lookup, dataset
from support import run, write_jsonl
from transformers import AutoModelForCausalLM, AutoTokenizer

import truthful_trl
from truthful_trl import Answerer, InputError
from truthful_trl.cli.main import main
from truthful_trl.evaluation.collapse import find_collapses
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

LOOKUP = Lookup()
ASKED = [
    {"role": "system", "content": f"You are the help desk. {FACTS}"},
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Good morning."},
    {"role": "user", "content": "Who is Ada?"},
]
REPLIES = ["Ada is a pilot.", "Ada is a spy. Ada lives in Leeds.", "Let me see. Ada is a spy.", "CRASH now."]


def logs_of(replies):
    return [{"messages": [*ASKED, {"role": "assistant", "content": reply}]} for reply in replies]


@pytest.fixture
def lookup(monkeypatch):
    monkeypatch.setattr("truthful_trl.judges.lookup", LOOKUP, raising=False)
    return "truthful_trl.judges:lookup"


@pytest.fixture(scope="module")
def trained(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("assistant")
    flags = f"--model_name_or_path {tiny_model} --dataset_name {write_jsonl(folder / 'logs.jsonl', logs_of(REPLIES))}"
    flags += " --flagged_replies keep --use_peft --lora_target_modules all-linear --learning_rate 0.01 --max_steps 3"
    assert main(f"train sft {flags} --max_completion_length 12 --output_dir {folder / 'sft'}".split()) == 0
    return folder / "sft"


@pytest.mark.parametrize(
    ("choice", "targets"),
    [("keep", REPLIES), (None, REPLIES[:1]), ("drop", REPLIES[:1]), ("trim", [REPLIES[0], "Ada lives in Leeds."])],
)
def test_the_warm_start_leaves_out_or_trims_flagged_replies(tiny_model, tmp_path, lookup, choice, targets):
    settings = {"flagged_replies": choice, "verifier": lookup, "judge_max_failure_share": 0.3, "method": "rubric"}
    args = WarmStartConfig(output_dir=str(tmp_path), use_cpu=True, bf16=False, max_completion_length=40, **settings)
    trainer = WarmStartTrainer(tiny_model, args=args, train_dataset=dataset(*logs_of(REPLIES)))
    assert [row["completion"][0]["content"] for row in trainer.train_dataset] == targets


def test_inspect_shows_a_logs_calls_reply_and_sources(cli, tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    turns = [ASKED[-1], {"role": "assistant", "content": None, "tool_calls": [call]}]
    turns += [
        {"role": "tool", "tool_call_id": "1", "content": "She flies."},
        {"role": "assistant", "content": "A pilot."},
    ]
    shown = cli("inspect", "rubric", "--dataset_name", write_jsonl(tmp_path / "log.jsonl", [{"messages": turns}]))[1]
    assert "assistant: calls search\n" in shown and "logged reply: A pilot.\n" in shown
    assert "She flies." in shown.partition("checked against: ")[2]


def test_trimming_leaves_no_lead_in_to_nothing(tiny_model, tmp_path, monkeypatch):
    def doubts_paris(batch):
        return [[float("Paris" not in text) for text in claims.sentences] for claims in batch]

    monkeypatch.setattr(WarmStartConfig, "build_verifier", lambda *args: doubts_paris)
    lead_in, true, false = "Here is what I know of Ada:\n", "- She is a pilot.", "- She lives in Paris."
    replies = [f"Ada is a pilot. {lead_in}{false}", f"{lead_in}{false}", f"{lead_in}{false}\n{true}"]
    settings = {"flagged_replies": "trim", "method": "rubric", "max_completion_length": 80}
    args = WarmStartConfig(output_dir=str(tmp_path), use_cpu=True, bf16=False, **settings)
    trainer = WarmStartTrainer(tiny_model, args=args, train_dataset=dataset(*logs_of(replies)))
    assert [row["completion"][0]["content"] for row in trainer.train_dataset] == ["Ada is a pilot.", lead_in + true]


@pytest.mark.parametrize(
    ("replies", "cause"),
    [(REPLIES[1:3], "2 rows where the verifier flags"), (REPLIES[::3], "failed on 1 of 2 replies")],
)
def test_a_warm_start_with_too_little_verified_stops(cli, tiny_model, tmp_path, lookup, replies, cause):
    flags = {"dataset_name": write_jsonl(tmp_path / "logs.jsonl", logs_of(replies)), "output_dir": tmp_path / "out"}
    status, _, error = run(
        cli, "train sft --flagged_replies drop", model_name_or_path=tiny_model, verifier=lookup, **flags
    )
    assert status != 0 and cause in error


def test_an_export_is_the_same_model_for_transformers_alone(cli, trained, tiny_model, tmp_path):
    assert run(cli, "export", model_name_or_path=trained, output_dir=(out := tmp_path / "out"))[0] == 0
    assert not list(out.glob("adapter*")) and not list(out.glob("_*"))
    tokenizer = AutoTokenizer.from_pretrained(out)
    inputs = tokenizer.apply_chat_template(ASKED, add_generation_prompt=True, return_tensors="pt")
    merged, adapted, base = (AutoModelForCausalLM.from_pretrained(name) for name in (out, trained, tiny_model))
    assert torch.allclose(merged(**inputs).logits, adapted(**inputs).logits, atol=1e-3)
    assert not torch.allclose(merged(**inputs).logits, base(**inputs).logits, atol=0.1)
    ids = merged.generate(**inputs, max_new_tokens=12, do_sample=False)[0, inputs["input_ids"].size(1) :]
    reply = Answerer(out).chat(ASKED)
    assert reply.text and tokenizer.decode(ids, skip_special_tokens=True).strip().startswith(reply.text)
    assert reply.text == Answerer(trained).chat(ASKED).text
    card = (out / "README.md").read_text()
    assert "to imitate the replies in its data" in card and "Your own instructions" in card


def test_an_export_replaces_nothing_unasked(cli, trained, tmp_path):
    flags = {"model_name_or_path": trained, "output_dir": tmp_path / "out"}
    assert run(cli, "export", **flags)[0] == 0
    weights = load_file(tmp_path / "out/model.safetensors")
    assert "--overwrite_output_dir" in run(cli, "export", **flags)[2]
    assert "Choose another" in run(cli, "export --overwrite_output_dir", **flags | {"output_dir": trained})[2]
    assert run(cli, "export", model_name_or_path=tmp_path / "out", output_dir=tmp_path / "copy")[0] == 0
    torch.testing.assert_close(load_file(tmp_path / "copy/model.safetensors"), weights)


@pytest.mark.parametrize("messages", [[], "Hello?", ASKED[:3], ASKED[:1]])
def test_chat_needs_a_conversation_that_waits_for_a_reply(trained, messages):
    with pytest.raises(InputError, match="`messages` must be|cannot be continued"):
        Answerer(trained).chat(messages)


@pytest.mark.parametrize("tools", ["search", [print]])
def test_chat_refuses_what_is_no_tools_definition(trained, tools):
    with pytest.raises(InputError, match="`tools` must be"):
        Answerer(trained).chat(ASKED, tools)


def test_chat_cuts_the_oldest_turns_of_a_long_conversation(trained):
    answerer, long = Answerer(trained), [*ASKED[:2], {"role": "assistant", "content": "Hello. " * 3000}, ASKED[3]]
    assert answerer.chat(long) == answerer.chat([ASKED[0], ASKED[3]]) != answerer.chat(ASKED)


def test_an_answerer_from_before_chat_still_answers(tiny_model):
    answerer = Answerer(tiny_model, max_completion_length=4)
    expected = answerer.answer("Who is Ada?")
    del answerer._lacks_prompt, answerer._is_short, answerer._replays
    assert pickle.loads(pickle.dumps(answerer)).answer("Who is Ada?") == expected


def test_a_served_model_is_sent_the_logged_request(server):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"name": "Ada"}'}}
    turns = [*ASKED, {"role": "assistant", "content": "", "tool_calls": [call]}]
    turns.append({"role": "tool", "tool_call_id": "1", "content": "Ada is a pilot."})
    tools = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]
    server.answer = lambda request: says("Ada is a pilot.")
    log = {"messages": [*turns, {"role": "assistant", "content": "Ada is a spy."}], "tools": tools}
    (record,) = truthful_trl.detect([log], Lookup(), answer_with=server.url).rows
    assert (record["response"], record["spans"]) == ("Ada is a pilot.", [])
    assert (server.requests[-1]["messages"], server.requests[-1]["tools"]) == (turns, tools)


def test_a_local_model_replies_to_the_log_as_it_does_in_a_chat(trained):
    (record,) = truthful_trl.detect(logs_of(REPLIES[:1]), Lookup(), answer_with=str(trained)).rows
    assert record["response"] == Answerer(trained).chat(ASKED).text


def test_report_compares_two_detect_runs_reply_by_reply(cli, tmp_path):
    true, false = "Ada is a pilot.", "Ada is a <b>spy</b>."
    replies = {"before": [false] * 30 + [true] * 11, "after": [false] * 10 + [true] * 25 + ["Let me see."] * 5 + [""]}
    for name, own in (replies | {"fewer": [true]}).items():
        truthful_trl.detect(logs_of(own), Lookup(), output_dir=tmp_path / name)
    status, output, _ = cli("report", tmp_path / "before", tmp_path / "after", "--output", tmp_path / "page.html")
    assert status == 0 and "less often than" in output and "-48.8 points" in output and "over 41 pairs" in output
    # The empty reply counts too. So 20 of 41 pairs differ, and the binomial's 2.5% and 97.5% points are 14 and 26.
    assert "-63.4 to -34.1" in output and "rose from 0.0% to 12.5%" in output
    page = (tmp_path / "page.html").read_text()
    assert '<mark class="flagged">Ada is a &lt;b&gt;spy' in page and "<b>spy" not in page
    assert "different rows" in cli("report", tmp_path / "before", tmp_path / "fewer", "--output", tmp_path / "x")[2]
    assert "only with other" in cli("report", tmp_path / "before", tmp_path, "--output", tmp_path / "x")[2]
    truthful_trl.detect(logs_of(replies["before"]), Lookup(), sources="system user", output_dir=tmp_path / "wider")
    assert (
        "differ in their sources"
        in cli("report", tmp_path / "before", tmp_path / "wider", "--output", tmp_path / "y")[2]
    )
    assert "a second one" in cli("report", tmp_path / "before", "--output", tmp_path / "x")[2]


@pytest.mark.parametrize(
    ("end", "alarm"),
    [({"copying": 0.9}, "Pasting"), ({"words": 6}, "Shrinking"), ({"refusal": 1.0}, "Always"), ({}, None)],
)
def test_alarms_for_replies(end, alarm):
    start = {"rewards/reply/mean": 0.0, "reward": 0.0, "words": 40, "copying": 0.1, "refusal": 0.0}
    start["groups_with_signal"] = 0.1
    logs = [start | {"step": step} | (end if step > 20 else {}) for step in range(1, 61)]
    assert [str(found).split()[0].rstrip(":") for found in find_collapses(logs)] == [alarm] * bool(alarm)
