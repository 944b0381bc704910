"""The labelling page in a real browser, at a laptop's width."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support import read_jsonl, write_jsonl

import truthful_trl
from truthful_trl import InputError

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")

SOURCE = "Refunds take 7 days. Shipping is free."
TRUE, FALSE = "Refunds take 7 days.", "Refunds take 90 days."
ROWS = [{"id": f"t{n}", "context": SOURCE, "response": (TRUE, FALSE)[n % 2]} for n in range(8)]
WIDTH, HEIGHT = 1280, 720


def by_quotation(batch):
    return [[0.9 if sentence in claims.context else 0.1 for sentence in claims.sentences] for claims in batch]


def detect(rows, name="logs.jsonl", **flags):
    flags = {"output_dir": "out", "overwrite_output_dir": True} | flags
    Path(name).parent.mkdir(exist_ok=True)
    return truthful_trl.detect(write_jsonl(Path(name), rows), by_quotation, **flags).metrics


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet, env=dict(os.environ))


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    """With a store of its own, as in another browser."""
    monkeypatch.chdir(tmp_path)
    page, errors = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}), []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def start(page, folder="out"):
    page.goto(Path(folder, "report.html").resolve().as_uri())
    page.get_by_text("Label a random sample").click()
    page.locator("#labelling").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH


def saved(page):
    with page.expect_download() as download:
        page.get_by_text("Save labels").click()
    download.value.save_as(path := Path(download.value.suggested_filename).resolve())
    return path


def shown(page, selector):
    return page.locator(f"article:visible {selector}").all_inner_texts()


def is_in_view(page, text):
    """Whether it can be read with no scrolling."""
    return (
        page.locator("article:visible")
        .get_by_text(text)
        .first.evaluate(
            """element => {
            const box = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(box.left + 5, box.top + 5));
        }"""
        )
    )


def said(role, content):
    return {"role": role, "content": content}


def calls(*orders):
    functions = {order: {"name": "track", "arguments": json.dumps({"order": order})} for order in orders}
    listed = [{"id": order, "type": "function", "function": function} for order, function in functions.items()]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def result(order, data):
    return {"role": "tool", "tool_call_id": order, "content": json.dumps(data)}


def long_chat(exchanges):
    messages = [said("system", "Gift wrap costs 4 euros.")]
    for n in range(exchanges):
        data = {"状態": f"配達済み {n}\n玄関", "scans": [f"Depot scan {n}-{step} is fine." for step in range(150)]}
        messages += [said("user", f"Where is P{n}?"), calls(f"P{n}"), result(f"P{n}", data)]
        messages.append(said("assistant", f"P{n} has arrived."))
    return messages


def test_labels_survive_a_reload_and_give_the_bold_figure(page):
    rows = [row | {"response": f"{row['response']} <img src=x onerror='alert({n})'>"} for n, row in enumerate(ROWS)]
    detect(rows)
    start(page)
    assert page.locator("mark").count() > 0 and page.locator("img").count() == 0
    for number in range(len(rows)):
        assert page.locator("mark:visible").count() == 0 and shown(page, ".sources .text") == [SOURCE]
        is_false = FALSE in page.inner_text(".reply:visible")
        if number % 2:
            page.keyboard.press("h" if is_false else "s")
        else:
            page.get_by_role("button", name="Hallucinated" if is_false else "Supported").click()
        if number == 4:
            page.reload()
            assert page.inner_text("output") == "Reply 6 of 8, 5 labelled"
    labels = saved(page)
    assert {line["id"]: line["hallucinated"] for line in read_jsonl(labels)} == {f"t{n}": n % 2 == 1 for n in range(8)}
    assert detect(rows, labels=labels)["flagged_rate"] == 1
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.inner_text("b").startswith("The hallucination rate is 50.0%")


def test_every_turn_of_a_long_chat_starts_with_its_own_result_decoded(page):
    detect([{"id": "c1", "messages": long_chat(30)}], turns="all")
    start(page)
    for _ in range(30):
        n = int(page.inner_text(".reply:visible").split()[0][1:])
        assert shown(page, "h3")[0] == f"Row 1, turn {4 * n + 5}, id c1"
        assert shown(page, ".sources small")[0] == f'turn {4 * n + 4} (tool), the result of track {{"order": "P{n}"}}'
        newest = shown(page, ".sources .text")[0]
        assert newest.startswith(f'{{\n  "状態": "配達済み {n}\n玄関",\n') and f"scan {n}-149 " in newest
        assert is_in_view(page, f"Where is P{n}?") and is_in_view(page, f"P{n} has arrived.")
        if n == 29:
            assert is_in_view(page, "characters of the sources are left out") and is_in_view(page, "P28 has arrived.")
        if n < 10:
            assert not shown(page, ".caution")
        page.keyboard.press("ArrowRight")


def test_an_old_or_buried_source_of_the_reply_is_never_the_part_left_out(page):
    filler = "".join(f"Clause {n} concerns nothing much.\n" for n in range(5000))
    messages = [*long_chat(30), said("user", "And wrapping?"), calls("Z")]
    messages.append({"role": "tool", "tool_call_id": "Z", "content": f"{filler}Ribbons are velvet.\n{filler}"})
    detect([{"messages": [*messages, said("assistant", "Gift wrap costs 4 euros. Its ribbons are silk.")]}])
    page.goto(Path("out/report.html").resolve().as_uri())
    in_findings = "".join(shown(page, ".sources .entry"))
    start(page)
    for sources in (in_findings, "".join(shown(page, ".sources .entry"))):
        assert "Gift wrap costs 4 euros." in sources and "Ribbons are velvet." in sources
        assert "characters are left out here" in sources and len(sources) < 110_000


def test_the_conversation_is_shown_as_it_was(page):
    asked = f"{'I have waited and waited. ' * 40}Where are they? I need them by Friday."
    messages = [said("system", SOURCE), said("user", "Hello"), said("assistant", "Which orders?"), said("user", asked)]
    messages += [calls("A", "B"), result("B", {"state": "sent"}), result("A", {"state": "sent"})]
    detect([{"messages": [*messages, said("assistant", "Both are sent.")]}])
    start(page)
    assert [" ".join(text.split()) for text in shown(page, ".turns .entry")] == [
        "turn 1 (system) is among the sources",
        "turn 2 (user) Hello",
        "turn 3 (assistant) Which orders?",
        f"turn 4 (user) {asked}",
        'turn 5 (call) track { "order": "A" }',
        'turn 5 (call) track { "order": "B" }',
        "turn 6 (tool) is among the sources",
        "turn 7 (tool) is among the sources",
    ]
    assert shown(page, ".sources .called") == ['track {"order": "A"}', 'track {"order": "B"}']
    assert shown(page, ".sources .tool .text") == ['{\n  "state": "sent"\n}'] * 2


def test_a_huge_turn_keeps_its_ends_and_says_what_is_left_out(page):
    asked = f"First this. {'Then more of it. ' * 10_000}What now?"
    earlier = [said("system", SOURCE), said("user", "Hello"), said("assistant", "How can I help?")]
    detect([{"messages": [*earlier, said("user", asked), said("assistant", TRUE)]}])
    start(page)
    turns = "".join(shown(page, ".turns"))
    assert all(text in turns for text in ("How can I help?", "First this.", "are left out here", "What now?"))
    assert is_in_view(page, "characters of the turns are left out")


def test_labels_stay_with_their_log(page):
    other = [row | {"context": "Refunds take 90 days."} for row in ROWS]
    detect(ROWS, "may/logs.jsonl", output_dir="a")
    detect(other, "june/logs.jsonl", output_dir="b")
    start(page, "a")
    page.keyboard.press("s")
    labels = saved(page)
    assert labels.name == "truthful_trl_labels_may_logs.jsonl"
    assert "may/logs.jsonl" in page.title() and "may/logs.jsonl" in page.inner_text("h1:visible")
    start(page, "b")
    assert page.inner_text("output") == "Reply 1 of 8, 0 labelled"
    with pytest.raises(InputError, match="with other sources"):
        detect(other, "june/logs.jsonl", labels=labels)


def test_one_action_gives_one_label_which_can_be_removed(page):
    detect(ROWS)
    start(page)
    page.get_by_role("button", name="Supported").click()
    for key in ("Space", "Space", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("output") == "Reply 2 of 8, 1 labelled"
    page.get_by_role("button", name="Hallucinated").dblclick()
    page.keyboard.press("Space")
    assert page.inner_text("output") == "Reply 3 of 8, 2 labelled"
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Remove label").click()
    page.reload()
    assert page.inner_text("output") == "Reply 2 of 8, 1 labelled"
    assert [line["hallucinated"] for line in read_jsonl(saved(page))] == [False]


@pytest.mark.parametrize("flags", [{}, {"max_eval_samples": 5}], ids=["outside the sample", "outside the subset"])
def test_given_labels_are_counted_and_saved_again(page, monkeypatch, flags):
    monkeypatch.setattr("truthful_trl.workflows.detection.page.SAMPLE_SIZE", 5)
    given = {f"t{n}": n % 2 == 1 for n in range(7)}
    lines = [{"id": name, "hallucinated": value} for name, value in given.items()]
    detect(ROWS, labels=write_jsonl(Path("given.jsonl"), lines), **flags)
    start(page)
    assert page.inner_text("output").endswith(", 7 labelled")
    labels = saved(page)
    assert {line["id"]: line["hallucinated"] for line in read_jsonl(labels)} == given
    assert detect(ROWS, labels=labels)["labelled"] == 7


def test_a_new_row_loses_no_label_and_a_corrected_file_wins_over_the_browser(page, monkeypatch):
    monkeypatch.setattr("truthful_trl.workflows.detection.page.SAMPLE_SIZE", 10)
    rows = [{"context": SOURCE, "response": f"Refunds take {n} days."} for n in range(40)]
    detect(rows)
    start(page)
    for key in "hhh":
        page.keyboard.press(key)
    lines = read_jsonl(saved(page))
    rows.insert(0, {"context": SOURCE, "response": "Shipping is free."})
    detect(rows)
    start(page)
    assert read_jsonl(saved(page)) == [line | {"row": line["row"] + 1} for line in lines]
    lines[0]["hallucinated"] = False
    detect(rows, labels=write_jsonl(Path("corrected.jsonl"), lines))
    start(page)
    assert [line["hallucinated"] for line in read_jsonl(saved(page))] == [False, True, True]
