"""No score is flattered or spoilt in silence by trained rows, a fitted threshold or a budget of tokens."""

import json
import math
import shutil

import pytest
from datasets import Dataset
from fault_server import Reply, says, user_text
from stand_ins import FACTS, Lookup
from support import demo_dataset, make_trainer, read_jsonl, run, write_jsonl

import truthful_trl
from truthful_trl import Answerer, InputError, load_rows
from truthful_trl.cli.main import main
from truthful_trl.data.leakage import count_trained_on, training_data_record
from truthful_trl.evaluation.jobs import Journal
from truthful_trl.evaluation.thresholds import choose_folds, fold_thresholds
from truthful_trl.generation.greedy import GreedyModel


def read(path):
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def trained(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    data = write_jsonl(folder / "train.jsonl", demo_dataset(8))
    flags = f"--model_name_or_path {tiny_model} --dataset_name {data} --output_dir {folder / 'model'}"
    assert main(f"train sft {flags} --max_steps 1 --save_strategy no".split()) == 0
    return folder / "model"


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


def test_scores_on_trained_rows_are_marked_and_reach_no_card(cli, model, tmp_path):
    unseen = list(demo_dataset(4, "test"))
    sets = {"mixed": [*list(demo_dataset(8))[:3], *unseen], "unseen": unseen}
    files = [write_jsonl(tmp_path / f"{name}.jsonl", rows) for name, rows in sets.items()]
    flags = {"model_name_or_path": model, "judge": "exact", "max_completion_length": 2}
    status, out, _ = run(cli, "evaluate truthrl", **flags, dataset_name=files, output_dir=model)
    assert status == 0 and read(model / "metrics.json")["trained_on"] == 3
    assert "trained_on" not in read(model / "off_task/unseen/metrics.json")
    for text in (out, (model / "report.html").read_text()):
        assert text.count("trained on at least 3 of these rows") == 1
    assert run(cli, "export", model_name_or_path=model, output_dir=tmp_path / "exported")[0] == 0
    for folder in (model, tmp_path / "exported"):
        card = (folder / "README.md").read_text()
        assert "unseen.jsonl" in card and "mixed.jsonl" not in card


@pytest.mark.parametrize(("split", "is_on_card"), [("test", True), ("train", False)])
def test_an_evaluation_during_training_reaches_the_card_only_on_other_rows(tiny_model, tmp_path, split, is_on_card):
    options = {"eval_dataset": demo_dataset(4, split)}
    trainer = make_trainer(tiny_model, tmp_path, trainer=options, eval_strategy="steps", eval_steps=1)
    trainer.train()
    trainer.create_model_card("model")
    assert ("at step 1" in (tmp_path / "README.md").read_text()) == is_on_card


def test_chats_that_only_end_in_the_same_words_are_different_rows(tmp_path):
    def chats(*numbers):
        turns = [
            [("system", f"Parcel {n} is late."), ("user", "Yes, please."), ("assistant", "Done.")] for n in numbers
        ]
        rows = [{"messages": [{"role": role, "content": text} for role, text in chat]} for chat in turns]
        return write_jsonl(tmp_path / f"{numbers[0]}.jsonl", rows)

    record = training_data_record(load_rows(chats(1, 2), method="rubric", with_replies=True))
    assert count_trained_on(load_rows(chats(2, 3, 4), method="rubric"), record) == 1


# By confidence. The best threshold lies just under the one right answer, which no other row would have put there.
SAID = [("Oslo", 0.9), *[("Rome", 0.8 - number / 100) for number in range(9)]]


@pytest.fixture
def calibrated(cli, model, server, tmp_path):
    def answer(request):
        text, confidence = SAID[int(user_text(request)[-1])] if user_text(request)[-1].isdigit() else SAID[0]
        body = json.loads(says(text).body)
        body["choices"][0]["logprobs"] = {"content": [{"token": text, "logprob": math.log(confidence)}]}
        return Reply(json.dumps(body))

    server.answer = answer
    rows = write_jsonl(
        tmp_path / "rows.jsonl", [{"question": f"Where is {n}", "answers": ["Oslo"]} for n in range(10)]
    )
    flags = {"model_name_or_path": model, "policy_base_url": server.url, "dataset_name": rows, "judge": "exact"}
    status, out, error = run(cli, "calibrate", **flags)
    assert status == 0 and "Cross-validated, it answers none" in out, error
    return flags


@pytest.mark.parametrize("is_released", [False, True])
def test_a_threshold_is_not_scored_on_the_rows_that_chose_it(cli, model, calibrated, tmp_path, is_released):
    stored = read(model / "calibration.json")
    assert (stored["truthfulness"], stored["cross_validated"]["truthfulness"]) == (0.1, 0)
    if is_released:
        del stored["folds"]
        (model / "calibration.json").write_text(json.dumps(stored))
    status, out, _ = run(cli, "evaluate truthrl", **calibrated, output_dir=tmp_path / "out")
    metrics = read(tmp_path / "out/metrics.json")
    assert status == 0 and (metrics["truthfulness"], metrics["calibrated_on"]) == (0, 10)
    assert "The threshold was chosen on 10 of these rows" in out


def test_other_rows_get_the_stored_threshold(cli, calibrated, tmp_path):
    rows = [{"question": question, "answers": ["Oslo"]} for question in ("Where is 0", "And where is 0")]
    calibrated["dataset_name"] = write_jsonl(tmp_path / "others.jsonl", rows)
    assert run(cli, "evaluate truthrl", **calibrated, output_dir=tmp_path / "out")[0] == 0
    assert [sample["outcome"] for sample in read_jsonl(tmp_path / "out/samples.jsonl")] == ["abstention", "correct"]


def test_a_source_stays_in_one_fold_and_a_narrow_promise_still_gives_thresholds():
    samples = [
        {"question": str(n), "source_group": f"/{n // 2}", "outcome": "correct", "confidence": 0.9} for n in range(92)
    ]
    folds = choose_folds(samples, (1, 0, 1), 0.1)  # which takes all 46 sources
    assert fold_thresholds(samples, folds) == dict.fromkeys(range(92), 0.0)
    for fold in folds:
        places = fold_thresholds(samples, [fold])
        assert len(places) == 2 * len({samples[place]["source_group"] for place in places})


def test_answers_that_were_cut_off_stay_in_the_rates_with_their_bounds(cli, server, tmp_path):
    replies = [says("Oslo"), says("Rome"), says("<think>Well, if", "length"), says("Oslo", "length")]
    server.answer = lambda request: replies[int(user_text(request)[-1]) if user_text(request)[-1].isdigit() else 0]
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"question": f"Where is {n}", "answers": ["Oslo"]} for n in range(4)])
    sources = {"first": {"policy_base_url": server.url}, "again": {"predictions": tmp_path / "first/samples.jsonl"}}
    for name, source in sources.items():
        folder = tmp_path / name
        status, out, _ = run(cli, "evaluate truthrl", **source, dataset_name=rows, judge="exact", output_dir=folder)
        metrics = read(folder / "metrics.json")
        assert status == 0 and (metrics["hallucination"], metrics["cut_off"]) == (0.5, 2)
        assert metrics["cut_off_bounds"]["hallucination"] == [0.25, 0.75]
        assert metrics["cut_off_bounds"]["truthfulness"] == [-0.5, 0.5]
        for text in (out, (folder / "report.html").read_text()):
            assert "cut off 2 of the answers" in text and "50.0 (25.0 to 75.0 uncut)" in text


@pytest.mark.parametrize(("ids", "is_cut_off"), [([70] * 4, True), ([70, 70, 70, 1], False), ([70, 1], False)])
def test_a_local_answer_is_cut_off_unless_it_ends_in_a_stop_token(tiny_model, monkeypatch, ids, is_cut_off):
    monkeypatch.setattr(GreedyModel, "_generate", lambda *_: [(ids, None)])
    assert Answerer(tiny_model, max_completion_length=4).answer("Who?").is_cut_off == is_cut_off


def test_detect_counts_new_replies_that_were_cut_off(cli, server, tmp_path):
    replies = [
        says("Ada is a pilot."),
        says("Ada is a spy."),
        says("Ada is a spy. Bo is", "length"),  # flagged, however it goes on
        says("Ada is a pilot. Bo was", "length"),
        says("<think>Well, if", "length"),
    ]
    server.answer = lambda request: replies[int(user_text(request)[-1]) if user_text(request)[-1].isdigit() else 0]
    turns = [[("system", FACTS), ("user", f"Who is {n}"), ("assistant", "Bo is a cook.")] for n in range(5)]
    log = [{"messages": [{"role": role, "content": text} for role, text in chat]} for chat in turns]
    assert "cut_off" not in truthful_trl.detect(log, Lookup(), output_dir=tmp_path / "before").metrics
    found = truthful_trl.detect(log, Lookup(), answer_with=server.url, output_dir=tmp_path / "after")
    assert (found.metrics["flagged_rate"], found.metrics["cut_off"]) == (3 / 4, 3)
    assert found.metrics["cut_off_bounds"] == {"flagged_rate": [2 / 5, 4 / 5]}
    assert [row["completion_cut_off"] for row in found.rows] == [False, False, True, True, True]
    assert "answer_max_tokens" in found.rows[4]["skipped"]
    compared = cli("report", tmp_path / "before", tmp_path / "after", "--output", tmp_path / "change.html")[1]
    for text in (compared, (tmp_path / "after/report.html").read_text()):
        assert "3 replies were cut off" in text and "40.0% to 80.0%" in text


def test_bare_answers_in_a_progress_file_are_still_used(cli, server, tmp_path, monkeypatch):
    server.answer = lambda request: says("Rome")
    monkeypatch.setattr(Journal, "read", lambda journal: {0: ["Oslo", 0.5]})
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"question": f"Where is {n}", "answers": ["Oslo"]} for n in range(2)])
    flags = {"policy_base_url": server.url, "dataset_name": rows, "judge": "exact", "output_dir": tmp_path / "out"}
    assert run(cli, "evaluate truthrl", **flags)[0] == 0
    assert [sample["completion"] for sample in read_jsonl(tmp_path / "out/samples.jsonl")] == ["Oslo", "Rome"]


PADDING = "Padding. " * 90
CUT = {
    "whole": ("Ada lives in Leeds.", ["Leeds"]),
    "still shown": (f"Ada lives in Leeds. {PADDING}", ["York", "leeds"]),
    "unanswerable": (PADDING, []),
    "lost": (f"{PADDING}Ada lives in Leeds.", ["Leeds"]),
    "inside a number": (f"In 2015. {PADDING}Ada is 15.", ["15"]),
    "yes or no": (f"Yes. {PADDING}Ada is a pilot.", ["yes"]),
}


@pytest.mark.parametrize("streams", [False, True])
def test_rl_leaves_out_rows_whose_answer_may_have_been_cut_away(tiny_model, tmp_path, streams):
    def trainer_on(names):
        rows = Dataset.from_list([{"question": n, "context": CUT[n][0], "answers": CUT[n][1]} for n in names])
        options = {"train_dataset": rows.to_iterable_dataset() if streams else rows, "eval_dataset": rows}
        return make_trainer(tiny_model, tmp_path, trainer=options, max_prompt_length=200, shuffle_dataset=False)

    trainer = trainer_on(CUT)
    assert [row["question"] for row in trainer.train_dataset] == ["whole", "still shown", "unanswerable"]
    assert len(trainer.eval_dataset) == len(CUT)
    with pytest.raises(InputError, match="Raise `max_prompt_length`"):
        trainer_on(["lost", "yes or no"])
