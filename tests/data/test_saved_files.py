"""Files as people and programs save them give the rows of a clean file."""

import bz2
import gzip
import json
import lzma
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from datasets import Dataset
from stand_ins import RUBRIC_ROW, SPAN_ROW
from support import write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.workflows.rows import guess_method

ROWS = [
    {"question": "Which agent, René?", "answers": ["007"]},
    {"question": "Which code?", "answers": ["NA", "N/A"]},
    {"question": "Which version?", "answers": ["1.10"]},
    {"question": "Why?", "answers": []},
]
CELLS = [[ROWS[0]["question"], "007"], ["Which code?", '["NA", "N/A"]'], ["Which version?", "1.10"], ["Why?", "[]"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def zipped(path, data):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(path.stem, data)


WRITERS = {
    ".csv": lambda path: pd.DataFrame(CELLS, columns=["question", "answer"]).to_csv(path, index=False),
    ".tsv": lambda path: pd.DataFrame(ROWS).to_csv(path, sep="\t"),
    ".xlsx": lambda path: workbook(
        path, Notes=[["Read me"]], Data=[["Quiz"], [], [" Question", "ANSWER"], [], *CELLS]
    ),
    ".json": lambda path: path.write_text(json.dumps(ROWS, indent=1)),
    ".jsonl": lambda path: write_jsonl(path, ROWS),
    ".parquet": lambda path: pd.DataFrame(ROWS).to_parquet(path),
}
PACKERS = {
    "": lambda path, data: None,
    ".gz": lambda path, data: path.write_bytes(gzip.compress(data)),
    ".bz2": lambda path, data: path.write_bytes(bz2.compress(data)),
    ".xz": lambda path, data: path.write_bytes(lzma.compress(data)),
    ".zst": lambda path, data: path.write_bytes(pyarrow.compress(data, "zstd", asbytes=True)),
    ".zip": zipped,
}


def read(path, *args, **options):
    return load_rows(path, *args, **options).select_columns(["question", "answers"]).to_list()


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_with_each_compression(tmp_path, kind, packing):
    WRITERS[kind](tmp_path / f"x{kind}")
    PACKERS[packing](tmp_path / f"x{kind}{packing}", (tmp_path / f"x{kind}").read_bytes())
    assert read(tmp_path / f"x{kind}{packing}") == ROWS


@pytest.mark.parametrize(
    "document",
    [
        {"id": "quiz", "version": 2, "authors": [{"name": "x"}], "questions": ROWS},
        {"result": {"count": 4, "items": ROWS}},
        {"examples": ROWS},
        {"data": ROWS},
        {f"q{number}": row for number, row in enumerate(ROWS)},
        Dataset.from_list(ROWS).to_dict(),
        *(json.loads(pd.DataFrame(ROWS).to_json(orient=orient)) for orient in ("columns", "index", "split", "table")),
    ],
)
def test_records_inside_one_json_object_are_found(tmp_path, document):
    (tmp_path / "x.json").write_text(json.dumps(document))
    assert read(tmp_path / "x.json") == read(tmp_path) == ROWS


@pytest.mark.parametrize(("method", "row"), [("sopo", SPAN_ROW), ("rubric", RUBRIC_ROW)])
def test_other_methods_rows_are_found_under_a_key_too(tmp_path, method, row):
    (tmp_path / "x.json").write_text(json.dumps({"rows": [row, row]}))
    assert load_rows(tmp_path / "x.json", method=method).to_list() == [row, row]
    assert guess_method(tmp_path / "x.json", None, None) == method


@pytest.mark.parametrize("kind", ["json", "xlsx"])
def test_several_keys_or_sheets_are_splits_or_need_a_choice(tmp_path, kind):
    def write(first, second):
        path, header = tmp_path / f"x.{kind}", ["question", "answer"]
        if kind == "json":
            path.write_text(json.dumps({first: ROWS[:2], second: ROWS[2:]}))
        else:
            workbook(path, **{first: [header, *CELLS[:2]], second: [header, *CELLS[2:]]})
        return path

    path = write("Train", "dev")
    assert read(path) == ROWS[:2] and read(path, held_out=True) == read(path, "validation") == ROWS[2:]
    path = write("May", "June")
    with pytest.raises(InputError, match="several places: May, June. Pick one with --dataset_config"):
        read(path)
    assert read(path, config="June") == ROWS[2:]


@pytest.mark.parametrize(
    "cell",
    [
        "['Paris', \"l'Île\"]",
        str(np.array(["Paris", "l'Île"], dtype=object)),
        "['Paris'\n \"l'Île\"]",
        "[“Paris”, “l'Île”]",
        str({"text": np.array(["Paris", "l'Île"], dtype=object), "answer_start": np.array([1, 5], dtype="int32")}),
        json.dumps({"value": "Paris", "aliases": ["Paris", "l'Île"]}),
    ],
)
def test_a_list_written_as_text(tmp_path, cell):
    pd.DataFrame([{"question": "Q", "answer": cell}]).to_csv(tmp_path / "x.csv")
    assert read(tmp_path / "x.csv")[0]["answers"] == ["Paris", "l'Île"]


@pytest.mark.parametrize(
    "names",
    [("Question Text", "Gold Answer", "Document"), ("user_input", "ground_truth", "retrieved_contexts")]
    + [("question", "correct_answer", "support"), ("question", "right_answer", "knowledge")],
)
def test_usual_column_names(tmp_path, names):
    write_jsonl(tmp_path / "x.jsonl", [dict(zip(names, "QAC", strict=True))])
    assert load_rows(tmp_path / "x.jsonl").to_list() == [{"question": "Q", "context": "C", "answers": ["A"]}]


def test_a_sheets_cells_are_read_as_they_are_shown(tmp_path):
    values = [(7, "000", "007"), (1.1, "0.00", "1.10"), (1984, "General", "1984"), (0.1 + 0.2, "General", "0.3")]
    values += [(0.25, "0%", "25%"), (12345, "#,##0", "12,345"), (datetime(1972, 12, 14), "d-mmm-yy", "1972-12-14")]
    book = workbook(tmp_path / "x.xlsx", Data=[["question", "answer", "context"], *(["Q", v] for v, _, _ in values)])
    sheet = book["Data"]
    for number, (_, number_format, _) in enumerate(values, start=2):
        sheet.cell(number, 2).number_format = number_format
    sheet["C2"] = "One passage."
    sheet.merge_cells("C2:C4")
    sheet["XFD1048576"].number_format = "0"  # a stray style in the last cell
    book.save(tmp_path / "x.xlsx")
    rows = load_rows(tmp_path / "x.xlsx")
    assert list(rows["answers"]) == [[shown] for _, _, shown in values]
    assert list(rows["context"]) == ["One passage."] * 3 + [""] * 4


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (None, "x.xlsx, sheet 'Data', row 2, column 'answer': it is empty"),
        ("#DIV/0!", "cell B2: it holds the error"),
        ("=1+1", "cell B2: the formula has no saved result"),
        ("[Paris, Lyon]", "row 2, column 'answer': .* is not a list that can be read"),
        ('["Paris", "Lyon"', "is not a list that can be read"),
    ],
)
def test_a_doubtful_cell_is_refused(tmp_path, cell, message):
    workbook(tmp_path / "x.xlsx", Data=[["question", "answer"], ["Q", cell]])
    with pytest.raises(InputError, match=message):
        load_rows(tmp_path / "x.xlsx")


def test_two_columns_that_may_be_the_gold_answers_need_a_choice(tmp_path):
    (tmp_path / "x.csv").write_text("question,answer,ground_truth\nQ,a model's,gold\n")
    with pytest.raises(InputError, match="line 2: both 'answer' and 'ground_truth'"):
        load_rows(tmp_path / "x.csv")
    assert read(tmp_path / "x.csv", columns={"answers": "ground_truth"})[0]["answers"] == ["gold"]


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    (tmp_path / "x.jsonl").write_text(f'{{"question": "Q", "answer": "A", "more": {"[" * depth}1{"]" * depth}}}')
    with pytest.raises(InputError, match="x.jsonl, line 1: .* limit of 100 levels"):
        load_rows(tmp_path / "x.jsonl")


@pytest.mark.parametrize("name", ["x.jsonl.gz", "x.csv.gz", "x.json.gz"])
def test_an_endless_record_is_refused(tmp_path, name):
    text = gzip.compress(b'{"answer": "A", "question": "') + gzip.compress(b"x" * 10**6) * 101 + gzip.compress(b'"}')
    (tmp_path / name).write_bytes(text)
    with pytest.raises(InputError, match=f"{name}, line 1: the record is over the limit of 100,000,000"):
        load_rows(tmp_path / name)


def test_a_stray_byte_in_utf8_is_refused_and_does_not_garble_the_rest(tmp_path):
    (tmp_path / "x.csv").write_bytes("question,answer\nWhere?,Zürich\n".encode() + b"Who\x92s there?,Bo\n")
    with pytest.raises(InputError, match="x.csv, line 3: a byte is not UTF-8"):
        load_rows(tmp_path / "x.csv")


def test_a_tsv_with_bare_and_proper_quotes(tmp_path):
    lines = ["question\tanswer", 'Who?\t"Weird Al" Yankovic', 'Which?\t"[""a"", ""b""]"', "What?\t['007', 1.10]"]
    (tmp_path / "x.tsv").write_text("\n".join(lines))
    assert list(load_rows(tmp_path / "x.tsv")["answers"]) == [['"Weird Al" Yankovic'], ["a", "b"], ["007", "1.10"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_damaged_file_with_a_byte_order_mark_is_refused(tmp_path, encoding):
    (path := tmp_path / "rows.csv").write_bytes(
        "context,question,answer\nIn Leeds.,Where?,Leeds".encode(encoding) + b"\xe9"
    )
    with pytest.raises(InputError, match="rows.csv"):
        load_rows(path)
