"""The files and the checks for clusters, as far as they run without one."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import ROOT, free_port

from truthful_trl.generation.prefix_sharing import forward
from truthful_trl.workflows import selfcheck

# Stand-ins for Slurm, vLLM's server and the launcher. All "nodes" are this machine.
PROGRAMS = {
    "scontrol": "printf '%s\\n' node-a node-b 127.0.0.1",
    "srun": 'while [[ $1 == --* ]]; do shift; done; SLURM_PROCID=0 exec "$@"',
    "vllm": "echo $$ > judge.pid; [[ $2 != broken ]] || exit 1; touch health; "
    f'exec {sys.executable} -m http.server --bind 127.0.0.1 "$4"',
    "accelerate": 'rank "$@" & wait $!',
    "rank": 'trap "sleep 1; touch saved; exit 143" TERM; echo "$@" > launched; '
    "while [[ -e busy ]]; do sleep 0.1; done",
}


@pytest.fixture
def submit(tmp_path):
    for name, body in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def start(judge_model):
        env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_NODELIST": "x"}
        env |= {
            "SLURM_JOB_ID": "1",
            "TMPDIR": str(tmp_path),
            "JUDGE_MODEL": judge_model,
            "JUDGE_PORT": str(free_port()),
        }
        command = ["bash", ROOT / "recipes/slurm/train.slurm", "truthrl", "--seed", "1"]
        return subprocess.Popen(command, cwd=tmp_path, env=env), env["JUDGE_PORT"]

    return start


def test_the_slurm_script_waits_for_the_judge_trains_and_cleans_up(submit, tmp_path):
    job, port = submit("judge")
    assert job.wait(60) == 0
    launched = (tmp_path / "launched").read_text()
    assert (
        "--machine_rank 0" in launched and "--num_machines 2 --num_processes 16 --main_process_ip node-a" in launched
    )
    assert (
        f"train truthrl --resume_from_checkpoint auto --seed 1 --judge_base_url http://127.0.0.1:{port}/v1" in launched
    )
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "judge.pid").read_text()), 0)


def test_the_slurm_script_does_not_train_without_its_judge(submit, tmp_path):
    assert submit("broken")[0].wait(60) == 1 and not (tmp_path / "launched").exists()


def test_the_slurm_script_lets_the_ranks_save_before_the_time_limit(submit, tmp_path):
    (tmp_path / "busy").touch()
    job, _ = submit("")
    while not (tmp_path / "launched").exists() and job.poll() is None:
        time.sleep(0.1)
    job.send_signal(signal.SIGUSR1)
    assert job.wait(60) == 143 and (tmp_path / "saved").exists()


@pytest.mark.slow
def test_the_hardware_check_passes_and_can_fail(cli, monkeypatch):
    monkeypatch.setattr(selfcheck, "_SIZES", {})
    status, out, _ = cli("check")
    assert status == 0 and out.count("  ok ") == 7
    monkeypatch.setattr("truthful_trl.cli.check.method_specs", dict)
    real = forward.tree_inputs
    monkeypatch.setattr(forward, "tree_inputs", lambda *a: real(*a) | {"position_ids": real(*a)["position_ids"] * 2})
    with pytest.raises(SystemExit, match="1"):
        cli("check")


@pytest.mark.slow
def test_the_gpu_script_runs_on_tiny_sizes(tmp_path):
    """It also runs `check` under a launcher's bf16."""
    script, env = ROOT / "benchmarks/gpu.sh", os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": ""}
    run = subprocess.run([script, tmp_path], env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-3000:]
    assert run.stdout.count("  ok ") == 7 and len((tmp_path / "recipe_shapes.jsonl").read_text().splitlines()) == 11
