"""What release 05ed50f stored still opens, and its runs still end in the same weights."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from released import runs, second_runs
from released.checks import assert_ends_in_stored_weights, assert_resumed_to_stored_weights, unpickled
from stand_ins import FACTS
from support import read_jsonl

from truthful_trl import SpanDetector, judges
from truthful_trl.generation.prompt_builder import PromptBuilder


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("05ed50f.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("resumes", [False, True], ids=["from the start", "resumed"])
@pytest.mark.parametrize("method", second_runs.METHODS)
@pytest.mark.slow
def test_ten_steps_end_in_the_releases_weights(method, resumes):
    assert_ends_in_stored_weights(second_runs.trainer_of(method, "again"), method, resumes)


def test_a_warm_start_on_chat_logs_resumes_with_the_same_held_out_rows(cli, monkeypatch):
    add_prompts, in_columns = PromptBuilder.add_prompts, {row["context"] for row in read_jsonl(Path("chats.jsonl"))}

    def without_added_context(row):
        """A prompt now gets a `context` column that it lacks, and the release's did not."""
        return {"prompt": [turn for turn in row["prompt"] if turn["content"] not in in_columns - {None}]}

    monkeypatch.setattr(PromptBuilder, "add_prompts", lambda *args: add_prompts(*args).map(without_added_context))
    flags = ["--output_dir", "again", "--resume_from_checkpoint", f"sft/{runs.CHECKPOINT}"]
    assert cli(*second_runs.CHAT_WARM_START, *flags)[0] == 0
    ours, theirs = (json.loads(Path(folder, "truthful_trl.json").read_text()) for folder in ("again", "sft"))
    assert ours["training_data"]["fingerprint"] == theirs["training_data"]["fingerprint"]
    assert_resumed_to_stored_weights("again", f"sft/{runs.CHECKPOINT}")


def test_an_encoder_resumes(cli):
    assert (
        cli(*second_runs.ENCODER, "--output_dir", "again", "--resume_from_checkpoint", "encoder/checkpoint-30")[0] == 0
    )
    assert_resumed_to_stored_weights("again", "encoder/checkpoint-30", "model.safetensors")
    assert SpanDetector("encoder").detect("ada lives in leeds .", "ada lives in paris .").spans == ((13, 18),)


@pytest.mark.parametrize(("folder", "name"), [("rlcr/checkpoint-5", "RLCRConfig"), ("encoder", "EncoderConfig")])
def test_stored_arguments_load(folder, name):
    args = torch.load(f"{folder}/training_args.bin", weights_only=False)
    assert type(args).__name__ == name and args.to_dict()["learning_rate"] == 0.01


def test_a_calibration_is_applied_and_chosen_again(cli):
    (threshold, replies), (own_threshold, own_replies) = unpickled("replies"), second_runs.calibrated_replies()
    assert own_threshold == threshold
    for own, reply in zip(own_replies, replies, strict=True):
        assert (own.text, own.abstained, own.completion) == (reply.text, reply.abstained, reply.completion)
        assert own.confidence == pytest.approx(reply.confidence, rel=1e-3)
    assert cli(*second_runs.CALIBRATE, "--output_dir", "again")[0] == 0
    ours, theirs = (json.loads(Path(folder, "calibration.json").read_text()) for folder in ("again", "sft"))
    assert ours.pop("threshold") == pytest.approx(theirs.pop("threshold"), rel=1e-3)
    del ours["model_parts"], ours["folds"], ours["cross_validated"]  # which the release did not write
    assert ours.pop("prompt_settings").items() >= theirs.pop("prompt_settings").items() and ours == theirs


def test_pickled_rewards_give_the_same_values():
    rewards, stored = unpickled("rewards")
    # A stored default verifier opens as today's, which also finds "Ada is a pilot" in "She lives in Leeds and flies".
    assert rewards[5].name == "coverage" and stored[5] == pytest.approx([2 / 3, 0, 0])
    expected = [*stored[:5], [1, 0, 0], *stored[6:]]
    assert runs.values_of(rewards) == [pytest.approx(row, abs=1e-4) for row in expected]


def test_pickled_verifiers_and_detectors_give_the_same_verdicts():
    (default, *others), ((released,), *verdicts) = unpickled("verifiers")
    # The default is trained anew, so its scores have moved a little, and its verdicts have not.
    assert judges.verify(default, [second_runs.CLAIMS]) == [pytest.approx(released, abs=0.05)]
    assert default([second_runs.CLAIMS]) == judges.load_verifier()([second_runs.CLAIMS])
    for verifier, (expected,) in zip(others, verdicts, strict=True):
        assert judges.verify(verifier, [second_runs.CLAIMS]) == [pytest.approx(expected, abs=1e-3)]
    detector, expected = unpickled("detector")
    assert detector.detect(FACTS, "In Paris.") == expected


def test_an_interrupted_detect_checks_only_the_rest(cli):
    second_runs.VERIFIED.clear()
    assert cli(*second_runs.DETECT)[0] == 0 and len(second_runs.VERIFIED) == 24 - 16
    ours, theirs = (json.loads(Path(folder, "metrics.json").read_text()) for folder in ("detected", "detected_whole"))
    assert ours["intervals"] == {name: pytest.approx(ends) for name, ends in theirs.pop("intervals").items()}
    assert {name: ours[name] for name in theirs} == theirs
    ours, theirs = (read_jsonl(Path(folder, "detections.jsonl")) for folder in ("detected", "detected_whole"))
    for claim in (claim for record in ours for claim in record["flagged_claims"]):
        del claim["evidence_from"]  # which the release did not write
    assert [{name: own[name] for name in own.keys() - {"source_group", "claim_supports"}} for own in ours] == theirs


@pytest.mark.slow
def test_an_interrupted_comparison_ends_as_the_releases_did(cli):
    for path in Path("compared").rglob("*.json"):
        path.write_text(path.read_text().replace(Path("folder.txt").read_text(), os.getcwd()))
    assert cli(*second_runs.COMPARE)[0] == 0
    work = json.loads(Path("compared/comparison.json").read_text())["work"]
    assert {name for name, entry in work.items() if entry["attempts"] > 1} == {"truthrl"}
    for path in Path("compared_whole").iterdir():
        ours, theirs = read_jsonl(Path("compared", path.stem, "samples.jsonl")), read_jsonl(path)
        assert [(s["completion"], s["outcome"]) for s in ours] == [(s["completion"], s["outcome"]) for s in theirs]
