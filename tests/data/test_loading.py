import gzip

import datasets
import pytest
from datasets import Dataset, DatasetDict
from support import demo_dataset, write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.data.selection import fingerprint, subsample
from truthful_trl.data.splits import hold_out

TABLE = 'question,answer\n"Which agent, René?",007\nWhich code?,NA\nWhich version?,1.10\nWhen?,1972-12-14\nWhy?,[]\n'
ANSWERS = [["007"], ["NA"], ["1.10"], ["1972-12-14"], []]
FILES = {
    "plain.csv": TABLE.encode(),
    "bom-crlf.csv": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.csv": TABLE.encode("utf-16"),
    "windows.csv": TABLE.encode("cp1252"),
    "semicolons.csv": TABLE.replace(",", ";").replace("agent;", "agent,").encode(),
    "tabs.tsv": TABLE.replace(",", "\t").replace("agent\t", "agent,").encode(),
    "titled.csv": ("My questions,\n\n" + TABLE.replace("question,answer", " Question , ANSWER") + ",\n").encode(),
    "packed.csv.gz": gzip.compress(TABLE.encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_tables_keep_answers_as_typed(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    rows = load_rows(tmp_path / name)
    assert rows[0]["question"] == "Which agent, René?" and list(rows["answers"]) == ANSWERS


def test_json_numbers_stay_as_typed(tmp_path):
    (tmp_path / "x.json").write_text('[{"id": 7, "question": "Q", "answers": [1.10, 5], "weight": 0.5}]')
    assert list(load_rows(tmp_path / "x.json")) == [
        {"id": "7", "question": "Q", "answers": ["1.10", "5"], "weight": 0.5}
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.jsonl", "", "has no rows"),
        ("x.json", "[]", "has no rows"),
        ("x.csv", "question,answer\n", "has no rows"),
        ("x.csv", "question,answer\nQ,A\nWhy?,\n", r"line 3, column 'answer': it is empty. Write \[\]"),
        ("x.csv", "question,answer\n,A\n", "line 2, column 'question': it is empty"),
        ("x.csv", "question,answer\nQ,Paris, France\n", "line 2: 3 cells under 2"),
        ("x.csv", 'question,answer\n"Q,A\nR,B\n', "line 2: a quote is not closed"),
        ("x.jsonl", '{"question": "Q", "answers": ["A"]}\n{"question": \n', "line 2: not valid JSON"),
        ("x.jsonl", '{"question": "Q", "answers": null}\n', "line 1, column 'answers': it is empty"),
        ("x.jsonl", '{"question": "Q", "answers": [{"a": 1}]}\n', "expected text"),
        ("x.jsonl", '{"question": "Q", "answers": ["A"], "out_of_knowledge": "maybe"}\n', "expected true or false"),
        ("x.csv", 'question,answer\nRange?,"[-1, 1]"\n', "one answer or several"),
        ("x.json", '["just", "strings"]', "expected an object"),
        ("x.jsonl.gz", "not gzip", "Cannot read"),
        ("x.parquet", "not parquet", "Cannot read"),
        ("x.docx", "", "Cannot read"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message) as error:
        load_rows(tmp_path / name)
    assert name in str(error.value)


def test_folders_parquet_and_splits(tmp_path):
    train, test = demo_dataset(6), demo_dataset(4, "test")
    DatasetDict(train=train, validation=test).save_to_disk(tmp_path / "saved")
    (tmp_path / "files").mkdir()
    train.to_parquet(tmp_path / "files" / "train-00000-of-00001.parquet")
    write_jsonl(tmp_path / "files" / "dev.jsonl", test)
    for folder in (tmp_path / "saved", tmp_path / "files"):
        assert list(load_rows(folder)) == list(train)
        assert list(load_rows(folder, held_out=True)) == list(load_rows(folder, "validation")) == list(test)
        with pytest.raises(InputError, match="no split 'test'"):
            load_rows(folder, "test")


def test_a_files_own_name_decides_its_split(tmp_path):
    (tmp_path / "train_test_split").mkdir()
    for name, size in (("train", 6), ("held_out", 2), ("dev", 4)):
        write_jsonl(tmp_path / "train_test_split" / f"{name}.jsonl", demo_dataset(size))
    assert [len(load_rows(tmp_path, split)) for split in ("train", "test", "dev")] == [6, 2, 4]


def test_tab_separated_text_may_have_no_quoting(tmp_path):
    (tmp_path / "x.tsv").write_text('question\tanswer\n"Jaws" is by whom?\tSpielberg\n')
    assert load_rows(tmp_path / "x.tsv")[0]["question"] == '"Jaws" is by whom?'


def test_a_hub_id_goes_to_load_dataset(monkeypatch):
    def load_dataset(name, config):
        if (name, config) != ("org/set", "distractor"):
            raise FileNotFoundError("no such set\nRequest id: 1")
        return DatasetDict(test=Dataset.from_list([{"query": "Q", "answer": "A"}]))

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    assert list(load_rows("org/set", config="distractor")) == [{"question": "Q", "answers": ["A"]}]
    with pytest.raises(InputError, match=r"did not load from the Hub: no such set\.$"):
        load_rows("org/other")
    with pytest.raises(InputError, match="no file or folder data/missing.jsonl"):
        load_rows("data/missing.jsonl")


def test_held_out_groups_are_whole_and_do_not_depend_on_order():
    rows = demo_dataset(40).add_column("title", [f"article {n % 8}" for n in range(40)])
    kept, held = hold_out(rows, 0.25)
    assert (len(kept), len(held)) == (30, 10) and not set(kept["title"]) & set(held["title"])
    assert set(hold_out(rows.shuffle(seed=1), 0.25)[1]["id"]) == set(held["id"])


def test_the_fingerprint_follows_the_content_alone():
    rows = demo_dataset(10)
    assert fingerprint(subsample(rows, 5)) == fingerprint(subsample(rows.remove_columns("id"), 5)) != fingerprint(rows)


@pytest.mark.parametrize(
    ("codec", "text"),
    [("cp1251", "Где магазин?"), ("cp1253", "Πού είναι;"), ("shift_jis", "店はどこですか"), ("gbk", "商店在哪里")],
)
def test_a_file_in_another_scripts_old_encoding_is_refused(tmp_path, codec, text):
    (tmp_path / "rows.csv").write_bytes(f"question,answer\n{text},1\n".encode(codec))
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        load_rows(tmp_path / "rows.csv")


def test_western_accents_and_rules_are_no_other_script(tmp_path):
    question = "«Été» créée à 5 € ————?"
    (tmp_path / "rows.csv").write_bytes(f"question,answer\n{question},1\n".encode("cp1252"))
    assert load_rows(tmp_path / "rows.csv")[0]["question"] == question
