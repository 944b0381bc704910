"""What release 99b299a stored still opens whole, above all its work on chat logs."""

import json
import os
import shutil
import sys
from itertools import groupby
from pathlib import Path

import pytest
import torch
import yaml
from released import runs, third_runs
from released.checks import assert_resumed_to_stored_weights, unpickled
from stand_ins import first_choices
from support import read_jsonl

from truthful_trl import Answerer, judges, load_rows
from truthful_trl.data.leakage import count_trained_on
from truthful_trl.workflows.detection.logs import EARLY_TURN


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("99b299a.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_verifier", None)  # each test has a copy of its own


def read(*parts):
    return json.loads(Path(*parts).read_text())


def data_of(model):
    return read(model, "truthful_trl.json")["training_data"]["fingerprint"]


def picked(records, *names):
    """Later releases may add fields."""
    return [{name: record[name] for name in names} for record in records]


def replies_in(*parts):
    return picked(read_jsonl(Path(*parts, "samples.jsonl")), "id", "question", "completion", "grounded")


def is_early(record):
    """Whether it is a turn before the last, in a chat whose rows have only their last turn's passages."""
    return record["id"].startswith("chat-") and record.get("turn") not in (None, 3 + 2 * int(record["id"][-1]))


def assert_same_detections(folder, released):
    """The release checked early turns too, which are now left out."""
    ours, theirs = (read_jsonl(Path(own, "detections.jsonl")) for own in (folder, released))
    assert [record.get("skipped") for record in ours] == [EARLY_TURN if is_early(own) else None for own in theirs]
    names = ("row", "id", "question", "response", "spans", "malformed")
    expected = [record | {"spans": None} if is_early(record) else record for record in theirs]
    assert picked(ours, *names) == picked(expected, *names)

    names = ("n", "checked", "labelled", "threshold", "flagged_rate", "hallucination_rate")
    metrics, expected = picked([read(folder, "metrics.json"), read(released, "metrics.json")], *names)
    if any(map(is_early, theirs)):
        # Of the 33 stored findings that are left, 11 are flags, and 10 are labelled as hallucinated.
        expected |= {"checked": 33, "flagged_rate": 11 / 33, "hallucination_rate": 11 / 33}
        if expected["labelled"]:
            expected |= {"labelled": 33, "hallucination_rate": 10 / 33}
    assert metrics == pytest.approx(expected, abs=1e-3)


def conversations_in(asked):
    return [key for key, _ in groupby(picked(asked, "context", "question"))]


def move_comparison(folder):
    for path in Path(folder).rglob("*.json"):
        path.write_text(path.read_text().replace(Path("folder.txt").read_text(), os.getcwd()))


@pytest.mark.parametrize("name", third_runs.TRAINING)
def test_a_run_on_a_log_resumes_on_the_same_rows(cli, name):
    checkpoint = f"{name}/{third_runs.CHECKPOINT}"
    assert cli(*third_runs.TRAINING[name], "--output_dir", "again", "--resume_from_checkpoint", checkpoint)[0] == 0
    assert data_of("again") == data_of(name)
    assert not Path("again", third_runs.CHECKPOINT).exists()
    assert read("again/trainer_state.json")["global_step"] == 4
    if name.startswith("rubric"):
        # The reward has changed, and with it the samples, but each step has the conversations that it had.
        ours, theirs = map(conversations_in, (third_runs.asked_of_verifier(), read(name, "asked.json")))
        assert len(ours) == 4 and ours == theirs[-4:]
    else:
        # `training_data` is taken before flagged replies are left out, so only the weights show that none was.
        assert_resumed_to_stored_weights("again", checkpoint)


@pytest.mark.parametrize("name", third_runs.TRAINING)
def test_stored_arguments_load(name):
    args = torch.load(f"{name}/{third_runs.CHECKPOINT}/training_args.bin", weights_only=False)
    values = args.to_dict()
    assert values["learning_rate"] == 0.01
    assert not name.startswith("sft") or values["flagged_replies"] == "keep"
    assert not name.startswith("rubric") or values["reward_preset"] == "replies"


@pytest.mark.parametrize("data", ["logs.jsonl", "inspected.jsonl", "built/rubrics.jsonl"])
def test_rows_give_the_same_prompts_evidence_and_key_points(data):
    ours, theirs = third_runs.shown(data, "again"), read("shown.json")[data]
    assert len(theirs["prompts"]) == 12
    assert ours["prompts"] == theirs["prompts"]
    assert ours["evidence"] == theirs["evidence"]
    if data == "built/rubrics.jsonl":
        assert ours["points"] == theirs["points"]
    else:  # a bare log had none, and now its first point answers "Where is parcel N?"
        answers = {f"log-{n}": f"Parcel {n} is in {third_runs.CITIES[n % 5]}." for n in range(12)}
        assert {id_: points[0]["text"] for id_, points in ours["points"].items()} == answers


def test_built_rubrics_load_whole():
    rows = load_rows("built/rubrics.jsonl", method="rubric")
    for row, written in zip(rows, read_jsonl(Path("built/rubrics.jsonl")), strict=True):
        assert picked(row["rubric"], "text", "required") == picked(written["rubric"], "text", "required")


@pytest.mark.parametrize("data", ["inspected.jsonl", "built/rubrics.jsonl"])
def test_written_rows_train_on_the_logs_evidence(cli, data):
    assert cli(*third_runs.TRAINING["rubric"], "--dataset_name", data, "--output_dir", "again")[0] == 0
    asked = {claims["context"] for claims in third_runs.asked_of_verifier()}
    of_the_log = {claims["context"] for claims in read("shown.json")["logs.jsonl"]["evidence"]}
    # Coverage is checked against the reply, which names no parcel.
    sources = {context for context in asked if "Parcel" in context}
    assert sources and sources <= of_the_log


def test_pickled_reply_rewards_keep_their_judges_and_settings():
    """The preset gives other values now, but the same replies are grounded, and those still come first."""
    rewards, released_rows, (_, released, copy) = unpickled("reply_rewards")
    names, verifier = [reward.name for reward in rewards], rewards[0].signals.assessor.verifier
    assert names == ["reply", "reply", "copy"] and verifier.__module__ == "own_verifier"
    grounded = [value > 0 for value in released]
    assert third_runs.values_on(released_rows, rewards) == third_runs.values_on(third_runs.log_rows(), rewards)
    for rows in (third_runs.log_rows(), released_rows):
        *replies, copied = third_runs.values_on(rows, rewards)
        assert copied == copy
        for values in replies:
            best = sorted(values)[-sum(grounded) :]
            assert [value in best for value in values] == grounded
        # Where it should decline, a grounded reply earns 0.125 and an invention nothing, as docs/rubric.md says.
        to_decline = [row | {"rubric": []} for row in rows]
        assert third_runs.values_on(to_decline, rewards[:2]) == [[0.125 if own else 0 for own in grounded]] * 2


def test_the_other_pickled_rewards_give_the_same_values():
    rewards, values = unpickled("rewards")
    assert runs.values_of(rewards) == [pytest.approx(row, abs=1e-3) for row in values]


def test_a_pickled_answerer_and_an_exported_model_give_the_same_replies(cli):
    answerer, replies = unpickled("answerer")
    assert third_runs.chats_with(answerer) == replies
    assert cli(*"export --model_name_or_path rubric --output_dir again".split())[0] == 0
    for folder in ("exported", "again"):
        assert third_runs.chats_with(Answerer(folder, max_completion_length=32)) == replies


@pytest.mark.parametrize("name", third_runs.EVALUATIONS)
def test_a_model_is_evaluated_on_the_same_rows_and_reported_with_its_old_results(cli, name):
    """Under another split, `--holdout_fraction` would score the model on rows that it was trained on."""
    assert cli(*third_runs.EVALUATIONS[name], "--output_dir", "again")[0] == 0
    assert replies_in("again") == replies_in(name)
    # `report` compares runs only if they have the same `data_fingerprint`, which is among these.
    ours, theirs = read("again/metrics.json"), read(name, "metrics.json")
    # A log had no key points or judge. That judge now decides what is too short, in place of `min_answer_words`.
    changed = ("coverage", "judge", "too_short", "intervals", "_usage", "versions")
    assert {own: ours[own] for own in theirs if not own.endswith(changed) and ours[own] != theirs[own]} == {}
    assert cli("report", name, "again")[0] == 0
    assert replies_in(name)[0]["question"] in Path("report.html").read_text()


def test_a_models_training_rows_are_still_known():
    record = read("rubric/truthful_trl.json")["training_data"]
    rows = load_rows("logs.jsonl", method="rubric")
    assert count_trained_on(rows, record) == len(rows) == 12


def test_runs_are_reported(cli):
    assert cli("report", *third_runs.TRAINING, "evaluated", "compared/prompted", "compared/rl")[0] == 0
    page = Path("report.html").read_text()
    assert [name for name in third_runs.TRAINING if name not in page] == []
    assert replies_in("evaluated")[0]["completion"] in page


def test_an_interrupted_detect_checks_only_the_rest(cli):
    (progress,) = Path("detecting").glob(".progress*")
    done = len(progress.read_text().strip().splitlines())
    assert cli(*third_runs.DETECT_TURNS, "--output_dir", "detecting")[0] == 0
    left = [record for record in read_jsonl(Path("detecting/detections.jsonl"))[done:] if "skipped" not in record]
    assert len(third_runs.asked_of_verifier()) == len(left)
    assert_same_detections("detecting", "detected_turns")
    assert cli("report", "detected_turns", "detecting")[0] == 0


@pytest.mark.parametrize("name", third_runs.LABELLED)
def test_saved_labels_are_applied(cli, monkeypatch, name):
    # The default verifier's findings stay in the folder, so that labels cost no second pass while it is the same one.
    released = {"measured_on": "383 answers from RAGTruth", "caught": 0.836, "false_alarms": 0.18}
    monkeypatch.setattr(judges.GroundingVerifier, "agreement", released | {"balanced_accuracy": 0.828})
    monkeypatch.setattr(judges.GroundingVerifier, "__call__", lambda *_: pytest.fail("a reply was checked again"))
    flags = ["--labels", f"{name}_labels.jsonl", "--output_dir", name, "--overwrite_output_dir"]
    assert cli(*third_runs.LABELLED[name], *flags)[0] == 0
    assert_same_detections(name, f"{name}_labelled")


def test_saved_labels_are_applied_to_the_findings_of_todays_verifier(cli):
    flags = ["--labels", "detected_labels.jsonl", "--overwrite_output_dir", "--output_dir"]
    assert [cli(*third_runs.DETECT, *flags, folder)[0] for folder in ("detected", "anew")] == [0, 0]
    ours, theirs = (read(folder, "metrics.json") for folder in ("detected", "detected_labelled"))
    # Every reply has a label, so the rate is that of the labels, whatever the verifier finds.
    assert (ours["labelled"], ours["hallucination_rate"]) == pytest.approx((30, theirs["hallucination_rate"]))
    records = read_jsonl(Path("detected/detections.jsonl"))
    assert records == read_jsonl(Path("anew/detections.jsonl"))
    assert [bool(record["spans"]) for record in records if "Paris" in record["response"]] == [True] * 10


def test_a_finished_comparison_is_reported_with_no_work_done_again(cli):
    move_comparison("compared")
    before = read("compared/comparison.json")
    assert cli(*third_runs.COMPARE, "--output_dir", "compared")[0] == 0
    after = read("compared/comparison.json")
    assert after["work"] == before["work"] and after["ship"] == before["ship"]
    assert not third_runs.asked_of_verifier()
    assert Path("compared/report.html").exists()


def test_an_interrupted_comparison_does_only_the_rest(cli):
    move_comparison("comparing")
    finished = {name: own for name, own in read("comparing/comparison.json")["work"].items() if "result" in own}
    halfway = Path("comparing/work/rl/checkpoint-1/adapter_model.safetensors")
    saved_at = halfway.stat().st_mtime_ns
    assert cli(*third_runs.COMPARE, "--output_dir", "comparing")[0] == 0
    work = read("comparing/comparison.json")["work"]
    assert {name: work[name] for name in finished} == finished
    assert {name for name, entry in work.items() if entry["attempts"] > 1} == {"rl"}
    assert halfway.stat().st_mtime_ns == saved_at
    assert data_of("comparing/rl") == data_of("compared/rl")
    for arm in ("prompted", "rl", "pasted", "logged"):
        assert replies_in("comparing", arm) == replies_in("compared", arm)


@pytest.mark.parametrize("name", third_runs.RECIPES)
def test_a_recipe_with_flags_that_were_ignored_still_runs(cli, server, monkeypatch, name):
    recipe = Path(f"{name}.yaml")
    values = yaml.safe_load(recipe.read_text())
    if "judge_base_url" in values:  # the stored port may be anyone's by now
        recipe.write_text(yaml.safe_dump(values | {"judge_base_url": server.url}))
    monkeypatch.setenv(third_runs.KEY_VARIABLE, "unused")
    server.answer = first_choices
    assert cli(*third_runs.RECIPES[name].split(), "--config", recipe, "--output_dir", "again")[0] == 0
    assert bool(server.requests) == (name == "sft")  # whose replies the judge now verifies
    if name == "detect":
        assert_same_detections("again", "detected_turns")
