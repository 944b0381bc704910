"""Only a model's own files leave the machine, whichever trainer or command sends them."""

import json
import shutil
from unittest.mock import Mock

import pytest
from each_method import build
from hub_stand_in import searchable
from huggingface_hub import HfApi
from support import demo_dataset, lora, make_trainer, run, small_settings, weights, write_jsonl
from tiny_encoder import rows, save_encoder
from transformers import AutoTokenizer, ModernBertForMaskedLM
from trl import GRPOConfig

import truthful_trl
from truthful_trl import Answerer, InputError, TruthRLTrainer
from truthful_trl.data.logs.reader import read_conversation

MARK = "ZEBRAFISH"
OWN = {"model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json", "truthful_trl.json", "README.md"}
CHAT = {"generation_config.json", "chat_template.jinja"}
STATE = {"optimizer.pt", "scheduler.pt", "rng_state.pth", "trainer_state.json", "run_settings.json"}
BESIDE = ["log.jsonl", "detections.jsonl", "vocab.txt", "index.safetensors", "train.py", "runs/events.out.tfevents.1"]
ASKED = [{"role": "system", "content": f"Desk of {MARK}."}, {"role": "user", "content": f"I am {MARK}. Hours?"}]
PROMPT = {"system_prompt": f"Work for {MARK}.", "prompt_template": f"{MARK}: {{question}}"}


def litter(folder, names=BESIDE):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(MARK)
    return folder


def assert_nothing_leaked(hub):
    assert hub.uploads and all(hub.private.values())
    for name, content in hub.uploads:
        assert MARK.encode() not in searchable(content), name


def download(hub, repo, folder):
    for name, content in hub.repos[repo].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(
    ("kind", "strategy", "subfolders"),
    [
        ("truthrl", "all_checkpoints", ["checkpoint-1", "checkpoint-2"]),
        ("sft", "checkpoint", ["last-checkpoint"]),
        ("dpo", "every_save", []),
        ("dpo", "end", []),
        ("encoder", "checkpoint", ["last-checkpoint"]),
    ],
)
def test_training_uploads_no_marked_text(cli, hub, tiny_model, tmp_path, kind, strategy, subfolders):
    flags = {"model_name_or_path": tiny_model, "max_completion_length": 4, **PROMPT}
    flags["chat_template_kwargs"] = json.dumps({"owner": MARK})
    if kind == "truthrl":
        data = [row | {"context": MARK} for row in demo_dataset(4)]
        flags |= {"judge": "exact", "log_completions": True, "num_generations": 2, "steps_per_generation": 3}
    elif kind == "sft":
        data = [{"messages": [*ASKED, {"role": "assistant", "content": f"Nine, {MARK}."}]}] * 4
        flags["flagged_replies"] = "keep"
    elif kind == "dpo":
        data = [{"prompt": ASKED, "chosen": f"Nine, {MARK}.", "rejected": "Ten."}] * 4
    else:
        data = [row | {"context": MARK} for row in rows(8)]
        flags = {"model_name_or_path": save_encoder(tmp_path / "base", ModernBertForMaskedLM)}
    folder = litter(tmp_path / "out")
    flags |= {"dataset_name": write_jsonl(folder / "rows.jsonl", data), "output_dir": folder, "run_name": MARK}
    flags |= {"hub_model_id": "me/x", "hub_strategy": strategy, "per_device_train_batch_size": 2}
    status, _, error = run(cli, f"train {kind} --push_to_hub --hub_always_push --max_steps 2 --save_steps 1", **flags)
    assert status == 0, error
    own = OWN if kind == "encoder" else OWN | CHAT
    assert hub.repos["me/x"].keys() == own | {f"{place}/{name}" for place in subfolders for name in own | STATE}
    assert [name for name, _ in hub.uploads].count("model.safetensors") == (1 if strategy == "end" else 3)
    assert hub.repos["me/x"]["model.safetensors"] == (folder / "model.safetensors").read_bytes()
    assert_nothing_leaked(hub)
    assert not list(folder.glob("_*"))


def test_an_uploaded_checkpoint_resumes(hub, tiny_model, tmp_path):
    pushing = {"push_to_hub": True, "hub_model_id": "me/x", "hub_strategy": "all_checkpoints", "hub_always_push": True}
    whole = build("truthrl", tiny_model, tmp_path / "whole", max_steps=2, **pushing)
    whole.train()
    resumed = build("truthrl", tiny_model, tmp_path / "resumed", max_steps=2)
    resumed.train(str(download(hub, "me/x", tmp_path / "copy") / "checkpoint-1"))
    assert weights(resumed).equal(weights(whole))


@pytest.fixture(scope="module")
def calibrated(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    trainer = make_trainer(tiny_model, litter(folder / "model"), trainer={"peft_config": lora()}, **PROMPT)
    trainer.save_model()
    trainer.create_model_card("model")
    data = write_jsonl(folder / "rows.jsonl", demo_dataset(4, "test"))
    truthful_trl.calibrate(folder / "model", dataset_name=data, judge="exact", max_completion_length=4)
    return folder / "model"


def test_a_prompt_stays_here_and_the_model_is_never_asked_without_it(cli, hub, calibrated, tmp_path, caplog):
    assert MARK in (calibrated / "README.md").read_text() and MARK in (calibrated / "calibration.json").read_text()
    assert run(cli, "push --merge_adapter", model_name_or_path=calibrated, hub_model_id="me/x")[0] == 0
    assert hub.repos["me/x"].keys() == OWN | CHAT | {"calibration.json"}
    assert_nothing_leaked(hub)
    copy = download(hub, "me/x", tmp_path)
    assert "without its `system_prompt` and `prompt_template`" in (copy / "README.md").read_text()
    with pytest.raises(InputError, match="pushed without the `system_prompt` and `prompt_template`"):
        Answerer(copy)
    theirs, ours = (
        Answerer(model, max_completion_length=4, **given) for model, given in ((copy, PROMPT), (calibrated, {}))
    )
    assert theirs.answer("Who?").completion == ours.answer("Who?").completion and theirs.threshold == ours.threshold
    assert "chosen with another" not in caplog.text


def test_a_public_repository_and_the_prompt_can_be_asked_for(cli, hub, calibrated, tmp_path):
    command = "push --merge_adapter --hub_private_repo false --hub_include_prompt"
    assert run(cli, command, model_name_or_path=calibrated, hub_model_id="me/x")[0] == 0
    assert hub.private == {"me/x": False}
    assert Answerer(download(hub, "me/x", tmp_path)).settings.system_prompt == PROMPT["system_prompt"]


def test_an_existing_public_repository_gets_nothing_unless_that_is_asked_for(
    cli, hub, calibrated, tiny_model, tmp_path
):
    hub.private["me/open"] = False
    flags = {"model_name_or_path": calibrated, "hub_model_id": "me/open"}
    status, _, error = run(cli, "push --merge_adapter", **flags)
    assert status == 2 and "me/open exists and is public" in error and "--hub_private_repo false" in error
    for pushing in (
        {"push_to_hub": True, "hub_model_id": "me/open"},
        {"log_completions": True, "log_completions_hub_repo": "me/open"},
        {"report_to": "trackio", "trackio_space_id": "me/open"},
    ):
        with pytest.raises(InputError, match="exists and is public"):
            make_trainer(tiny_model, tmp_path, **pushing)
    with pytest.raises(InputError, match="exists and is public"):
        make_trainer(tiny_model, tmp_path, hub_model_id="me/open").push_to_hub()
    assert not hub.uploads
    assert run(cli, "push --merge_adapter --hub_private_repo false", **flags)[0] == 0 and hub.uploads


def test_edits_to_the_card_are_pushed_and_another_readme_is_not(cli, hub, calibrated, tmp_path):
    folder = shutil.copytree(calibrated, tmp_path / "model")
    with (folder / "README.md").open("a") as card:
        card.write("\n## Licence\n\nOurs alone.\n")
    assert run(cli, "push --merge_adapter", model_name_or_path=folder, hub_model_id="me/x")[0] == 0
    assert b"Ours alone." in hub.repos["me/x"]["README.md"]
    litter(folder, ["README.md", "_upload-killed/files/model.safetensors"])
    assert run(cli, "push --merge_adapter", model_name_or_path=folder, hub_model_id="me/x")[0] == 0
    assert_nothing_leaked(hub)
    assert not list(folder.glob("_*"))


def test_pushes_from_python_are_private_and_hold_the_code_that_a_config_names(hub, tiny_model, tmp_path):
    folder = litter(tmp_path / "out")
    (folder / "own_model.py").write_text("from .own_layers import Layer\n")
    (folder / "own_layers.py").write_text("class Layer: ...\n")
    trainer = make_trainer(tiny_model, folder, **PROMPT)
    trainer.model.config.auto_map = {"AutoModel": "own_model.Model"}
    trainer.args.set_push_to_hub("me/x")
    assert trainer.push_to_hub(blocking=False, dataset_name=f"https://user:{MARK}@logs.invalid/a").result().commit_url
    trainer.save_model()
    assert hub.repos["me/x"].keys() == OWN | CHAT | {"own_model.py", "own_layers.py"}
    assert AutoTokenizer.from_pretrained(download(hub, "me/x", tmp_path / "copy")).chat_template
    assert_nothing_leaked(hub)


def test_trls_repository_of_completions_is_private_and_no_space_is_made(hub, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("trl.trainer.grpo_trainer.create_repo", HfApi(endpoint=hub.url).create_repo)
    for name in ("DatasetCard", "CommitScheduler"):  # which would reach the real Hub
        monkeypatch.setattr(f"trl.trainer.grpo_trainer.{name}", Mock())
    args = GRPOConfig(**small_settings(tmp_path, log_completions=True, log_completions_hub_repo="me/said"))
    trainer = TruthRLTrainer(tiny_model, args=args, train_dataset=demo_dataset(), judge=lambda attempts: [])
    assert hub.private == {"me/said": True}
    assert trainer.args.hub_private_repo is True and trainer.args.trackio_static_space_id is False


def believer(batch):
    return [[1.0] * len(claims.sentences) for claims in batch]


@pytest.mark.parametrize("names", [["system_prompt"], list(PROMPT)])
def test_with_its_withheld_prompt_a_pushed_assistant_is_the_local_one(cli, hub, tiny_model, tmp_path, names):
    given, local = {name: PROMPT[name] for name in names}, tmp_path / "out"
    chat = [*ASKED, {"role": "assistant", "content": "Nine."}, {"role": "user", "content": "And Sunday?"}]
    log = [{"messages": [*chat, {"role": "assistant", "content": "Ten."}]}] * 2
    flags = {"model_name_or_path": tiny_model, "dataset_name": write_jsonl(tmp_path / "log.jsonl", log)}
    assert run(cli, "train sft --max_steps 1 --flagged_replies keep", output_dir=local, **flags, **given)[0] == 0
    assert run(cli, "push", model_name_or_path=local, hub_model_id="me/x")[0] == 0
    copy = download(hub, "me/x", tmp_path / "copy")
    theirs, ours = Answerer(copy, max_completion_length=4, **given), Answerer(local, max_completion_length=4)
    assert theirs.chat(chat) == ours.chat(chat)
    assert theirs.fit(read_conversation({"messages": chat}))[1] == chat

    def answered(model, verifier=believer, **flags):
        return truthful_trl.detect(log, verifier, answer_with=str(model), answer_max_tokens=4, **flags).rows

    assert answered(copy, **given) == answered(local)
    with pytest.raises(InputError, match="leave out --system_prompt"):
        answered(local, **given)
    with pytest.raises(InputError, match="that flag is the detector's"):
        answered(copy, None, model_name_or_path=tiny_model)


def test_a_run_of_detect_in_the_models_folder_is_no_obstacle(cli, hub, calibrated, tmp_path):
    folder = shutil.copytree(calibrated, tmp_path / "model")
    (folder / "detections.jsonl").unlink()
    truthful_trl.detect([{"context": MARK, "response": "It opens at nine."}], believer, output_dir=str(folder))
    assert json.loads((folder / "metrics.json").read_text())["method"] == "detect"
    assert run(cli, "push --merge_adapter", model_name_or_path=folder, hub_model_id="me/x")[0] == 0
    assert_nothing_leaked(hub)


def test_a_model_that_cannot_be_written_leaves_no_repository(cli, hub, calibrated, tmp_path):
    folder = shutil.copytree(calibrated, tmp_path / "model")
    (folder / "calibration.json").write_text("{")
    assert run(cli, "push --merge_adapter", model_name_or_path=folder, hub_model_id="me/x")[0] == 2
    assert not hub.private


def test_an_own_section_is_pushed_from_anywhere_in_the_card(cli, hub, calibrated, tmp_path):
    folder = shutil.copytree(calibrated, tmp_path / "model")
    card = (folder / "README.md").read_text()
    places = {"## Use": "````python", "### Limits": "## Measured results", "# Licence": "## Training procedure"}
    for heading, place in places.items():
        assert place in card
        card = card.replace(place, f"{heading}\n\nOur words.\n\n{place}", 1)
    (folder / "README.md").write_text(card)
    assert run(cli, "push --merge_adapter", model_name_or_path=folder, hub_model_id="me/x")[0] == 0
    pushed = hub.repos["me/x"]["README.md"].decode()
    assert all(f"\n{heading}\n\nOur words.\n" in pushed for heading in places)
    assert pushed.count("## Measured results") == pushed.count("## Quick start") == 1
    assert_nothing_leaked(hub)
