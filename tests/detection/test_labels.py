"""Labels from a column, a file or the page, and work that is kept only while it holds."""

import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import read_jsonl, run, write_jsonl

import truthful_trl
from truthful_trl import InputError
from truthful_trl.data.loading import LABELS_FILE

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


def test_the_column_that_is_used_is_named_and_a_traces_spans_are_no_labels(caplog):
    rows = [row | {"Grounded": True} for row in ROWS]
    assert metrics(rows)["labels_from"] == "the column 'grounded'" and "'grounded' is taken for" in caplog.text
    assert metrics(rows, labels="none")["labelled"] == 0
    for span in ({"name": "retrieve", "start": 0, "end": 12}, {"start": 1700000000, "end": 1700000004}):
        assert metrics([row | {"spans": [span]} for row in ROWS])["labelled"] == 0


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
    assert truthful_trl.detect(copy, default_verifier, **flags).metrics["labelled"] == 2


def test_overwriting_asks_a_users_verifier_again(tmp_path):
    support = 1.0

    def unsteady(batch):
        return [None, *[[support]] * (len(batch) - 1)]  # its failure keeps the other findings on disk

    rates = []
    for support in (1.0, 0.0):  # noqa: B007
        rates.append(truthful_trl.detect(ROWS, unsteady, output_dir=tmp_path, overwrite_output_dir=True).metrics)
    assert [own["flagged_rate"] for own in rates] == [0, 1]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_labelling_in_a_browser(tmp_path):
    rows = [row | {"response": f"{row['response']} <img src=x onerror='alert({n})'>"} for n, row in enumerate(ROWS)]
    metrics(rows, output_dir=tmp_path)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet, env=dict(os.environ)
        )
        page, errors = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("mark:visible").count() > 0 and page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 1366
        page.get_by_text("Label a random sample").click()
        page.locator("#labelling").wait_for()
        for number in range(len(rows)):
            assert page.locator("mark:visible").count() == 0 and SOURCE in page.inner_text("article:visible")
            is_false = FALSE in page.inner_text(".reply:visible")
            if number % 2:
                page.keyboard.press("h" if is_false else "s")
            else:
                page.get_by_role("button", name="Hallucinated" if is_false else "Supported").click()
            if number == 4:
                page.reload()
                assert page.inner_text("output") == "Reply 6 of 8, 5 labelled"
        with page.expect_download() as download:
            page.get_by_text("Save labels").click()
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        browser.close()
    assert not errors and saved.name == LABELS_FILE
    assert {label["id"]: label["hallucinated"] for label in read_jsonl(saved)} == {
        f"t{n}": n % 2 == 1 for n in range(8)
    }
    assert metrics(rows, labels=saved)["hallucination_rate"] == 0.5
