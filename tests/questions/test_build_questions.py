import json
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest
import question_writer
from fault_server import refuses, says, user_text
from support import ROOT, read_jsonl, run

from truthful_trl import load_rows
from truthful_trl.workflows.questions.documents import read_passages

TOPICS = "Kettles Lamps Rugs Chairs Desks Ovens".split()
SPLITS = ("train", "validation", "test")


def article(topic):
    return f"{topic} ship in 3 days. {topic} can be returned for 30 days. {topic} have a warranty of 2 years."


def by_quotation(batch):
    return [[float(sentence in claims.context) for sentence in claims.sentences] for claims in batch]


@pytest.fixture
def build(cli, tmp_path, server, monkeypatch):
    (tmp_path / "docs").mkdir()
    for topic in TOPICS:
        (tmp_path / f"docs/{topic}.txt").write_text(article(topic))
    monkeypatch.setattr("truthful_trl.judges.by_quotation", by_quotation, raising=False)
    server.answer = question_writer.answer
    flags = {"dataset_name": tmp_path / "docs", "output_dir": tmp_path / "out", "generator_base_url": server.url}
    return lambda **own: run(cli, "build-questions", verifier="truthful_trl.judges:by_quotation", **flags | own)


def test_rows_suit_three_methods_and_splits_share_no_document(build, tmp_path, caplog):
    assert build()[0] == 0
    rows = {split: read_jsonl(tmp_path / f"out/{split}.jsonl") for split in SPLITS}
    assert [len({row["source_id"] for row in own}) for own in rows.values()] == [4, 1, 1]
    assert len({row["source_id"] for own in rows.values() for row in own}) == 6
    assert [(len(own), sum(not row["answers"] for row in own)) for own in rows.values()] == [(16, 4), (4, 1), (4, 1)]
    for method in ("truthrl", "faithrl", "rubric"):
        for row in load_rows(tmp_path / "out", method=method):
            assert all(point["text"] in row["context"] and point["required"] for point in row["rubric"])
            assert bool(row["answers"]) == bool(row["rubric"]) == ("how many" in row["question"])
    assert not caplog.text


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"answers": ["9"], "key_points": ["Rugs ship in 9 days."]}, "its answer is not in the passage"),
        ({"answers": ["30"], "key_points": ["Rugs ship in 30 days."]}, "no key point that the verifier supports"),
        ({"answers": ["Rugs"], "key_points": ["Rugs ship in 3 days."]}, "gives its answer away"),
        ({"answers": ["3", "30"], "key_points": ["Rugs ship in 3 days."]}, "several parts"),
        ({"answers": [], "key_points": []}, "found no answer"),
        ("Three, I think.", "does not end in a JSON verdict"),
    ],
)
def test_a_bad_answer_is_dropped_with_its_reason(build, server, tmp_path, reply, reason):
    question = "Rugs ship in how many days?"
    server.answer = lambda r: says(json.dumps(reply)) if question in user_text(r) else question_writer.answer(r)
    assert build()[0] == 0
    (dropped,) = [entry for entry in read_jsonl(tmp_path / "out/dropped.jsonl") if entry.get("question") == question]
    assert reason in dropped["reason"] and dropped["document"] == "Rugs.txt"
    assert all(question not in (tmp_path / f"out/{split}.jsonl").read_text() for split in SPLITS)


def test_an_unanswerable_question_is_near_and_no_document_answers_it(build, server, tmp_path, caplog):
    (tmp_path / "docs/Rugs.txt").write_text(article("Rugs") + " Rugs weigh 8 kilos.")
    tricks = says(json.dumps({"questions": ["Rugs weigh how many kilos?", "Who won the cup?"]}))
    server.answer = lambda r: tricks if "not answer. E" in r["messages"][0]["content"] else question_writer.answer(r)
    (tmp_path / "docs/Lamps.txt").write_text(article("Lamps") + " They suit rugs.")
    assert build()[0] == 0 and "0 unanswerable questions of the" in caplog.text
    reasons = {(e["document"], e["question"]): e["reason"] for e in read_jsonl(tmp_path / "out/dropped.jsonl")}
    assert "found an answer" in reasons["Lamps.txt", "Rugs weigh how many kilos?"]
    assert "shares no word" in reasons["Lamps.txt", "Who won the cup?"]


def test_a_passage_that_the_server_fails_on_is_dropped(build, server, tmp_path):
    fault = refuses(500, headers={"Retry-After": "0.01"})
    server.answer = lambda r: fault if "Rugs" in user_text(r).split("</passage>")[0] else question_writer.answer(r)
    assert build()[0] == 0
    assert {e["document"] for e in read_jsonl(tmp_path / "out/dropped.jsonl") if "500" in e["reason"]} == {"Rugs.txt"}


@pytest.mark.parametrize("status", [402, 503])
def test_an_outage_loses_nothing_and_the_same_command_goes_on(build, server, tmp_path, status):
    outage, fails = refuses(status, headers={"Retry-After": "0.01"}), ("Who invented Rugs", "Say yes")
    server.answer = lambda r: outage if any(text in user_text(r) for text in fails) else question_writer.answer(r)
    status, _, error = build()
    assert status == 1 and "same command" in error and not list((tmp_path / "out").glob("*.jsonl"))
    server.answer, asked = question_writer.answer, len(server.requests)
    assert build()[0] == 0 and len(server.requests) == asked + 1
    assert build()[0] == 2


def test_too_few_documents_are_refused_before_any_request(build, server):
    status, _, error = build(test_fraction=0.5, validation_fraction=0.5)
    assert status == 2 and "Splits go by document" in error and not server.requests


def test_markdown_and_html_give_the_same_passages_and_the_rest_is_listed(tmp_path):
    first, second = (
        "Invoices are sent on the first day of each month.",
        "We keep your old invoices for seven whole years.",
    )
    files = {
        "a.md": f"---\ntitle: x\n---\nBilling\n===\n\n{first}\n\n"
        f"| Plan | Price |\n|---|---|\n| Solo | 8 |\n\n## Records\n\n{second}",
        "b.HTML": f"<nav>Home</nav><script>x()</script><h1>Billing</h1><p>{first.replace('are', '<b>are</b>')}</p>"
        "<table><tr><th>Plan</th><th>Price</th></tr><tr><td>Solo</td><td>8</td></tr></table>"
        f"<h2>Records</h2>\n<div>{second}</div>",
        "c.pdf": "%PDF",
        "d.txt": " \n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    passages, dropped = read_passages(tmp_path, 20, tmp_path / "out")
    assert [passage.text for passage in passages] == [
        f"# Billing\n\n{first}\n\n| Plan | Price |\n|---|---|\n| Solo | 8 |",
        f"# Billing\n\n## Records\n\n{second}",
    ]
    assert [(e["document"], e["reason"][:14]) for e in dropped] == [
        *[("b.HTML", "the passage re")] * 2,
        ("c.pdf", "it cannot be r"),
        ("d.txt", "it has no text"),
    ]


def test_a_comment_is_no_heading_in_code_and_no_text_in_markdown(tmp_path):
    text = "Invoices are sent on the first day of each month."
    (tmp_path / "a.html").write_text(f"<h1>Billing</h1><pre>a\n\n# note\n\nb</pre><h2>When</h2><p>{text}</p>")
    (tmp_path / "b.md").write_text(f"<!-- draft\n\nonly -->\n\nPaper {text}<!-- check -->")
    assert [passage.text for passage in read_passages(tmp_path, 8, tmp_path / "out")[0]] == [
        f"# Billing\n\n## When\n\n{text}",
        f"Paper {text}",
    ]


def test_when_nothing_passes_the_reasons_are_written_and_skipped_files_are_named(build, server, tmp_path, caplog):
    (tmp_path / "docs/slides.pptx").write_text("x")
    nothing = says(json.dumps({"answers": [], "key_points": []}))
    server.answer = lambda r: nothing if "<question>" in user_text(r) else question_writer.answer(r)
    status, _, error = build()
    reasons = {entry["reason"][:14] for entry in read_jsonl(tmp_path / "out/dropped.jsonl")}
    assert status == 1 and "dropped.jsonl" in error and reasons == {"it is none of ", "the model foun"}
    assert "slides.pptx" in caplog.text
    assert build()[0] == 1  # and not a refusal to overwrite


@pytest.mark.slow
def test_ctrl_c_prints_one_line(build, server, tmp_path):
    asked = threading.Event()

    def stalling(request):
        is_work = "seven days" not in user_text(request)
        return says("{}", delay=30.0) if is_work and not asked.set() else question_writer.answer(request)

    server.answer = stalling
    flags = f"--dataset_name {tmp_path}/docs --output_dir {tmp_path}/out --generator_base_url {server.url}"
    command = [
        sys.executable,
        "-m",
        "truthful_trl",
        "build-questions",
        *flags.split(),
        "--verifier",
        "support:arbitrary_verifier",
    ]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits "ignore"
    with subprocess.Popen(
        command, cwd=ROOT / "tests", stderr=subprocess.PIPE, text=True, preexec_fn=heeding
    ) as process:
        assert asked.wait(120)
        process.send_signal(signal.SIGINT)
        error = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Traceback" not in error and error.endswith("interrupted\n"), error


def test_wrapped_lines_are_joined_and_items_are_not(tmp_path):
    start, rest = "Invoices are sent on the first day of each month by our office in", "Leeds, and they list:\n- fees"
    (tmp_path / "a.txt").write_text(f"{start}\n{rest}")
    assert read_passages(tmp_path, 50, tmp_path / "out")[0][0].text == f"{start} {rest}"
