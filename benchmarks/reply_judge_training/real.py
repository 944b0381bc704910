"""The public passages, conversations and replies that the model-made labels name."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from reward_sets import clapnq_rows
from support_splits import read_lines

from truthful_trl.text.sentences import split_sentences

from .examples import Public

Named = Iterator[tuple[object, Public]]


def sentences_of(text: str) -> list[str]:
    return [sentence.text for sentence in split_sentences(text)]


def _public(passages: Iterable[str], turns: Iterable[tuple[str, str]] = (), replies: Iterable[str] = ()) -> Public:
    return Public(list(map(sentences_of, passages)), tuple(turns), tuple(map(sentences_of, replies)))


def cast_rows(data: Path) -> list[dict[str, str]]:
    with gzip.open(data / "cast_answerability/snippets_data_sentence-answerability.csv.gz", "rt") as lines:
        return list(csv.DictReader(lines))


def mtrag(data: Path) -> Named:
    for row in read_lines(data / "mtrag_un/reference.jsonl"):
        turns = [("user" if turn["speaker"] == "user" else "assistant", turn["text"]) for turn in row["input"]]
        yield row["task_id"], _public((own["text"] for own in row["contexts"]), turns, [row["targets"][0]["text"]])


def dstc11(data: Path) -> Named:
    """With ChatGPT's reply and a person's."""
    for row in read_lines(data / "dstc11_log/train.jsonl"):
        *turns, (_, logged) = [(message["role"], message["content"]) for message in row["messages"]]
        yield row["id"], _public(row["context"], turns, [logged, row["reference"]])


def faithjudge(data: Path) -> Named:
    """With 46 models' replies. The first is QwQ's, which starts with its reasoning."""
    for row in read_lines(data / "faithjudge_qa/groups.jsonl.gz"):
        passages = row["sources"][0].strip().split("\n\n")
        yield row["id"], _public(passages, [("user", row["question"])], (own["text"] for own in row["replies"]))


def manuals(data: Path) -> Named:
    """MTRAG's passages from software manuals, government sites and a finance forum."""
    for row in read_lines(data / "mtrag_un/reference.jsonl"):
        if row["Collection"] != "clapnq":
            yield from ((passage["document_id"], _public([passage["text"]])) for passage in row["contexts"])


def web(data: Path) -> Named:
    """CAsT's search results, two for each query."""
    results = defaultdict(list)
    for row in cast_rows(data):
        results[row["Input.turn_id"]].append(row["Input.passage"])
    yield from ((query, _public(passages[:2])) for query, passages in results.items())


def clapnq(data: Path) -> Named:
    for row in clapnq_rows(data, "train"):
        yield row["id"], _public([f"{passage['title']}\n{passage['text']}" for passage in row["passages"]])


def musique(data: Path) -> Named:
    for row in read_lines(data / "musique/musique_ans_200.jsonl"):
        longest = sorted(row["paragraphs"], key=lambda own: -len(own["paragraph_text"]))[:2]
        for passage in longest:
            yield f"{row['id']}/{passage['idx']}", _public([f"{passage['title']}\n{passage['paragraph_text']}"])


def public_texts(data: Path) -> dict[str, Public]:
    readers = (mtrag, dstc11, faithjudge, manuals, web, clapnq, musique)
    return {f"{read.__name__}/{name}": text for read in readers for name, text in read(data)}
