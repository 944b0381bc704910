"""Rows with invented content, in the fields and types that each set's maker or Hub loader gives."""

import json

import pytest
from datasets import Dataset
from support import write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.labelled import load_support_rows

Q = {"question": "Who built the mill?"}
TURNS = [
    ("d#0", "What did she build?", ["a mill", "a mill in Orla"]),
    ("d#1", "When?", ["CANNOTANSWER"]),
    ("d#2", "Where?", ["Orla"]),
]
TOPIC = {"section_title": "Work", "background": "Eve was a miller."}
SECTION = "She built a mill in Orla. CANNOTANSWER"


def quac_file(tmp_path):
    qas = [
        {"id": id_, "question": question, "answers": spans, "orig_answer": spans[0], "followup": "y", "yesno": "x"}
        for id_, question, golds in TURNS
        for spans in [[{"text": gold, "answer_start": SECTION.index(gold)} for gold in golds]]
    ]
    article = {"title": "Eve", **TOPIC, "paragraphs": [{"id": "d", "context": SECTION, "qas": qas}]}
    return load_rows(write_jsonl(tmp_path / "val_v0.2.json", [{"data": [article]}]))


def quac_on_the_hub(tmp_path):
    ids, questions, golds = map(list, zip(*TURNS, strict=True))
    row = {"dialogue_id": "d", "wikipedia_page_title": "Eve", **TOPIC, "context": SECTION}
    row |= {"turn_ids": ids, "questions": questions, "followups": [0] * 3, "yesnos": [2] * 3}
    row["answers"] = {"texts": golds, "answer_starts": [[0] * len(texts) for texts in golds]}
    row["orig_answers"] = {"texts": [texts[0] for texts in golds], "answer_starts": [0] * 3}
    return canonical_rows(Dataset.from_list([row]))


@pytest.mark.parametrize("read", [quac_file, quac_on_the_hub])
def test_a_quac_question_comes_with_its_topic_and_the_turns_before_it(tmp_path, read):
    rows = read(tmp_path)
    topic, section = "Eve: Eve was a miller.", "Work: She built a mill in Orla."
    earlier = "The conversation so far: Q: What did she build? A: a mill Q: When? A: (no answer)"
    assert list(rows["answers"]) == [["a mill", "a mill in Orla"], [], ["Orla"]]
    assert rows[0]["context"] == [topic, section]
    assert rows[2] == {
        "id": "d#2",
        "question": "Where?",
        "context": [topic, earlier, section],
        "answers": ["Orla"],
        "title": "Eve",
    }
    assert list(canonical_rows(rows)) == list(rows)


@pytest.mark.parametrize("golds", [[[], ["Eve"]], [["Eve"], []]])
def test_an_empty_list_among_ms_marcos_answers_means_none(tmp_path, golds):
    passages = [{"is_selected": 0, "passage_text": "It is old.", "url": "u"}]
    records = [{"query": "Who?", "answers": gold, "passages": passages, "wellFormedAnswers": []} for gold in golds]
    for rows in (load_rows(write_jsonl(tmp_path / "x.jsonl", records)), canonical_rows(Dataset.from_list(records))):
        assert list(rows["answers"]) == golds


def test_ms_marcos_file_of_columns(tmp_path):
    columns = {
        "query": ["Who?", "Why?"],
        "answers": [["Eve"], ["No Answer Present."]],
        "passages": [[{"is_selected": 0, "passage_text": "It is old.", "url": "u"}]] * 2,
        "wellFormedAnswers": [["Eve did."], "[]"],
    }
    rows = load_rows(write_jsonl(tmp_path / "x.json", [{name: dict(enumerate(c)) for name, c in columns.items()}]))
    assert [(row["answers"], row["context"]) for row in rows] == [(["Eve"], ["It is old."]), ([], ["It is old."])]


def test_triviaqas_own_file_is_refused_for_lack_of_its_pages(tmp_path):
    row = {"Question": "Who?", "QuestionId": "1", "Answer": {"Value": "Eve", "Aliases": []}}
    row["EntityPages"] = [{"Filename": "Mill.txt", "Title": "Mill"}]
    with pytest.raises(InputError, match="only name their pages"):
        load_rows(write_jsonl(tmp_path / "x.json", [{"Data": [row], "Version": 1.0}]))


@pytest.mark.parametrize("flag", [{"should_abstain": False}, {"answerable": True}, {"is_impossible": False}])
@pytest.mark.parametrize("golds", [[], None])
def test_an_answerable_question_with_no_gold_is_not_taken_for_unanswerable(flag, golds):
    with pytest.raises(InputError, match="row 2.*can be answered, but 'reference_answers' has no answer"):
        canonical_rows(Dataset.from_list([Q | flag | {"reference_answers": cell} for cell in (["Eve"], golds)]))


def test_alternative_answers_may_be_numbers():
    row = Q | {"answer": "three", "alt_ans": "[3, 3.50]"}
    assert canonical_rows(Dataset.from_list([row]))[0]["answers"] == ["three", "3", "3.50"]
    with pytest.raises(InputError, match="one answer or several"):
        canonical_rows(Dataset.from_list([row | {"alt_ans": "[1,200]"}]))


def test_gold_answers_that_look_withheld_are_pointed_out(caplog):
    canonical_rows(Dataset.from_list([Q | {"answers": []}] * 10))
    assert "Every question" in caplog.text


def test_alces_documents_are_the_context_for_every_method():
    row = Q | {"answer": "Eve", "docs": [{"id": "1", "title": "Mill", "text": "Eve built it."}]}
    assert canonical_rows(Dataset.from_list([row]))[0]["context"] == ["Mill: Eve built it."]


@pytest.mark.parametrize(("output", "rubric"), [([{"answer": None, "meta": None}], []), ([], None)])
def test_clap_nq_declines_on_a_null_answer_and_not_on_a_withheld_one(tmp_path, output, rubric):
    row = {"id": 1, "input": "Who?", "passages": [{"title": "Mill", "text": "It is old."}], "output": output}
    assert load_rows(write_jsonl(tmp_path / "x.jsonl", [row]), method="rubric")[0].get("rubric") == rubric


def test_a_split_column_divides_a_folder_as_it_does_a_file(tmp_path):
    rows = [{"prompt": "C", "answer": f"For {split}.", "labels": [], "split": split} for split in ("train", "test")]
    (tmp_path / "ragtruth_data.json").write_text(json.dumps(rows))
    assert list(load_rows(tmp_path, method="sopo")["response"]) == ["For train."]
    assert list(load_rows(tmp_path, method="sopo", held_out=True)["response"]) == ["For test."]
    assert list(load_support_rows(str(tmp_path), "test", None, {})["sentence"]) == ["For test."]


ERRORS = [{"error type": "Irrelevant", "start": 0, "end": 10}, {"error type": "Unverifiable", "start": 11, "end": 21}]
TWO = "It is red. It is big."


@pytest.mark.parametrize(
    ("record", "labels"),
    [
        *(
            ({"knowledge": "Mill: Red.", "message": "Hi", "response": TWO, "begin_label": word}, [label])
            for word, label in (("Fully attributable", True), ("Not fully attributable", False), ("Generic", True))
        ),
        ({"doc": "Mill: Red.", "summary": TWO, "original_summary": "Red.", "label": 0, "split": "test"}, [False]),
        ({"dataset": "Wice", "doc": "Mill: Red.", "claim": TWO, "label": 1}, [True]),
        ({"passages": [["Mill", "Red."]], "prediction 1": TWO, "feedback": {"errors": ERRORS}}, [True, False]),
        (
            {
                "query": "Sum up:",
                "context": "Mill: Red.",
                "output": TWO,
                "task_type": "Summary",
                "hallucination_labels": json.dumps([{"start": 17, "end": 20, "text": "big"}]),
                "hallucination_labels_processed": {"evident_conflict": 0, "baseless_info": 1},
            },
            [True, False],
        ),
    ],
    ids=["BEGIN", "BEGIN, false", "BEGIN, generic", "SummEdits", "LLM-AggreFact", "QA-Feedback", "Hub RAGTruth"],
)
def test_support_layouts(tmp_path, record, labels):
    rows = load_support_rows(str(write_jsonl(tmp_path / "x.jsonl", [record])), None, None, {})
    assert (list(rows["label"]), set(rows["context"]), " ".join(rows["sentence"])) == (labels, {"Mill: Red."}, TWO)
