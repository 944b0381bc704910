import os
import signal
import subprocess
import sys

import pytest
import torch
from each_method import NAMES, At, build, middle_of_second_epoch, sending
from support import ROOT, demo_dataset, launch_two_ranks, make_trainer, run, weights, write_jsonl

from truthful_trl import InputError
from truthful_trl.training.resuming import checkpoint_to_resume

SCRIPT = ROOT / "tests/each_method.py"


@pytest.fixture(scope="module")
def killed(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    result = subprocess.run([sys.executable, SCRIPT, "killed", tiny_model, folder], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return folder


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.slow
def test_a_run_killed_in_its_second_epoch_ends_as_one_never_stopped(killed, tiny_model, tmp_path, method):
    resumed = build(method, tiny_model, killed / method)
    assert checkpoint_to_resume(True, killed / method).endswith(f"-{middle_of_second_epoch(method) - 1}")
    resumed.train(resume_from_checkpoint=True)
    whole = build(method, tiny_model, tmp_path)
    whole.train()
    assert all(log["grad_norm"] > 0 for log in whole.state.log_history[-3:-1])
    assert torch.equal(weights(resumed), weights(whole))


@pytest.fixture(scope="module")
def ranks(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    result = launch_two_ranks(SCRIPT, "ranks", tiny_model, folder)
    assert result.returncode == 0, result.stderr[-4000:]
    return [torch.load(folder / f"rank-{rank}.pt") for rank in (0, 1)]


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.slow
def test_two_ranks_end_equal_also_after_one_was_terminated_and_both_resumed(ranks, method):
    for before, whole, resumed, stopped_at in (rank[method] for rank in ranks):
        assert stopped_at == middle_of_second_epoch(method) - 1
        assert torch.equal(whole, ranks[0][method][1]) and not torch.equal(whole, before)
        assert torch.equal(resumed, whole)


def test_training_goes_on_in_an_adapter_with_its_first_kl_reference(tiny_model, tmp_path):
    build("truthrl", tiny_model, tmp_path).save_model(adapter := str(tmp_path / "adapter"))
    whole = build("truthrl", adapter, tmp_path / "whole")
    whole.train()
    resumed = build("truthrl", adapter, tmp_path / "resumed")
    resumed.train(str(tmp_path / "whole/checkpoint-4"))
    assert torch.equal(weights(resumed), weights(whole))


def test_sigterm_saves_first_and_exits(tiny_model, tmp_path):
    trainer = build("truthrl", tiny_model, tmp_path, At(2, sending(signal.SIGTERM)))
    trainer.args.save_strategy, handler = "no", signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        trainer.train()
    assert checkpoint_to_resume(True, tmp_path) == str(tmp_path / "checkpoint-2")
    assert signal.getsignal(signal.SIGTERM) is handler


@pytest.mark.parametrize("name", ["trainer_state.json", "optimizer.pt", "model.safetensors"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 100)], ids=["missing", "cut"])
def test_a_half_written_checkpoint_is_skipped(cli, tiny_model, tmp_path, caplog, name, damage):
    flags = {"model_name_or_path": tiny_model, "dataset_name": write_jsonl(tmp_path / "x.jsonl", demo_dataset(8))}
    flags |= {"output_dir": tmp_path, "max_steps": 2, "save_steps": 1, "resume_from_checkpoint": "auto"}
    assert run(cli, "train sft", **flags)[0] == 0
    finished = (tmp_path / "model.safetensors").read_bytes()
    damage(tmp_path / "checkpoint-2" / name)
    with pytest.raises(InputError, match="not a complete checkpoint"):
        checkpoint_to_resume(tmp_path / "checkpoint-2", tmp_path)
    assert run(cli, "train sft", **flags)[0] == 0 and "checkpoint-2 is incomplete" in caplog.text
    assert (tmp_path / "checkpoint-2/model.safetensors").read_bytes() == finished


def test_the_last_checkpoint_survives_beside_the_best(tiny_model, tmp_path):
    best = {"load_best_model_at_end": True, "save_total_limit": 1, "eval_strategy": "steps", "eval_steps": 2}
    options = {"eval_dataset": demo_dataset(2, "test"), "callbacks": [At(3, sending(signal.SIGTERM))]}
    trainer = make_trainer(
        tiny_model, tmp_path, trainer=options, max_steps=9, save_strategy="steps", save_steps=2, **best
    )
    with pytest.raises(SystemExit):
        trainer.train()
    assert {path.name for path in tmp_path.glob("checkpoint-*")} == {"checkpoint-2", "checkpoint-3"}


def test_a_finished_run_takes_no_further_step_and_other_data_is_refused(tiny_model, tmp_path):
    first, again = (make_trainer(tiny_model, tmp_path, save_strategy="steps", save_steps=1) for _ in range(2))
    first.train()
    again.train("auto")
    assert again.state.global_step == 1 and torch.equal(weights(again), weights(first))
    with pytest.raises(InputError, match="trained on other data"):
        make_trainer(tiny_model, tmp_path, trainer={"train_dataset": demo_dataset(8)}).train("auto")
