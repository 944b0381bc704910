"""A confidence's way from the model, through `evaluate` and `calibrate`, to `Answerer`."""

import json
import math
import shutil

import pytest
import torch
from datasets import Dataset
from fault_server import Reply, refuses, says
from support import demo_dataset, read_jsonl, run, write_jsonl
from transformers import AutoModelForCausalLM

from truthful_trl import Answerer, InputError, JudgeError
from truthful_trl.cli.main import main
from truthful_trl.generation.greedy import GreedyModel, GreedySettings
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

GIVEN = [
    ("Oslo", 0.9),
    ("Oslo", 0.8),
    ("Rome", 0.7),
    ("Oslo", 0.6),
    ("Oslo", 0.55),
    ("Rome", 0.3),
    ("I don't know", 1),
]


def read(path):
    return json.loads(path.read_text())


def predicted(folder, pairs):
    rows = [{"question": f"Where is {n}?", "answers": ["Oslo"]} for n in range(len(pairs))]
    given = write_jsonl(folder / "given.jsonl", [{"completion": text, "confidence": c} for text, c in pairs])
    data = write_jsonl(folder / "rows.jsonl", rows)
    return {"dataset_name": data, "predictions": given, "judge": "exact", "output_dir": folder / "out"}


@pytest.fixture(scope="module")
def trained(tiny_model, tmp_path_factory):
    """A model that is sometimes right, with a prompt and a refusal of its own, and its data."""
    folder = tmp_path_factory.mktemp("confidence")
    for split, size in (("train", 200), ("validation", 30), ("test", 20)):
        write_jsonl(folder / f"{split}.jsonl", [row for row in demo_dataset(2 * size, split) if row["answers"]])
    flags = f"train sft --model_name_or_path {tiny_model} --dataset_name {folder} --output_dir {folder / 'model'}"
    flags += " --abstention_rate 0 --learning_rate 0.01 --max_steps 80 --max_completion_length 8 --save_strategy no"
    assert main([*flags.split(), "--system_prompt", "Be terse.", "--abstention_text", "No idea."]) == 0
    config = folder / "model/generation_config.json"
    config.write_text(json.dumps(read(config) | {"eos_token_id": 1}))
    return folder


def test_a_threshold_changes_the_rates_and_not_the_confidences_metrics(cli, tmp_path):
    flags = predicted(tmp_path, GIVEN)
    status, printed, _ = run(cli, "evaluate truthrl", **flags, confidence_threshold=0.6)
    metrics, samples = read(tmp_path / "out/metrics.json"), read_jsonl(tmp_path / "out/samples.jsonl")
    assert status == 0 and "threshold of 0.6" in printed and "auroc" in printed
    assert [metrics[name] for name in ("accuracy", "abstention", "hallucination")] == [3 / 7, 3 / 7, 1 / 7]
    assert metrics["auroc"] == 6 / 8 and {"auroc", "ece", "brier", "aurc"} <= metrics["intervals"].keys()
    assert metrics["brier"] == pytest.approx((0.01 + 0.04 + 0.49 + 0.16 + 0.2025 + 0.09) / 6)
    assert samples[4]["outcome_before_threshold"] == "correct" and "0.55" in samples[4]["reason"]
    page = (tmp_path / "out/report.html").read_text()
    assert 'alt="Risk against coverage"' in page and 'alt="Reliability diagram"' in page and "<td>0.750 " in page

    again = {"predictions": tmp_path / "out/samples.jsonl", "output_dir": tmp_path / "again"}
    assert run(cli, "evaluate truthrl", **flags | again)[0] == 0
    assert read(tmp_path / "again/metrics.json")["accuracy"] == 4 / 7


def test_a_spreadsheets_confidences_are_read(cli, tmp_path):
    flags = predicted(tmp_path, GIVEN[:3]) | {"predictions": tmp_path / "given.csv"}
    flags["predictions"].write_text("completion;Confidence \nOslo;90%\nOslo;0,8\nRome;1e-3\n")
    assert run(cli, "evaluate truthrl", **flags)[0] == 0
    assert [sample["confidence"] for sample in read_jsonl(tmp_path / "out/samples.jsonl")] == [0.9, 0.8, 0.001]


@pytest.mark.parametrize("bad", [85, -0.2, "high", True, [0.5], "inf"])
def test_a_confidence_that_is_no_probability_is_never_used(cli, tmp_path, caplog, bad):
    flags = predicted(tmp_path, [("Oslo", 0.5), ("Oslo", bad)])
    for command in ("calibrate", "evaluate truthrl --confidence_threshold 0.5"):
        status, _, error = run(cli, command, **flags)
        assert status == 2 and "`confidence` must be from 0 to 1" in error
    assert run(cli, "evaluate truthrl", **flags)[0] == 0 and "must be from 0 to 1" in caplog.text
    assert "brier" not in read(tmp_path / "out/metrics.json")


def test_answers_with_no_confidence_do_not_slip_past_a_promise(cli, tmp_path):
    flags = predicted(tmp_path, [("Oslo", 0.9)] * 150 + [("Rome", None)] * 151)
    assert run(cli, "calibrate", **flags, max_risk=0.1)[0] == 0
    threshold = read(tmp_path / "out/calibration.json")["threshold"]
    assert run(cli, "evaluate truthrl", **flags, confidence_threshold=threshold)[0] == 0
    assert read(tmp_path / "out/metrics.json")["hallucination"] == 0


def test_a_threshold_that_keeps_nothing_is_above_every_confidence(cli, tmp_path):
    assert "withholds every answer" in run(cli, "calibrate", **predicted(tmp_path, [("Rome", 0.2)]))[1]
    assert read(tmp_path / "out/calibration.json")["threshold"] > 1


def test_predictions_for_other_questions_are_refused(cli, tmp_path):
    flags = predicted(tmp_path, GIVEN[:2])
    write_jsonl(flags["predictions"], [{"question": f"Q: where is {n}", "completion": "Oslo"} for n in (0, 5)])
    status, _, error = run(cli, "evaluate truthrl", **flags)
    assert status == 2 and "answers 'Q: where is 5', but its row asks 'Where is 1?'" in error


@pytest.mark.parametrize("command", ["calibrate", "evaluate truthrl --confidence_threshold 0.5"])
def test_a_threshold_needs_confidences(cli, tmp_path, command):
    status, _, error = run(cli, command, **predicted(tmp_path, [("Oslo", None)]))
    assert status == 2 and "no answer has one" in error


def test_calibrate_takes_the_best_truthfulness_or_says_that_it_cannot_promise(cli, tmp_path):
    flags = predicted(tmp_path, GIVEN)
    status, _, error = run(cli, "calibrate", **flags, max_risk=0.1)
    assert status == 2 and "No threshold can promise" in error and not (tmp_path / "out/calibration.json").exists()
    assert run(cli, "calibrate", **flags)[0] == 0
    expected = {"format_version": 1, "threshold": 0.425, "coverage": 5 / 7, "risk": 0.2, "truthfulness": 3 / 7}
    assert {name: read(tmp_path / "out/calibration.json")[name] for name in expected} == pytest.approx(expected)
    assert "already holds" in run(cli, "calibrate", **flags)[2]

    flags = predicted(tmp_path, [("Oslo", 0.9)] * 60 + [("Rome", 0.5), ("Oslo", 0.5), ("Oslo", 0.5)] * 20)
    assert run(cli, "calibrate --overwrite_output_dir", **flags, max_risk=0.1)[0] == 0
    assert [read(tmp_path / "out/calibration.json")[name] for name in ("threshold", "coverage")] == [0.7, 0.5]


@pytest.mark.parametrize("shares", [True, False])
def test_a_models_confidence_is_its_answers_probability(tiny_model, shares):
    policy = GreedyModel(
        tiny_model, GreedySettings(answer_format="auto", max_completion_length=6, share_prompts=shares)
    )
    prompts, model = (
        [policy.prompts.build(row)[0] for row in demo_dataset(5)],
        AutoModelForCausalLM.from_pretrained(tiny_model),
    )
    for prompt, turn in zip(prompts, policy.turns(prompts, None, with_confidence=True), strict=True):
        ids = torch.tensor([policy.prompts.encode(prompt)])
        whole = model.generate(ids, max_new_tokens=6, do_sample=False)
        chances = model(whole).logits[0, ids.size(1) - 1 : -1].softmax(-1).gather(1, whole[0, ids.size(1) :, None])
        assert turn.prediction.confidence == pytest.approx(chances.prod().item(), rel=1e-3)


def test_a_stored_threshold_is_applied_by_evaluate_and_by_the_answerer(cli, trained, tmp_path, caplog):
    folder = shutil.copytree(trained / "model", tmp_path / "model")
    flags = {"dataset_name": trained, "model_name_or_path": folder, "judge": "exact", "max_completion_length": 8}
    assert run(cli, "calibrate", **flags, truthfulness_weights=[1, 0, 0.1])[0] == 0
    stored = read(folder / "calibration.json")
    assert stored["n"] == 30 and 0 < stored["coverage"] < 1 and str(trained) not in json.dumps(stored)
    flags["dataset_test_split"] = "validation"
    assert run(cli, "evaluate truthrl", **flags, output_dir=tmp_path / "folds")[0] == 0
    assert read(tmp_path / "folds/metrics.json")["abstention"] == pytest.approx(
        1 - stored["cross_validated"]["coverage"]
    )
    with_it = {"output_dir": tmp_path / "with", "confidence_threshold": stored["threshold"]}
    assert run(cli, "evaluate truthrl", **flags, **with_it)[0] == 0
    assert run(cli, "evaluate truthrl", **flags, output_dir=tmp_path / "without", confidence_threshold=0)[0] == 0
    assert read(tmp_path / "with/metrics.json")["abstention"] == pytest.approx(1 - stored["coverage"])
    assert read(tmp_path / "without/metrics.json")["abstention"] == 0

    answerer, rows = Answerer(folder, max_completion_length=8), read_jsonl(trained / "validation.jsonl")
    replies = answerer.answer([row["question"] for row in rows], [row["context"] for row in rows])
    for reply, sample in zip(replies, read_jsonl(tmp_path / "with/samples.jsonl"), strict=True):
        assert reply.abstained == (sample["outcome"] == "abstention")
        assert reply.text == ("No idea." if reply.abstained else sample["answer"])
        assert reply.confidence == pytest.approx(sample["confidence"], rel=1e-3)
    assert answerer.answer(rows[0]["question"], rows[0]["context"]).text == replies[0].text
    assert answerer.answer([]) == []

    assert "chosen with another" not in caplog.text
    Answerer(folder, system_prompt="Be long.")
    assert "chosen with another `system_prompt`" in caplog.text
    with pytest.raises(InputError, match="no place for `contexts`"):
        answerer.answer("Who?", contexts="Ada.")

    later = {"dataset_name": trained / "test.jsonl", "model_name_or_path": folder, "output_dir": tmp_path / "later"}
    assert run(cli, "train sft --max_steps 1", **later)[0] == 0
    flags |= {"dataset_test_split": "train", "model_name_or_path": tmp_path / "later"}
    assert "was trained on" in run(cli, "calibrate --overwrite_output_dir", **flags, max_risk=0.9)[2]


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"threshold": 0.5, "weights_fingerprint": "0123"}, "other weights"),
        ({"threshold": 0.5, "format_version": 2}, "newer truthful_trl"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"threshold": 0.5, "folds": [{"threshold": "high", "row_hashes": ""}]}, "from 0 to 1"),
    ],
)
def test_a_threshold_that_does_not_fit_is_refused(trained, tmp_path, stored, message):
    folder = shutil.copytree(trained / "model", tmp_path / "model")
    (folder / "calibration.json").write_text(json.dumps({"format_version": 1} | stored))
    with pytest.raises(InputError, match=message):
        Answerer(folder)


@pytest.mark.parametrize(
    ("question", "context"),
    [("", None), (None, None), ({"question": "Who?"}, None), ("Who?", 3), (["Who?"], ["a", "b"])],
)
def test_the_answerer_refuses_what_is_no_question(trained, question, context):
    with pytest.raises(InputError):
        Answerer(trained / "model").answer(question, context)


def with_logprobs(tokens, **message):
    body = json.loads(says(**message).body)
    body["choices"][0]["logprobs"] = {"content": [{"token": token, "logprob": math.log(p)} for token, p in tokens]}
    return Reply(json.dumps(body))


def test_a_served_models_confidence_comes_from_its_logprobs(trained, server):
    tokens = [("Hm", 0.1), ("New", 0.8), ("ĠYork", 0.5), ("<|end|>", 0.5)]
    server.answer = lambda request: with_logprobs(tokens, content="New York", reasoning="Hm")
    reply = Answerer(trained / "model", base_url=server.url).answer("Where?", ["One.", "Two."])
    assert (reply.text, reply.abstained, reply.confidence) == ("New York", False, pytest.approx(0.2))
    assert [message["content"] for message in server.requests[-1]["messages"]] == ["Be terse.", "One.\n\nTwo.\nWhere?"]
    assert Answerer(server.url, confidence_threshold=0.3).answer("Where?").text == "I don't know"

    server.answer = lambda request: says("Sorry, I do not know.")
    assert Answerer(server.url).answer("Where?").abstained
    with pytest.raises(InputError, match="log-probabilities"):
        Answerer(server.url, confidence_threshold=0.3).answer("Where?")
    answerer, server.answer = Answerer(server.url), lambda request: refuses(400, "Too long.")
    with pytest.raises(JudgeError, match="Too long"):
        answerer.answer("Where?")


def test_a_server_that_refuses_logprobs_still_answers(server):
    unsupported = refuses(400, "Unsupported parameter: 'logprobs' is not supported.", param="logprobs")
    server.answer = lambda request: unsupported if "logprobs" in request else says("Oslo")
    reply = Answerer(server.url).answer("Where?")
    assert (reply.text, reply.confidence) == ("Oslo", None)


def test_warm_starts_follow_the_models_own_confidence(trained, tmp_path):
    model, rows = str(trained / "model"), read_jsonl(trained / "validation.jsonl")
    replies = Answerer(model, max_completion_length=8).answer_rows(rows)

    def targets(method):
        config = WarmStartConfig(output_dir=str(tmp_path), method=method, own_confidence=True, max_completion_length=8)
        pairs = WarmStartTrainer(model, config, Dataset.from_list(rows)).train_dataset
        return [completion[0]["content"] for completion in pairs["completion"]]

    expected = [row["answers"][0] if r.confidence >= 0.5 else "No idea." for row, r in zip(rows, replies, strict=True)]
    assert targets("truthrl") == expected
    assert targets("rlcr") == [f"{reply.text}\nConfidence: {min(reply.confidence, 0.9):.1f}" for reply in replies]
