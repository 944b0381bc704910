"""Two ranks train through every fault at once, and reach the weights of a run that had none."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file
from support import demo_dataset, free_port, small_settings, two_ranks, write_jsonl

STEPS = 100
JUDGE_DOWN_SECONDS = 60


@contextmanager
def running(command, **options):
    """Ends with SIGKILL to the process and all of its children, so that nothing gets to save."""
    process = psutil.Popen(list(map(str, command)), **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for one in (*process.children(recursive=True), process):
                one.kill()
        process.wait()


@pytest.mark.soak
def test_a_disturbed_run_ends_with_the_weights_of_an_undisturbed_one(tiny_model, tmp_path):
    port, faults, log = free_port(), tmp_path / "faults.txt", tmp_path / "trainer.log"
    settings = {
        "model_name_or_path": tiny_model,
        "dataset_name": str(write_jsonl(tmp_path / "rows.jsonl", demo_dataset(64))),
        "max_steps": STEPS,
        "optim": "adamw_torch",
        "learning_rate": 1e-3,
        "lr_scheduler_type": "linear",
        "save_strategy": "steps",
        "save_steps": 10,
        "resume_from_checkpoint": "auto",
        "judge_base_url": f"http://127.0.0.1:{port}/v1",
        "judge_cache": False,  # or a resumed run would not need the judge for the steps that it repeats
        "judge_timeout": 3,
        "judge_retries": 1,
    }

    def judge(*argv):
        return running([sys.executable, Path(__file__).with_name("flaky_judge.py"), port, *argv], env=two_ranks()[1])

    def trainer(name):
        (recipe := tmp_path / f"{name}.yaml").write_text(json.dumps(small_settings(tmp_path / name, **settings)))
        command, env = two_ranks("-m", "truthful_trl", "train", "truthrl", "--config", recipe)
        return running(command, env=env, stdout=log.open("a"), stderr=subprocess.STDOUT)

    def reach(step, process):
        end = time.monotonic() + 600
        while not (tmp_path / f"disturbed/checkpoint-{step}").exists():
            assert process.poll() is None and time.monotonic() < end, log.read_text()[-3000:]
            time.sleep(0.005)

    with judge(), trainer("calm") as process:
        assert process.wait(900) == 0, log.read_text()[-3000:]

    with trainer("disturbed") as process:
        with judge(faults):
            reach(20, process)
        time.sleep(JUDGE_DOWN_SECONDS)
        with judge(faults):
            reach(40, process)  # while it writes that checkpoint
    with judge(faults):
        with trainer("disturbed") as process:
            reach(70, process)
            time.sleep(1)  # between checkpoints
        assert not (tmp_path / "disturbed/model.safetensors").exists()
        with trainer("disturbed") as process:
            assert process.wait(900) == 0, log.read_text()[-3000:]

    assert {"429", "stall"} == set(faults.read_text().split()) and "Waiting up to" in log.read_text()
    history = json.loads((tmp_path / "disturbed/trainer_state.json").read_text())["log_history"]
    assert [entry["judge/failed"] for entry in history if "judge/failed" in entry] == [0] * STEPS
    start, calm, disturbed = (
        load_file(Path(folder) / "model.safetensors")
        for folder in (tiny_model, tmp_path / "calm", tmp_path / "disturbed")
    )
    assert any(not torch.equal(start[name], calm[name]) for name in calm)
    assert [name for name in calm if not torch.equal(calm[name], disturbed[name])] == []
