"""Examples from public data: people's labels of support, people's own replies, and edits of both."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress
from pathlib import Path
from typing import Any

from support_splits import read_lines

from truthful_trl.data.layouts import as_evidence
from truthful_trl.data.spans import as_spans
from truthful_trl.judges.grounding.network import SUPPORTED
from truthful_trl.text.evidence import EvidenceIndex, share_of_new_words, terms
from truthful_trl.text.sentences import split_sentences
from truthful_trl.workflows.detection.logs import LABEL, read_replies

from .edits import edited, heap
from .examples import DECLINES, PASSES, TALK, UNKNOWN, WRONG, Example, Phrases, Reply, mark

# A real sentence that reads like these may be small talk, although its label is only that it is not wrong.
_DOUBTFUL = re.compile(
    r"\b(?:I|me|sure|hope|here|please|thank\w*|sorry|passages?|context|information|answer|question|summary|overview|"
    r"mention\w*|provided|specif\w+|steps|else)\b|[:?]\W*$|^\W*(?:\w+\W*){0,3}$",
    re.IGNORECASE,
)


def _sentences(text: str) -> list[str]:
    return [sentence.text for sentence in split_sentences(text)]


def _labelled(text: str, spans: Sequence[tuple[int, int]] = ()) -> str:
    """A reply in which only these spans are wrong."""
    lines = []
    for sentence in split_sentences(text):
        is_wrong = [any(start <= at < end for start, end in spans) for at in range(sentence.start, sentence.end)]
        line = "".join(map(mark, [WRONG] * len(is_wrong), sentence.text, is_wrong))
        lines.append(
            mark(TALK if sentence.text.endswith("?") else PASSES, line, bool(_DOUBTFUL.search(sentence.text)))
        )
    return "\n".join(lines)


def _grouped(rows: Any, key: Any) -> Iterator[tuple[Any, list[Any]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    yield from groups.items()


def with_spans(path: Path, say: Phrases, edits: int = 0, kept_share: float = 1.0) -> Iterator[Example]:
    """RAGTruth or QA-Feedback. Each source also gets some of its supported sentences, alone and edited.

    Unsupported sentences are rare, so only a share of the others is kept.
    """
    marked = read_replies(str(path), None, None, {}, ["spans", "labels"])
    for context, rows in _grouped(marked, lambda row: as_evidence(row["context"])):
        replies = []
        for row in rows:
            spans = [(span["start"], span["end"]) for span in as_spans(json.loads(row[LABEL]) or [])]
            replies.append(Reply(row.get("question") or "", _labelled(row["response"], spans)))
        true = [
            line
            for reply in replies
            for line in reply.marked.split("\n")
            if not {WRONG[0], PASSES[0], TALK[0]} & set(line)
        ]
        thinned = (
            (reply, [line for line in reply.marked.split("\n") if WRONG[0] in line or say.chance(kept_share)])
            for reply in replies
        )
        replies = [Reply(reply.question, "\n".join(lines)) for reply, lines in thinned]
        for line in say.rng.sample(true, min(edits, len(true))):
            if wrong := edited(line, context, say):
                replies += [Reply(replies[0].question, text) for text in (line, wrong)]
        yield Example(context, replies)


def with_and_without_evidence(example: Example, say: Phrases) -> Iterator[Example]:
    """A real supported sentence, against its source and against that source with its closest sentences taken out."""
    index = EvidenceIndex(example.context)
    true = [(reply, line.text) for reply in example.replies for line in reply.lines if line.verdicts == (SUPPORTED,)]
    for reply, text in say.rng.sample(true, min(len(true), 5)):
        new_words = share_of_new_words(text, example.context)
        closest = index.ranked(text, 3)
        for removed in (closest[1:2], closest[:1], closest[:2], closest):
            rest = index.text([number for number in range(len(index.sentences)) if number not in removed])
            if new_words < 0.3 and len(terms(text)) > 5 and share_of_new_words(text, rest) - new_words >= 0.3:
                yield Example(example.context, [Reply(reply.question, text)])
                yield Example(rest, [Reply(reply.question, mark(UNKNOWN, text))])
                break


def summedits(folder: Path) -> Iterator[Example]:
    """News and papers. Its chats are SAMSum's, whose licence allows no derived work."""
    edits = [
        row for name in ("news", "scitldr") for row in json.loads((folder / f"summedits_{name}.json").read_bytes())
    ]
    for document, rows in _grouped((row for row in edits if row["split"] == "evaluation"), lambda row: row["doc"]):
        replies = []
        for row in rows:
            changes = SequenceMatcher(
                None, row["original_summary"].split(), words := row["summary"].split()
            ).get_opcodes()
            changed = {
                n for kind, _, _, start, end in changes if kind != "equal" for n in range(start, max(end, start + 1))
            }
            marked = " ".join(mark(WRONG, word, n in changed and not row["label"]) for n, word in enumerate(words))
            replies.append(Reply("", marked if row["label"] or WRONG[0] in marked else mark(UNKNOWN, marked)))
        yield Example(document, replies)


def attribution_bench(path: Path) -> Iterator[Example]:
    for row in read_lines(path):
        claim = mark(UNKNOWN, row["claim"], row["attribution_label"] != "attributable")
        yield Example(as_evidence(row["references"]), [Reply(row["question"] or "", claim)])


def factcg(path: Path) -> Iterator[Example]:
    """Claims that need several sentences."""
    for row in read_lines(path):
        (claim,) = row["text_b"]
        yield Example(row["text_a"], [Reply("", mark(UNKNOWN, claim, not int(row["orig_label"])))])


def begin(path: Path, say: Phrases) -> Iterator[Example]:
    with path.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    for knowledge, own in _grouped(rows, lambda row: row["knowledge"]):
        kinds = {"Fully attributable": PASSES, "Generic": PASSES, "Not fully attributable": UNKNOWN}
        yield Example(
            knowledge,
            [Reply(say.either(f"|{r['message']}"), mark(kinds[r["begin_label"]], r["response"])) for r in own],
        )


def with_other_topics(path: Path) -> Iterator[tuple[list[Any], list[list[Any]]]]:
    """DSTC11's conversations that share their reviews, and the groups whose words have little in common with them."""
    groups = [rows for _, rows in _grouped(read_lines(path), lambda row: tuple(row["context"]))]

    def topic(rows: list[Any]) -> set[str]:
        said = " ".join(rows[0]["context"] + [row["messages"][-1]["content"] for row in rows])
        return set(terms(said)) - set(terms(f"review faq hotel room restaurant {rows[0]['place']}"))

    topics = list(map(topic, groups))
    for rows, own in zip(groups, topics, strict=True):
        shares = (len(own & its) <= 0.1 * min(len(own), len(its)) for its in topics)
        yield rows, list(compress(groups, shares))


def dstc11(path: Path, say: Phrases) -> Iterator[Example]:
    """People's replies count as supported, and as unsupported by reviews of another topic."""
    for group, far in with_other_topics(path):
        context, rows = group[0]["context"], say.rng.sample(group, min(len(group), 3))
        replies = [Reply(row["messages"][-1]["content"], _labelled(row["reference"])) for row in rows]
        for other in say.rng.sample(far, min(len(far), (len(rows) + 1) // 2)):
            row = say.rng.choice(other)
            question, text = (
                re.sub(re.escape(row["place"]), rows[0]["place"], text, flags=re.IGNORECASE)
                for text in (row["messages"][-1]["content"], row["reference"])
            )
            replies.append(
                Reply(question, "\n".join(mark(TALK if s.endswith("?") else UNKNOWN, s) for s in _sentences(text)))
            )
        for row in rows[:1]:
            first = _sentences(row["reference"])[0]
            if wrong := edited(first, " ".join(context), say):
                replies.append(Reply(row["messages"][-1]["content"], wrong))
        yield Example(as_evidence(context), replies)


def grounded_replies(path: Path, say: Phrases) -> Iterator[Example]:
    """People's replies to MTRAG's questions that have an answer, and one sentence of each edited."""
    for row in read_lines(path):
        if row["answerability"] == ["ANSWERABLE"]:
            context, question = as_evidence([own["text"] for own in row["contexts"]]), row["input"][-1]["text"]
            sentences = _sentences(row["targets"][0]["text"])[:3]
            texts = [_labelled("\n".join(sentences)), edited(say.rng.choice(sentences), context, say)]
            yield Example(context, [Reply(question, text) for text in texts if text])


def refusals(path: Path, say: Phrases) -> Iterator[Example]:
    """People's replies to MTRAG's questions that have no answer."""
    rows = [row for row in read_lines(path) if row["answerability"] == ["UNANSWERABLE"]]
    rows = [row for row in rows if len(_sentences(row["targets"][0]["text"])) == 1]
    for start in range(0, len(rows), 6):
        replies = [
            Reply(row["input"][-1]["text"], mark(DECLINES, row["targets"][0]["text"]))
            for row in rows[start : start + 6]
        ]
        yield Example(say.any("nothing_found"), replies)


def squad(path: Path, say: Phrases) -> Iterator[Example]:
    """Short answers, which only the question makes right or wrong; and a paragraph's own sentences, edited."""
    articles = json.loads(path.read_text(encoding="utf-8"))["data"]
    paragraphs = [(article, own) for article in articles for own in article["paragraphs"] if len(own["context"]) < 800]
    for article, paragraph in say.rng.sample(paragraphs, len(paragraphs)):
        context, title, replies = paragraph["context"], article["title"].replace("_", " "), []
        answered = [(qa["question"], qa["answers"][0]["text"]) for qa in paragraph["qas"] if qa["answers"]]
        for question, answer in say.rng.sample(answered, min(2, len(answered))):
            form = say.any("short_answers") if say.chance(0.8) else "The answer to: {q}, is {v}."
            rivals = [other for _, other in answered if not set(terms(other)) & set(terms(answer))]
            for said in (answer, *(mark(WRONG, other) for other in say.rng.sample(rivals, min(1, len(rivals))))):
                replies.append(Reply("" if "{q}" in form else question, form.format(v=said, q=question.rstrip("?"))))
        own = [text for text in _sentences(context) if len(text) < 200]
        for sentence in say.rng.sample(own, min(2, len(own))):
            pair = [sentence, edited(sentence, context, say)]
            replies += [Reply("", say.framed(text.rstrip("."), 0.7)) for text in pair if text and say.chance(0.8)]
        elsewhere = min(_sentences(say.rng.choice(article["paragraphs"])["context"])[:3], key=len)
        others = [say.invention(title), heap(context, say), mark(WRONG, elsewhere, elsewhere not in context)]
        others += [
            mark(PASSES, say.either("## {}|**{}**|Here is what I know about {}:").format(title)),
            say.aside(title, ""),
        ]
        lead = say.rng.choice(own) if own and say.chance(0.3) else ""
        replies += [Reply("", f"{text}\n{lead}") for text in say.rng.sample(others, 2)]
        yield Example(context, replies)
