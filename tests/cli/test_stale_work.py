"""Stored work is kept while it holds, and no longer."""

import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from fault_server import Reply, says
from safetensors.torch import load_file
from support import demo_dataset, lora, make_trainer, run, save_tiny_model, write_jsonl

import truthful_trl
from truthful_trl import Answerer, InputError


@pytest.fixture(scope="module")
def calibrated(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    trainer = make_trainer(
        str(shutil.copytree(tiny_model, folder / "base")), folder / "adapter", trainer={"peft_config": lora()}
    )
    trainer.save_model()
    rows = write_jsonl(folder / "rows.jsonl", demo_dataset(4, "test"))
    truthful_trl.calibrate(folder / "adapter", dataset_name=rows, judge="exact", max_completion_length=4)
    return folder


@pytest.fixture
def adapter(calibrated, tmp_path):
    shutil.copytree(calibrated, tmp_path, dirs_exist_ok=True)
    config = tmp_path / "adapter/adapter_config.json"
    config.write_text(config.read_text().replace(str(calibrated), str(tmp_path)))
    assert Answerer(tmp_path / "adapter").threshold > 0  # a copy is the same model
    return tmp_path / "adapter"


def test_a_threshold_is_refused_for_another_base_model(adapter):
    save_tiny_model(adapter.with_name("base"), initializer_range=0.1)
    with pytest.raises(InputError, match="chosen for another base model"):
        Answerer(adapter)


def test_a_threshold_is_refused_for_another_chat_template(adapter):
    (adapter / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    with pytest.raises(InputError, match="chosen for another chat template"):
        Answerer(adapter)


def test_a_threshold_is_refused_for_other_weights_in_a_bin_file(adapter):
    weights = load_file(adapter / "adapter_model.safetensors")
    torch.save(weights, adapter / "adapter_model.bin")
    (adapter / "adapter_model.safetensors").unlink()
    flags = {"dataset_name": adapter.with_name("rows.jsonl"), "judge": "exact", "max_completion_length": 4}
    truthful_trl.calibrate(adapter, overwrite_output_dir=True, **flags)
    torch.save({name: 2 * values for name, values in weights.items()}, adapter / "adapter_model.bin")
    with pytest.raises(InputError, match="chosen for other weights"):
        Answerer(adapter)


def test_answers_from_before_a_new_threshold_are_not_used_again(adapter, tmp_path):
    def replies():
        flags = {"answer_with": adapter, "output_dir": tmp_path / "out", "overwrite_output_dir": True}
        rows = [{"question": "Who?", "context": "Ada.", "response": "Ada."}]
        return truthful_trl.detect(rows, lambda batch: [None] * len(batch), **flags).rows[0]["response"]

    withheld, stored = replies(), adapter / "calibration.json"  # the verifier's failure keeps the answers on disk
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"threshold": 0.0}))
    assert withheld == "I don't know" != replies()


def test_a_push_leaves_the_checkpoints_on_the_hub_and_weights_can_be_read_by_others(cli, adapter, hub):
    hub.repos["me/x"] = dict.fromkeys(["last-checkpoint/model.safetensors", "adapter_model.safetensors"], b"old")
    assert run(cli, "push --merge_adapter", model_name_or_path=adapter, hub_model_id="me/x")[0] == 0
    weights = {name for name in hub.repos["me/x"] if name.endswith(".safetensors")}
    assert weights == {"last-checkpoint/model.safetensors", "model.safetensors"}
    assert len({stat.S_IMODE(path.stat().st_mode) for path in adapter.glob("adapter_*")}) == 1


def test_a_local_answerer_serves_several_threads_and_says_when_it_cuts(tiny_model, caplog):
    answerer = Answerer(tiny_model, max_prompt_length=80, max_completion_length=4)
    questions = [f"Who is number {n}?" for n in range(24)]

    def ask(question):
        chat = answerer.chat([{"role": "user", "content": question}])
        return answerer.answer(question, "word " * 2000).completion, chat.completion

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, questions)) == list(map(ask, questions))
    assert "1 of 1 contexts were cut short to fit in 80 tokens" in caplog.text


def test_a_null_log_probability_is_no_confidence(server):
    body = json.loads(says("Ada").body)
    body["choices"][0]["logprobs"] = {"content": [{"token": "Ada", "logprob": None}]}
    server.answer = lambda request: Reply(json.dumps(body))
    reply = Answerer(server.url).answer("Who?")
    assert (reply.text, reply.confidence) == ("Ada", None)
