"""Full training keeps its updates, whatever dtype the model was loaded in."""

import pytest
import torch
from accelerate.utils import patch_environment
from datasets import Dataset
from peft import LoraConfig
from support import small_settings
from transformers import AutoModelForCausalLM

from truthful_trl import TruthRLConfig, TruthRLTrainer
from truthful_trl.core.errors import InputError

ROWS = Dataset.from_list([{"question": f"Question {number}?", "answers": ["yes"]} for number in range(4)])


def by_position(completions, **columns):
    return [float(place) for place in range(len(completions))]


def trainer_for(model, folder, peft_config=None, **settings):
    config = TruthRLConfig(**small_settings(folder, judge="exact", learning_rate=1e-6, max_steps=1, **settings))
    return TruthRLTrainer(model, by_position, config, ROWS, peft_config=peft_config)


@pytest.mark.parametrize("is_loaded", [True, False])
def test_a_model_in_bf16_gets_the_updates_that_it_would_in_fp32(tiny_model, tmp_path, caplog, is_loaded):
    def in_bf16():
        return AutoModelForCausalLM.from_pretrained(tiny_model, dtype=torch.bfloat16)

    exact = trainer_for(in_bf16().float(), tmp_path / "exact")
    exact.train()
    assert "kept in float32" not in caplog.text
    if is_loaded:
        trainer = trainer_for(in_bf16(), tmp_path / "rounded")
    else:
        trainer = trainer_for(tiny_model, tmp_path / "rounded", model_init_kwargs={"dtype": "bfloat16"})
    trainer.train()
    name = "model.layers.0.mlp.up_proj.weight"
    before, expected, found = (model.get_parameter(name) for model in (in_bf16(), exact.model, trainer.model))
    assert torch.equal(found, expected) and "kept in float32" in caplog.text
    assert (found != before).sum() > 10 * (found.bfloat16() != before).sum()


def test_lora_leaves_its_base_in_bf16(tiny_model, tmp_path, caplog):
    trainer = trainer_for(tiny_model, tmp_path, LoraConfig(), model_init_kwargs={"dtype": "bfloat16"})
    assert {weight.dtype for weight in trainer.model.parameters() if not weight.requires_grad} == {torch.bfloat16}
    assert "kept in float32" not in caplog.text


def test_continuous_batching_may_not_cast_fully_trained_weights(tiny_model, tmp_path):
    with patch_environment(ACCELERATE_MIXED_PRECISION="bf16"), pytest.raises(InputError, match="rounded away"):
        trainer_for(tiny_model, tmp_path, bf16=True, use_transformers_continuous_batching=True)
