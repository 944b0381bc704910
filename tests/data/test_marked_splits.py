"""A `split` column divides the rows, and a gold answer that is none is not taken for one."""

import json
from contextlib import nullcontext

import datasets
import pytest
from datasets import Dataset, DatasetDict
from stand_ins import graded
from support import demo_dataset, run, write_jsonl

from truthful_trl import InputError, load_rows, migrations
from truthful_trl.data.arguments import DataArguments
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.schemas import QUESTIONS
from truthful_trl.judges import ExactJudge
from truthful_trl.judges.grading import AnswerGrader


def marked(*marks, column="split"):
    return [{"question": f"Who is {n}?", "answer": f"Eve {n}", column: mark} for n, mark in enumerate(marks)]


def numbers(rows):
    return [int(question[-2]) for question in rows["question"]]


@pytest.mark.parametrize("place", ["rows.jsonl", "train.jsonl", "rows.csv", "rows.parquet", "folder", "saved", "hub"])
def test_a_split_column_divides_the_rows_wherever_they_are(tmp_path, monkeypatch, place):
    rows, name = Dataset.from_list(marked("train", "Test", "dev", "TRAINING", "val", column="Split")), tmp_path / place
    if place == "hub":
        name = "org/set"
        monkeypatch.setattr(datasets, "load_dataset", lambda *_: DatasetDict(train=rows))
    elif place == "folder":
        rows.to_json(name / "rows.jsonl")
    else:
        {".jsonl": rows.to_json, ".csv": rows.to_csv, ".parquet": rows.to_parquet, "": rows.save_to_disk}[name.suffix](
            name
        )
    assert numbers(load_rows(name)) == numbers(load_rows(name, "train")) == [0, 3]
    assert numbers(load_rows(name, held_out=True)) == numbers(load_rows(name, "test")) == [1]
    assert numbers(load_rows(name, "validation")) == [2, 4]
    assert numbers(DataArguments(str(name)).separate_test_rows(QUESTIONS)) == [1]


@pytest.mark.parametrize("file", ["rows.jsonl", "rows.csv", "rows.parquet"])
@pytest.mark.parametrize("marks", [("train", "test", "dev"), ("test", "train", "dev")])
def test_the_answers_of_the_rows_marked_as_test_may_be_withheld(tmp_path, file, marks):
    rows = Dataset.from_list([row | {"answer": None} if row["split"] == "test" else row for row in marked(*marks)])
    path = tmp_path / file
    {".jsonl": rows.to_json, ".csv": rows.to_csv, ".parquet": rows.to_parquet}[path.suffix](path)
    assert numbers(load_rows(path)) == numbers(load_rows(path, "train")) == [marks.index("train")]
    assert numbers(load_rows(path, held_out=True)) == [2]
    assert numbers(DataArguments(str(path)).separate_test_rows(QUESTIONS, must_be_readable=True)) == [2]
    with pytest.raises(InputError, match="If this split's answers are withheld"):
        load_rows(path, "test")


def test_only_the_split_that_is_read_needs_the_named_column_of_answers(tmp_path):
    records = marked("test", "train", "dev", "dev")
    records[1]["gold"] = records[2]["gold"] = "Bo"
    path = write_jsonl(tmp_path / "rows.jsonl", records)
    assert numbers(load_rows(path, columns={"answers": "gold"})) == [1]
    with pytest.raises(InputError, match="line 4: there is no 'gold' column"):
        load_rows(path, "dev", columns={"answers": "gold"})


def test_a_logs_test_rows_are_not_trained_on(tmp_path):
    log = [row | {"context": "Eve is.", "response": row.pop("answer")} for row in marked("test", "train", "other")]
    path = write_jsonl(tmp_path / "log.jsonl", log)
    assert numbers(load_rows(path, method="rubric", with_replies=True)) == [1]
    assert numbers(load_rows(path, "other", method="rubric")) == [2]


@pytest.mark.parametrize("marks", [(0, 1), ("easy", "hard"), ("train", "train")])
def test_a_column_that_names_no_two_splits_divides_nothing(tmp_path, marks):
    path = write_jsonl(tmp_path / "rows.jsonl", marked(*marks))
    assert numbers(load_rows(path)) == numbers(load_rows(path, held_out=True)) == [0, 1]
    with pytest.raises(InputError, match="no split 'test'"):
        load_rows(path, "test")


def test_span_data_is_divided_in_the_same_way_and_by_names_of_its_own(tmp_path):
    def saved(*marks):
        records = [row | {"context": "Eve is.", "response": "Eve.", "spans": []} for row in marked(*marks)]
        return write_jsonl(tmp_path / "rows.jsonl", records)

    assert numbers(load_rows(saved("Train", "Test"), method="sopo", held_out=True)) == [1]
    assert numbers(load_rows(saved("easy", "hard"), "hard", method="sopo")) == [1]
    with pytest.raises(InputError, match="no split 'train', only easy, hard"):
        load_rows(saved("easy", "hard"), method="sopo")


def test_rows_that_are_only_held_out_are_not_trained_on(tmp_path):
    with pytest.raises(InputError, match="`split` column of .* has no split 'train', only validation, test"):
        load_rows(write_jsonl(tmp_path / "rows.jsonl", marked("dev", "test")))


def test_a_printed_blank_is_no_gold_answer(tmp_path, caplog):
    golds = [["nan"], ["Eve"], ["#N/A"], ["NaN", "Bo"], ["Nan"]]
    records = [{"question": f"Who is {n}?", "answers": gold, "own": n} for n, gold in enumerate(golds)]
    whole = Dataset.from_list(records)
    read = [load_rows(write_jsonl(tmp_path / "x.jsonl", records)), canonical_rows(whole.skip(1))]
    for rows in (*read, canonical_rows(whole), canonical_rows(whole.to_iterable_dataset())):
        assert [(row["own"], row["answers"]) for row in rows] == [(1, ["Eve"]), (3, ["Bo"]), (4, ["Nan"])]
    assert "Left out: 2 rows where the gold answer is a printed blank" in caplog.text
    assert [v.outcome for v in graded(AnswerGrader(ExactJudge()), "Who?", ["nan"], ["nan", "Eve"])] == ["unjudged"] * 2


REFUSALS = [
    "I don't know",
    "i dont know.",
    "I DON’T KNOW",
    "Don't know",
    "No idea",
    "Sorry, I can't answer that.",
    "Not enough information",
    "The passage does not say.",
    "It is not mentioned in the text.",
    "I'm sorry, but I do not have enough information in the provided documents to answer this question.",
]
ANSWERS = ["Not allowed", "Not covered", "No documents are needed.", "unknown", "I", "No One Knows", "I know you"]


def test_a_refusal_as_the_gold_answer_means_that_there_is_none():
    rows = canonical_rows(Dataset.from_list([{"question": "Who?", "answer": gold} for gold in REFUSALS + ANSWERS]))
    assert list(rows["answers"]) == [[]] * len(REFUSALS) + [[gold] for gold in ANSWERS]


def test_the_set_refusal_is_never_correct():
    grader = AnswerGrader(ExactJudge(), abstention_text="Keine Ahnung")
    assert graded(grader, "Who?", ["keine Ahnung"], ["Keine Ahnung."])[0].outcome == "abstention"


@pytest.mark.parametrize("is_released", [True, False])
def test_a_run_resumes_on_the_rows_that_it_began_with(cli, tiny_model, tmp_path, is_released):
    records = [row | {"split": ("train", "test")[n % 4 == 3]} for n, row in enumerate(demo_dataset(12))]
    records[0]["answers"], records[1]["answers"] = ["nan"], ["I don't know"]
    flags = {"model_name_or_path": tiny_model, "dataset_name": write_jsonl(tmp_path / "rows.jsonl", records)}
    command = "train sft --max_steps 2 --save_steps 1 --per_device_train_batch_size 4 --learning_rate 0.01"
    with migrations._released_reading() if is_released else nullcontext():
        assert run(cli, command, output_dir=tmp_path / "whole", **flags)[0] == 0
    flags["resume_from_checkpoint"] = tmp_path / "whole/checkpoint-1"
    status, _, error = run(cli, command, output_dir=tmp_path / "resumed", **flags)
    assert status == 0, error
    whole, resumed = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "resumed"))
    record = json.loads((tmp_path / "resumed/truthful_trl.json").read_text())
    assert whole == resumed and len(record["training_data"]["row_hashes"].split()) == (12 if is_released else 8)
