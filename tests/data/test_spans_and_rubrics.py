import json

import pytest
from datasets import Dataset
from stand_ins import RESPONSE, SPAN_ROW
from support import write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.core.registry import method_spec
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.splits import hold_out
from truthful_trl.workflows.rows import guess_method

PARIS = {"start": 13, "end": 18}
LABEL = {**PARIS, "text": "Paris", "label_type": "Evident Conflict"}


def read(tmp_path, method, *records, **options):
    """The rows of a file, which a `Dataset` of the same records must give too."""
    rows = list(load_rows(write_jsonl(tmp_path / "rows.jsonl", records), method=method, **options))
    if not options:
        dataset = canonical_rows(
            Dataset.from_list(list(records), on_mixed_types="use_json"), method_spec(method).schema
        )
        assert list(dataset) == rows == list(canonical_rows(dataset, method_spec(method).schema))
    return rows


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"context": "C", "response": RESPONSE, "spans": json.dumps([[13, 18]])}, {}),
        (
            {
                "source_id": 7,
                "source": {"question": "Q", "passages": "C"},
                "responses": [{"response": RESPONSE, "labels": [LABEL]}],
            },
            {"id": "7-0", "source_id": "7", "task": "qa", "question": "Q"},
        ),
        (
            {"prompt": "C", "answer": RESPONSE, "labels": [{**PARIS, "label": "x"}], "task_type": "Summary"},
            {"task": "summary"},
        ),
        (
            {
                "id": "m",
                "model_input": "Q",
                "model_output_text": RESPONSE,
                "hard_labels": [[13, 18]],
                "soft_labels": [],
            },
            {"id": "m", "question": "Q", "context": ""},
        ),
    ],
    ids=["canonical", "grouped RAGTruth", "LettuceDetect", "Mu-SHROOM"],
)
def test_span_layouts(tmp_path, record, expected):
    assert read(tmp_path, "sopo", record) == [{"context": "C", "response": RESPONSE, "spans": [PARIS], **expected}]
    assert guess_method(tmp_path / "rows.jsonl", None, None) == "sopo"


def test_a_response_keeps_its_leading_space(tmp_path):
    (row,) = read(
        tmp_path, "sopo", {"context": "C", "response": "  ab ", "spans": [{"start": 2, "end": 3, "text": "a"}]}
    )
    assert row["response"] == "  ab "


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([{"start": 30, "end": 99}], "not within the response's 34 characters"),
        ([{"start": -1, "end": 3}], "not within"),
        ([{"start": 5, "end": 3}], "not within"),
        ([{**PARIS, "text": "Leeds"}], "quotes 'Leeds', but the response has 'Paris'"),
        ([{"start": 1.5, "end": 3}], "whole numbers"),
        (None, r"Write \[\] for none"),
    ],
)
def test_bad_offsets_are_refused_with_the_rows_id(tmp_path, spans, message):
    with pytest.raises(InputError, match=rf"line 2 \(id r2\).*{message}"):
        read(tmp_path, "sopo", SPAN_ROW, {**SPAN_ROW, "id": "r2", "spans": spans})


def test_ragtruths_two_files_with_splits_and_filters(tmp_path):
    sources = [
        {"source_id": "1", "source_info": "News.", "prompt": "Sum up."},
        {"source_id": "2", "source_info": {"a": 1}},
    ]
    write_jsonl(tmp_path / "source_info.jsonl", sources)
    labels = [LABEL, {"start": 0, "end": 3, "implicit_true": True}]
    responses = [
        {"id": str(n), "source_id": source, "response": RESPONSE, "labels": labels, "split": split, "quality": quality}
        for n, (source, split, quality) in enumerate(
            [("1", "train", "good"), ("2", "train", "truncated"), ("1", "test", "good")]
        )
    ]
    write_jsonl(tmp_path / "response.jsonl", responses)

    def ids(*args, **options):
        return list(load_rows(*args, method="sopo", **options)["id"])

    assert ids(tmp_path) == ids(tmp_path / "response.jsonl") == ["0", "1"] and ids(tmp_path, held_out=True) == ["2"]
    assert ids(tmp_path, good_quality_only=True) == ["0"] and ids(tmp_path, tasks=["Data2txt"]) == ["1"]
    rows = load_rows(tmp_path, method="sopo", drop_implicit_true=True)
    assert list(rows["spans"]) == [[PARIS]] * 2 and list(rows["context"]) == ["News.", "a: 1"]
    assert "prompt" not in rows.column_names
    write_jsonl(tmp_path / "source_info.jsonl", sources[:1])
    with pytest.raises(InputError, match="line 2: its source, '2', is not in source_info.jsonl"):
        ids(tmp_path)


def point(text, required=True, **weight):
    return {"text": text, "required": required, **weight}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"question": "Q", "rubric": ["A", {"text": "B", "required": False}]},
            {"rubric": [point("A"), point("B", False)]},
        ),
        ({"question": "Q", "claims": ["A"], "answer": "Long."}, {"rubric": [point("A")], "answer": "Long."}),
        (
            {
                "qid": 1,
                "query": "Q",
                "nuggets": [{"text": "A", "importance": "vital"}, {"text": "B", "importance": "okay"}],
            },
            {"id": "1", "rubric": [point("A"), point("B", False)]},
        ),
        (
            {
                "input": "Q",
                "passages": [{"title": "T", "text": "A B"}],
                "output": [{"answer": "So.", "selected_sentences": ["A"]}],
            },
            {"context": ["T: A B"], "rubric": [point("A")], "answer": "So."},
        ),
        (
            {
                "prompt": [{"role": "user", "content": "Q"}],
                "rubrics": [{"criterion": "A", "points": 5}, {"criterion": "B", "points": -3}],
            },
            {
                "prompt": [{"role": "user", "content": "Q"}],
                "rubric": [point("A", weight=5), point("B", False, weight=-3)],
            },
        ),
        (
            {"system_instruction": "S", "user_request": "Q", "context_document": "C"},
            {"context": "C", "system_instruction": "S"},
        ),
        ({"prompt": "Q"}, {}),
    ],
    ids=["canonical", "ALCE", "TREC RAG", "CLAP NQ", "HealthBench", "FACTS Grounding", "LongFact"],
)
def test_rubric_layouts(tmp_path, record, expected):
    assert read(tmp_path, "rubric", record) == [{"question": "Q", **expected}]


def test_trec_nuggets_keep_the_splits_of_their_files(tmp_path):
    (tmp_path / "topics.tsv").write_text("1\tSeen?\n2\tUnseen?\n")
    for split, topic in (("train", 1), ("test", 2)):
        record = {"qid": topic, "nuggets": [{"text": "A", "importance": "vital"}]}
        write_jsonl(tmp_path / f"{split}.nuggets.jsonl", [record])
    assert list(load_rows(tmp_path, method="rubric")["question"]) == ["Seen?"]
    assert list(load_rows(tmp_path, "test", method="rubric")["question"]) == ["Unseen?"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rubric": [{"required": True}]}, "no `text`"),
        ({"rubric": [{"text": "A", "weight": "much"}]}, "must be a number"),
        ({"rubric": [{"text": "A", "required": "perhaps"}]}, "true or false"),
        ({"rubric": ["A"], "format_version": 2}, "newer truthful_trl"),
    ],
)
def test_bad_rubrics(tmp_path, fields, message):
    with pytest.raises(InputError, match=f"line 1.*{message}"):
        read(tmp_path, "rubric", {"question": "Q", **fields})


@pytest.mark.parametrize(
    ("path", "method", "count", "column", "filled"),
    [
        ("mushroom", "sopo", 50, "spans", 48),
        ("ragtruth/ragtruth_qa.jsonl", "sopo", 817, "spans", 259),
        ("clapnq", "rubric", 600, "rubric", 300),
        ("alce_eli5", "rubric", 1000, "rubric", 1000),
        ("trec_rag", "rubric", 22, "rubric", 22),
        ("hotpotqa", "faithrl", 200, "context", 200),
    ],
)
def test_the_real_files(public_data, path, method, count, column, filled):
    rows = load_rows(public_data / path, method=method)
    assert (len(rows), sum(map(bool, rows[column]))) == (count, filled)


def test_ragtruth_is_split_by_source(public_data):
    kept, held = hold_out(load_rows(public_data / "ragtruth_two_file", method="sopo"), 0.3)
    assert len(kept) + len(held) == 373 and not set(kept["source_id"]) & set(held["source_id"])
