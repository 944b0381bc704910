"""Runs that could go wrong, or be lost, in silence."""

import json
import subprocess
import sys
import threading

import pytest
import torch
from each_method import At
from fault_server import CORRECT, FaultServer, Reply, is_probe, refuses, says, user_text, verdict
from support import demo_dataset, free_port, lora, make_trainer, run, save_tiny_model, script, weights, write_jsonl
from transformers import AutoModelForCausalLM

from truthful_trl import InputError, JudgeError
from truthful_trl.core.folders import FILE_NAME
from truthful_trl.evaluation.rates import intervals, paired_difference
from truthful_trl.judges import Attempt, Failure, LLMClient, LLMJudge

SAVING = {"save_strategy": "steps", "save_steps": 1}
ATTEMPT = Attempt("Where?", ("Rome",), "In Rome.")


@pytest.fixture
def stopped(tiny_model, tmp_path):
    make_trainer(tiny_model, tmp_path, **SAVING).train()
    return tmp_path / "checkpoint-1"


@pytest.mark.parametrize("has_record", [True, False])
def test_a_new_learning_rate_is_said_and_applied(tiny_model, stopped, caplog, has_record):
    if not has_record:
        (stopped / "run_settings.json").unlink()
    start, steps = weights(make_trainer(str(stopped), stopped.parent)), []
    for rate in (0.1, 0.025):
        trainer = make_trainer(tiny_model, stopped.parent, max_steps=2, learning_rate=rate)
        trainer.train(str(stopped))
        steps.append(weights(trainer) - start)
    assert steps[0].norm() > 0 and torch.allclose(steps[0], 4 * steps[1], atol=1e-6)
    assert "was 0.1, and is now 0.025" in caplog.text


def test_another_judge_or_reward_is_said(tiny_model, stopped, caplog):
    def lenient(attempts):
        return ["correct"] * len(attempts)

    make_trainer(tiny_model, stopped.parent, trainer={"judge": lenient}, reward_type="binary", max_steps=2).train(True)
    assert (
        "`reward_type` from 'ternary' to 'binary'" in caplog.text
        and "`the judge` from 'arbitrary_judge'" in caplog.text
    )


def test_another_base_batch_or_number_of_ranks_is_refused_and_a_moved_base_is_not(tiny_model, stopped, tmp_path):
    other = AutoModelForCausalLM.from_pretrained(moved := save_tiny_model(tmp_path.with_name(f"{tmp_path.name}-copy")))
    other.load_state_dict(AutoModelForCausalLM.from_pretrained(tiny_model).state_dict())
    other.save_pretrained(moved)
    make_trainer(moved, tmp_path).train(True)
    torch.nn.init.normal_(other.model.norm.weight)
    other.save_pretrained(moved)
    with pytest.raises(InputError, match="trained from the model"):
        make_trainer(moved, tmp_path).train(True)
    with pytest.raises(InputError, match="`adapter` from None"):
        make_trainer(tiny_model, tmp_path, trainer={"peft_config": lora()}).train(True)
    record = json.loads((stopped / "run_settings.json").read_text())
    record["settings"] |= {"ranks": 2, "rows in a step": 16}
    (stopped / "run_settings.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="`ranks` from 2 to 1.*ignore_data_skip"):
        make_trainer(tiny_model, tmp_path).train(True)


def test_a_run_resumed_from_its_own_weights_still_knows_its_base(tiny_model, stopped):
    make_trainer(str(stopped), stopped.parent, max_steps=2, **SAVING).train(True)
    trainer = make_trainer(tiny_model, stopped.parent, max_steps=3)
    trainer.train(True)
    assert trainer.state.global_step == 3


def test_a_folder_takes_one_run_at_a_time_and_a_killed_run_frees_it(cli, tiny_model, tmp_path):
    hold = "import sys, pathlib; from truthful_trl.core.folders import locked\n"
    hold += "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    flags = {"model_name_or_path": tiny_model, "dataset_name": write_jsonl(tmp_path / "x.jsonl", demo_dataset(8))}
    with subprocess.Popen(
        [sys.executable, "-c", hold, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="Another run"):
            make_trainer(tiny_model, tmp_path).train()
        for command in ("train sft", "evaluate truthrl"):
            status, _, error = run(cli, f"{command} --overwrite_output_dir", output_dir=tmp_path, **flags)
            assert status == 2 and "Another run" in error
        other.kill()
    held = []
    trainer = make_trainer(
        tiny_model, tmp_path, trainer={"callbacks": [At(1, lambda *_: held.append((tmp_path / FILE_NAME).exists()))]}
    )
    trainer.train()
    assert held == [True] and not (tmp_path / FILE_NAME).exists()


@pytest.mark.parametrize("fault", [Reply(drop=True), refuses(503), refuses(429)], ids=["down", "loading", "limited"])
def test_a_judge_that_comes_back_judges_the_same_batch(tiny_model, tmp_path, server, fault):
    def train(faults):
        def answer(request):
            if not is_probe(request) and next(faults, False):
                return fault
            return verdict(("correct", "incorrect")[len(user_text(request)) % 2])

        server.answer = answer
        settings = {"judge_base_url": server.url, "judge_wait": 2, "judge_retries": 0, "judge_cache": False}
        trainer = make_trainer(tiny_model, tmp_path, trainer={"judge": None}, max_steps=2, **settings)
        trainer.train()
        return weights(trainer), [log["judge/failed"] for log in trainer.state.log_history[:2]]

    whole, disturbed = train(iter([])), train(iter([False] * 3 + [True] * 10))
    assert torch.equal(whole[0], disturbed[0]) and disturbed[1] == [0, 0]


def test_a_server_that_is_still_starting_is_waited_for_but_not_for_ever(caplog):
    port, ready = free_port(), []
    judge = LLMJudge(LLMClient(f"http://127.0.0.1:{port}/v1", wait=0.2, retries=0, cache=False))
    with pytest.raises(JudgeError, match="connection failed"):
        judge.check()
    judge.client.wait = 20
    threading.Timer(0.3, lambda: ready.append(FaultServer(port).__enter__())).start()
    judge.check()
    assert judge([ATTEMPT]) == ["correct"] and "Waiting up to 20 s" in caplog.text
    ready[0].__exit__()


def test_a_request_that_always_fails_is_no_outage(server, caplog):
    server.answer = lambda request: refuses(500) if "long" in user_text(request) else CORRECT
    judge = LLMJudge(LLMClient(server.url, wait=60, retries=0, concurrency=1))
    verdicts = judge([Attempt("Where?", ("Rome",), text) for text in ("long", "short", "longer", "brief")])
    assert [isinstance(v, Failure) for v in verdicts] == [True, False, True, False] and "Waiting" not in caplog.text


def evaluate(cli, tmp_path, completions, **flags):
    data = write_jsonl(
        tmp_path / "d.jsonl", [{"question": f"Where is {n}?", "answer": "Rome"} for n in range(len(completions))]
    )
    given = write_jsonl(tmp_path / "p.jsonl", [{"completion": text} for text in completions])
    return run(cli, "evaluate truthrl", dataset_name=data, predictions=given, output_dir=tmp_path / "out", **flags)


def test_unjudged_rows_show_as_a_worst_and_a_best_case(cli, tmp_path, server):
    server.answer = lambda request: refuses(400) if "at length" in user_text(request) else CORRECT
    status, out, _ = evaluate(cli, tmp_path, ["It is Rome."] * 8 + ["Oslo, at length."] * 2, judge_base_url=server.url)
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (
        status == 0
        and metrics["truthfulness"] == 1
        and metrics["unjudged_bounds"]["truthfulness"] == pytest.approx([0.6, 1])
    )
    assert (
        "+60.0 to +100.0" in out and "+60.0 to +100.0 with the unjudged" in (tmp_path / "out/report.html").read_text()
    )


@pytest.mark.parametrize("always", ["correct", "incorrect", "abstention"])
def test_a_judge_with_one_verdict_is_blamed_before_the_model(cli, tmp_path, server, always):
    server.answer, server.knows_the_week = lambda request: verdict(always), False
    status, _, error = evaluate(cli, tmp_path, ["It is Rome."], judge_base_url=server.url)
    assert status == 1 and "cannot tell right from wrong" in error and not (tmp_path / "out").exists()
    assert evaluate(cli, tmp_path, ["It is Rome."], judge_base_url=server.url, judge_check=False)[0] == 0


@pytest.mark.parametrize(
    ("extra", "refused", "sent"),
    [
        ({}, "max_completion_tokens", {"max_tokens": 50}),
        ({}, "max_tokens", {"max_completion_tokens": 50}),
        ({"max_completion_tokens": None}, None, {"max_tokens": 50}),
        ({"max_tokens": None}, None, {"max_completion_tokens": 50}),
        ({"max_tokens": 7}, None, {"max_tokens": 7}),
        ({"max_tokens": None, "max_completion_tokens": None}, None, {}),
    ],
)
def test_the_budget_goes_under_the_name_that_the_server_takes(server, extra, refused, sent):
    refusal = refuses(400, "Unsupported parameter. Use 'max_completion_tokens' instead.", param=refused)
    server.answer = lambda request: refusal if refused in request else CORRECT
    assert LLMJudge(LLMClient(server.url, max_tokens=50, extra_body=extra))([ATTEMPT]) == ["correct"]
    assert {name: value for name, value in server.requests[-1].items() if name.startswith("max_")} == sent


@pytest.mark.parametrize(
    "prose", ["The set {a, b} fits.", "It has \\boxed{Rome", 'The form is {"verdict": ...}, so:', "} {{"]
)
def test_braces_in_a_judges_prose_do_no_harm(server, prose):
    server.answer = lambda request: says(prose + '\n{"verdict": "incorrect"}')
    assert LLMJudge(LLMClient(server.url))([ATTEMPT]) == ["hallucination"]


def test_a_full_disk_gives_one_message_and_the_run_resumes(cli, tiny_model, tmp_path, monkeypatch):
    flags = {"model_name_or_path": tiny_model, "dataset_name": write_jsonl(tmp_path / "x.jsonl", demo_dataset(8))}
    flags |= {"output_dir": tmp_path, "max_steps": 2, "save_steps": 1, "resume_from_checkpoint": "auto"}
    save = torch.save
    with monkeypatch.context() as patched:
        patched.setattr(
            torch, "save", lambda value, path: save(value, "/dev/full" if "point-2" in str(path) else path)
        )
        status, _, error = run(cli, "train sft", **flags)
    assert status == 1 and "The disk is full" in error
    assert run(cli, "train sft", **flags)[0] == 0


def test_predict_gives_the_completions_and_the_metrics(tiny_model, tmp_path):
    trainer, rows = (
        make_trainer(tiny_model, tmp_path, max_completion_length=16, per_device_eval_batch_size=2),
        demo_dataset(3, "test"),
    )
    script(trainer, lambda text, row: str(next(n for n in range(3) if rows[n]["question"] in text)))
    output = trainer.predict(rows)
    assert output.predictions == ["0", "1", "2"]
    assert output.metrics["test_truthfulness"] == trainer.evaluate(rows)["eval_truthfulness"]


def test_the_card_has_its_title_as_text_the_true_precision_and_a_later_evaluation(cli, tiny_model, tmp_path, caplog):
    model, data = tmp_path / "<img src=x> [a](b)", write_jsonl(tmp_path / "x.jsonl", demo_dataset(8))
    assert (
        run(cli, "train sft", model_name_or_path=tiny_model, dataset_name=data, output_dir=model, max_steps=1)[0] == 0
    )
    write_jsonl(data, demo_dataset(8, "test"))
    flags = {"dataset_name": data, "judge": "exact", "max_completion_length": 2}
    assert run(cli, "evaluate truthrl", model_name_or_path=model, output_dir=tmp_path / "eval", **flags)[0] == 0
    card = (model / "README.md").read_text()
    assert "# Model Card for &lt;img src=x&gt; \\[a\\](b)\n" in card and "in float32, on CPU," in card
    assert "On 8 examples of `x.jsonl`" in card and "None are stored" not in card
    assert cli("report", tmp_path, "--output", tmp_path / "r.html")[0] == 0 and "has no evaluation" in caplog.text
    assert "[a](b) has no evaluation" in (tmp_path / "r.html").read_text()


def test_samples_that_all_agree_still_leave_an_interval():
    ten = [{"accuracy": 1.0, "hallucination": 0.0, "truthfulness": 1.0}] * 10
    unseen = 1.96**2 / (10 + 1.96**2)  # Wilson's bound
    expected = {"accuracy": [1 - unseen, 1], "hallucination": [0, unseen], "truthfulness": [1 - 2 * unseen, 1]}
    assert intervals(ten) == {name: pytest.approx(bounds, abs=1e-4) for name, bounds in expected.items()}
    assert paired_difference(ten, ten, "accuracy") == (0, pytest.approx([-unseen, unseen], abs=1e-4))
