"""Public conversations and real replies to them. Their labels, in labels/, are model-made and hold no text."""

import gzip
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from support_splits import bucket, read_lines

from truthful_trl.text.sentences import split_sentences

from .examples import Example, Said

LABELS = Path(__file__).with_name("labels")
_REPLIES = 3  # of the many models' to each of RAGTruth's questions
_LONGEST_REPLY = 1300  # characters


def sentences_of(text: str) -> list[str]:
    return [sentence.text for sentence in split_sentences(text)]


def _unlabelled(passages: Sequence[str], turns: list[tuple[str, str]], replies: Sequence[str]) -> Example:
    said = [[Said(text, "none") for text in sentences_of(reply)] for reply in replies]
    return Example(list(map(sentences_of, passages)), turns, replies=said)


def mtrag(data: Path) -> Iterator[tuple[str, Example]]:
    for row in read_lines(data / "mtrag_un/reference.jsonl"):
        turns = [("user" if turn["speaker"] == "user" else "assistant", turn["text"]) for turn in row["input"]]
        passages = [passage["text"] for passage in row["contexts"]]
        if passages:
            yield row["task_id"], _unlabelled(passages, turns, [row["targets"][0]["text"]])


def dstc11(data: Path) -> Iterator[tuple[str, Example]]:
    """With ChatGPT's reply and a person's."""
    for row in read_lines(data / "dstc11_log/train.jsonl")[::5]:
        *turns, (_, logged) = [(message["role"], message["content"]) for message in row["messages"]]
        yield row["id"], _unlabelled(row["context"], turns, [logged, row["reference"]])


def faithjudge(data: Path) -> Iterator[tuple[str, Example]]:
    """Only the sources that the verifier trains on too."""
    official = json.loads((data / "ragtruth/split_by_source_id.json").read_text())
    with gzip.open(data / "faithjudge_qa/groups.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    for row in rows:
        if official[row["id"]] == "train" or bucket(row["id"], 3) == 0:
            replies = [reply["text"] for reply in row["replies"] if 0 < len(reply["text"]) <= _LONGEST_REPLY]
            chosen = random.Random(row["id"]).sample(replies, _REPLIES)
            passages = row["sources"][0].strip().split("\n\n")
            yield row["id"], _unlabelled(passages, [("user", row["question"])], chosen)


SETS = {"mtrag": mtrag, "dstc11": dstc11, "faithjudge": faithjudge}


def labelled(name: str, data: Path) -> Iterator[Example]:
    examples = dict(SETS[name](data))
    for path in sorted(LABELS.glob(f"{name}*.jsonl")):
        for labels in read_lines(path):
            example = examples[labels["id"]]
            example.required = [number - 1 for number in labels["need"]]
            example.optional = [number - 1 for number in labels["nice"]]
            for reply, words in zip(example.replies, labels["replies"], strict=True):
                if len(words.split()) != len(reply):
                    raise ValueError(f"{labels['id']}: a reply has {len(reply)} sentences, and the labels {words}.")
                for said, label in zip(reply, words.split(), strict=True):
                    said.label = label
            yield example.checked()
