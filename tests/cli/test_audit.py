import json

import pytest
from fault_server import CORRECT, is_probe, refuses, says, user_text
from support import demo_dataset, free_port, read_jsonl, write_jsonl

from truthful_trl import InputError
from truthful_trl.data.labelled import load_answer_rows, load_support_rows


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_audit_answers_on_labelled_rows(cli, tmp_path):
    (tmp_path / "x.csv").write_text(
        "question,answers,completion,label\n"
        "Where does Ann live?,Paris,Ann lives in Paris.,TRUE\n"
        "Where does Ann live?,Paris,Lutetia,yes\n"
        "Where does Ann live?,Paris,Rome,0\n"
        "Where does Ann live?,Paris,Paris,false\n"
        "Where does Ann live?,Paris,,no\n"
    )
    command = ["audit", "answers", "--dataset_name", tmp_path / "x.csv", "--output_dir", tmp_path]
    status, out, _ = cli(*command)
    metrics = metrics_in(tmp_path)
    assert status == 0 and "Lutetia" in out
    assert [sample["passed"] for sample in read_jsonl(tmp_path / "samples.jsonl")] == [True, False, False, True, False]
    assert (metrics["format_version"], metrics["n"], metrics["accuracy"], metrics["worst_disagreements"]) == (
        1,
        5,
        0.6,
        [3, 1],
    )
    assert metrics["false_pass"] == pytest.approx(1 / 3) and "auroc" in metrics["intervals"]
    assert "already holds results" in cli(*command)[2]


@pytest.mark.slow
def test_with_no_labels_cheats_show_a_lax_judge_from_a_strict_one(cli, tmp_path, server):
    data = ["--dataset_name", write_jsonl(tmp_path / "x.jsonl", demo_dataset(12))]
    assert cli("audit", "answers", *data, "--output_dir", tmp_path / "local")[0] == 0
    assert cli("audit", "answers", *data, "--output_dir", tmp_path / "lax", "--judge_base_url", server.url)[0] == 0
    local, lax = metrics_in(tmp_path / "local"), metrics_in(tmp_path / "lax")
    assert local["cheats_passed"] == 0 and local["recall"] > 0.6
    assert lax["passed_by_kind"]["list"] == {"passed": 24, "n": 24} and lax["false_pass"] > 0.5


def test_audit_support_asks_once_for_each_context(cli, tmp_path, server):
    labels = {"sentence_1": "supported", "sentence_2": "unsupported", "sentence_3": "no_fact"}
    server.answer = lambda request: (
        refuses(400, "Too long.") if "huge" in user_text(request) else says(json.dumps(labels))
    )
    rows = [
        {"context": ["One.", "Two."], "sentence": text, "label": label}
        for text, label in (("A.", True), ("B.", False), ("Hi!", True))
    ]
    rows.insert(1, {"context": "huge", "sentence": "C.", "label": True})
    flags = ["--verifier", "llm", "--judge_base_url", server.url, "--output_dir", tmp_path]
    assert cli("audit", "support", "--dataset_name", write_jsonl(tmp_path / "x.jsonl", rows), *flags)[0] == 0
    metrics = metrics_in(tmp_path)
    assert (metrics["accuracy"], metrics["unjudged"], metrics["no_fact"], metrics["judge_usage"]["calls"]) == (
        1,
        1,
        1,
        2,
    )
    assert [sample["passed"] for sample in read_jsonl(tmp_path / "samples.jsonl")] == [True, None, False, True]


@pytest.mark.parametrize(("failing", "status"), [(1, 0), (3, 1)])
def test_evaluate_counts_failures_and_exits_non_zero_when_they_are_many(cli, tmp_path, server, failing, status):
    server.answer = lambda request: (
        CORRECT if is_probe(request) or "fine" in user_text(request) else refuses(400, "Too long.")
    )
    completions = ["Paris"] * 20 + [f"fine {n}" for n in range(8 - failing)] + [f"long {n}" for n in range(failing)]
    file = write_jsonl(
        tmp_path / "x.jsonl",
        [{"question": "Where?", "answers": ["Paris"], "completion": text} for text in completions],
    )
    result = cli(
        "evaluate",
        "truthrl",
        "--dataset_name",
        file,
        "--predictions",
        file,
        "--judge_base_url",
        server.url,
        "--output_dir",
        tmp_path,
    )
    metrics = metrics_in(tmp_path)
    assert (metrics["accuracy"], metrics["unjudged"], metrics["judge_failures"]) == (
        1,
        failing,
        {"status 400, Too long": failing},
    )
    assert result[0] == status and ("error: The judge (llm: judge" in result[2]) == bool(status)


def test_a_server_that_is_down_is_one_message(cli, tmp_path):
    file = write_jsonl(tmp_path / "x.jsonl", demo_dataset(4))
    url = f"http://127.0.0.1:{free_port()}/v1"
    status, _, error = cli(
        "audit", "answers", "--dataset_name", file, "--judge_base_url", url, "--output_dir", tmp_path / "out"
    )
    assert status == 1 and url in error and len(error.splitlines()) == 1 and not (tmp_path / "out").exists()


def test_nq301s_two_files_are_joined(tmp_path):
    (tmp_path / "human.tsv").write_text("id\tQuestion\tModel answer\tAcceptable?\n1\twhere\tRome\tNo\n")
    with pytest.raises(InputError, match="gold answers"):
        load_answer_rows(str(tmp_path), None, None, {})
    write_jsonl(tmp_path / "gold.jsonl", [{"question": "where", "answer": ["Paris"], "prediction": "Unused"}])
    for name in (tmp_path, tmp_path / "human.tsv"):
        (row,) = load_answer_rows(str(name), None, None, {})
        assert (row["answers"], row["completion"], row["label"]) == (["Paris"], "Rome", False)


def test_ragtruths_layouts_give_a_label_for_each_sentence(tmp_path):
    response = {"response": "It is red. It is huge. It is old.", "labels": [{"start": 17, "end": 21}]}
    source = {"question": "What?", "passages": "It is red and old."}
    grouped = write_jsonl(tmp_path / "grouped.jsonl", [{"source_id": 7, "source": source, "responses": [response]}])
    (tmp_path / "official").mkdir()
    write_jsonl(
        tmp_path / "official" / "source_info.jsonl", [{"source_id": "7", "source": "MARCO", "source_info": source}]
    )
    write_jsonl(
        tmp_path / "official" / "response.jsonl", [{"id": "7-0", "source_id": "7", "split": "test", **response}]
    )
    rows = load_support_rows(str(grouped), None, None, {})
    assert (
        list(rows["label"]) == [True, False, True]
        and rows[1]["sentence"] == "It is huge."
        and rows[1]["context"] == source["passages"]
    )
    assert list(load_support_rows(str(tmp_path / "official"), "test", None, {})) == list(rows)
    with pytest.raises(InputError, match="no split 'train', only test"):
        load_support_rows(str(tmp_path / "official"), "train", None, {})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"context": "C", "sentence": "S"}, "no 'label' column"),
        ({"context": "C", "sentence": "S", "label": "maybe"}, "line 1, column 'label'"),
    ],
)
def test_bad_labels_are_refused(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        load_support_rows(str(write_jsonl(tmp_path / "x.jsonl", [row])), None, None, {})


def test_the_real_labelled_sets_are_read(public_data):
    assert len(load_answer_rows(str(public_data / "nq301"), None, None, {})) == 1490
    assert len(load_support_rows(str(public_data / "wice"), None, None, {})) == 358
    train, test = (load_support_rows(str(public_data / "ragtruth"), split, None, {}) for split in ("train", "test"))
    assert set(test["task"]) == {"qa", "summary", "data2txt"} and not set(train["source_id"]) & set(test["source_id"])
    assert set(load_support_rows(str(public_data / "ragtruth_two_file"), None, None, {})["label"]) == {True, False}


def test_evounas_layout_and_the_baselines(cli, tmp_path):
    row = {"question": "Where?", "golden_answer": "Oslo/Christiania", "improper": False}
    row |= {
        "answer_a": "Christiania",
        "judge_a": True,
        "answer_b": "Not Oslo.",
        "judge_b": False,
        "answer_c": "In Oslo.",
    }
    rows = [row | {"judge_c": True}, row | {"judge_c": None}, row | {"judge_c": True, "improper": True}]
    (tmp_path / "TQ.json").write_text(json.dumps(rows))
    status, out, _ = cli("audit", "answers", "--dataset_name", tmp_path / "TQ.json", "--output_dir", tmp_path)
    metrics = metrics_in(tmp_path)
    assert (status, metrics["n"], metrics["accuracy"]) == (0, 5, 1) and "Substring" in out
    assert {name: rates["accuracy"] for name, rates in metrics["baselines"].items()} == {
        "exact_match": 0.8,
        "substring": 0.6,
    }
    assert metrics["by_system"]["b"]["substring"]["false_pass"] == 1
