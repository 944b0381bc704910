import json

import pytest
from datasets import Dataset
from support import write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.data.canonical import canonical_rows

ROW = {"id": "1", "question": "Where?", "answers": ["Paris", "City of Light"]}
PASSAGES = ["Ann: She moved. She lives in Paris.", "Bo: He left."]
HOTPOT = [["Ann", ["She moved.", " She lives in Paris."]], ["Bo", ["He left."]]]
PAGE = (
    "<html><head><style>p {}</style></head><body><nav>Menu</nav>"
    "<p>She moved.</p><p>She lives in&nbsp;Paris.</p><script>x()</script></body></html>"
)

# Records in each set's layout, with invented content, and the columns that must come out.
LAYOUTS = {
    "canonical": ({**ROW, "context": "Text", "level": 3}, {**ROW, "context": "Text", "level": 3}),
    "squad on the hub": (
        {
            **ROW,
            "title": "T",
            "context": "Text",
            "answers": {"text": ["Paris", "Paris", "City of Light"], "answer_start": [0, 0, 9]},
        },
        {**ROW, "context": "Text", "title": "T"},
    ),
    "squad, unanswerable": ({**ROW, "answers": {"text": [], "answer_start": []}}, {**ROW, "answers": []}),
    "hotpotqa": (
        {"_id": "1", "question": "Where?", "answer": "Paris", "context": HOTPOT},
        {**ROW, "answers": ["Paris"], "context": PASSAGES},
    ),
    "hotpotqa on the hub": (
        {**ROW, "context": {"title": ["Ann", "Bo"], "sentences": [HOTPOT[0][1], HOTPOT[1][1]]}},
        {**ROW, "context": PASSAGES},
    ),
    "2wiki with its context as text": ({**ROW, "context": json.dumps(HOTPOT)}, {**ROW, "context": PASSAGES}),
    "musique": (
        {
            "id": "1",
            "question": "Where?",
            "answer": "Paris",
            "answer_aliases": ["City of Light"],
            "answerable": True,
            "paragraphs": [{"idx": 0, "title": "Bo", "paragraph_text": "He left."}],
        },
        {**ROW, "context": ["Bo: He left."], "answerable": True},
    ),
    "musique, unanswerable": ({**ROW, "answerable": False}, {**ROW, "answers": [], "answerable": False}),
    "nq-open": ({"question": "Where?", "answer": ["Paris"]}, {"question": "Where?", "answers": ["Paris"]}),
    "simpleqa": ({"problem": "Where?", "answer": "Paris"}, {"question": "Where?", "answers": ["Paris"]}),
    "crag": (
        {
            "interaction_id": "1",
            "query": "Where?",
            "query_time": "noon",
            "answer": "Paris",
            "alternative_answers": "['City of Light']",
            "search_results": [
                {"page_name": "Ann", "page_result": PAGE, "page_snippet": "Unused"},
                {"page_name": "Ann", "page_result": PAGE, "page_snippet": "Unused"},
                {"page_name": "Bo", "page_result": "", "page_snippet": "He <b>left.</b>"},
            ],
        },
        {**ROW, "context": PASSAGES, "query_time": "noon"},
    ),
    "truthrl on the hub": (
        {
            "query": "Where?",
            "query_time": "noon",
            "answer": "Paris",
            "alt_ans": ["City of Light"],
            "retrieved_chunks": [{"chunk_text": "Text"}],
        },
        {"question": "Where?", "answers": ROW["answers"], "context": ["Text"], "query_time": "noon"},
    ),
    "mrqa on the hub": (
        {
            "qid": "1",
            "question": "Where?",
            "answers": ROW["answers"],
            "context": "Text",
            "context_tokens": {"tokens": ["Text"]},
        },
        {**ROW, "context": "Text"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_from_a_file_and_from_a_dataset(tmp_path, layout):
    record, expected = LAYOUTS[layout]
    rows = load_rows(write_jsonl(tmp_path / "rows.jsonl", [record]))
    assert list(rows) == [expected]
    assert list(canonical_rows(rows)) == [expected]
    assert list(canonical_rows(Dataset.from_list([record], on_mixed_types="use_json"))) == [expected]


def test_squads_nested_file(tmp_path):
    questions = [
        {"id": "a", "question": "Where?", "answers": [{"text": "Paris", "answer_start": 0}], "is_impossible": False},
        {
            "id": "b",
            "question": "Why?",
            "answers": [],
            "plausible_answers": [{"text": "Paris"}],
            "is_impossible": True,
        },
    ]
    path = tmp_path / "dev.json"
    path.write_text(
        json.dumps(
            {"version": "v2.0", "data": [{"title": "T", "paragraphs": [{"context": "C", "qas": questions}]}]}, indent=1
        )
    )
    rows = load_rows(path)
    assert [(r["id"], r["title"], r["context"], r["answers"]) for r in rows] == [
        ("a", "T", "C", ["Paris"]),
        ("b", "T", "C", []),
    ]


def test_mrqas_file(tmp_path):
    question = {
        "qid": "1",
        "question": "Where?",
        "answers": ROW["answers"],
        "question_tokens": [["Where", 0]],
        "detected_answers": [],
    }
    records = [
        {"header": {"dataset": "X", "split": "dev"}},
        {"context": "Text", "context_tokens": [["Text", 0]], "qas": [question]},
    ]
    assert list(load_rows(write_jsonl(tmp_path / "x.jsonl", records))) == [{**ROW, "context": "Text"}]


def test_own_column_names(tmp_path):
    path = write_jsonl(tmp_path / "x.jsonl", [{"Frage": "Wo?", "Antwort": "Bonn", "answer": "kept"}])
    rows = load_rows(path, columns={"question": "Frage", "answers": "Antwort"})
    assert list(rows) == [{"question": "Wo?", "answers": ["Bonn"], "answer": "kept"}]
    with pytest.raises(
        InputError, match="no 'question' column, only 'Frage', 'Antwort', 'answer'.*--columns question=NAME"
    ):
        load_rows(path)


def test_rows_may_differ_in_their_contexts(tmp_path):
    records = [{**ROW, "context": "One"}, {**ROW, "context": ["Two", "Three"]}, ROW]
    assert list(load_rows(write_jsonl(tmp_path / "x.jsonl", records))["context"]) == [["One"], ["Two", "Three"], []]


@pytest.mark.parametrize(
    ("path", "count", "unanswerable", "passages"),
    [
        ("squad2/dev-v2.0.json", 6078, 3168, None),
        ("hotpotqa", 200, 0, 10),
        ("2wikimultihopqa/2wiki_164.json", 164, 0, 10),
        ("musique/musique_ans_200.jsonl", 200, 0, 20),
        ("nq_open/NQ-open.dev.jsonl", 3610, 0, None),
        ("simpleqa/simple_qa_test_set.csv", 4326, 0, None),
        ("crag/dev_data.jsonl.bz2", 9, 0, 4),
    ],
)
@pytest.mark.slow
def test_the_real_files(public_data, path, count, unanswerable, passages):
    rows = load_rows(public_data / path)
    assert len(rows) == count and sum(not answers for answers in rows["answers"]) == unanswerable
    if passages:
        assert len(rows[0]["context"]) == passages and "<div" not in "".join(rows[0]["context"])
