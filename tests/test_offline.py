"""What docs/models.md promises: working with no network, and with none of the local models."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from fault_server import says
from support import ROOT, make_trainer, read_jsonl, write_jsonl
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from truthful_trl.generation.models import load_model
from truthful_trl.judges import Claims, load_verifier
from truthful_trl.judges.local_model import REVISIONS

PAGE = (ROOT / "docs/models.md").read_text()
SOURCE = "The ferry leaves at noon from the north pier."
REPLIES = ("It leaves at noon.", "It leaves at midnight, and is free.")
LOG = [{"question": "When does the ferry leave?", "context": SOURCE, "response": reply} for reply in REPLIES]
SHORT = "--max_steps 1 --num_generations 2 --per_device_train_batch_size 2 --max_completion_length 8"


def run_offline(home, command):
    env = os.environ | {"HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub"), "HF_HUB_OFFLINE": "1"}
    argv = [sys.executable, "-m", "truthful_trl", *shlex.split(command)]
    done = subprocess.run(argv, env=env, cwd=home.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_the_page_lists_every_pinned_model():
    assert dict(re.findall(r"^hf download (\S+) --revision (\S+)", PAGE, re.MULTILINE)) == REVISIONS
    assert all(f"\n| `{name}` |" in PAGE for name in REVISIONS)


@pytest.mark.slow
def test_the_downloaded_folder_is_all_that_the_local_judges_need(tiny_model, tmp_path):
    home, log = tmp_path / "models", write_jsonl(tmp_path / "logs.jsonl", LOG)
    env = os.environ | {"HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub")}
    for command in re.findall(r"^hf (download .*)", PAGE, re.MULTILINE):
        subprocess.run([Path(sys.executable).with_name("hf"), *shlex.split(command)], env=env, check=True)
    run_offline(home, f"detect --dataset_name {log} --output_dir found")
    assert [bool(row["spans"]) for row in read_jsonl(tmp_path / "found/detections.jsonl")] == [False, True]
    run_offline(home, f"train rubric --model_name_or_path {tiny_model} --dataset_name {log} --output_dir out {SHORT}")


@pytest.mark.slow
def test_with_a_served_judge_no_model_of_ours_is_needed(server, tiny_model, tmp_path):
    def judge(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        return says(
            json.dumps({name: field["enum"][0] if "enum" in field else ["Noon."] for name, field in fields.items()})
        )

    server.answer = judge
    write_jsonl(tmp_path / "logs.jsonl", LOG)
    (tmp_path / "empty").mkdir()
    detect, train = re.findall(r"^truthful-trl (.*) http://\S+", PAGE, re.MULTILINE)
    served = f"{server.url} --judge_check false --judge_cache false"
    run_offline(tmp_path / "empty", f"{detect} {served}")
    run_offline(tmp_path / "empty", f"{train.replace('MODEL', str(tiny_model))} {served} {SHORT}")
    assert (tmp_path / "runs/rubric/model.safetensors").exists()


@pytest.mark.slow
def test_a_copy_of_the_verifiers_base_model_gets_our_update(default_verifier, tmp_path):
    name = default_verifier.model.name
    for kind in (AutoModelForSequenceClassification, AutoTokenizer):
        kind.from_pretrained(name, revision=REVISIONS[name]).save_pretrained(tmp_path)
    batch = [Claims(SOURCE, REPLIES)]
    assert load_verifier(str(tmp_path))(batch)[0] == pytest.approx(default_verifier(batch)[0], abs=1e-4)


@pytest.mark.parametrize(
    ("is_offline", "chosen", "expected"), [(True, None, False), (True, "YES", True), (False, None, True)]
)
def test_offline_no_kernel_is_asked_of_the_hub(tiny_model, tmp_path, monkeypatch, is_offline, chosen, expected):
    """On a GPU, that would stop every model from loading."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", is_offline)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    if chosen:
        monkeypatch.setenv("USE_HUB_KERNELS", chosen)
    assert make_trainer(tiny_model, tmp_path).model.use_kernels is expected
    assert load_model(tiny_model).use_kernels is expected
    assert os.environ.get("USE_HUB_KERNELS") == chosen
