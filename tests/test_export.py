"""An export is the model that was trained, on the base that it was trained on."""

import json
import re
import shutil

import pytest
import torch
from chat_templates import save_model_with
from huggingface_hub import constants
from peft import LoraConfig, get_peft_model
from support import demo_dataset, lora, make_trainer, run, save_tiny_model, write_jsonl
from tiny_encoder import rows, save_encoder
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig, ModernBertForMaskedLM

from truthful_trl import Answerer, InputError
from truthful_trl.core.folders import scratch_folder
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

IDS = torch.arange(3, 200, 7)[None]
OLD, NEW = "a" * 40, "b" * 40


def logits(model):
    return model.eval()(input_ids=IDS).logits.detach()


def warm_started(base, folder, peft_config, **settings):
    settings = {"max_steps": 2, "learning_rate": 0.01, "save_strategy": "no"} | settings
    config = WarmStartConfig(output_dir=str(folder), per_device_train_batch_size=2, **settings)
    trainer = WarmStartTrainer(base, config, demo_dataset(4), peft_config=peft_config)
    trainer.train()
    trainer.save_model()
    return trainer


def exported(cli, folder, flags=""):
    output = folder.with_name("exported")
    status, _, error = run(cli, f"export {flags}", model_name_or_path=folder, output_dir=output)
    assert status == 0, error
    return AutoModelForCausalLM.from_pretrained(output)


def without(path, *keys):
    path.write_text(json.dumps({key: v for key, v in json.loads(path.read_text()).items() if key not in keys}))


@pytest.mark.parametrize(
    ("options", "stays_tied"),
    [
        ({"target_modules": ["q_proj"]}, True),
        ({"target_modules": ["q_proj", "embed_tokens"]}, False),
        ({"target_modules": ["q_proj"], "modules_to_save": ["lm_head"]}, False),
        ({"target_modules": ["q_proj"], "modules_to_save": ["embed_tokens"]}, False),
        ({"target_modules": ["q_proj"], "trainable_token_indices": [1, 2, 3]}, True),
    ],
)
def test_an_adapter_on_tied_embeddings_keeps_its_logits(cli, tmp_path, options, stays_tied):
    base = save_tiny_model(tmp_path / "base", tie_word_embeddings=True)
    config = LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, **options)
    trainer = make_trainer(base, tmp_path / "run", trainer={"peft_config": config})
    with torch.no_grad():
        for weight in filter(lambda weight: weight.requires_grad, trainer.model.parameters()):
            weight += 0.05 * torch.randn_like(weight)
    trainer.save_model()
    model = exported(cli, tmp_path / "run")
    torch.testing.assert_close(logits(model), logits(trainer.model), atol=1e-4, rtol=1e-4)
    assert model.config.tie_word_embeddings == stays_tied


def test_a_small_update_to_half_precision_weights_is_kept(cli, tiny_model, tmp_path):
    base = shutil.copytree(tiny_model, tmp_path / "base")
    AutoModelForCausalLM.from_pretrained(tiny_model, dtype=torch.bfloat16).save_pretrained(base)
    trainer = warm_started(str(base), tmp_path / "run", LoraConfig(task_type="CAUSAL_LM"), learning_rate=1e-4)
    record = tmp_path / "run/truthful_trl.json"
    record.write_text(record.read_text().replace("float32", "bfloat16"))  # as under mixed precision
    trained = logits(trainer.model)
    update = trained - logits(AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32))
    assert (logits(exported(cli, tmp_path / "run")) - trained).norm() < 0.02 * update.norm()
    assert exported(cli, tmp_path / "run", "--dtype bfloat16 --overwrite_output_dir").dtype == torch.bfloat16


def test_an_adapter_with_new_tokens_keeps_its_logits(cli, tiny_model, tmp_path):
    source = save_model_with("qwen2_5", tmp_path / "template")
    trainer = warm_started(tiny_model, tmp_path / "run", lora(), chat_template_path=source)
    model = exported(cli, tmp_path / "run")
    assert model.config.vocab_size > 400
    torch.testing.assert_close(logits(model), logits(trainer.model), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("command", ["sft --use_peft", "dpo"])
def test_a_base_model_stops_at_the_end_of_its_turn(cli, tmp_path, command):
    base, folder = save_model_with("qwen2_5", tmp_path / "base"), tmp_path / "run"
    tokenizer = AutoTokenizer.from_pretrained(base)
    wanted = [tokenizer.eos_token_id, tokenizer.convert_tokens_to_ids("<|im_end|>")]
    row = {"chosen": "Nine.", "rejected": "Ten."} if command == "dpo" else {"completion": "Nine."}
    data = write_jsonl(tmp_path / "rows.jsonl", [{"question": "When?", **row}])
    status, _, error = run(
        cli, f"train {command}", model_name_or_path=base, dataset_name=data, output_dir=folder, max_steps=1
    )
    assert status == 0, error
    assert exported(cli, folder).generation_config.eos_token_id == wanted
    if command == "dpo":
        assert GenerationConfig.from_pretrained(folder).eos_token_id == wanted
        shutil.copy(tmp_path / "base/generation_config.json", folder)
    else:
        assert f"eos_token_id={wanted}" in (folder / "README.md").read_text()
    without(folder / "truthful_trl.json", "stop_tokens", "base_model")  # as an earlier release saved it
    assert exported(cli, folder, "--overwrite_output_dir").generation_config.eos_token_id == wanted


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """The Hub's cache, offline, with a model whose tag `v1` is older than its `main`."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    repo = tmp_path / "cache/models--me--base"
    (repo / "refs").mkdir(parents=True)
    for ref, commit, spread in (("v1", OLD, 0.2), ("main", NEW, 0.1)):
        save_tiny_model(repo / "snapshots" / commit, initializer_range=spread)
        (repo / "refs" / ref).write_text(commit)
    return repo


@pytest.mark.parametrize("revision", ["v1", None])
def test_an_adapter_keeps_its_bases_commit_when_the_name_moves_on(cli, cached, tmp_path, monkeypatch, revision):
    config = lora()
    trainer = warm_started("me/base", tmp_path / "first", config, model_init_kwargs={"revision": revision})
    (cached / "refs" / (revision or "main")).write_text(NEW if revision else OLD)
    further = warm_started(str(tmp_path / "first"), tmp_path / "run", None, learning_rate=0.0)
    further.create_model_card("run")
    card = (tmp_path / "run/README.md").read_text()
    exec(re.findall(r"````python\n(.*?)````", card, re.DOTALL)[-1].replace("=512", "=1"), snippet := {})
    for model in (exported(cli, tmp_path / "run"), snippet["model"]):
        torch.testing.assert_close(logits(model), logits(trainer.model), atol=1e-4, rtol=1e-4)
    assert config.revision is None


def test_an_earlier_releases_adapter_gets_its_revision_from_a_checkpoint(cli, cached, tmp_path):
    settings = {"model_init_kwargs": {"revision": "v1"}, "save_strategy": "steps"}
    trainer = warm_started("me/base", tmp_path / "run", lora(), **settings)
    without(tmp_path / "run/adapter_config.json", "revision")
    without(tmp_path / "run/truthful_trl.json", "stop_tokens", "base_model")
    torch.testing.assert_close(logits(exported(cli, tmp_path / "run")), logits(trainer.model), atol=1e-4, rtol=1e-4)


def test_an_adapter_on_the_hub_with_no_tokenizer_takes_its_bases(cached):
    repo = cached.with_name("models--me--adapter")
    get_peft_model(AutoModelForCausalLM.from_pretrained("me/base"), lora()).save_pretrained(repo / "snapshots" / NEW)
    shutil.copytree(cached / "refs", repo / "refs")
    assert Answerer("me/adapter", max_completion_length=4).answer("Who?").confidence is not None


def test_a_loaded_models_revision_is_found_or_asked_for(cached, tmp_path):
    def revision():
        model = AutoModelForCausalLM.from_pretrained("me/base", revision="v1")
        return make_trainer(model, tmp_path / "run", trainer={"peft_config": lora()}).model.active_peft_config.revision

    with pytest.raises(InputError, match="several revisions of me/base"):
        revision()
    (cached / "snapshots" / NEW / "model.safetensors").unlink()
    assert revision() == OLD


@pytest.fixture
def adapter(tmp_path):
    make_trainer(save_tiny_model(tmp_path / "base"), tmp_path / "run", trainer={"peft_config": lora()}).save_model()
    return {"model_name_or_path": tmp_path / "run", "output_dir": tmp_path / "exported"}


def test_a_local_base_that_has_changed_is_refused(cli, adapter, tmp_path):
    save_tiny_model(tmp_path / "base", initializer_range=0.1)
    status, _, error = run(cli, "export", **adapter)
    assert status == 2 and "was trained on other weights than" in error and not adapter["output_dir"].exists()
    with pytest.raises(InputError, match="was trained on other weights than"):
        Answerer(tmp_path / "run").answer("Who?")


def test_a_wrong_merge_or_a_missed_stop_is_refused_and_replaces_nothing(cli, adapter, tmp_path, monkeypatch):
    assert run(cli, "export", **adapter)[0] == 0
    before = {path.name: path.read_bytes() for path in adapter["output_dir"].iterdir()}
    with monkeypatch.context() as faulty:
        faulty.setattr("peft.tuners.lora.Linear.merge", lambda *args, **options: None)
        status, _, error = run(cli, "export --overwrite_output_dir", **adapter)
    assert status == 2 and "their logits differ" in error
    template = tmp_path / "run/chat_template.jinja"
    template.write_text(template.read_text().replace("<|end|>", "<|pad|>"))
    status, _, error = run(cli, "export --overwrite_output_dir", **adapter)
    assert status == 2 and "ends a reply with <|pad|>" in error
    assert {path.name: path.read_bytes() for path in adapter["output_dir"].iterdir()} == before


@pytest.mark.parametrize("name", ["tokenizer.json", "chat_template.jinja", "vocab.json", "preprocessor_config.json"])
def test_any_of_a_models_files_is_in_the_way_and_no_other_is_removed(cli, adapter, name):
    output = adapter["output_dir"]
    output.mkdir()
    for own in (name, "notes.txt"):
        (output / own).write_text("mine")
    assert "--overwrite_output_dir" in run(cli, "export", **adapter)[2] and (output / name).read_text() == "mine"
    assert run(cli, "export --overwrite_output_dir", **adapter)[0] == 0
    assert [path.name for path in output.iterdir() if path.read_bytes() == b"mine"] == ["notes.txt"]


def test_what_a_killed_export_left_goes_and_a_live_ones_stays(cli, adapter):
    output = adapter["output_dir"]
    output.mkdir()
    with scratch_folder(output, "_export-") as live:
        (output / "_export-killed").mkdir()
        (output / "_export-killed/model.safetensors").write_text("half")
        assert run(cli, "export", **adapter)[0] == 0
        assert list(output.glob("_*")) == [live.parent]


def test_an_encoder_is_exported_as_it_was_saved(cli, tmp_path):
    flags = {"model_name_or_path": save_encoder(tmp_path / "base", ModernBertForMaskedLM), "max_steps": 1}
    data = write_jsonl(tmp_path / "rows.jsonl", rows(8))
    assert run(cli, "train encoder", dataset_name=data, output_dir=tmp_path / "run", **flags)[0] == 0
    assert run(cli, "export", model_name_or_path=tmp_path / "run", output_dir=tmp_path / "out")[0] == 0
    for name in ("model.safetensors", "tokenizer_config.json"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "run" / name).read_bytes()


def test_the_refusal_names_all_that_would_go_and_other_weights_stay(cli, adapter):
    output, in_the_way = adapter["output_dir"], ("README.md", "vocab.txt", "model-00001-of-00002.safetensors")
    output.mkdir()
    for own in (*in_the_way, "embeddings.safetensors"):
        (output / own).write_text("mine")
    error = run(cli, "export", **adapter)[2]
    assert all(name in error for name in in_the_way) and "embeddings" not in error
    assert run(cli, "export --overwrite_output_dir", **adapter)[0] == 0
    assert [path.name for path in output.iterdir() if path.read_bytes() == b"mine"] == ["embeddings.safetensors"]
