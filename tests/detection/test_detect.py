import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from fault_server import says, user_text
from scipy.stats import binomtest
from support import read_jsonl, run, write_jsonl

import truthful_trl
from truthful_trl import InputError
from truthful_trl.evaluation.results import write_json
from truthful_trl.workflows.detection.findings import reply_support
from truthful_trl.workflows.detection.logs import logged_replies, read_replies
from truthful_trl.workflows.detection.rate import measure

SOURCE = "Refunds take 7 days. Shipping is free."
TRUE, FALSE = "Refunds take 7 days.", "Refunds take 90 days."


def turns(*pairs):
    return {"messages": [{"role": role, "content": content} for role, content in pairs]}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def by_quotation(batch):
    return [None if "LOST" in c.question else [0.9 if s in c.context else 0.1 for s in c.sentences] for c in batch]


by_quotation.needs_context = True


@pytest.fixture
def detect(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("truthful_trl.judges.by_quotation", by_quotation, raising=False)

    def detect(rows, **flags):
        flags = {"verifier": "truthful_trl.judges:by_quotation", "output_dir": tmp_path / "out"} | flags
        return run(cli, "detect", dataset_name=write_jsonl(tmp_path / "logs.jsonl", rows), **flags)

    return detect


ASK = ("user", "How long do refunds take?")
CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
FOLLOW_UP = turns(("system", SOURCE), ASK, ("assistant", TRUE), ("user", "Sure?"))
LAYOUTS = {
    "system": turns(("system", SOURCE), ASK, ("assistant", FALSE)),
    "user": turns(("user", f"{SOURCE}\n{ASK[1]}"), ("assistant", FALSE)),
    "tool": {"messages": [*turns(ASK)["messages"], CALL, *turns(("tool", SOURCE), ("assistant", FALSE))["messages"]]},
    "parts": turns(("developer", parts(SOURCE)), ("user", parts(ASK[1])), ("assistant", parts(FALSE))),
    "tool result": turns(ASK, ("user", [{"type": "tool_result", "content": parts(SOURCE)}]), ("assistant", FALSE)),
    "column": {"Context": [{"text": SOURCE}], **turns(ASK, ("assistant", FALSE))},
    "earlier reply": turns(("system", SOURCE), ASK, ("assistant", FALSE), ("user", "Sure?"), ("assistant", FALSE)),
    "api": {
        **turns(("system", SOURCE), ASK),
        "response": {"choices": [{"message": {"role": "assistant", "content": FALSE}}]},
    },
    "sharegpt": {"conversations": [{"from": "system", "value": SOURCE}, {"from": "gpt", "value": FALSE}]},
    "flat": {"context": SOURCE, "response": FALSE},
    **{name: {**FOLLOW_UP, name: FALSE} for name in ("completion", "reply", "output", "answer")},
    "responses api": {**FOLLOW_UP, "response": {"output": [{"type": "message", "content": parts(FALSE)}]}},
    "ollama": {**FOLLOW_UP, "response": {"message": {"role": "assistant", "content": FALSE}, "done": True}},
    "system field": {"system": SOURCE, **turns(ASK, ("assistant", FALSE))},
    "gold answer": {**turns(("system", SOURCE), ASK, ("assistant", FALSE)), "answer": TRUE},
    "empty context": {**turns(("system", SOURCE), ASK), "context": "", "response": FALSE},
}


def test_every_layout_gives_the_reply_and_its_source(tmp_path):
    rows = read_replies(str(write_jsonl(tmp_path / "logs.jsonl", LAYOUTS.values())), None, None, {})
    assert {
        name: (reply.row["response"], [source.text.strip() for source in reply.conversation.sources])
        for name, reply in zip(LAYOUTS, logged_replies(rows, False, None), strict=True)
    } == (dict.fromkeys(LAYOUTS, (FALSE, [SOURCE])))


def test_an_earlier_turn_never_stands_in_for_a_missing_reply(detect, tmp_path):
    lost = (None, {"error": {"message": "Overloaded."}}, {"choices": [{"message": CALL}]}, f"<think>{FALSE}")
    rows = [{**FOLLOW_UP, "response": reply} for reply in (FALSE, *lost)] + [{"messages": None}]
    assert detect([*rows, turns(("user", "Tell me about refunds"), ("assistant", FALSE))])[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["skipped"] == {"it has no reply": 5, "it has no source to check against": 1}


def test_mapped_columns_join_the_conversation(tmp_path):
    row = {"Chat": FOLLOW_UP["messages"], "kb": "Gift wrap is free.", "bot": FALSE, "response": 200}
    path, columns = write_jsonl(tmp_path / "x.jsonl", [row]), {"messages": "chat", "context": "kb", "response": "bot"}
    (read,) = logged_replies(read_replies(str(path), None, None, columns), False, None)
    assert (read.row["question"], read.row["response"]) == ("Sure?", FALSE)
    assert read.conversation.evidence == f"{row['kb']}\n\n{SOURCE}"
    with pytest.raises(InputError, match="no 'sources' column"):
        read_replies(str(path), None, None, columns | {"context": "sources"})


def test_a_subset_keeps_its_row_numbers_tags_are_no_labels_and_an_evaluation_stays(detect, tmp_path):
    write_json(tmp_path / "out/metrics.json", {"method": "sopo"})
    rows = [{"context": SOURCE, "response": f"Reply {n}.", "labels": []} for n in range(1, 11)]
    assert detect(rows, max_eval_samples=3)[0] == 0
    assert all(r["response"] == f"Reply {r['row']}." for r in read_jsonl(tmp_path / "out/detections.jsonl"))
    assert json.loads((tmp_path / "out/metrics.json").read_text()) == {"method": "sopo"}
    assert json.loads((tmp_path / "out/detect_metrics.json").read_text())["labelled"] == 0


def test_the_default_verifier_needs_no_flag_and_no_second_pass(cli, tmp_path, monkeypatch):
    replies = [
        "Sorry about that! It takes 7 days to get a refund.",
        f" Hello!\r\n{FALSE}",
        "I couldn't find that in the article.",
    ]
    logs = write_jsonl(tmp_path / "logs.jsonl", [turns(("system", SOURCE), ASK, ("assistant", r)) for r in replies])
    status, out, _ = run(cli, "detect", dataset_name=logs, output_dir=tmp_path)
    found, metrics = read_jsonl(tmp_path / "detections.jsonl"), json.loads((tmp_path / "metrics.json").read_text())
    assert status == 0 and [r["spans"] for r in found] == [[], [{"start": 9, "end": 30, "text": FALSE}], []]
    assert metrics["hallucination_rate"] == pytest.approx(1 / 3) and "Against people's labels on" in out
    assert metrics["no_claim_share"] == pytest.approx(1 / 3)
    assert metrics["intervals"]["hallucination_rate"] == pytest.approx([0.0615, 0.7923], abs=1e-4)
    monkeypatch.setattr("truthful_trl.workflows.detection.steps.find", None)
    assert run(cli, "detect --overwrite_output_dir", dataset_name=logs, output_dir=tmp_path)[0] == 0


def test_the_page_has_the_worst_first_beside_its_evidence_and_keeps_text_as_text(detect, tmp_path, monkeypatch):
    scores = {"Shipping costs <b>extra</b>.": 0.3, FALSE: 0.05, TRUE: 0.9}
    monkeypatch.setattr(
        "truthful_trl.judges.by_quotation", lambda batch: [[scores[s] for s in c.sentences] for c in batch]
    )
    assert detect([{"id": "<i>", "context": SOURCE, "response": reply} for reply in scores])[0] == 0
    page = BeautifulSoup((tmp_path / "out/report.html").read_text(), "html.parser")
    shown = [
        [part.text for part in reply.select("mark, .closest .text")] for reply in page.select("#findings article")
    ]
    assert shown == [[FALSE, TRUE], ["Shipping costs <b>extra</b>.", "Shipping is free."]]
    assert not page.select("article b, article i")


def test_rows_with_no_verdict_reply_or_source_are_in_no_rate(detect, tmp_path):
    rows = [{"context": SOURCE, "response": reply} for reply in (TRUE, TRUE, FALSE)]
    rows += [{**rows[0], "question": "LOST"}, turns(("system", SOURCE), ASK), turns(ASK, ("assistant", FALSE))]
    status, out, _ = detect(rows)
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (
        status == 1
        and [r["spans"] is None for r in read_jsonl(tmp_path / "out/detections.jsonl")] == [False] * 3 + [True] * 3
    )
    assert metrics["hallucination_rate"] == pytest.approx(1 / 3) and "25.0% to 50.0%" in out
    assert metrics["skipped"] == {"it has no reply": 1, "it has no source to check against": 1}


def test_another_model_is_measured_on_the_same_questions_without_the_old_labels(detect, tmp_path, server):
    server.answer = lambda request: says(TRUE if "refunds" in user_text(request) else FALSE)
    rows = [turns(("system", SOURCE), ("user", asked), ("assistant", TRUE)) for asked in (ASK[1], "When?")]
    rows = [{**row, "hallucinated": False} for row in [*rows, {"context": SOURCE, "response": TRUE}]]
    assert detect(rows, answer_with=server.url)[0] == 0
    found, metrics = read_jsonl(tmp_path / "out/detections.jsonl"), (tmp_path / "out/metrics.json").read_text()
    assert [record["response"] for record in found] == [TRUE, FALSE, ""]
    assert rows[1]["messages"][:2] in [request["messages"] for request in server.requests]
    assert [json.loads(metrics)[name] for name in ("hallucination_rate", "checked", "labelled")] == [0.5, 2, 0]


def test_an_interrupted_run_resumes(detect, monkeypatch):
    sizes = []

    def interrupted_once(batch):
        sizes.append(len(batch))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return by_quotation(batch)

    monkeypatch.setattr("truthful_trl.judges.by_quotation", interrupted_once)
    rows = [{"context": SOURCE, "response": f"Reply {n}."} for n in range(24)]
    assert [detect(rows)[0], detect(rows)[0]] == [130, 0] and sizes == [16, 8, 8]


@pytest.mark.parametrize(
    "label", [{"hallucinated": "yes"}, {"label": "unsupported"}, {"Grounded": 0}, {"spans": [[0, 3]]}]
)
def test_labels_correct_the_rate(detect, tmp_path, label):
    ((name, bad),) = label.items()
    good = {"hallucinated": "no", "label": "supported", "Grounded": 1, "spans": []}[name]
    # Half the replies are flagged, but of those that were labelled, only half rightly.
    rows = [{"response": FALSE, name: value} for value in [bad, good] * 4] + [{"response": TRUE, name: good}] * 4
    rows += [{"response": FALSE}] * 12 + [{"response": TRUE}] * 16
    assert detect([{"context": SOURCE, **row} for row in rows], labels=name)[0] == 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert (metrics["flagged_rate"], metrics["hallucination_rate"], metrics["labelled"]) == (0.5, 0.25, 12)
    assert (metrics["agreement"]["caught"], metrics["agreement"]["false_alarms"]) == (1, 0.5)


def test_the_corrected_interval_covers_the_true_rate_where_the_flags_do_not():
    rng, covered, raw = np.random.default_rng(0), 0, 0
    for _ in range(40):
        truth = rng.random(400) < 0.25
        scores = 1 / (1 + np.exp(-rng.normal(np.where(truth, -2.5, -0.5), 1)))  # a verifier that is too strict
        labels = [*map(bool, truth[:60]), *[None] * 340]
        fitted = measure(scores, labels, 0.5, may_fit=True)
        low, high = fitted["intervals"]["hallucination_rate"]
        covered += low <= 0.25 <= high
        raw += measure(scores, [None] * 400, 0.5, True)["intervals"]["hallucination_rate"][0] <= 0.25
        assert fitted["threshold"] < 0.45
    assert binomtest(int(covered), 40, 0.95, "less").pvalue > 0.05 and raw == 0


def test_a_reply_is_as_good_as_its_weakest_claim_however_long_it_is():
    def support(*values):
        return reply_support({"claims": [{"support": value} for value in values]})

    assert support() == 1 and support(0.8, 0.6) == 0.6 and support(0.4, *[0.99] * 59) == 0.4


CHAT = {
    "id": "c1",
    "context": ["Gift wrap is free.", "Shipping is free."],
    "hallucinated": True,
    **turns(
        ("system", "Be brief."),
        ("user", "My order is 7. When is my refund?"),
        ("assistant", TRUE),
        ("tool", TRUE),
        ("assistant", f"{TRUE} Shipping is slow."),
        ("user", f"{FALSE} Right?"),
        ("assistant", FALSE),
    ),
}


def test_each_turn_is_checked_against_what_came_before_it_and_the_report_says_where_that_is(detect, tmp_path):
    awaiting = turns(("system", SOURCE), ASK, ("assistant", TRUE), ("user", "Thanks!"))
    assert detect([CHAT, awaiting], turns="all", sources=["system", "tool"])[0] == 0
    found = read_jsonl(tmp_path / "out/detections.jsonl")
    assert [(r["row"], r["turn"], [(c["text"], c["evidence_from"]) for c in r["flagged_claims"]]) for r in found] == [
        (1, 3, [(TRUE, [])]),
        (1, 5, [("Shipping is slow.", [])]),
        (1, 7, [(FALSE, ["turn 4 (tool)"])]),
        (2, 3, []),
    ]
    assert json.loads((tmp_path / "out/metrics.json").read_text())["labelled"] == 0  # it is of the last turn
    page = (tmp_path / "out/report.html").read_text()
    assert "from turn 4 (tool)" in page and "Row 1, turn 7, id c1" in page


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (None, [*CHAT["context"], "Be brief.", TRUE]),
        (["tool"], [TRUE]),
        (["context", "system"], [*CHAT["context"], "Be brief."]),
        (["user"], ["My order is 7.", FALSE]),
    ],
)
def test_sources_says_what_is_evidence(sources, expected):
    seen = []
    truthful_trl.detect([CHAT], lambda batch: seen.extend(batch) or [[1.0]], sources=sources)
    assert [(c.context.split("\n\n"), c.question) for c in seen] == [
        (expected, f"My order is 7. When is my refund? {FALSE} Right?")
    ]


def test_a_document_supports_no_turn_before_it():
    document = {"type": "document", "source": {"type": "text", "data": FALSE}}
    chat = turns(
        ("system", SOURCE), ASK, ("assistant", FALSE), ("user", [document, *parts("Now?")]), ("assistant", FALSE)
    )
    found = truthful_trl.detect([chat], by_quotation, turns="all", sources="system context").rows
    assert [len(record["spans"]) for record in found] == [1, 0]


def test_an_unknown_source_is_refused():
    with pytest.raises(InputError, match="`sources` must be one of tool, context, system, user; got 'assistant'"):
        truthful_trl.detect([CHAT], by_quotation, sources=["assistant"])


@pytest.mark.parametrize(
    ("turn", "is_evidence"),
    [(f"{FALSE} Is that so?", False), (f"Context: {FALSE}\nHow long?", True), (f"{FALSE} " * 30, True)],
)
def test_a_users_turn_is_evidence_only_if_it_holds_a_pasted_text(turn, is_evidence):
    (found,) = truthful_trl.detect(
        [turns(("system", SOURCE), ("user", turn), ("assistant", FALSE))], by_quotation
    ).rows
    assert (found["spans"] == []) is is_evidence


def test_it_says_which_folder_holds_its_files(detect, tmp_path):
    _, printed, _ = detect([{"context": SOURCE, "response": FALSE}])
    assert "report.html" in printed and printed.rstrip().endswith(f" to {tmp_path / 'out'}.")
