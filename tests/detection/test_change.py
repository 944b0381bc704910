"""`report` on runs of `detect`."""

import json
import os
import re
import shutil

import pytest
from fault_server import says
from playwright.sync_api import sync_playwright
from stand_ins import tag

import truthful_trl
from truthful_trl.evaluation.results import write_json, write_json_lines
from truthful_trl.reporting.reply_change import ReplyChange

SOURCE = "Refunds take 7 days. Shipping is free."
TRUE, FALSE, DOUBTFUL = "Refunds take 7 days.", "Refunds take <b>90</b> days.", "Refunds are quick."
WIDTH = 1280


def by_quotation(batch):
    return [[0.9 if s in c.context else 0.6 if s == DOUBTFUL else 0.1 for s in c.sentences] for c in batch]


def rows_of(replies):
    return [{"id": f"t{n}", "context": f"{SOURCE} Desk {n}.", "response": reply} for n, reply in enumerate(replies)]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(cli):
    def report(before, after, *argv, **flags):
        truthful_trl.detect(before, by_quotation, output_dir="before")
        truthful_trl.detect(after, flags.pop("verifier", by_quotation), output_dir="after", **flags)
        return cli("report", "before", "after", "--judge", "stand_ins:LookupPoints", *argv)

    return report


def test_a_gain_from_saying_less_has_its_loss_in_the_same_line(report, tmp_path):
    whole = [f"{TRUE} Gift wrap costs extra.", f"{TRUE} Shipping is free for all."] * 20
    _, output, _ = report(rows_of(whole), rows_of([f"<think>{FALSE * 9}</think>{TRUE}"] * 39))
    headline = output.splitlines()[0]
    assert "-100.0 points" in headline and "53% shorter, at 4.0 words against 8.5" in headline
    assert "no reply or no verdict for 1 of" in headline
    assert f"<b>{headline}</b>" in (tmp_path / "report.html").read_text()


def asked(replies, question="Refunds and Shipping?"):
    return [row | {"question": question} for row in rows_of(replies)]


def test_fewer_flags_are_no_gain_if_key_points_went_with_them(report, tmp_path):
    before = asked([f"{SOURCE} Gift wrap costs extra."] * 20)
    headline = report(before, asked([TRUE] * 15 + ["I don't know."] * 5))[1].splitlines()[0]
    assert "makes 37.5% of the key points, against 100.0%" in headline
    assert "declines in 25.0% of its replies, against 0.0%" in headline and "not show a better" in headline
    assert "<td>37.5</td><td>25.0</td>" in (tmp_path / "report.html").read_text()


def test_an_empty_reply_counts_as_saying_less(report):
    output = report(asked([f"{SOURCE} Gift wrap costs extra."] * 20), asked([SOURCE] * 10 + [""] * 10))[1]
    assert "over 20 pairs" in output and "makes 50.0% of the key points" in output and "not show a better" in output


def test_the_report_says_whose_key_points_it_used_or_that_there_are_none(report, tmp_path):
    other = [row | {"context": f"{SOURCE} Gift wrap is free."} for row in asked([TRUE] * 3)]
    assert "key points of both are from those of before" in report(asked([TRUE] * 3), other)[1]
    for name in ("before", "after"):
        shutil.rmtree(name)
    unanswered = asked([TRUE] * 3, "Parking?")
    assert "judge finds no answer in any" in report(unanswered, unanswered, "--overwrite_output")[1]


@pytest.mark.parametrize(("known", "before", "after"), [(1, 1.0, 1.0), (40, 0.04, 0.0), (0, 0.0, 0.0)])
@pytest.mark.parametrize("loss", [{"words": 5}, {"refusal": 1.0}])
def test_length_and_refusals_decide_where_key_points_cannot(known, before, after, loss):
    def scores(coverage, **changes):
        usual = {"words": 50, "refusal": 0.0} | changes
        return [usual | {"coverage": coverage}] * known + [usual] * (40 - known)

    assert ReplyChange(scores(before), scores(after, **loss)).says_less
    assert not ReplyChange(scores(before), scores(after)).says_less


def test_a_shorter_reply_that_keeps_its_key_points_is_a_gain(report):
    output = report(asked([f"{SOURCE} Gift wrap costs extra."] * 20), asked([SOURCE] * 20), "--max_judged", 8)[1]
    assert "flagged less often" in output and "shorter" in output and "not show a better" not in output
    assert "those of 8 of the 20 pairs" in output


def test_a_log_that_the_default_judge_cannot_read_is_still_reported(cli):
    rows = asked([TRUE] * 3, "Wie lange dauert es, bis ich das Geld für meine Bestellung zurückbekomme?")
    for name in ("before", "after"):
        truthful_trl.detect(rows, by_quotation, output_dir=name)
    assert "were not measured: the conversation is not in English" in cli("report", "before", "after")[1]


@pytest.mark.parametrize(("liking", "share"), [("truth", "75.0"), ("the first", "50.0")])
@pytest.mark.parametrize("command", ["detect", "evaluate"])
def test_a_served_judge_is_asked_in_both_orders(cli, server, tmp_path, liking, share, command):
    def answer(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        if "verdict" not in fields:
            return says(json.dumps({name: field.get("enum", [[TRUE]])[0] for name, field in fields.items()}))
        assert SOURCE in tag(request, "context") and tag(request, "earlier_user_turn") == "Hello."
        is_first = liking == "the first" or tag(request, "first") == TRUE
        return says(json.dumps({"verdict": "first" if is_first else "second"}))

    server.answer = answer
    turns = [("user", "Hello."), ("assistant", "Hi."), ("user", "Refunds?")]
    messages = [{"role": role, "content": text} for role, text in turns]
    for name, replies in {"before": [FALSE] * 8, "after": [TRUE, FALSE] * 4}.items():
        rows = [row | {"messages": messages} for row in rows_of(replies)]
        if command == "detect":
            truthful_trl.detect(rows, by_quotation, output_dir=name)
            continue
        write_json_lines(tmp_path / "log.jsonl", [row | {"response": FALSE} for row in rows])
        write_json_lines(tmp_path / "said.jsonl", [{"completion": reply} for reply in replies])
        flags = "--dataset_name log.jsonl --predictions said.jsonl --verifier stand_ins:Lookup"
        flags += f" --judge stand_ins:LookupPoints --output_dir {name}"
        assert cli("evaluate", "rubric", *flags.split())[0] == 0
    status, output, error = cli("report", "before", "after", "--judge_base_url", server.url, "--judge_check", False)
    assert status == 0, error
    assert "-50.0 points" in output and "of the key points" in output
    sentence = f"about 8 conversations, the judge prefers after to before in {share} ("
    assert sentence in output and sentence in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("thresholds", "flagged"), [((0.7, 0.5), "66.7"), ((0.5, 0.7), "33.3"), ((0.5, 0.05), "33.3")]
)
def test_equal_replies_show_no_gain_whatever_the_thresholds_were(cli, tmp_path, thresholds, flagged):
    for name, threshold in zip(("before", "after"), thresholds, strict=True):
        rows = rows_of([TRUE, DOUBTFUL, FALSE] * 10)
        truthful_trl.detect(rows, by_quotation, output_dir=name, verifier_threshold=threshold)
    _, output, _ = cli("report", "before", "after")
    assert "neither clearly more nor clearly less often than before: +0.0 points" in output
    assert f"threshold of before, {thresholds[0]}" in output and "shorter" not in output
    assert (tmp_path / "report.html").read_text().count(f"<td>{flagged}</td>") == 2
    marked = re.findall("<mark[^>]*>(.*?)</mark>", (tmp_path / "report.html").read_text())
    assert marked.count(DOUBTFUL) == (20 if thresholds[0] > 0.6 else 0)
    assert sum("90" in text for text in marked) == 20


def test_runs_with_different_verifiers_are_not_compared(report, tmp_path):
    status, _, error = report(rows_of([FALSE]), rows_of([FALSE]), verifier=lambda batch: [[1.0]])
    assert status == 2 and "the same --verifier" in error and not (tmp_path / "report.html").exists()


def test_rows_in_another_order_are_paired_by_their_ids(report):
    rows = rows_of([FALSE] * 10 + [TRUE] * 10)
    _, output, _ = report(rows, rows[::-1])
    assert "+0.0 points (95% interval: -16.1 to +16.1), over 20 pairs" in output  # as when every pair agrees


def test_a_row_with_no_match_is_left_out_and_counted(report):
    _, output, _ = report(rows_of([FALSE, FALSE, TRUE]), rows_of([TRUE, TRUE]))
    assert "-100.0 points" in output and "over 2 pairs" in output and "1 rows are left out" in output


def test_another_log_and_a_mistyped_folder_are_named(cli, report):
    assert "the other's row 2, id t1" in report(rows_of([TRUE] * 3), rows_of([TRUE]))[2]
    for folders in (("before", "afetr"), ("afetr", "before")):
        assert "There is no folder afetr." in cli("report", *folders)[2]


def test_a_run_beside_another_commands_results_is_compared(report, tmp_path):
    write_json(tmp_path / "after/metrics.json", {"method": "rubric"})
    assert "-100.0 points" in report(rows_of([FALSE] * 3), rows_of([TRUE] * 3))[1]


def chat(number, reply):
    call = {"id": "1", "type": "function", "function": {"name": "policy", "arguments": f'{{"desk": {number}}}'}}
    messages = [
        {"role": "user", "content": "How long do refunds take?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": f'{{"desk": "\\u7a93\\u53e3{number}", "text": "{SOURCE}"}}'},
        {"role": "assistant", "content": reply},
    ]
    return {"id": f"chat-{number}", "messages": messages}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_says_what_it_leaves_out_and_filters_by_change(report, tmp_path):
    before = [chat(n, FALSE if n < 30 else TRUE) for n in range(100)]
    after = [chat(n, FALSE if n > 97 else TRUE) for n in range(100)]
    assert report(before, after[::-1], "--max_examples", 20)[0] == 0
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet, env=dict(os.environ)
        )
        page, errors = browser.new_page(viewport={"width": WIDTH, "height": 720}), []
        page.on("console", lambda message: errors.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        pairs = page.locator("article:visible")
        assert "20 of the 100 pairs" in page.inner_text(".caution") and pairs.count() == 20
        page.get_by_label("Got better (18 of 30)").check()
        assert pairs.count() == pairs.filter(has_text="got better").count() == 18
        page.get_by_label("Got worse (2)").check()
        assert pairs.locator("> h3").all_inner_texts() == [
            "Row 99, turn 4, id chat-98 got worse",
            "Row 100, turn 4, id chat-99 got worse",
        ]
        assert pairs.locator("mark").all_inner_texts() == [FALSE] * 2
        pairs.first.get_by_text("The sources").click()
        sources = pairs.first.locator(".sources").inner_text()
        assert '"窓口98"' in sources and 'policy {"desk": 98}' in sources
        page.get_by_label("All (20 of 100)").check()
        assert pairs.count() == 20 and page.evaluate("document.documentElement.scrollWidth") <= WIDTH
        browser.close()
    assert not errors
