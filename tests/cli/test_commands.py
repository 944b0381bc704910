import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import demo_dataset, launch_two_ranks, make_trainer, read_jsonl, write_jsonl
from transformers import AutoModelForCausalLM

SMALL = ["--max_steps", 2, "--max_completion_length", 6]


@pytest.fixture
def data(tmp_path):
    return write_jsonl(tmp_path / "rows.jsonl", demo_dataset(24))


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.slow
def test_warm_start_then_truthrl_then_evaluate(cli, tiny_model, data, tmp_path):
    rows = ["--dataset_name", data, "--holdout_fraction", 0.3]
    warm, trained = tmp_path / "warm", tmp_path / "trained"
    assert (
        cli("train", "sft", *rows, *SMALL, "--model_name_or_path", tiny_model, "--use_peft", "--output_dir", warm)[0]
        == 0
    )
    evaluation = ["--eval_strategy", "steps", "--eval_steps", 2, "--per_device_eval_batch_size", 3]
    assert (
        cli("train", "truthrl", *rows, *SMALL, *evaluation, "--model_name_or_path", warm, "--output_dir", trained)[0]
        == 0
    )
    status, out, _ = cli(
        "evaluate",
        "truthrl",
        *rows,
        "--max_completion_length",
        6,
        "--model_name_or_path",
        trained,
        "--output_dir",
        trained,
    )
    assert status == 0 and "truthfulness" in out

    metrics, samples = metrics_in(trained), read_jsonl(trained / "samples.jsonl")
    held_out = cli("inspect", "truthrl", *rows, "--held_out", "--jsonl")[1].splitlines()
    assert [sample["id"] for sample in samples] == [json.loads(line)["id"] for line in held_out]
    assert (metrics["format_version"], metrics["n"], metrics["model"]) == (1, 7, str(trained))
    assert metrics["judge"].startswith("local") and metrics["versions"]["trl"] and metrics["data_fingerprint"]
    (during,) = [
        log for log in json.loads((trained / "trainer_state.json").read_text())["log_history"] if "eval_loss" in log
    ]
    for name in metrics["intervals"].keys() - {"auroc", "ece", "brier", "aurc"}:
        assert during[f"eval_{name}"] == pytest.approx(metrics[name])
    assert any("lora" in name for name, _ in AutoModelForCausalLM.from_pretrained(trained).named_parameters())


def test_evaluation_during_training_decodes_as_evaluate_does(cli, tiny_model, data, tmp_path):
    trainer = make_trainer(tiny_model, tmp_path, per_device_train_batch_size=24)
    trainer.evaluate(demo_dataset(24))
    flags = ["--judge", "exact", "--max_completion_length", 8, "--per_device_eval_batch_size", 5]
    cli(
        "evaluate",
        "truthrl",
        "--dataset_name",
        data,
        "--model_name_or_path",
        tiny_model,
        "--output_dir",
        tmp_path,
        *flags,
    )
    during = sorted(completion[0]["content"] for completion in trainer._logs["completion"])
    assert during == sorted(sample["completion"] for sample in read_jsonl(tmp_path / "samples.jsonl"))


@pytest.mark.parametrize("by_id", [True, False])
def test_predictions_are_matched_by_id_or_by_order(cli, data, tmp_path, by_id):
    predictions = [
        {"id": row["id"], "completion": (row["answers"] or ["I don't know"])[0]} for row in demo_dataset(24)
    ]
    file = write_jsonl(
        tmp_path / "p.jsonl", predictions[::-1] if by_id else [{"completion": p["completion"]} for p in predictions]
    )
    command = [
        "evaluate",
        "truthrl",
        "--dataset_name",
        data,
        "--predictions",
        file,
        "--judge",
        "exact",
        "--output_dir",
        tmp_path,
    ]
    assert cli(*command)[0] == 0
    assert [sample["outcome"] for sample in read_jsonl(tmp_path / "samples.jsonl")] == ["correct", "abstention"] * 12
    low, high = metrics_in(tmp_path)["intervals"]["truthfulness"]
    assert 0.25 < low < metrics_in(tmp_path)["truthfulness"] == 0.5 < high < 0.75


def test_inspect_shows_counts_and_prompts_and_no_control_characters(cli, tmp_path):
    file = write_jsonl(
        tmp_path / "x.jsonl", [{"query": "Why\x1b[2J?", "answer": "A"}, {"query": "How?", "answer": []}]
    )
    status, out, _ = cli("inspect", "truthrl", "--dataset_name", file)
    assert status == 0 and "2 rows: 1 answerable, 1 unanswerable" in out and "user: How?" in out and "\x1b" not in out


TRAIN = "train truthrl --model_name_or_path {model} --output_dir {out} --judge exact"
EVALUATE = "evaluate truthrl --output_dir {out} --judge exact --dataset_name {data}"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tran", "no command 'tran'"),
        ("train", "needs a method"),
        ("train truthrl", "--dataset_name"),
        ("train truthrl --dataset_name {data} --output_dir {out}", "--model_name_or_path"),
        (TRAIN + " --dataset_name missing.jsonl", "no file or folder missing.jsonl"),
        (TRAIN + " --dataset_name {empty}", "no rows"),
        (TRAIN + " --dataset_name {predictions}", "no 'question' column"),
        (TRAIN + " --dataset_name {data} --learning_rat 1", "Did you mean --learning_rate?"),
        (TRAIN + " --dataset_name {data} --max_steps many", "--max_steps"),
        (TRAIN + " --dataset_name {data} --loss_type nope", "loss_type"),
        (TRAIN + " --dataset_name {data} --num_generations 5", "divisible by `num_generations`"),
        (TRAIN + " --dataset_name {data} --use_peft --lora_target_modules nothing", "nothing"),
        (TRAIN + " --dataset_name {data} --use_vllm", "vLLM"),
        (TRAIN + " --dataset_name {data} --eval_strategy epoch --max_eval_samples 4", "--holdout_fraction"),
        (TRAIN + " --dataset_name {data} --adam_beta1 2", "beta"),
        (TRAIN + " --dataset_name {data} --generation_kwargs {{bad", "not valid JSON"),
        (TRAIN + " --dataset_name {data} --resume_from_checkpoint true", "no checkpoint"),
        (TRAIN + " --dataset_name {data} --config missing.yaml", "missing.yaml"),
        (TRAIN + " --dataset_name {data} --config {typo}", "Did you mean reward_type?"),
        (TRAIN + " --dataset_name {data} --config {wrong_type}", "max_steps"),
        (TRAIN + " --dataset_name {data} --model_name_or_path ./missing", "no such folder"),
        (TRAIN + " --dataset_name {data} --output_dir {data}", "is a file"),
        (
            "train sft --model_name_or_path {model} --output_dir {out} --dataset_name {data} --abstention_rate 2",
            "abstention_rate",
        ),
        (EVALUATE, "--model_name_or_path or --predictions"),
        (EVALUATE + " --predictions missing.jsonl", "no file missing.jsonl"),
        (EVALUATE + " --predictions {predictions}", "1 predictions for 24 rows"),
        (EVALUATE + " --predictions {data}", "`completion`"),
        (EVALUATE + " --model_name_or_path {model} --holdout_fraction 1", "holdout_fraction"),
        ("inspect truthrl --dataset_name {data} --columns question", "pairs"),
        ("quickstart --output_dir {out} --seed -1", "seed"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(cli, tiny_model, data, tmp_path, command, message):
    files = {
        "empty": ("e.jsonl", ""),
        "predictions": ("p.jsonl", '{"completion": "x"}'),
        "typo": ("t.yaml", "reward_typ: binary"),
        "wrong_type": ("w.yaml", "max_steps: 1.5"),
    }
    for name, content in files.values():
        (tmp_path / name).write_text(content)
    paths = {key: tmp_path / name for key, (name, _) in files.items()}
    status, _, error = cli(*command.format(model=tiny_model, data=data, out=tmp_path / "out", **paths).split())
    assert status == 2 and error.count("error: ") == 1 and message in error.split("error: ")[1]
    assert not list((tmp_path / "out").glob("*"))


def test_no_command_overwrites_results_unless_asked(cli, tiny_model, data, tmp_path):
    out = tmp_path / "out"
    common = ["truthrl", "--dataset_name", data, "--judge", "exact", "--output_dir", out, "--max_completion_length", 4]
    train, evaluate = (
        ["train", *common, "--model_name_or_path", tiny_model],
        ["evaluate", *common, "--model_name_or_path", out],
    )
    assert cli(*train, "--max_steps", 2, "--use_peft")[0] == cli(*evaluate)[0] == 0
    (out / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    for command in (
        train,
        evaluate,
        [*train, "--overwrite_output_dir", "--model_name_or_path", out],
        [*train, "--overwrite_output_dir", "--dataset_name", "missing.csv"],
        [*train, "--overwrite_output_dir", "--lr_scheduler_type", "cosine_with_min_lr"],
    ):
        assert cli(*command)[0] == 2
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    resume = [*train, "--max_steps", 3, "--use_peft", "--resume_from_checkpoint"]
    assert "metrics.json" in cli(*resume, "true")[2]  # they would describe a model that is gone
    assert cli(*resume, "true", "--overwrite_output_dir")[0] == 0
    assert "checkpoint-3" in cli(*resume, out / "checkpoint-2")[2]
    assert {path.name for path in out.glob("checkpoint-*")} == {"checkpoint-2", "checkpoint-3"}
    assert cli(*train, "--max_steps", 1, "--overwrite_output_dir")[0] == 0
    names = {path.name for path in out.iterdir()}
    assert {"notes.txt", "model.safetensors", "checkpoint-1"} <= names
    assert not names & {"adapter_config.json", "checkpoint-3", "metrics.json"}


def test_the_base_model_under_an_adapter_is_never_overwritten(cli, tiny_model, data, tmp_path):
    base = shutil.copytree(tiny_model, tmp_path / "base")
    sft = ["train", "sft", "--dataset_name", data, *SMALL]
    assert cli(*sft, "--model_name_or_path", base, "--use_peft", "--output_dir", tmp_path / "adapter")[0] == 0
    status, _, error = cli(
        *sft, "--model_name_or_path", tmp_path / "adapter", "--output_dir", base, "--overwrite_output_dir"
    )
    assert status == 2 and "would delete" in error and (base / "model.safetensors").exists()


@pytest.mark.slow
def test_quickstart_writes_three_stages_and_its_next_steps_run(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["quickstart", "--model_name_or_path", tiny_model, "--max_steps", 2, "--max_eval_samples", 6]
    status, out, _ = cli(*command)
    assert status == 0 and "Always abstain" in out
    folder = Path("runs/quickstart")
    assert len({metrics_in(folder / stage)["data_fingerprint"] for stage in ("base", "warm_start", "truthrl")}) == 1
    assert (folder / "truthrl" / "adapter_model.safetensors").exists()
    assert "already holds results" in cli(*command)[2]

    shared = out.split('DATA="')[1].split('"')[0].replace("my_data.jsonl", str(folder / "data" / "train.jsonl"))
    next_steps = [
        line.replace("$DATA", shared).replace("MODEL", tiny_model).split()[1:]
        for line in out.replace("\\\n", "").splitlines()
        if "$DATA" in line
    ]
    assert [cli(*step, *(["--max_steps", 1] if step[0] == "train" else []))[0] for step in next_steps] == [0, 0, 0]


@pytest.mark.slow
def test_the_installed_command_fails_with_one_line():
    command = [Path(sys.executable).with_name("truthful-trl"), "inspect", "truthrl", "--dataset_name", "missing.csv"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (2, "", "error: There is no file or folder missing.csv.\n")


@pytest.mark.slow
def test_the_module_trains_under_accelerate_launch(tiny_model, data, tmp_path):
    flags = [
        "--dataset_name",
        data,
        "--model_name_or_path",
        tiny_model,
        "--output_dir",
        tmp_path / "out",
        "--judge",
        "exact",
    ]
    run = launch_two_ranks("-m", "truthful_trl", "train", "truthrl", *flags, *SMALL, "--balance_answerability")
    assert run.returncode == 0, run.stderr
    state = json.loads((tmp_path / "out" / "trainer_state.json").read_text())
    # Each rank holds one group, so both kinds of question in a step show that both ranks were counted.
    assert {"answerable/accuracy", "unanswerable/abstention"} <= state["log_history"][0].keys()
