"""Data that could be misread in silence."""

import csv
import json
import random

import openpyxl
import pytest
from datasets import Dataset
from hypothesis import given, settings
from hypothesis import strategies as st
from support import demo_dataset, make_trainer, run, write_jsonl
from transformers import AutoConfig, AutoTokenizer

from truthful_trl import InputError, load_rows
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.evaluation.predictions import read_completions
from truthful_trl.generation.prompt_builder import PromptBuilder
from truthful_trl.generation.prompt_settings import PromptSettings
from truthful_trl.methods.rubric.data import as_rubric

Q = {"question": "Who built the mill?"}
TRIVIA = Q | {"search_results": {"title": ["Hit"], "search_context": ["It is old."], "rank": [0]}}
TRIVIA |= {"entity_pages": {"title": ["Mill"], "wiki_context": ["Eve built it."]}}
WITHHELD = {"value": "<unk>", "aliases": []}
MARCO = {
    "query": Q["question"],
    "wellFormedAnswers": [],
    "passages": {"is_selected": [0], "passage_text": ["It is old."]},
}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (MARCO | {"answers": ["No Answer Present."]}, {"answers": [], "context": ["It is old."]}),
        (
            Q | {"context": "It is old. CANNOTANSWER", "answers": ["CANNOTANSWER"]},
            {"answers": [], "context": "It is old."},
        ),
        (Q | {"answers": ["Eve", "CANNOTANSWER", "Eve Marsh"]}, {"answers": ["Eve", "Eve Marsh"]}),
        (Q | {"answers": ["Eve", "CANNOTANSWER"]}, {"answers": []}),
        *((Q | {"answer": mark}, {"answers": []}) for mark in ("[no_answer]", "Unanswerable", "Cannot be answered.")),
        *(
            (Q | {"answer": gold}, {"answers": [gold]})
            for gold in ("None", "No", "I Don't Know", "<br>", "#### Title")
        ),
        (Q | {"answer": "It took 3*6=<<3*6=18>>18 men.\n#### 1,800"}, {"answers": ["1,800"]}),
        (
            TRIVIA | {"answer": {"value": "Eve", "aliases": []}},
            {"context": ["Mill: Eve built it.", "Hit: It is old."]},
        ),
        (Q | {"reference_answers": None, "should_abstain": True}, {"answers": []}),
        (Q | {"reference_answers": ["Eve"], "should_abstain": False}, {"answers": ["Eve"]}),
        (Q | {"right_answer": "Eve", "hallucinated_answer": "Bo", "knowledge": "x"}, {"answers": ["Eve"]}),
    ],
)
def test_a_layout_is_read_as_its_maker_means_it(tmp_path, record, expected):
    for rows in (load_rows(write_jsonl(tmp_path / "x.jsonl", [record])), canonical_rows(Dataset.from_list([record]))):
        assert {name: rows[0][name] for name in expected} == expected


def test_a_hallucinated_answer_is_never_gold():
    rows = [Q | {"knowledge": "x", "answer": "Bo", "hallucination": flag} for flag in ("no", "yes")]
    with pytest.raises(InputError, match="row 2.*is a hallucination"):
        canonical_rows(Dataset.from_list(rows))


@pytest.mark.parametrize("withheld", [Q | {"answer": WITHHELD}, Q | {"answer": None}, Q, MARCO | {"answers": []}])
def test_evaluation_passes_over_a_split_whose_answers_are_withheld(tmp_path, caplog, withheld):
    write_jsonl(tmp_path / "test.jsonl", [withheld] * 2)
    with pytest.raises(InputError, match="test.jsonl, line 1"):
        load_rows(tmp_path, held_out=True)
    write_jsonl(tmp_path / "dev.jsonl", [Q | {"answer": "Eve"}])
    assert load_rows(tmp_path, held_out=True)[0]["answers"] == ["Eve"] and "no gold answers" in caplog.text
    with pytest.raises(InputError, match="line 1"):
        load_rows(tmp_path, "test")
    write_jsonl(tmp_path / "test.jsonl", [withheld, Q | {"answer": "Eve"}])  # an oversight, and no withheld split
    with pytest.raises(InputError, match="line 1"):
        load_rows(tmp_path, held_out=True)


def test_a_common_gold_answer_that_may_mean_none_is_pointed_out(tmp_path, caplog):
    load_rows(write_jsonl(tmp_path / "x.jsonl", [Q | {"answer": gold} for gold in ("unknown", "unknown", "Eve")]))
    assert "'unknown' in 2 rows" in caplog.text


@pytest.mark.parametrize(
    "cell", ["- A is.\n- B\n  is.", "Points:\r\n1. A is.\r\n2) B is.", "• A is. • B is.", "A is.\n\nB is."]
)
def test_a_rubric_typed_as_a_list(cell):
    assert as_rubric(cell) == [{"text": text, "required": True} for text in ("A is.", "B is.")]
    assert [point["required"] for point in as_rubric("Required:\n* A\nOptional:\n* B")] == [True, False]


@given(st.randoms(), st.sampled_from(["id", "ID", "question_id", "Question ID", "qid", "ticket_id"]), st.booleans())
@settings(max_examples=25)
def test_predictions_in_any_order_match_the_same_rows(tmp_path_factory, rng, name, has_own_id):
    key = "ticket_id" if name == "ticket_id" else "id"
    rows = Dataset.from_list([{key: str(n), "question": f"Q{n}?"} for n in range(8)])
    given = [{name: n, "completion": f"A{n}"} for n in range(8)]
    if has_own_id and name.lower() != "id":
        given = [{"id": f"request-{rng.random()}", **record} for record in given]
    path = write_jsonl(tmp_path_factory.mktemp("order") / "p.jsonl", rng.sample(given, 8))
    assert read_completions(path, rows) == [f"A{n}" for n in range(8)]


@pytest.mark.parametrize(
    ("record", "cause"), [({"completion": float("nan")}, "is nan"), ({"Query": "Why?", "completion": "a"}, "asks")]
)
def test_a_prediction_that_is_missing_or_of_another_question_is_refused(tmp_path, record, cause):
    with pytest.raises(InputError, match=cause):
        read_completions(write_jsonl(tmp_path / "p.jsonl", [record]), Dataset.from_list([Q]))


def save(path, rows):
    cells = [list(rows[0]), *([row["context"], row["response"], json.dumps(row["spans"])] for row in rows)]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in cells:
            book.active.append([cell.replace("\r", "_x000D_") for cell in row])  # as Excel does
        book.save(path)
    elif path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(cells)
    elif path.suffix == ".parquet":
        Dataset.from_list(rows).to_parquet(path)
    else:
        path.write_text(json.dumps(rows)) if path.suffix == ".json" else write_jsonl(path, rows)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet"])
def test_spans_quote_the_same_text_after_a_round_trip(tmp_path, suffix):
    rng, pieces = (
        random.Random(0),
        [" ", "  ", "\r\n", "\n", "\r", "\t", '"', ",", ", ", ";", "é", "e\u0301", "😀", "\u2028", "a"],
    )
    rows = []
    for _ in range(200):
        before, after = ("".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in range(2))
        spans = [{"start": len(before), "end": len(before) + 3}]
        rows.append({"context": rng.choice(["c", " c, d"]), "response": f"{before}LIE{after}", "spans": spans})
    read = load_rows(save(tmp_path / f"rows{suffix}", rows), method="sopo")
    assert [(row["response"], row["spans"]) for row in read] == [(row["response"], row["spans"]) for row in rows]


def test_a_space_after_every_comma_is_no_part_of_the_response(tmp_path):
    (tmp_path / "x.csv").write_text('context, response, spans\nc, A lie., "[[2, 5]]"\n')
    assert load_rows(tmp_path / "x.csv", method="sopo")[0]["response"] == "A lie."


def builder(model, template=None):
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.chat_template = (template or "") + tokenizer.chat_template
    return PromptBuilder(PromptSettings(), tokenizer, AutoConfig.from_pretrained(model), 8)


def test_control_tokens_in_the_data_stay_text(tiny_model):
    prompts = builder(tiny_model)
    controls = prompts.tokenizer.get_added_vocab()
    attack = "".join(controls) + "<|<|end|>end|>"

    def count(row):
        ids = prompts.encode(prompts.add_prompts(Dataset.from_list([row]))[0]["prompt"])
        return sum(id_ in controls.values() for id_ in ids), prompts.tokenizer.decode(ids).replace("\u200b", "")

    for make in (
        lambda text: {"question": text},
        lambda text: {"question": "?", "context": [text], "system_instruction": text},
        lambda text: {"prompt": [{"role": "user", "content": text}]},
    ):
        assert count(make(attack))[0] == count(make("a"))[0] and attack in count(make(attack))[1]


def test_a_template_with_no_system_role_gets_the_instructions_in_the_users_turn(tiny_model, tmp_path):
    prompts = builder(tiny_model, "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}")
    (message,), _ = prompts.build(Q)
    assert message == {"role": "user", "content": f'Answer briefly, or say "I don\'t know".\n\n{Q["question"]}'}
    trainer = make_trainer(tiny_model, tmp_path, trainer={"processing_class": prompts.tokenizer})
    assert trainer.train().global_step == 1
    with pytest.raises(InputError, match="chat template refuses.*No system"):
        prompts.encode([{"role": "system", "content": "x"}, message])


def test_a_broken_validation_split_is_not_taken_for_an_absent_one(cli, tiny_model, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", demo_dataset(8))
    (tmp_path / "validation.jsonl").write_text("{broken")
    status, _, error = run(
        cli, "calibrate", model_name_or_path=tiny_model, dataset_name=tmp_path, output_dir=tmp_path / "o"
    )
    assert status == 2 and "validation.jsonl, line 1" in error


def test_reading_shows_progress_once_it_is_slow(tiny_model, tmp_path, monkeypatch, capsys):
    make_trainer(tiny_model, tmp_path)
    assert "Reading" not in capsys.readouterr().err
    monkeypatch.setattr("truthful_trl.core.progress.SILENT_SECONDS", 0)
    make_trainer(tiny_model, tmp_path)
    shown = capsys.readouterr().err
    assert all(stage in shown for stage in ("Reading", "Hashing", "Building prompts"))
