"""Labels from a column or a file, and work that is kept only while it holds."""

import json
import shutil

import pytest
from support import run, write_jsonl

import truthful_trl
from truthful_trl import InputError
from truthful_trl.data.listing import LABELS_FILE
from truthful_trl.workflows.detection.labels import label_key
from truthful_trl.workflows.detection.logs import logged_replies, read_replies

SOURCE = "Refunds take 7 days. Shipping is free."
TRUE, FALSE = "Refunds take 7 days.", "Refunds take 90 days."
ROWS = [{"id": f"t{n}", "context": SOURCE, "response": (TRUE, FALSE)[n % 2]} for n in range(8)]


def by_quotation(batch):
    return [[0.9 if sentence in claims.context else 0.1 for sentence in claims.sentences] for claims in batch]


def metrics(rows=ROWS, **flags):
    return truthful_trl.detect(rows, by_quotation, **flags).metrics


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Reviewed in May\n\nID;Hallucinated\nt0;no\nt1;YES\nt2;\nt3;no\n"),
        ("a.jsonl", "".join(f'{{"row": {n}, "hallucinated": {json.dumps(n == 2)}}}\n' for n in (4, 1, 2))),
    ],
)
def test_a_file_of_ids_or_row_numbers(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    found = metrics(labels=tmp_path / name)
    assert (found["labelled"], found["hallucination_rate"], found["labels_from"]) == (3, 0.25, f"the file {name}")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([{"id": "t9", "hallucinated": True}], "line 1: 0 replies have the id 't9'"),
        ([{"id": "t1", "hallucinated": value} for value in (True, False)], "line 2: .* the opposite label"),
        ([{"row": 1, "reply_hash": "r0", "hallucinated": True}], "of another reply"),
        ([{"id": "t1", "wrong": True}], "has no label"),
        ([{"row": 1, "turn": 2, "hallucinated": True}], "Pass --turns all"),
        ([{"hallucinated": True}], "needs the `id`"),
    ],
)
def test_a_label_that_fits_no_one_reply_is_named(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        metrics(labels=write_jsonl(tmp_path / "labels.jsonl", labels))


def saved_labels(rows, values):
    replies = logged_replies(read_replies(rows, None, None, {}), False, None)
    return [label_key(reply) | {"hallucinated": value} for reply, value in zip(replies, values, strict=True)]


def test_saved_labels_follow_rows_that_have_moved(tmp_path):
    rows = [{"context": SOURCE, "response": reply} for reply in (FALSE, FALSE, TRUE, TRUE)]
    labels = write_jsonl(tmp_path / "labels.jsonl", saved_labels(rows, [True, False, False, False]))
    found = metrics([rows[-1], *rows], labels=labels)
    assert (found["labelled"], found["hallucination_rate"]) == (4, pytest.approx(0.2))


@pytest.mark.parametrize("changed", ["system", "user", "tool"])
def test_saved_labels_are_refused_for_the_same_reply_in_another_conversation(tmp_path, changed):
    def chat(changed):
        roles = ("system", "user", "tool", "assistant")
        return [{"messages": [{"role": role, "content": FALSE if role == changed else TRUE} for role in roles]}]

    labels = write_jsonl(tmp_path / "labels.jsonl", saved_labels(chat(None), [False]))
    assert metrics(chat(None), labels=labels, sources="tool")["labelled"] == 1
    with pytest.raises(InputError, match="line 1: .* with other sources"):
        metrics(chat(changed), labels=labels)


@pytest.mark.parametrize(
    "column",
    [{"hallucinated": False}, {"label": 1}, {"Grounded": True}, {"spans": [[0, 3]]}, {"hallucination": "0.3, maybe"}],
)
def test_no_column_gives_labels_unasked(column):
    found = metrics([row | column for row in ROWS])
    assert (found["hallucination_rate"], found["checked"], found["labelled"], found["corrected"]) == (0.5, 8, 0, False)


@pytest.mark.parametrize(
    ("bad", "good", "flags"),
    [
        ("unsupported", "supported", {"labels": "my review"}),
        ([[0, 3]], [], {"labels": "My Review"}),
        (1, 0, {"labels": "My Review", "columns": {"hallucinated": "My Review"}}),
        ("no", "yes", {"labels": "supported", "columns": {"supported": "My Review"}}),
    ],
)
def test_a_column_of_any_name_gives_labels_when_asked(bad, good, flags):
    found = metrics([row | {"My Review": bad if row["id"] == "t1" else good} for row in ROWS], **flags)
    assert (found["labelled"], found["hallucination_rate"]) == (8, 0.125)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"labels": "lables.jsonl"}, "no file 'lables.jsonl'.* no such column"),
        ({"labels": "ok"}, "Row 1, column 'ok': True may mean hallucinated or supported"),
        ({"labels": "context"}, "Row 1, column 'context': expected true or false"),
        ({"labels": "hallucinated"}, "has no label"),
        ({"columns": {"supported": "ok"}}, "Add --labels ok"),
        ({"labels": "ok", "turns": "all"}, "With --turns all, --labels takes a file"),
        ({"labels": "ok", "answer_with": "a/model"}, "With --answer_with, --labels takes a file"),
    ],
)
def test_a_column_that_cannot_give_labels_is_refused(flags, message):
    with pytest.raises(InputError, match=message):
        metrics([row | {"ok": True, "hallucinated": None} for row in ROWS], **flags)


def test_with_no_labels_the_figure_is_only_called_flagged_and_a_long_reply_is_shown_once(cli, tmp_path):
    long = " ".join(f"Refund number {n} is late." for n in range(2000))
    log = write_jsonl(tmp_path / "log.jsonl", [*ROWS, {"context": SOURCE, "response": long}])
    _, out, _ = run(cli, "detect", dataset_name=log, verifier="stand_ins:Lookup", output_dir=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "are flagged" in out and "hallucination rate" not in (out + page).lower() and len(page) < 4 * len(long)


def test_a_folder_of_logs_is_read_whole_without_the_results_in_it(tmp_path):
    write_jsonl(tmp_path / "prod-jan.jsonl", ROWS[:5])
    write_jsonl(tmp_path / "dev-jan.jsonl", ROWS[5:7])
    write_jsonl(tmp_path / "samples.jsonl", ROWS[7:])
    write_jsonl(tmp_path / LABELS_FILE, [{"id": "t1", "hallucinated": True}])
    assert [metrics(tmp_path, output_dir=out)["n"] for out in (tmp_path / "a", tmp_path, tmp_path / "b")] == [8] * 3
    with pytest.raises(InputError, match="lies in the folder of logs"):
        metrics(tmp_path, labels=shutil.copy(tmp_path / LABELS_FILE, tmp_path / "mine.jsonl"))


def test_a_labelled_copy_of_a_log_is_not_checked_again(tmp_path, monkeypatch, default_verifier):
    flags = {"output_dir": tmp_path / "out", "overwrite_output_dir": True}
    truthful_trl.detect(write_jsonl(tmp_path / "log.jsonl", ROWS[:2]), default_verifier, **flags)
    monkeypatch.setattr("truthful_trl.workflows.detection.steps.find", None)
    copy = write_jsonl(tmp_path / "labelled.jsonl", [row | {"hallucinated": False} for row in ROWS[:2]])
    assert truthful_trl.detect(copy, default_verifier, labels="hallucinated", **flags).metrics["labelled"] == 2


def test_overwriting_asks_a_users_verifier_again(tmp_path):
    support = 1.0

    def unsteady(batch):
        return [None, *[[support]] * (len(batch) - 1)]  # its failure keeps the other findings on disk

    rates = []
    for support in (1.0, 0.0):  # noqa: B007
        rates.append(truthful_trl.detect(ROWS, unsteady, output_dir=tmp_path, overwrite_output_dir=True).metrics)
    assert [own["flagged_rate"] for own in rates] == [0, 1]
