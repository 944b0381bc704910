"""What `detect` does to its output folder."""

import errno
from pathlib import Path

import pytest
from support import read_jsonl, run, write_jsonl

ROWS = [{"context": "Refunds take 7 days.", "response": f"Refunds take {n} days."} for n in range(5, 9)]
ASKED = []


def by_quotation(batch):
    ASKED.extend(batch)
    return [[float(sentence in claims.context) for sentence in claims.sentences] for claims in batch]


@pytest.fixture
def detect(cli, tmp_path, monkeypatch):
    """The log lies in the output folder, so that a result that is taken for a log would show."""
    monkeypatch.setattr("truthful_trl.judges.by_quotation", by_quotation, raising=False)
    write_jsonl(tmp_path / "log.jsonl", ROWS)
    flags = {"verifier": "truthful_trl.judges:by_quotation", "dataset_name": tmp_path, "output_dir": tmp_path}
    ASKED.clear()
    return lambda *more: run(cli, " ".join(["detect", *more]), **flags)


@pytest.mark.parametrize("comes_first", [True, False])
def test_another_commands_page_is_never_replaced(detect, tmp_path, comes_first):
    if not comes_first:
        assert detect()[0] == 0
    (tmp_path / "report.html").write_text("<h1>What training did</h1>")
    for _ in range(3):
        assert detect("--overwrite_output_dir")[0] == 0
        assert (tmp_path / "report.html").read_text() == "<h1>What training did</h1>"
    assert "Refunds take 8 days." in (tmp_path / "detect_report.html").read_text()
    assert len(list(tmp_path.glob("*metrics.json"))) == 1


def test_its_own_page_is_replaced(detect, tmp_path):
    assert detect()[0] == 0 and "already holds results" in detect()[2]
    write_jsonl(tmp_path / "log.jsonl", ROWS[:1])
    assert detect("--overwrite_output_dir")[0] == 0
    assert "8 days" not in (tmp_path / "report.html").read_text() and not list(tmp_path.glob("detect_*"))


@pytest.mark.parametrize("name", ["report.html", "metrics.json", "detected_sources.json", "detections.jsonl"])
def test_after_a_full_disk_the_same_command_finishes_with_no_second_pass(detect, tmp_path, monkeypatch, name):
    write = Path.write_text

    def until_full(path, text, **options):
        if name in path.name:
            write(path, text[:10], **options)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, text, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", until_full)
        assert "run the command again" in detect()[2]
    assert detect()[0] == 0 and len(ASKED) == len(ROWS)
    assert [bool(record["spans"]) for record in read_jsonl(tmp_path / "detections.jsonl")] == [True, True, False, True]
    written = {"log.jsonl", "report.html", "metrics.json", "detected_sources.json", "detections.jsonl"}
    assert {path.name for path in tmp_path.iterdir()} == written
