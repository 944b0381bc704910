import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import torch
from fault_server import FaultServer, user_text, verdict
from hub_stand_in import searchable, stand_in_hub
from support import ROOT, demo_dataset, run, write_jsonl
from transformers import AutoModelForCausalLM

from truthful_trl.generation.prompt_builder import PromptBuilder
from truthful_trl.generation.prompt_settings import PromptSettings
from truthful_trl.reporting.card import evaluated_results, with_our_sections

SECRETS = {"hub": "hf_secretHubToken", "judge": "sk-secretJudgeKey"}
# The Hub's address is read at import, so the pushes run in a process of their own.
PUSHES = """
import sys
from support import demo_dataset, lora, make_trainer
from truthful_trl.cli.main import main

model, data, url, token = sys.argv[1:]
judged = f"--dataset_name {data} --judge_base_url {url} --judge_api_key_env JUDGE_KEY --judge_cache false"
judged += " --output_dir out --max_completion_length 4 --holdout_fraction 0.25"
train = f"train truthrl {judged} --model_name_or_path {model} --use_peft --max_steps 2 --save_steps 1"
train += " --learning_rate 0.1"
train += f" --eval_strategy steps --eval_steps 2 --push_to_hub --hub_model_id me/adapter --hub_token {token}"
assert main([*train.split(), "--system_prompt", "Be {terse}.", "--hub_include_prompt"]) == 0
assert main(f"evaluate truthrl {judged} --model_name_or_path out".split()) == 0
assert main(f"calibrate {judged} --model_name_or_path out".split()) == 0
assert main("push --model_name_or_path out --hub_model_id me/merged --merge_adapter --hub_include_prompt".split()) == 0
trainer = make_trainer(model, "python", trainer={"peft_config": lora()}, hub_model_id="me/python")
trainer.train()
trainer.push_to_hub()
trainer.push_to_hub(merge_adapter=True)
"""


@pytest.fixture(scope="module")
def pushed(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("push")
    with stand_in_hub() as hub, FaultServer() as judge:
        judge.answer = lambda request: verdict(("abstention", "incorrect")[len(user_text(request)) % 2])
        env = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": SECRETS["hub"]}
        env |= {"JUDGE_KEY": SECRETS["judge"], "NO_PROXY": "127.0.0.1"}
        env["PYTHONPATH"] = os.pathsep.join(str(ROOT / name) for name in ("src", "tests"))
        argv = [tiny_model, write_jsonl(folder / "rows.jsonl", demo_dataset(16)), judge.url, SECRETS["hub"]]
        result = subprocess.run(
            [sys.executable, "-c", PUSHES, *argv], env=env, cwd=folder, capture_output=True, text=True
        )
    assert result.returncode == 0, result.stderr[-3000:]
    assert f"Bearer {SECRETS['hub']}" in hub.tokens
    for repo, files in hub.repos.items():
        for name, content in files.items():
            (folder / repo / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / repo / name).write_bytes(content)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    ("repo", "weights"),
    [("adapter", "adapter_model.safetensors"), ("merged", "model.safetensors"), ("python", "model.safetensors")],
)
def test_a_push_holds_weights_tokenizer_and_card_and_no_key(pushed, repo, weights):
    files = {path.name: path.read_bytes() for path in (pushed / "me" / repo).iterdir()}
    assert {weights, "tokenizer.json", "truthful_trl.json", "README.md"} <= files.keys()
    assert not {"samples.jsonl", "report.html"} & files.keys() and ("adapter_config.json" in files) == (
        repo == "adapter"
    )
    for content in map(searchable, files.values()):
        assert not any(secret.encode() in content for secret in SECRETS.values())
    card = files["README.md"].decode()
    assert "wei2025truthrl" in card and "- Judge: `" in card and "127.0.0.1" not in card and "[None]" not in card
    assert {"adapter": "at step 2", "merged": "On 4 examples of `rows.jsonl`", "python": "None are stored"}[
        repo
    ] in card


def run_snippet(card):
    exec("".join(re.findall(r"````python\n(.*?)````", card, re.DOTALL)), scope := {})
    return scope


@pytest.mark.slow
def test_the_cards_snippets_load_the_same_model_and_prompt_it_as_it_was_trained(pushed, tiny_model, monkeypatch):
    monkeypatch.chdir(pushed)
    adapter, merged = (run_snippet((pushed / f"me/{repo}/README.md").read_text()) for repo in ("adapter", "merged"))
    prompts = PromptBuilder(
        PromptSettings(system_prompt="Be {terse}."), merged["tokenizer"], merged["model"].config, 4
    )
    assert merged["inputs"]["input_ids"][0].tolist() == prompts.encode(prompts.build(merged["row"])[0])
    models = (adapter["model"], merged["model"], AutoModelForCausalLM.from_pretrained(tiny_model))
    with_adapter, with_merged, untrained = (model(**merged["inputs"]).logits for model in models)
    assert torch.allclose(with_adapter, with_merged, atol=1e-3) and not torch.allclose(
        with_merged, untrained, atol=0.1
    )


@pytest.mark.slow
def test_a_threshold_travels_with_merged_weights(pushed, monkeypatch):
    monkeypatch.chdir(pushed)
    threshold, card = json.loads((pushed / "out/calibration.json").read_text())["threshold"], "me/merged/README.md"
    scope = run_snippet((pushed / card).read_text())
    assert (
        scope["Answerer"]("me/merged").threshold == threshold > 0 and f"{threshold:.4g}" in (pushed / card).read_text()
    )
    assert scope["reply"].abstained or scope["reply"].confidence >= threshold
    assert scope["Answerer"]("me/python").threshold is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "settings"),
    [("sopo", {}), ("rlcr", {}), ("faithrl", {}), ("rubric", {"prompt_template": "{topic}: {question} {{x}}"})],
)
def test_each_methods_snippet_builds_its_prompt(pushed, tiny_model, method, settings):
    record = json.loads((pushed / "out/truthful_trl.json").read_text()) | {"method": method}
    record["prompt_settings"] |= {"system_prompt": None, **settings}
    record["own_prompts"] = method == "rlcr"  # which leaves out `Answerer`, since this model is not the record's
    scope, own = run_snippet(with_our_sections("", record, tiny_model, False, [])), PromptSettings(**settings)
    own.method = method
    if record["own_prompts"]:
        assert "Your own instructions" in scope["messages"][0]["content"] and "template" not in scope
    else:
        assert scope["messages"] == own.messages(scope["row"], scope["row"].get("context", ""))


@pytest.mark.slow
def test_another_models_results_stay_out_of_the_card(cli, pushed, tiny_model, tmp_path):
    folder = shutil.copytree(pushed / "out", tmp_path / "out")
    assert len(evaluated_results(folder)) == 1
    flags = {"dataset_name": pushed / "rows.jsonl", "judge": "exact", "max_completion_length": 2, "output_dir": folder}
    assert run(cli, "evaluate truthrl --overwrite_output_dir", **flags, model_name_or_path=tiny_model)[0] == 0
    assert evaluated_results(folder) == []


@pytest.mark.slow
def test_what_cannot_be_pushed_is_refused_before_any_request(cli, pushed, tiny_model):
    assert "no truthful_trl.json" in run(cli, "push", model_name_or_path=tiny_model, hub_model_id="me/x")[2]
    assert "--merge_adapter" in run(cli, "push", model_name_or_path=pushed / "out", hub_model_id="me/x")[2]
