import runpy
import sys

import pytest
import yaml
from fault_server import says
from stand_ins import QUESTION, RUBRIC_ROW, SPAN_ROW, first_choices, quoting
from support import ROOT, demo_dataset, write_jsonl
from trl import ModelConfig

from truthful_trl.core.registry import method_spec, method_specs
from truthful_trl.data.arguments import DataArguments
from truthful_trl.training.warm_start import WarmStartTrainer
from truthful_trl.workflows.flags import parse

RECIPES = sorted(path for name in ("sft", *method_specs()) for path in ROOT.glob(f"recipes/{name}/*.yaml"))
ROWS = {"faithrl": [QUESTION] * 8, "rubric": [{**RUBRIC_ROW, "answer": "A pilot."}] * 8}
ROWS |= {"sopo": [SPAN_ROW, {**SPAN_ROW, "spans": []}] * 4, "truthrl": demo_dataset(24), "rlcr": demo_dataset(24)}
# What a CPU and a tiny model cannot take. Every other value is the recipe's own.
ON_A_CPU = {"use_vllm": False, "bf16": False, "dtype": "float32", "max_completion_length": 6, "max_prompt_length": 900}
ON_A_CPU |= {"gradient_accumulation_steps": 1, "per_device_train_batch_size": 16, "max_steps": 1, "report_to": "none"}


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda p: f"{p.parent.name}/{p.stem}")
@pytest.mark.slow
def test_each_recipe_runs_a_step(cli, tiny_model, tmp_path, server, recipe):
    command, values = recipe.parent.name, yaml.safe_load(recipe.read_text())
    method = values.get("method", "truthrl") if command == "sft" else command
    trainer_class = WarmStartTrainer if command == "sft" else method_spec(command).trainer_class
    parse(
        command,
        (DataArguments, trainer_class.config_class, ModelConfig),
        ["--config", str(recipe), "--dataset_name", "x"],
    )
    server.answer = lambda request: first_choices(request) if "response_format" in request else says(quoting())
    changed = {name: value for name, value in ON_A_CPU.items() if command != "sft" or name != "use_vllm"}
    changed |= {name: server.url for name in ("judge_base_url", "teacher_base_url") if name in values}
    changed |= {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", ROWS[method]), "model_name_or_path": tiny_model}
    changed |= {"verifier": "llm", "judge_base_url": server.url} if command == "faithrl" else {}
    if values.get("reward_preset") == "replies":
        changed["judge_check"] = False  # this server passes every sentence
    flags = [part for name, value in changed.items() for part in (f"--{name}", value)]
    status, _, error = cli("train", command, "--config", recipe, "--output_dir", tmp_path / "out", *flags)
    assert status == 0 and list((tmp_path / "out").glob("*.safetensors")), error


@pytest.mark.parametrize(
    ("method", "printed"),
    [
        ("truthrl", "Truthfulness: "),
        ("faithrl", "Faithful chains: "),
        ("rubric", "Coverage: "),
        ("sopo", "Span F1: "),
        ("rlcr", "Brier score: "),
    ],
)
@pytest.mark.slow
def test_each_example_runs(tiny_model, tmp_path, monkeypatch, capsys, method, printed):
    for split in ("train", "test"):
        write_jsonl(tmp_path / f"{split}.jsonl", list(ROWS[method])[:8])
    monkeypatch.setattr(sys, "argv", ["example", tiny_model, str(tmp_path), str(tmp_path / "out")])
    runpy.run_path(str(ROOT / f"examples/{method}.py"))
    assert printed in capsys.readouterr().out and list((tmp_path / "out").glob("*.safetensors"))
