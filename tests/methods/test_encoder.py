import json

import pytest
from support import read_jsonl, run, write_jsonl
from tiny_encoder import rows, save_encoder
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    ModernBertForMaskedLM,
    ModernBertForTokenClassification,
)

from truthful_trl import InputError, SpanDetector
from truthful_trl.judges import Claims, load_verifier
from truthful_trl.judges.encoder import windows


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    from truthful_trl.cli.main import main

    folder = tmp_path_factory.mktemp("encoder")
    flags = (
        f"--model_name_or_path {save_encoder(folder / 'base', ModernBertForMaskedLM)} --output_dir {folder / 'run'}"
    )
    flags += f" --dataset_name {write_jsonl(folder / 'rows.jsonl', rows(24))} --max_steps 30 --learning_rate 1e-2"
    assert main(["train", "encoder", *flags.split()]) == 0
    return folder / "run"


@pytest.mark.parametrize(
    "labels", [{}, {"id2label": {0: "supported", 1: "hallucinated"}}], ids=["LettuceDetect", "ours"]
)
def test_a_checkpoint_gets_the_input_that_it_was_trained_on_and_marks_its_runs_of_class_1(tmp_path, labels):
    options = {"num_labels": 2, "initializer_range": 1.0, "max_position_embeddings": 128, **labels}
    name = save_encoder(tmp_path, ModernBertForTokenClassification, **options)
    response = "bo works in paris . ada lives in hull . where ?"
    found = SpanDetector(name).detect(["ada lives in leeds .", "bo works ."], response, "where ?")
    source = "where ?\npassage 1: ada lives in leeds .\npassage 2: bo works .\noutput:"
    if not labels:
        source = (
            "Briefly answer the following question:\nwhere ?\nBear in mind that your response should be strictly "
            "based on the following 2 passages:\npassage 1: ada lives in leeds .\npassage 2: bo works .\nIn case the "
            "passages do not contain the necessary information to answer the question, please reply with: "
            '"Unable to answer based on given passages."\noutput:'
        )
    inputs = AutoTokenizer.from_pretrained(name)(source, response, return_tensors="pt")
    marks = AutoModelForTokenClassification.from_pretrained(name)(**inputs).logits[0, -13:-1].argmax(-1).tolist()
    assert 0 < sum(marks) < 12
    assert " ".join(response[a:b] for a, b in found.spans).split() == [
        w for w, m in zip(response.split(), marks, strict=True) if m
    ]


def test_another_token_classifier_is_refused(tmp_path):
    with pytest.raises(InputError, match="9 labels"):
        load_verifier(save_encoder(tmp_path, ModernBertForTokenClassification, num_labels=9))


def test_a_trained_encoder_detects_verifies_and_is_evaluated(cli, trained, tmp_path):
    context, data = "ada lives in leeds .", write_jsonl(tmp_path / "rows.jsonl", rows(9))
    assert SpanDetector(trained).detect(context, "ada lives in paris .").spans == ((13, 18),)
    assert load_verifier(str(trained))([Claims(context, ("ada lives in leeds .", "ada lives in paris ."))]) == [[1, 0]]
    assert "13-18: paris" in run(cli, "detect", model_name_or_path=trained, dataset_name=data)[1]
    assert run(cli, "evaluate sopo", model_name_or_path=trained, dataset_name=data, output_dir=tmp_path)[0] == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["span_f1"] == 1 and metrics["collapses"] == []
    card = (trained / "README.md").read_text()
    assert "SpanDetector(" in card and "| span_f1 (%) |" not in card  # since it was trained on those rows
    unseen = write_jsonl(tmp_path / "unseen.jsonl", [row | {"question": "where ?"} for row in read_jsonl(data)])
    assert (
        run(cli, "evaluate sopo", model_name_or_path=trained, dataset_name=unseen, output_dir=tmp_path / "b")[0] == 0
    )
    assert "| span_f1 (%) |" in (trained / "README.md").read_text()


def test_texts_of_any_length_fit_with_their_evidence_and_every_token_once(trained):
    tokenizer, filler = AutoTokenizer.from_pretrained(trained), "Filler filler filler .\n" * 500
    response = "ada works in hull .\n" * 20 + "[SEP] " + "bo " * 100 + "in paris ."
    parts = list(windows(tokenizer, {"context": f"{filler}ada works in hull .\n{filler}", "response": response}, 64))
    assert all(len(part.inputs["input_ids"]) <= 64 and part.inputs["input_ids"].count(2) == 2 for part in parts)
    assert "".join(response[slice(*p)] for part in parts for p in part.places if p) == "".join(response.split())
    assert "ada works in hull" in tokenizer.decode(parts[0].inputs["input_ids"]).partition("[SEP]")[0]


@pytest.mark.parametrize(("spans", "alarm"), [([], "Finds nothing"), ([[0, 19]], "Flags everything")])
def test_a_detector_that_finds_nothing_or_everything_sets_off_the_alarm(cli, tmp_path, caplog, spans, alarm):
    data, given = write_jsonl(tmp_path / "r.jsonl", rows(9)), write_jsonl(tmp_path / "p.jsonl", [{"spans": spans}] * 9)
    assert run(cli, "evaluate sopo", dataset_name=data, predictions=given, output_dir=tmp_path)[0] == 0
    assert json.loads((tmp_path / "metrics.json").read_text())["collapses"] == [alarm] and alarm in caplog.text
