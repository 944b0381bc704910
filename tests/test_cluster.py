"""The files and the checks for clusters, as far as they run without one."""

import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from accelerate.commands.config.config_args import load_config_from_file
from support import ROOT, free_port
from transformers.integrations import deepspeed

from truthful_trl.judges import load_verifier
from truthful_trl.selfcheck import checks
from truthful_trl.trainers import tree_forward

# Stand-ins for Slurm, vLLM's server and the launcher. All "nodes" are this machine.
PROGRAMS = {
    "scontrol": "printf '%s\\n' node-a node-b 127.0.0.1",
    "srun": 'while [[ $1 == --* ]]; do shift; done; SLURM_PROCID=0 exec "$@"',
    "vllm": f'echo $$ > judge.pid; [[ $2 != broken ]] || exit 1; touch health; exec {sys.executable} -m http.server --bind 127.0.0.1 "$4"',
    "accelerate": 'trap "sleep 1; touch saved; exit 143" TERM; echo $$ > rank.pid; echo "$@" > launched; '
    "while [[ -e busy ]]; do sleep 0.1; done",
    "pkill": 'kill -TERM "$(cat rank.pid)"',
}


@pytest.fixture
def submit(tmp_path):
    for name, body in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def start(judge_model):
        env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_NODELIST": "x"}
        env |= {"JUDGE_MODEL": judge_model, "JUDGE_PORT": str(free_port())}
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


@pytest.mark.parametrize(
    ("name", "kind"), [("ddp", "MULTI_GPU"), ("fsdp2", "FSDP"), ("zero2", "DEEPSPEED"), ("zero3", "DEEPSPEED")]
)
def test_accelerate_reads_each_config(name, kind):
    config = load_config_from_file(str(ROOT / f"recipes/accelerate_configs/{name}.yaml"))
    assert (config.distributed_type, config.num_processes) == (kind, 8)


def test_a_local_verifier_loads_whole_under_zero3_and_fsdp(monkeypatch):
    # As on a rank other than the first, where FSDP's loading leaves weights empty, and with ZeRO-3's switch on.
    monkeypatch.setattr(deepspeed, "_hf_deepspeed_config_weak_ref", lambda: SimpleNamespace(is_zero3=lambda: True))
    monkeypatch.setattr("transformers.modeling_utils.is_local_dist_rank_0", lambda: False)
    monkeypatch.setattr(
        "transformers.modeling_utils.is_fsdp_enabled", lambda: os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] == "true"
    )
    monkeypatch.setenv("FSDP_CPU_RAM_EFFICIENT_LOADING", "true")
    assert load_verifier()._is_checked  # it has passed its known pair
    assert deepspeed.is_deepspeed_zero3_enabled() and os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] == "true"


def test_the_hardware_check_passes_and_can_fail(cli, monkeypatch):
    monkeypatch.setattr(checks, "_SIZES", {})
    status, out, _ = cli("check")
    assert status == 0 and out.count("  ok ") == 5
    monkeypatch.setattr("truthful_trl.cli.check._METHODS", ())
    real = tree_forward.tree_inputs
    monkeypatch.setattr(
        tree_forward, "tree_inputs", lambda *a: real(*a) | {"position_ids": real(*a)["position_ids"] * 2}
    )
    with pytest.raises(SystemExit, match="1"):
        cli("check")
