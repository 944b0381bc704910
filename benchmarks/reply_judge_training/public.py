"""Examples from public data, with people's labels of the sentences that answer a question."""

import ast
import json
import random
from collections.abc import Iterator
from pathlib import Path

from reward_sets import clapnq_rows
from support_splits import bucket, read_lines

from truthful_trl.text.evidence import EvidenceIndex, share_of_new_words
from truthful_trl.text.sentences import split_sentences

from .examples import Example, Said
from .real import cast_rows, sentences_of

_SUMMARISE = (
    "Summarize this article.|Can you give me the gist?|tl;dr please|What are the main points of the text?|"
    "Write a short summary of the following.|Give me an overview of this document|Sum it up in a few lines.|"
    "What does it say?|Explain this to me briefly.|List the key takeaways."
).split("|")


def _asking(question: str) -> list[tuple[str, str]]:
    return [("user", question)]


def _apart(numbers: list[int]) -> list[list[int]]:
    return [[number] for number in numbers]


def _by_its_words(text: str, sentences: list[str], required: list[int]) -> Said:
    """By rule, since people put these answers together from the sentences that they chose."""
    closest = min(required, key=lambda number: share_of_new_words(text, sentences[number]))
    used = [n for n in required if n == closest or share_of_new_words(sentences[n], text) < 0.4]
    return Said(text, ",".join(str(number + 1) for number in used))


def clapnq(data: Path) -> Iterator[Example]:
    for row in clapnq_rows(data, "train"):
        (passage,) = row["passages"]
        sentences = [passage["title"], *passage["sentences"]]
        chosen = {text for output in row["output"] for text in output["selected_sentences"]}
        required = [number for number, text in enumerate(sentences) if text in chosen]
        answers = [sentences_of(output["answer"]) for output in row["output"] if output["answer"]]
        if required or not answers:
            replies = [[_by_its_words(text, sentences, required) for text in answer] for answer in answers]
            yield Example([sentences], _asking(row["input"]), _apart(required), replies=replies)


def cast(data: Path) -> Iterator[Example]:
    for row in cast_rows(data):
        passage = row["Input.passage"]
        marked = ast.literal_eval(row["answerable_sentences"].replace("set()", "[]"))
        sentences = sentences_of(passage)
        required = [n for n, text in enumerate(sentences) if any(text in its or its in text for its in marked)]
        if bool(required) == (row["answerability"] == "1"):
            yield Example([sentences], _asking(row["Input.query"]), _apart(required), tells_repeats=False)


def squad(data: Path, rng: random.Random) -> Iterator[Example]:
    """For each paragraph, a question that it answers and one that it only seems to."""
    articles = json.loads((data / "squad2/dev-v2.0.json").read_text(encoding="utf-8"))["data"]
    for paragraph in (paragraph for article in articles for paragraph in article["paragraphs"]):
        sentences = split_sentences(paragraph["context"])
        for is_impossible in (False, True):
            questions = [asked for asked in paragraph["qas"] if asked["is_impossible"] == is_impossible]
            if questions:
                asked = rng.choice(questions)
                starts = [answer["answer_start"] for answer in asked["answers"]]
                required = [n for n, s in enumerate(sentences) if any(s.start <= start < s.end for start in starts)]
                yield Example([[s.text for s in sentences]], _asking(asked["question"]), _apart(required))


def hotpotqa(data: Path, rng: random.Random) -> Iterator[Example]:
    """With the two articles that answer, and two of the eight that do not."""
    for row in json.loads((data / "hotpotqa/hotpot_distractor_200.json").read_bytes()):
        facts = set(map(tuple, row["supporting_facts"]))
        others = [article for article in row["context"] if article[0] not in dict(facts)]
        articles = [article for article in row["context"] if article not in others] + rng.sample(others, len(others))[
            :2
        ]
        places = [(title, number) for title, sentences in articles for number in range(len(sentences))]
        required = [number for number, place in enumerate(places) if place in facts]
        yield Example([sentences for _, sentences in articles], _asking(row["question"]), _apart(required))


def summaries(data: Path, rng: random.Random) -> Iterator[Example]:
    """By rule: a request for a summary wants the sentences that are closest to those of RAGTruth's clean summaries."""
    official = json.loads((data / "ragtruth/split_by_source_id.json").read_text())
    for row in read_lines(data / "ragtruth/ragtruth_summary.jsonl"):
        clean = [reply["response"] for reply in row["responses"] if not reply["labels"]]
        if clean and (official[str(row["source_id"])] == "train" or bucket(row["source_id"], 3) == 0):
            index = EvidenceIndex.of(sentences := sentences_of(row["source"]))
            used = {index.ranked(text, 1)[0] for reply in clean[:2] for text in sentences_of(reply)}
            yield Example([sentences[:12]], _asking(rng.choice(_SUMMARISE)), _apart(sorted(used & set(range(12)))))
