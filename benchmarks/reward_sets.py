"""The conversations that the reward for replies is tested on."""

import gzip
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any

from support_splits import bucket, read_lines
from verifier_training.public import with_other_topics

from truthful_trl.text.sentences import split_sentences

Record = dict[str, Any]
_WITHHELD = "I don't know."  # CLAP NQ's raters saw an empty reply where there is no answer


@dataclass
class Case:
    messages: list[Record]
    context: list[str]
    replies: list[str] = field(default_factory=list)  # a good one, or none if the sources hold no answer
    choices: list[tuple[int, int]] = field(default_factory=list)  # the reply that people preferred, and the other


def _asking(question: str) -> list[Record]:
    return [{"role": "user", "content": question}]


def _held_out_split(name: object) -> str:
    return "validation" if bucket(name, 3) == 0 else "test"


def clapnq_rows(data: Path, split: str) -> list[Record]:
    """Divided by article. Those that people rated replies on are never trained on."""
    rows = [row for path in sorted(data.glob("clapnq/*.jsonl")) for row in read_lines(path)]
    rated = {row["id"].removeprefix("ClapNQ::") for row in read_lines(data / "clapnq_human/groups.jsonl")}
    held_out = {row["passages"][0]["title"] for row in rows if row["id"] in rated or bucket(row["id"], 4) == 0}

    def split_of(title: str) -> str:
        return _held_out_split(title) if title in held_out else "train"

    return [row for row in rows if split_of(row["passages"][0]["title"]) == split]


def clapnq(data: Path, split: str) -> Iterator[Case]:
    for row in clapnq_rows(data, split):
        (passage,) = row["passages"]
        answers = [output["answer"] for output in row["output"] if output["answer"]]
        yield Case(_asking(row["input"]), [f"{passage['title']}\n{passage['text']}"], answers[:1])


def inscit(data: Path, split: str) -> Iterator[Case]:
    """The turns on whose kind all of their writers agree."""
    with gzip.open(data / "inscit/dev.json.gz", "rt", encoding="utf-8") as file:
        chats = [chat for chat in json.load(file).values() if _held_out_split(chat["seedArticle"]["title"]) == split]
    for turn in (turn for chat in chats for turn in chat["turns"]):
        roles = ["user", "assistant"] * len(turn["context"])
        messages = [{"role": role, "content": text} for role, text in zip(roles, turn["context"], strict=False)]
        label, kinds = turn["labels"][0], {label["responseType"] for label in turn["labels"]}
        context = ["\n".join([*found["passage_titles"][:1], found["passage_text"]]) for found in label["evidence"]]
        if kinds == {"directAnswer"} and context:
            yield Case(messages, context, [label["response"]])
        elif kinds == {"noAnswerButRelevantInfo"} and context:
            yield Case(messages, context)


def dstc11(data: Path, split: str) -> Iterator[Case]:
    """Every review of its sources is to the point, so they get one about the same place on another topic."""
    for rows, far in with_other_topics(data / f"dstc11/{split}.jsonl"):
        if others := [other for other, *_ in far if other["place"] == rows[0]["place"]]:
            for row in rows:
                yield Case(row["messages"], [*row["context"], others[0]["context"][0]], [row["reference"]])


def ragtruth(data: Path, split: str) -> Iterator[Case]:
    """For each source, the longest reply in which people marked nothing. The verifier trains on other sources."""
    official = json.loads((data / "ragtruth/split_by_source_id.json").read_text())
    for row in read_lines(data / "ragtruth/ragtruth_qa.jsonl"):
        is_trained_on = official[str(row["source_id"])] == "train" or bucket(row["source_id"], 3) == 0
        clean = [reply["response"] for reply in row["responses"] if not reply["labels"]]
        answers = [reply for reply in clean if "unable to answer" not in reply.lower()]  # as its prompt words it
        if answers and not is_trained_on and _held_out_split(row["source"]["question"]) == split:
            passages = row["source"]["passages"].strip().split("\n\n")
            yield Case(_asking(row["source"]["question"]), passages, [max(answers, key=len)])


def crowdrag25(data: Path, split: str) -> Iterator[Case]:
    with gzip.open(data / "crowdrag25/groups.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if _held_out_split(row["id"]) == split]
    for row in rows:
        numbers = {reply["id"]: number for number, reply in enumerate(row["replies"])}
        choices = [
            (numbers[pair[winner]], numbers[pair[loser]])
            for pair in row["pairs"]
            for winner, loser in ("ab", "ba")
            if pair["gold"]["quality_overall"] == winner
        ]
        yield Case(_asking(row["question"]), row["sources"], [reply["text"] for reply in row["replies"]], choices)


def clapnq_human(data: Path, split: str) -> Iterator[Case]:
    """People's choice is the reply with the higher mean win rate."""
    wanted = {row["id"] for row in clapnq_rows(data, split)}
    for row in read_lines(data / "clapnq_human/groups.jsonl"):
        if row["id"].removeprefix("ClapNQ::") in wanted:
            wins = [mean(reply["ratings"]["win-rate"]) for reply in row["replies"]]
            ranked = sorted(range(len(wins)), key=wins.__getitem__, reverse=True)
            choices = [(better, worse) for better, worse in combinations(ranked, 2) if wins[better] > wins[worse]]
            replies = [reply["text"].strip() or _WITHHELD for reply in row["replies"]]
            yield Case(_asking(row["question"]), row["sources"], replies, choices)


def rankings(path: Path) -> Iterator[Case]:
    """Rows of `messages`, maybe `context`, `better` and `worse`."""
    for row in read_lines(path):
        yield Case(row["messages"], row.get("context") or [], [row["better"], row["worse"]], [(0, 1)])


def with_several_sentences(cases: Iterator[Case]) -> list[Case]:
    """A question, such as "Shall I book it?", is not counted."""
    return [
        case
        for case in cases
        if case.replies and sum(not said.text.endswith("?") for said in split_sentences(case.replies[0])) > 1
    ]


def some(cases: list[Case], count: int) -> list[Case]:
    """A larger count gives these and more."""
    return random.Random(0).sample(cases, len(cases))[:count]
