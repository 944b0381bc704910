"""The vLLM path against a stand-in for TRL's client. `make test-vllm` runs it against real vLLM."""

import pytest
import torch
import yaml
from each_method import NAMES, build
from stand_ins import dataset
from support import (
    ROOT,
    arbitrary_judge,
    assert_same_update,
    demo_dataset,
    lora,
    make_trainer,
    small_settings,
    update_of,
)
from trl import GRPOConfig, GRPOTrainer
from trl.generation import vllm_generation
from vllm_stand_in import vllm_server

from truthful_trl import InputError, TruthRLConfig
from truthful_trl.rewards import TruthRLReward
from truthful_trl.training.vllm_setup import engine_dtype

SERVED = {"use_vllm": True, "vllm_mode": "server"}
RECIPES = [path for path in sorted(ROOT.glob("recipes/*/*.yaml")) if "use_vllm: true" in path.read_text()]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_no_shortcut_falls_back_in_a_gpu_recipe(tiny_model, tmp_path, caplog, recipe):
    values = yaml.safe_load(recipe.read_text())
    assert values["per_device_train_batch_size"] >= 4 and values["save_total_limit"] <= 2
    others = "model_name_or_path max_train_samples output_dir bf16 judge_base_url teacher_base_url verifier"
    own = {name: value for name, value in values.items() if name not in others.split()} | SERVED
    own["gradient_accumulation_steps"] = own["steps_per_generation"] = 4
    own["beta"] = values.get("beta", 0.0)
    with vllm_server(tiny_model):
        trainer = build(recipe.parent.name, tiny_model, tmp_path, **own)
    assert trainer.sharing.scoring and trainer.sharing.keeps_groups and "Prompts are" not in caplog.text
    assert trainer.sharing.skips_rows == (own["beta"] == 0)
    assert trainer.vllm_importance_sampling_mode == "token_truncate"
    assert trainer.vllm_generation.return_sampling_mask == ("top_k" in values)
    assert trainer.prompts.budget == values["max_prompt_length"]


@pytest.mark.parametrize("settings", [{}, {"beta": 0.5}, {"num_iterations": 2}], ids=str)
def test_with_sampling_masks_the_update_is_stock_grpos(tiny_model, tmp_path, settings):
    settings = {**SERVED, **settings, "top_k": 5, "max_steps": 2, "vllm_importance_sampling_mode": "token_truncate"}
    with vllm_server(tiny_model):
        ours = make_trainer(tiny_model, tmp_path, trainer={"peft_config": lora()}, **settings)
        assert ours.sharing.scoring and ours.vllm_generation.return_sampling_mask
        update = update_of(ours)
    with vllm_server(tiny_model):
        config, reward = GRPOConfig(**small_settings(tmp_path, **settings)), TruthRLReward(arbitrary_judge)
        stock = GRPOTrainer(tiny_model, reward, config, ours.train_dataset, peft_config=lora())
        assert_same_update(update, update_of(stock))


def mismatch_logs(model, folder, reward, mode, **settings):
    """Against a server whose log-probs are all too low by 0.25."""
    with vllm_server(model) as client:
        generate = client.generate

        def shifted(**request):
            output = generate(**request)
            return output | {"logprobs": [[[value - 0.25] for (value,) in row] for row in output["logprobs"]]}

        client.generate = shifted
        options = {"judge": lambda attempts: ["hallucination"] * len(attempts), "reward_funcs": reward}
        settings |= {"vllm_importance_sampling_mode": mode, "vllm_importance_sampling_clip_max": 2.0}
        trainer = make_trainer(model, folder, trainer=options, **SERVED, **settings)
        trainer.train()
    return {name: value for name, value in trainer.state.log_history[0].items() if name.startswith("sampling/")}


@pytest.mark.parametrize("mode", ["token_truncate", "token_mask", "sequence_truncate", "sequence_mask"])
def test_the_mismatch_is_logged_over_the_trained_rows(tiny_model, tmp_path, mode):
    def logs(rewards, **settings):
        return mismatch_logs(tiny_model, tmp_path, lambda **columns: rewards, mode, **settings)

    every_row = [0.0, 1.0] * 4
    assert logs(every_row) == pytest.approx(logs(every_row, skip_zero_advantages=False), rel=1e-4)
    half = logs([0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0])
    assert half["sampling/sampling_logp_difference/mean"] == pytest.approx(0.25, abs=1e-3)
    assert half["sampling/raw_importance_sampling_ratio/min"] > 1.28  # e to the 0.25, for one token
    assert set(logs([0.0] * 8).values()) == {None}


@pytest.mark.parametrize("method", NAMES)
def test_evaluation_is_greedy_where_vllm_refuses_a_temperature_of_0(tiny_model, tmp_path, method):
    with vllm_server(tiny_model) as client:
        trainer = build(method, tiny_model, tmp_path, **SERVED, top_k=20, top_p=0.9)
        trainer.evaluate(trainer.train_dataset.select(range(4)))
    assert {call["top_k"] for call in client.calls} == {1} and trainer.vllm_generation.top_k == 20


def test_prompts_are_fitted_to_vllms_window(tiny_model, tmp_path):
    row = {**demo_dataset()[0], "context": "word " * 200, "answers": ["word"]}
    window = {**SERVED, "vllm_max_model_length": 120}
    with vllm_server(tiny_model):
        trainer = make_trainer(tiny_model, tmp_path, trainer={"train_dataset": dataset(row, row)}, **window)
        assert 100 < len(trainer.prompts.encode(trainer.train_dataset[0]["prompt"])) <= 120 - 8
        own = dataset({**row, "prompt": "Who?"}, {**row, "prompt": "word " * 200 + "Who?"})
        with pytest.raises(InputError, match=r"word Who\?' takes \d+ tokens, and vLLM's window leaves it 112"):
            make_trainer(tiny_model, tmp_path, trainer={"train_dataset": own}, **window)
        with pytest.raises(InputError, match="leaves no room for a prompt"):
            make_trainer(tiny_model, tmp_path, max_completion_length=120, **window)


@pytest.mark.parametrize(
    ("settings", "dtype"),
    [({}, "float32"), ({"bf16": True}, "bfloat16"), ({"model_init_kwargs": {"dtype": torch.float16}}, "float16")],
)
def test_a_colocated_engine_takes_the_policys_dtype(tmp_path, monkeypatch, settings, dtype):
    monkeypatch.setattr(vllm_generation, "LLM", dict, raising=False)
    with engine_dtype("name", TruthRLConfig(**small_settings(tmp_path, use_vllm=True, **settings))):
        assert vllm_generation.LLM() == {"dtype": dtype}
