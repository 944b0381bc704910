import json

import pytest
import torch
import yaml
from each_method import NAMES
from engines import command, isolated, train_two_steps
from stand_ins import RUBRIC_ROW, SPAN_ROW
from support import ROOT, demo_dataset, write_jsonl

from truthful_trl import InputError

RECIPES = [path for path in sorted(ROOT.glob("recipes/*/*.yaml")) if "use_vllm: true" in path.read_text()]


@pytest.mark.parametrize("has_adapter", [False, True], ids=["full", "lora"])
@pytest.mark.parametrize("method", NAMES)
@pytest.mark.parametrize("mode", ["colocate", "server"])
def test_vllm_samples_from_the_weights_that_are_trained(request, model, tmp_path, mode, method, has_adapter):
    settings = {"vllm_mode": mode, "steps_per_generation": 1, "vllm_max_model_length": 1024}
    if mode == "server":
        settings["vllm_server_base_url"] = request.getfixturevalue("training_server")
    if mode == "server" or has_adapter:  # which turns sampling masks on
        settings |= {"top_k": 20, "top_p": 0.9, "temperature": 0.8}
    logs, sharing, dtype = isolated(train_two_steps, method, model, tmp_path, has_adapter, settings)
    first, second, *_, evaluation = logs
    assert first["grad_norm"] > 0 and sharing.scoring and evaluation["eval_unjudged"] == 0
    assert max(log["sampling/sampling_logp_difference/max"] for log in (first, second)) < 5e-3
    assert dtype == (torch.float32 if mode == "colocate" else None)


def test_a_servers_window_is_checked_before_the_first_step(model, tmp_path, training_server):
    settings = {"vllm_mode": "server", "vllm_server_base_url": training_server, "max_completion_length": 590}
    with pytest.raises(InputError, match="Set `vllm_max_model_length` to 600"):
        isolated(train_two_steps, "truthrl", model, tmp_path, False, settings)


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_gpu_recipe_trains_evaluates_saves_and_resumes(model, openai_server, tmp_path, capfd, recipe):
    values, out = yaml.safe_load(recipe.read_text()), tmp_path / "out"
    rows = [RUBRIC_ROW | SPAN_ROW | {"question": row["question"], "answers": ["x"]} for row in demo_dataset(12)]
    rows = [row | {"context": f"{row['context']} This is page {number}."} for number, row in enumerate(rows)]
    flags = {"model_name_or_path": model, "dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows)}
    flags |= {name: openai_server for name in ("judge_base_url", "teacher_base_url") if name in values}
    flags |= {"verifier": "llm", "judge_base_url": openai_server} if "verifier" in values else {}
    if "judge_base_url" in flags:  # the served model is random, so it would fail the judge's first test
        flags["judge_check"] = False
    flags |= {"max_prompt_length": 900, "max_completion_length": 12, "vllm_max_model_length": 2048}
    flags["gradient_accumulation_steps"] = values["num_generations"] // values["per_device_train_batch_size"]
    flags |= {"teacher_max_tokens": 16, "max_turns": 2} if "teacher_base_url" in values else {"judge_cache": False}
    flags |= {"config": recipe, "output_dir": out, "save_steps": 1, "eval_strategy": "steps", "eval_steps": 2}
    flags |= {"holdout_fraction": 0.25, "report_to": "none"}
    assert command(f"train {recipe.parent.name}", max_steps=2, **flags) == 0
    assert command(f"train {recipe.parent.name}", max_steps=3, resume_from_checkpoint=True, **flags) == 0
    assert sorted(path.name for path in out.glob("checkpoint-*")) == ["checkpoint-2", "checkpoint-3"]
    logs = json.loads((out / "checkpoint-3/trainer_state.json").read_text())["log_history"]
    assert [log["step"] for log in logs if "loss" in log] == [1, 2, 3]
    assert all(("kl" in log) == bool(values.get("beta")) for log in logs if "loss" in log)
    assert next(log["eval_unjudged"] for log in logs if "eval_unjudged" in log) == 0
    assert not any(value for log in logs for name, value in log.items() if name.endswith("/failed"))
    assert "Prompts are" not in capfd.readouterr().err
