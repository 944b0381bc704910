import json
import shutil

import numpy as np
import pytest
from bs4 import BeautifulSoup
from stand_ins import QUESTION, RUBRIC_ROW, SPAN_ROW, quoting
from support import demo_dataset, run, write_jsonl

from truthful_trl.core.scores import Ratio
from truthful_trl.evaluation.rates import paired_difference

MARKUP = '</div><script>alert(1)</script><img src=x onerror="alert(2)">{{ 7 * 7 }}&lt;'


def evaluated(cli, folder, method, rows, completions, **flags):
    folder.mkdir()
    data = write_jsonl(folder / "rows.jsonl", rows)
    predictions = write_jsonl(folder / "p.jsonl", [{"completion": completion} for completion in completions])
    status, _, error = run(
        cli, f"evaluate {method}", dataset_name=data, predictions=predictions, output_dir=folder, **flags
    )
    assert status == 0, error
    return page_at(folder / "report.html")


def page_at(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def table_of(page):
    return {row.th.get_text(): [cell.get_text().strip() for cell in row("td")] for row in page.select("tbody tr")}


def test_a_paired_interval_matches_a_plain_bootstrap_and_skips_unjudged_pairs():
    rng = np.random.default_rng(1)
    first = rng.integers(0, 5, 200)
    second, wholes = first + (rng.random(200) < 0.3), rng.integers(5, 9, 200)
    a, b = (
        [{"x": Ratio(part, whole)} for part, whole in zip(parts, wholes, strict=True)] for parts in (first, second)
    )
    value, interval = paired_difference([*a, {}], [*b, {"x": Ratio(900, 1)}], "x")
    draws = rng.integers(0, 200, (10_000, 200))
    assert value == pytest.approx((second - first).sum() / wholes.sum())
    expected = np.quantile((second - first)[draws].sum(1) / wholes[draws].sum(1), [0.025, 0.975])
    assert interval == pytest.approx(expected, abs=1e-3)


def test_runs_are_compared_with_each_other_and_with_always_abstaining(cli, tmp_path):
    rows = demo_dataset(20).to_list()
    for name, otherwise in (("guesser", "Mars"), ("honest", "I don't know")):
        answers = [(row["answers"] or [otherwise])[0] for row in rows]
        evaluated(cli, tmp_path / name, "truthrl", rows, answers, judge="exact")
    command = ("report", tmp_path / "guesser", tmp_path / "honest", "--output", tmp_path / "r.html")
    assert cli(*command)[0] == 0
    page = page_at(tmp_path / "r.html")
    table = table_of(page)
    assert table["Always abstain"] == ["+0.0", "0.0", "100.0", "0.0"]
    # The same questions are right in both, so only a paired interval of that difference is empty.
    assert table["honest minus guesser"][:2] == ["+50.0 +30.0 to +70.0", "+0.0 -16.1 to +16.1"]  # 1.96² / (20 + 1.96²)
    assert len(page.select("td.better")) == 3 and not page.select("td.worse")
    assert "exists" in cli(*command)[2] and cli(*command, "--overwrite_output")[0] == 0


@pytest.mark.parametrize(
    ("method", "row", "completion", "marked"),
    [
        ("truthrl", QUESTION, MARKUP, {}),
        (
            "faithrl",
            QUESTION,
            f"<think>Ada owns nine camels.\n{MARKUP}</think>Leeds",
            {"mark.unsupported": "Ada owns nine camels."},
        ),
        (
            "rubric",
            RUBRIC_ROW,
            f"Ada is a pilot. Ada owns nine camels.\n{MARKUP}",
            {"mark.unsupported": "Ada owns nine camels.", "li.missed": "missed Ada lives in Leeds."},
        ),
        (
            "sopo",
            SPAN_ROW,
            quoting("Par", "pilot", MARKUP),
            {"mark.gold.flagged": "Par", "mark.gold:not(.flagged)": "is", "mark.flagged:not(.gold)": "pilot"},
        ),
    ],
)
def test_verdicts_are_highlighted_and_markup_stays_text(cli, tmp_path, method, row, completion, marked):
    row = {**row, "question": MARKUP}
    page = evaluated(cli, tmp_path / '"><b onclick=x>', method, [row], [completion])
    example = page.select_one("article")
    assert MARKUP in example.h3.get_text() and MARKUP in example.select_one(".output").get_text()
    assert len(page("script")) == 1 and "alert" not in page.script.string and not page.select("[onerror], [onclick]")
    assert all(image["src"].startswith("data:") for image in page("img")) and not page.select("[href]")
    assert len(page("img")) == (method in ("faithrl", "rubric"))
    assert {selector: example.select_one(selector).get_text() for selector in marked} == marked


def test_off_task_sets_and_training_curves(cli, tiny_model, tmp_path):
    data = write_jsonl(tmp_path / "rows.jsonl", demo_dataset(8))
    other = write_jsonl(tmp_path / "capitals.jsonl", [{"question": "Capital of Peru?", "answers": ["Lima"]}])
    flags = {"judge": "exact", "max_completion_length": 4, "output_dir": (out := tmp_path / "out")}
    run(cli, "train truthrl --max_steps 2", **flags, dataset_name=data, model_name_or_path=tiny_model)
    assert cli("report", out, "--output", tmp_path / "r.html")[0] == 0  # before any evaluation
    assert run(cli, "evaluate truthrl", **flags, dataset_name=[data, other], model_name_or_path=out)[0] == 0
    assert json.loads((out / "off_task/capitals/metrics.json").read_text())["n"] == 1
    page = page_at(out / "report.html")
    assert [title.contents[0].strip() for title in page("h2")][:3] == [
        "TruthRL: rows.jsonl",
        "Training",
        "Off task: capitals.jsonl",
    ]
    assert "abstention by step" in [image["alt"] for image in page("img")]
    run(cli, "evaluate truthrl --overwrite_output_dir", **flags, dataset_name=data, model_name_or_path=out)
    assert not (out / "off_task").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no folder"),
        (lambda folder: (folder / "metrics.json").unlink(), "holds no run"),
        (lambda folder: (folder / "metrics.json").write_text("{"), "metrics.json"),
        (lambda folder: (folder / "metrics.json").write_text('{"format_version": 2}'), "newer truthful_trl"),
        (lambda folder: (folder / "samples.jsonl").write_text(""), "0 samples"),
        (lambda folder: (folder / "samples.jsonl").write_text('{"scores": {}}'), "lacks 'answers'"),
    ],
)
def test_damaged_results_give_one_message(cli, tmp_path, damage, message):
    evaluated(cli, tmp_path / "run", "truthrl", [QUESTION], ["Leeds"], judge="exact")
    damage(tmp_path / "run")
    status, _, error = cli("report", tmp_path / "run", "--output", tmp_path / "r.html")
    assert status == 2 and message in error and not (tmp_path / "r.html").exists()
