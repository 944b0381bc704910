"""Training on from a model keeps the prompt that it was trained with."""

import json
import shutil

import pytest
from support import demo_dataset, make_trainer, run, small_settings, write_jsonl
from transformers import AutoModelForCausalLM

from truthful_trl import InputError, TruthRLConfig, TruthRLTrainer
from truthful_trl.core.folders import RECORD_FILE
from truthful_trl.generation.saved_prompts import WORDING, read_record, without_own_words

OWN = {
    "answer_format": "boxed",
    "abstention_text": "Pass",
    "system_prompt": "Be terse.",
    "prompt_template": "Q: {question}",
    "chat_template_kwargs": {"enable_thinking": False},
}


def wording(folder):
    return {name: read_record(str(folder))["prompt_settings"][name] for name in WORDING}


@pytest.fixture
def warm(tiny_model, tmp_path):
    make_trainer(tiny_model, tmp_path / "warm", **OWN).save_model()
    return tmp_path / "warm"


@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_prompt_is_kept_and_the_callers_config_is_not_changed(warm, tmp_path, is_loaded):
    config = TruthRLConfig(**small_settings(tmp_path / "on", judge="exact"))
    model = AutoModelForCausalLM.from_pretrained(warm) if is_loaded else str(warm)
    trainer = TruthRLTrainer(model, args=config, train_dataset=demo_dataset())
    row = trainer.train_dataset[0]
    assert [message["content"] for message in row["prompt"]] == ["Be terse.", f"Q: {row['question']}"]
    assert trainer.reward_funcs[0].grader.answer_format == "boxed" and config.system_prompt is None
    trainer.save_model()
    assert wording(tmp_path / "on") == OWN


def test_a_given_setting_wins_and_a_withheld_one_is_asked_for(cli, warm, tmp_path):
    flags = {"model_name_or_path": warm, "dataset_name": write_jsonl(tmp_path / "rows.jsonl", demo_dataset(4))}
    assert run(cli, "train sft --max_steps 1", output_dir=tmp_path / "on", system_prompt="", **flags)[0] == 0
    assert wording(tmp_path / "on") == OWN | {"system_prompt": ""}
    (warm / RECORD_FILE).write_text(json.dumps(without_own_words(read_record(str(warm)))))
    status, _, error = run(cli, "train sft --max_steps 1", output_dir=tmp_path / "other", **flags)
    assert status == 2 and "pushed without the `system_prompt` and `prompt_template`" in error


def test_a_run_that_began_without_its_models_prompt_resumes_so(warm, tmp_path):
    record = shutil.move(warm / RECORD_FILE, tmp_path / "record.json")
    make_trainer(str(warm), tmp_path / "on", save_strategy="steps", save_steps=1).train()
    shutil.move(record, warm / RECORD_FILE)
    checkpoint = str(tmp_path / "on/checkpoint-1")
    with pytest.raises(InputError, match="config's `resume_from_checkpoint`"):
        make_trainer(str(warm), tmp_path / "on", max_steps=2).train(checkpoint)
    resumed = make_trainer(str(warm), tmp_path / "on", max_steps=2, resume_from_checkpoint=checkpoint)
    resumed.train(checkpoint)
    resumed.save_model()
    assert wording(tmp_path / "on") == wording(checkpoint) == dict.fromkeys(WORDING) | {"answer_format": "auto"}
