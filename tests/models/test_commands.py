"""Each family's checkpoint goes through every command, on an install with no image library."""

import json
import re

import pytest
import torch
from each_method import NAMES, build
from model_layouts import FAMILIES, PROCESSORS, save_family
from support import demo_dataset, launch_two_ranks, run, weights, write_jsonl

from truthful_trl.workflows.selfcheck import tiny_tokenizer

SMALL = {"max_steps": 1, "max_completion_length": 4, "learning_rate": 0.01}


@pytest.mark.parametrize("adapter", [False, True], ids=["full", "lora"])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_from_the_warm_start_to_exported_weights(cli, tmp_path, family, adapter):
    base, data = (
        save_family(family, tmp_path / "base", tiny_tokenizer()),
        write_jsonl(tmp_path / "rows.jsonl", demo_dataset(8)),
    )
    peft = {"use_peft": True, "lora_target_modules": "all-linear"} if adapter else {}
    warm, trained, exported = (tmp_path / name for name in ("warm", "truthrl", "exported"))
    assert run(cli, "train sft", model_name_or_path=base, dataset_name=data, output_dir=warm, **SMALL, **peft)[0] == 0
    for method in NAMES:
        settings = {"max_steps": 1, "max_completion_length": 4, "save_strategy": "no", "beta": 0.0}
        trainer = build(method, str(warm), tmp_path / method, options={"peft_config": None}, **settings)
        trainer.train()
        assert trainer.sharing.scoring and weights(trainer).isfinite().all()
        trainer.save_model()
    flags = {"dataset_name": data, "judge": "exact", "max_completion_length": 4}
    assert run(cli, "export", model_name_or_path=trained, output_dir=exported)[0] == 0
    for model in (trained, exported):
        assert run(cli, "evaluate truthrl", model_name_or_path=model, output_dir=model / "scores", **flags)[0] == 0
    said = [
        [json.loads(line)["completion"] for line in (m / "scores/samples.jsonl").open()] for m in (trained, exported)
    ]
    assert said[0] == said[1]
    assert (exported / "preprocessor_config.json").exists() == (family in PROCESSORS)
    assert json.loads((exported / "config.json").read_text())["model_type"] == family
    code = re.findall(r"````python\n(.*?)````", (exported / "README.md").read_text(), re.DOTALL)[-1]
    exec(code, scope := {})
    assert scope["model"].config.model_type == family


@pytest.mark.parametrize("family", FAMILIES)
def test_a_push_holds_the_processors_files(cli, tmp_path, hub, family):
    base, data = (
        save_family(family, tmp_path / "base", tiny_tokenizer()),
        write_jsonl(tmp_path / "rows.jsonl", demo_dataset(8)),
    )
    for name, peft in {"full": {}, "lora": {"use_peft": True, "lora_target_modules": "all-linear"}}.items():
        run(cli, "train sft", model_name_or_path=base, dataset_name=data, output_dir=tmp_path / name, **SMALL, **peft)
        flags = {"model_name_or_path": tmp_path / name, "hub_model_id": f"me/{name}", "merge_adapter": bool(peft)}
        status, _, error = run(cli, "push", **flags)
        assert status == 0 and "model.safetensors" in hub.repos[f"me/{name}"], error
        assert ("preprocessor_config.json" in hub.repos[f"me/{name}"]) == (family in PROCESSORS)


TWO_RANKS = """
import sys
from truthful_trl.evaluation import jobs
import torch
from support import demo_dataset, make_trainer, weights
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

model, folder = sys.argv[1:]

def train():
    config = WarmStartConfig(output_dir=f"{folder}/warm", max_steps=2, per_device_train_batch_size=2)
    warm = WarmStartTrainer(model, config, demo_dataset())
    warm.train()
    warm.save_model()
    warm.accelerator.wait_for_everyone()
    trainer = make_trainer(f"{folder}/warm", f"{folder}/rl", max_steps=2, activation_checkpointing=True)
    before = weights(trainer)
    trainer.train()
    torch.save(weights(trainer) - before, f"{folder}/{trainer.args.process_index}.pt")

with jobs.ranks_released():
    train()
"""


@pytest.mark.slow
def test_full_weights_train_on_two_ranks_though_the_vision_encoder_is_unused(tmp_path):
    (tmp_path / "train.py").write_text(TWO_RANKS)
    result = launch_two_ranks(
        tmp_path / "train.py", save_family("qwen3_5", tmp_path / "base", tiny_tokenizer()), tmp_path
    )
    assert result.returncode == 0, result.stderr[-3000:]
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert torch.equal(first, second) and first.abs().max() > 0
