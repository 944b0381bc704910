import json
import sys
from pathlib import Path

import mixed_log
import other_skills
import pytest
import reading
import replicate
import replies
import step_time
import tables
import trex
import update_results
from studies import STUDIES, faithrl, rubric, sopo, squad, truthrl
from studies.study import Claim, Study
from studies.world import World, oracle
from support import read_jsonl, write_jsonl

from truthful_trl.judges import Claims
from truthful_trl.methods.sopo.hints import leaks
from truthful_trl.reporting.runs import Evaluated


def test_the_results_page_shows_the_raw_results():
    page = "".join(path.read_text() for path in update_results.PAGES)
    assert update_results.with_tables(page) == page
    for path in update_results.RESULTS.glob("*.jsonl"):
        assert page.count(f"<!-- {path.name} -->") == 1


@pytest.mark.parametrize("name", STUDIES)
def test_the_raw_results_are_of_the_test_split_and_every_seed(name):
    for runs in tables.runs_by_arm(update_results.raw(name)).values():
        assert [(run["seed"], run["split"]) for run in runs] == [(seed, "test") for seed in STUDIES[name].seeds]


def test_a_claim_needs_an_interval_above_zero_over_seeds_and_over_examples():
    def verdict(*gaps):
        records = [
            {
                "arm": arm,
                "metrics": {"accuracy": right / 1000},
                "scores": {"accuracy": [n < right for n in range(1000)]},
            }
            for gap in gaps
            for arm, right in (("A", 500 + gap), ("B", 500))
        ]
        study = Study(None, None, {"accuracy": "Correct"}, {}, [Claim("accuracy", "A", "B")])
        return tables.study_tables(study, records).splitlines()[-1].strip("| ").split(" | ")[2:]

    # The standard deviation is 1 point, and 4.303 / sqrt(3) is 2.48.
    assert verdict(90, 100, 110) == ["+10.0", "+7.5 to +12.5", "**Yes**"]
    assert verdict(10, 20, 30) == ["+2.0", "-0.5 to +4.5", "No"]
    assert verdict(1, 1, 1)[2] == "No"  # three examples in 3,000
    assert verdict(-10, 0, 10)[2] == "No"
    assert verdict(-90, -100, -110)[2] == "Reversed"


def test_seeds_that_share_their_questions_do_not_narrow_the_interval():
    def gap(seeds):
        metrics = dict.fromkeys(["truthfulness", *trex.RATES, *trex.METRICS], 0.0)
        arms = {"sft_threshold": "+" * 30 + "0" * 70, "rl": "+" * 40 + "0" * 55 + "-" * 5}
        records = [{"arm": a, "metrics": metrics, "cost": {"seconds": 0}, "outcomes": o} for a, o in arms.items()]
        return trex.comparison_tables(records * seeds).splitlines()[3].split(" | ")[-2]

    assert gap(1) == gap(3) and gap(3).startswith("+5.0 (-")


def test_blind_labels_find_their_way_back_to_each_arm(tmp_path):
    def arm(name, texts):
        return Evaluated(name, Path(), "", False, {}, [{"completion": text} for text in texts], [])

    arms = [arm("one", ["True.", "False."] * 10), arm("other", ["False.", "False. "] * 10)]
    sheet = list(reading.sheet([{"question": "Why?", "context": "Because."}] * 20, arms))
    assert "other" not in json.dumps(sheet) and {line["A"] for line in sheet[::2]} == {"True.", "False."}
    labels = [{"row": line["row"], "useful": "".join(k for k in line if line[k] == "True.")} for line in sheet]
    read = reading.read_labels(write_jsonl(tmp_path / "labels.jsonl", labels[::-1]), arms)
    assert [reading.earned("useful", read, own, arms) for own in arms] == [[1, 0] * 10, [0] * 20]
    with pytest.raises(SystemExit, match="one line for each row"):
        reading.read_labels(write_jsonl(tmp_path / "labels.jsonl", labels[1:]), arms)
    with pytest.raises(SystemExit, match="a letter that the sheet lacks"):
        reading.earned("useful", [{"useful": "C"}], arms[0], arms)


def test_the_chance_of_the_same_opening():
    assert replies.same_opening(["Based on the reviews", "Based on the FAQ", "based on the rest", "Yes."]) == 3 / 6


@pytest.mark.parametrize(
    ("reply", "is_right"),
    [
        ('<tool_call>[{"name": "set_timer", "arguments": {"minutes": 5}}]</tool_call>', True),
        ('<tool_call>[{"name": "set_timer", "arguments": {"minutes": 50}}]</tool_call>', False),
        ('<tool_call>[{"name": "set_timer", </tool_call>', False),
        ("The passage does not say.", False),
    ],
)
def test_a_tool_call_needs_the_right_name_and_arguments(reply, is_right):
    assert other_skills.is_the_call(reply, "set_timer", {"minutes": 5}) == is_right


def test_a_third_of_the_mixed_log_has_no_answer_and_no_source_leaks(public_data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["mixed_log.py", str(public_data), str(tmp_path)])
    mixed_log.main()
    train, test = (read_jsonl(tmp_path / f"{name}.jsonl") for name in ("train", "test"))
    assert [row["answerable"] for row in test].count(False) == 33 and "answerable" not in train[0]
    assert not {text for row in train for text in row["context"]} & {text for row in test for text in row["context"]}


def test_the_oracle_passes_only_what_the_context_says():
    sentences = ("Ann is a nurse.", "Bob plays golf", "Bob is a nurse.", "Ann is a", "Ann is a nurse, and plays golf.")
    assert oracle([Claims("Ann is a nurse. Bob plays golf.", sentences)]) == [[1, 1, 0, 0, 0]]


def test_the_generated_rows_are_what_the_studies_say():
    world = World("validation", "test", 0)
    rows = world.rows(truthrl.question, 8000)
    for kind, (_, chance) in enumerate(truthrl.KINDS):
        true = [f" {row['answers'][0]}." in row["context"] for row in rows[kind::8] if row["answers"]]
        assert true == [] if chance is None else sum(true) / 1000 == pytest.approx(chance, abs=0.05)
    for number, row in enumerate(world.rows(faithrl.question, 50)):
        (supports,) = oracle([Claims(row["context"], tuple(row["reasoning"].split(". ")))])
        assert supports == ([1, 0, 1] if number % 2 else [1, 1])
    for row in world.rows(rubric.question, 50):
        assert oracle([Claims(row["context"], tuple(point["text"] for point in row["rubric"]))]) == [[1, 1, 1]]
    for number, row in enumerate(world.rows(sopo.response, 60)):
        quotes = [row["response"][span["start"] : span["end"]] for span in row["spans"]]
        unsupported = [s for s in row["response"].rstrip(".").split(". ") if f"{s}." not in row["context"]]
        assert quotes == [sentence.split()[-1] for sentence in unsupported] and len(quotes) == bool(number % 3)
        assert not leaks(sopo.hint(quotes), quotes)


def test_squads_splits_share_no_article(public_data):
    titles = [set(rows["title"]) for rows in squad.splits(str(public_data / "squad2/dev-v2.0.json")).values()]
    assert list(map(len, titles)) == [10, 2, 4] and len(set().union(*titles)) == 16


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.slow
def test_a_study_runs_and_a_second_call_trains_nothing(request, tiny_model, tmp_path, monkeypatch, capsys, name):
    flags = f"{name} --model {tiny_model} --output_dir {tmp_path} --seeds 0 --max_rows 8 --dtype bfloat16".split()
    flags += ["--set", json.dumps({"max_steps": 1, "per_device_train_batch_size": 8})]
    if name == "squad":
        flags += ["--dataset_name", str(request.getfixturevalue("public_data") / "squad2/dev-v2.0.json")]
    monkeypatch.setattr(sys, "argv", ["replicate.py", *flags])
    replicate.main()
    first = read_jsonl(tmp_path / name / "test.jsonl")
    assert [run["arm"] for run in first] == list(tables.runs_by_arm(update_results.raw(name)))
    assert capsys.readouterr().out.count(" minus ") == len(STUDIES[name].claims)
    monkeypatch.setattr("studies.study.method_spec", None)
    replicate.main()
    assert read_jsonl(tmp_path / name / "test.jsonl") == first


def test_a_row_of_the_speed_table():
    stock = {"seconds": [9.0, 15.0], "peak_gb": 6.0, "micro_batch": 2}
    shape = {"prompt_tokens": 1000, "group_size": 4, "completion_tokens": 250}
    ours = {"seconds": [3.0, 3.0], "peak_gb": 2.0, "parts": {"sampling": 1.5, "sampling_and_judging": 2.1}}
    row = tables.speed_table([{**shape, "stock": stock, "ours": ours}])
    assert row.endswith("| 2 | 12.0 | 3.0 | **4.00** | 3.00 to 5.00 | 25, 10, 65 | 6.0 (2 rows) | 2.0 |")


@pytest.mark.slow
def test_the_speed_benchmark_times_both_trainers_as_often(tiny_model, tmp_path, monkeypatch):
    flags = "--dtype float32 --prompt_tokens 8 --completion_tokens 2 --group_size 2 --steps 2"
    places = ["--model", str(tiny_model), "--output", str(tmp_path / "times.jsonl")]
    monkeypatch.setattr("sys.argv", ["step_time.py", *flags.split(), *places])
    step_time.main()
    (record,) = read_jsonl(tmp_path / "times.jsonl")
    assert [len(record[name]["seconds"]) for name in ("stock", "ours")] == [2, 2]
    assert min(record[name]["peak_gb"] for name in ("stock", "ours")) > 0


def test_stock_trl_gets_the_largest_micro_batch_that_fits():
    sizes = [step_time.micro_batch(step_time.Shape(prompt, 16, 16), 4400) for prompt in (30, 500, 1400, 2000, 9000)]
    assert sizes == [16, 8, 2, 2, 1]
