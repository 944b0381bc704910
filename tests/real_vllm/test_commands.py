import pytest
import torch
from engines import command
from peft import IA3Config, LoraConfig, get_peft_model
from stand_ins import SPAN_ROW
from support import demo_dataset, read_jsonl, write_jsonl
from transformers import AutoModelForCausalLM

LORA = {"r": 4, "target_modules": ["q_proj", "v_proj", "up_proj"]}
ADAPTERS = {
    "none": None,
    "lora": LoraConfig(**LORA),
    "rank_pattern": LoraConfig(**LORA, rank_pattern={"v_proj": 24}, alpha_pattern={"q_proj": 30}),
    "dora": LoraConfig(**LORA, use_dora=True),
    "modules_to_save": LoraConfig(**LORA, modules_to_save=["lm_head"]),
    "ia3": IA3Config(target_modules=["v_proj"], feedforward_modules=[]),
}


@pytest.fixture
def flags(model, tmp_path):
    data = write_jsonl(tmp_path / "rows.jsonl", demo_dataset(6))
    return {"dataset_name": data, "model_name_or_path": model, "max_completion_length": 12, "max_prompt_length": 500}


def completions(folder, flags, **more):
    assert command("evaluate truthrl --judge exact --dtype float32", **flags | more, output_dir=folder) == 0
    # A server leaves out the bytes of an unfinished character.
    return [sample["completion"].rstrip("\ufffd") for sample in read_jsonl(folder / "samples.jsonl")]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_evaluate_gives_transformers_own_answers(flags, model, tmp_path, adapter):
    if ADAPTERS[adapter]:
        torch.manual_seed(0)
        adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(model), ADAPTERS[adapter])
        for parameter in adapted.parameters():
            parameter.data += 0.2 * torch.randn_like(parameter) * parameter.requires_grad
        adapted.save_pretrained(tmp_path / "adapter")
        unadapted, flags["model_name_or_path"] = completions(tmp_path / "base", flags), tmp_path / "adapter"
    expected = completions(tmp_path / "local", flags)
    assert completions(tmp_path / "vllm", flags, use_vllm=True) == expected
    assert adapter == "none" or expected != unadapted


def test_a_served_policy_is_greedy_whatever_its_generation_config_says(flags, openai_server, tmp_path):
    flags["max_completion_length"] = 40
    served = completions(tmp_path / "served", flags, policy_base_url=openai_server)
    assert served == completions(tmp_path / "local", flags)


def test_an_answers_confidence_is_the_same_everywhere(flags, openai_server, tmp_path):
    found = []
    for name, more in {
        "local": {},
        "engine": {"use_vllm": True},
        "served": {"policy_base_url": openai_server},
    }.items():
        completions(tmp_path / name, flags, max_completion_length=3, **more)
        found.append([sample["confidence"] for sample in read_jsonl(tmp_path / name / "samples.jsonl")])
    assert found[1] == pytest.approx(found[0], rel=0.01) and found[2] == pytest.approx(found[0], rel=0.01)


def test_probe_follows_its_seed(flags, tmp_path):
    def traces(name, seed):
        words = "probe --use_vllm --judge support:arbitrary_judge --num_samples 4"
        assert command(words, **flags, seed=seed, output_dir=tmp_path / name) == 0
        return [row["trace"] for row in read_jsonl(tmp_path / name / "probed.jsonl")]

    assert traces("first", 1) == traces("again", 1) != traces("other", 2)


def test_detect_writes_what_transformers_does(flags, tmp_path):
    flags |= {"dataset_name": write_jsonl(tmp_path / "spans.jsonl", [SPAN_ROW]), "max_prompt_length": 900}
    for name in ("True", "False"):  # a random model gives no verdict
        assert command("detect --dtype float32", **flags, use_vllm=name, output_dir=tmp_path / name) == 1
    with_vllm, without = (read_jsonl(tmp_path / name / "detections.jsonl") for name in ("True", "False"))
    assert with_vllm == without and without[0]["completion"]


def test_a_prompt_column_over_the_window_is_named(flags, tmp_path, capfd):
    rows = [{"prompt": "Who " * 900, "question": "Who?", "answers": ["Ada"]}]
    flags["dataset_name"] = write_jsonl(tmp_path / "long.jsonl", rows)
    assert command("evaluate truthrl --judge exact --use_vllm", **flags, output_dir=tmp_path / "out") == 2
