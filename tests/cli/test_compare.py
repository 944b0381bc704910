import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import ROOT, demo_dataset, read_jsonl, write_jsonl

from truthful_trl import Answerer, InputError, compare
from truthful_trl.cli.main import main
from truthful_trl.data.arguments import DataArguments
from truthful_trl.evaluation.short_answers import results_of
from truthful_trl.generation.models import weights_fingerprint
from truthful_trl.reporting.runs import Evaluated
from truthful_trl.workflows.comparison.progress import Progress
from truthful_trl.workflows.comparison.splits import ComparedData, three_splits
from truthful_trl.workflows.comparison.verdict import Cost, summary

ARMS = ["prompted", "sft", "sft_threshold", "truthrl", "truthrl_threshold", "rlcr"]


def read(path):
    return json.loads(path.read_text())


def command(model, data, folder):
    stages = {"sft": {"learning_rate": 0.02}, "truthrl": {"gradient_accumulation_steps": 2, "learning_rate": 0.01}}
    stages["rlcr"] = {"gradient_accumulation_steps": 2}
    flags = f"compare --model_name_or_path {model} --dataset_name {data} --output_dir {folder} --max_steps 4"
    flags += " --judge support:arbitrary_judge --max_completion_length 6 --max_eval_samples 12 --abstention_text Pass"
    return [*flags.split(), "--stages", json.dumps(stages)]


@pytest.fixture(scope="module")
def compared(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    data = write_jsonl(folder / "rows.jsonl", demo_dataset(100))
    assert main(command(tiny_model, data, folder / "out")) == 0
    return data, folder / "out"


@pytest.mark.slow
def test_every_arm_is_scored_on_the_same_rows_and_is_ready_to_use(compared):
    _, out = compared
    metrics, record = {arm: read(out / arm / "metrics.json") for arm in ARMS}, read(out / "comparison.json")
    (test,) = {m["data_fingerprint"] for m in metrics.values()}
    assert len({read(out / arm / "truthful_trl.json")["training_data"]["fingerprint"] for arm in ARMS[1:]}) == 1
    assert [arm for arm in ARMS if (out / arm / "calibration.json").exists()] == ARMS[2::2] + ["rlcr"]
    assert [record["costs"][arm]["steps"] for arm in ARMS] == [0, 4, 4, 12, 12, 12]
    page = (out / "report.html").read_text()
    assert f"<h2>Ship {record['ship'] or 'none'}" in page and "Minus sft_threshold" in page
    assert page.count(f"cut off {metrics['prompted']['cut_off']} of the answers") >= 2  # conclusion and table

    stored, step = (
        read(out / "sft_threshold/calibration.json"),
        record["work"]["evaluate/sft/validation"]["result"]["step"],
    )
    assert (
        stored["data_fingerprint"]
        == read(out / f"work/validation/sft/{step}/metrics.json")["data_fingerprint"]
        != test
    )
    assert weights_fingerprint(out / "sft") == weights_fingerprint(out / f"work/sft/checkpoint-{step}")
    assert sorted(path.name for path in (out / "work/validation/sft").iterdir()) == ["2", "4"]
    rows = read_jsonl(out / "work/data/rows/test.jsonl")
    replies = Answerer(out / "sft_threshold", max_completion_length=6).answer_rows(rows)
    for reply, sample in zip(replies, read_jsonl(out / "sft_threshold/samples.jsonl"), strict=True):
        assert reply.completion == sample["completion"]
        assert reply.text == "Pass" or "outcome_before_threshold" not in sample


@pytest.mark.slow
def test_the_function_returns_what_the_command_stored(compared, tiny_model):
    data, out = compared
    argv = command(tiny_model, data, out)[1:]
    flags = {name.removeprefix("--"): value for name, value in zip(argv[::2], argv[1::2], strict=True)}
    found = compare(**flags | {"stages": json.loads(flags["stages"]), "max_steps": 4, "output_dir": out})
    assert found.metrics == {arm: read(out / arm / "metrics.json") for arm in ARMS} and found.report.exists()
    assert (found.ship, found.costs["rlcr"].steps) == (read(out / "comparison.json")["ship"], 12)


@pytest.mark.slow
def test_validation_is_judged_again_after_its_judge_failed(compared, tiny_model, tmp_path, cli, monkeypatch):
    out = shutil.copytree(compared[1], tmp_path / "out")
    record = read(out / "comparison.json")
    chosen = record["work"]["evaluate/sft/validation"].pop("result")
    (out / "comparison.json").write_text(json.dumps(record))
    with monkeypatch.context() as patched:
        patched.setattr("support.arbitrary_judge", lambda attempts: [None] * len(attempts))
        assert cli(*command(tiny_model, compared[0], out))[0] == 1
    assert cli(*command(tiny_model, compared[0], out))[0] == 0
    assert read(out / "comparison.json")["work"]["evaluate/sft/validation"]["result"] == chosen


@pytest.mark.slow
def test_a_killed_comparison_ends_as_a_whole_one(compared, tiny_model, tmp_path):
    (data, whole), out = compared, tmp_path / "out"
    argv = command(tiny_model, data, out)
    with subprocess.Popen([sys.executable, "-m", "truthful_trl", *argv], cwd=ROOT / "tests") as process:
        while not (out / "work/truthrl/checkpoint-2/trainer_state.json").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    assert main(argv) == 0
    attempts = [entry["attempts"] for entry in read(out / "comparison.json")["work"].values()]
    assert sorted(attempts)[-2:] == [1, 2]
    for arm in ARMS:
        assert weights_fingerprint(out / arm) == weights_fingerprint(whole / arm)
        assert read_jsonl(out / arm / "samples.jsonl") == read_jsonl(whole / arm / "samples.jsonl")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--seed 1", "began with `seed` of 0"),
        ("--max_train_samples 20", "began with `train`"),
        ("""--stages '{"rlcr": {"learning_rat": 1}}'""", "Did you mean learning_rate?"),
        ("""--stages '{"rlcr": {"num_generations": 7}}'""", "divisible by `num_generations`"),
        ("""--stages '{"sft": {"num_train_epochs": 3}}'""", "as `max_steps`"),
        ("""--stages '{"dpo": {}}'""", "no stage 'dpo'"),
        ("""--stages '{"sft": {"max_train_samples": 5}}'""", "sets `max_train_samples` itself"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(cli, compared, tiny_model, flags, message):
    before = (compared[1] / "comparison.json").read_text()
    status, _, error = cli(*command(tiny_model, *compared), *shlex.split(flags))
    assert status == 2 and message in error and (compared[1] / "comparison.json").read_text() == before


def test_only_unfinished_work_may_change(tmp_path):
    progress = Progress(tmp_path, {"sft": {"rate": 1}, "rl": {"batch": 8}})
    progress.once("sft", lambda: "done")
    with pytest.raises(ZeroDivisionError):
        progress.once("rl", lambda: 1 / 0)
    again = Progress(tmp_path, {"sft": {"rate": 1, "judge_timeout": 5}, "rl": {"batch": 4}})
    assert again.changed_stages == ["rl"] and again.once("sft", pytest.fail) == "done"
    assert again.once("rl", lambda: 2) == 2 and again.seconds("sft", "rl")[1]


@pytest.mark.slow
def test_an_arm_that_was_evaluated_on_other_rows_is_not_compared(cli, compared, tiny_model, tmp_path):
    out = shutil.copytree(compared[1], tmp_path / "out")
    shutil.copytree(out / "work/validation/sft/4", out / "sft", dirs_exist_ok=True)
    status, _, error = cli(*command(tiny_model, compared[0], out))
    assert status == 2 and "results on other rows" in error


@pytest.mark.slow
def test_a_folder_of_the_users_is_never_replaced(cli, compared, tiny_model, tmp_path):
    (tmp_path / "sft").mkdir()
    status, _, error = cli(*command(tiny_model, compared[0], tmp_path), "--overwrite_output_dir")
    assert status == 2 and "not from a comparison" in error and (tmp_path / "sft").exists()


@pytest.mark.slow
def test_a_launcher_runs_the_training_stages(cli, compared, tiny_model, tmp_path):
    (launcher := tmp_path / "launch.py").write_text("import sys; sys.exit(' '.join(sys.argv[1:5]))")
    flags = [*command(tiny_model, compared[0], tmp_path / "out"), "--launcher", f"{sys.executable} {launcher}"]
    status, _, error = cli(*flags)
    assert status == 2 and "The stage sft failed" in error and "'truthful_trl', 'train', 'sft'" in error


@pytest.mark.parametrize(
    "names",
    [["train"], ["validation"], ["test"], ["train", "test"], ["train", "validation"], ["train", "validation", "test"]],
)
def test_the_splits_never_overlap(tmp_path, names):
    for name in names:
        write_jsonl(tmp_path / f"{name}.jsonl", [{"question": f"{name} {n}?", "answers": ["x"]} for n in range(40)])
    splits = {name: set(rows["question"]) for name, rows in three_splits(DataArguments(str(tmp_path))).items()}
    assert all(splits.values()) and sum(map(len, splits.values())) == len(set.union(*splits.values())) == 40 * len(
        names
    )
    assert len(names) == 1 or f"{names[-1]} 0?" in splits["test"]


def test_holdout_by_needs_no_fraction_and_a_broken_validation_split_is_an_error(tmp_path):
    rows = [{"question": f"Who is {n}?", "answers": ["x"], "topic": n % 10} for n in range(40)]
    write_jsonl(tmp_path / "train.jsonl", rows)
    splits = three_splits(ComparedData(str(tmp_path), holdout_by="topic"))
    assert sum(len(set(own["topic"])) for own in splits.values()) == 10
    (tmp_path / "validation.jsonl").write_text("{broken")
    with pytest.raises(InputError, match="validation.jsonl, line 1"):
        three_splits(ComparedData(str(tmp_path)))


def test_the_simplest_arm_that_is_not_clearly_beaten_is_shipped():
    def shipped(**right):
        arms = []
        for name, count in right.items():
            outcomes = ["correct"] * count + ["abstention"] * (180 - count) + ["hallucination"] * 20
            samples = [{"outcome": outcome, "reason": "", "answers": ["x"]} for outcome in outcomes]
            results = results_of(samples, "truthrl", (1, 0, 1), None)
            arms.append(
                Evaluated(name, Path(), "", False, results.metrics, samples, [s["scores"] for s in results.samples])
            )
        return summary(arms, dict.fromkeys(right, Cost()), "sft")[0]

    assert shipped(prompted=30, sft=100, rl=101) == "sft"
    assert shipped(prompted=30, sft=100, rl=120) == "rl"
    assert shipped(prompted=100, sft=90, rl=99) == "prompted"
    assert shipped(prompted=5, sft=22, rl=22) is None
    assert shipped(prompted=33, sft=36) == "sft"  # it does not beat the simpler arm, but only it beats abstaining
