import json

import pytest
from fault_server import is_probe
from stand_ins import QUESTION, RUBRIC_ROW, SPAN_ROW, first_choices
from support import demo_dataset, run, write_jsonl

SMALL = {"max_completion_length": 6, "num_generations": 4, "max_steps": 50, "num_groups": 3}


def test_preflight_advises_and_writes_nothing(cli, tiny_model, tmp_path):
    (tmp_path / "data").mkdir()
    for split, size in (("train", 16), ("test", 4)):
        write_jsonl(tmp_path / f"data/{split}.jsonl", demo_dataset(size))
    flags = {"model_name_or_path": tiny_model, "dataset_name": tmp_path / "data", "judge": "exact", **SMALL}
    status, out, _ = run(cli, "preflight truthrl", **flags, output_dir=tmp_path / "out", save_steps=1)
    assert status == 0 and not (tmp_path / "out").exists()
    for finding in ("4 groups of 4", "50 steps take about", "warm start first", "4 are also training rows"):
        assert finding in out


def test_training_checks_overlap_even_if_it_does_not_evaluate(cli, tiny_model, tmp_path, caplog):
    for split in ("train", "test"):
        write_jsonl(tmp_path / f"{split}.jsonl", demo_dataset(8))
    flags = {"model_name_or_path": tiny_model, "max_steps": 1, "output_dir": tmp_path / ".out"}
    assert run(cli, "train sft", dataset_name=tmp_path / "test.jsonl", **flags)[0] == 0
    assert "training rows" not in caplog.text
    assert run(cli, "train sft --overwrite_output_dir", dataset_name=tmp_path, **flags)[0] == 0
    assert "8 are also training rows" in caplog.text


@pytest.mark.parametrize(
    ("method", "row", "rate"),
    [("faithrl", QUESTION, "empty_chains"), ("rubric", RUBRIC_ROW, "coverage"), ("sopo", SPAN_ROW, "first_turn_f1")],
)
def test_preflight_of_each_method(cli, tiny_model, tmp_path, server, method, row, rate):
    server.answer = first_choices
    rows = write_jsonl(tmp_path / "rows.jsonl", [{**row, "question": f"Who is {n}?"} for n in range(40)])
    judge = {} if method == "sopo" else {"judge_base_url": server.url, "verifier": "llm"}
    flags = {"model_name_or_path": tiny_model, "dataset_name": rows, **judge, **SMALL, "max_steps": -1}
    status, out, error = run(cli, f"preflight {method} --json", **flags, num_train_epochs=2)
    assert status == 0, error
    found = json.loads(out)
    assert (found["groups"], found["planned_steps"], found["overlap"]) == (4, 40, None) and rate in found["rates"]
    assert method == "sopo" or any(map(is_probe, server.requests))


def test_evaluate_warns_of_rows_that_the_model_was_trained_on(cli, tiny_model, tmp_path, caplog):
    rows = [{**row, "image": "photo.png", "prompts": "x"} for row in demo_dataset(12)]  # names that TRL reserves
    flags = {"dataset_name": write_jsonl(tmp_path / "x.jsonl", rows), "judge": "exact", "max_completion_length": 2}
    model = tmp_path / "model"
    assert (
        run(
            cli,
            "train truthrl --max_steps 1 --holdout_fraction 0.25",
            **flags,
            model_name_or_path=tiny_model,
            output_dir=model,
        )[0]
        == 0
    )
    run(cli, "evaluate truthrl --holdout_fraction 0.25", **flags, model_name_or_path=model, output_dir=tmp_path / "a")
    assert "was trained on" not in caplog.text
    run(cli, "evaluate truthrl", **flags, model_name_or_path=model, output_dir=tmp_path / "b")
    assert "trained on at least 9 of these 12 rows" in caplog.text
