"""Conversations with their key points and labelled replies, and the text files that hold the model-made ones.

README.md, beside this file, explains the format.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from truthful_trl.text.evidence import EvidenceIndex
from truthful_trl.text.structured import as_prose

WRITTEN, LABELS = (Path(__file__).with_name(name) for name in ("written", "labels"))
KINDS = ("none", "ok", "refusal", "clarify", "talk")  # of a sentence that is not tied to sentences of the sources
_LABEL = re.compile(rf"(?P<label>\d+(?:,\d+)*|{'|'.join(KINDS)})(?P<doubt>[!?]?)")
_WRONG_WORDS = re.compile("[⟦⟧]")


class Said(NamedTuple):
    """A sentence of a reply."""

    marked: str  # with any unsupported words in ⟦ and ⟧
    label: str  # one of `KINDS`, or the numbers of the sources' sentences that it conveys, from 1
    doubt: str = ""  # "!" if it is unsupported, and "?" if that is unclear

    @classmethod
    def of(cls, marked: str, word: str) -> "Said":
        if not (found := _LABEL.fullmatch(word)) or marked.count("⟦") != marked.count("⟧") or not marked:
            raise ValueError(f"This is no label and sentence: {word} {marked}")
        return cls(marked, found["label"], "!" if "⟦" in marked else found["doubt"])

    @property
    def text(self) -> str:
        return _WRONG_WORDS.sub("", self.marked)

    @property
    def conveys(self) -> list[int]:
        return [] if self.label in KINDS else _numbers(self.label, ",")


@dataclass
class Example:
    documents: list[list[str]]
    turns: list[tuple[str, str]]  # role and text; the last is the user's
    # Among `sentences`, from 0. Those in one list make the same point. It is `None` if nobody labelled them.
    points: list[list[int]] | None = None
    optional: list[int] = field(default_factory=list)
    replies: list[list[Said]] = field(default_factory=list)
    is_request: bool = True
    tells_repeats: bool = True  # whether its labels say which sentences make the same point
    raw: str | None = None  # sources that hold JSON, tables or code, of which `documents` has the sentences

    @property
    def context(self) -> str:
        return self.raw or _joined(self.documents)

    @property
    def sentences(self) -> list[str]:
        return [sentence for document in self.documents for sentence in document]

    @property
    def required(self) -> list[int]:
        return [number for point in self.points or () for number in point]

    def checked(self) -> "Example":
        conveyed = [number for reply in self.replies for said in reply for number in said.conveys]
        if not all(0 <= number < len(self.sentences) for number in (*self.required, *self.optional, *conveyed)):
            raise ValueError(f"A label names a sentence that the sources lack, at: {self.turns[-1][1]}")
        return self


class Public(NamedTuple):
    """Text from a public data set, which the files name and do not hold."""

    documents: list[list[str]]
    turns: tuple[tuple[str, str], ...] = ()
    replies: tuple[list[str], ...] = ()


def read_examples(path: Path, public: Mapping[str, Public]) -> Iterator[Example]:
    for block in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        title, *lines = filter(None, block.splitlines())
        named = public[title.removeprefix("@")] if title.startswith("@") else Public([[]])
        yield from map(Example.checked, _about_one_subject(named, lines))


def _joined(documents: list[list[str]]) -> str:
    return "\n\n".join(map("\n".join, documents))


def _numbers(text: str, separator: str | None = None) -> list[int]:
    return [int(number) - 1 for number in text.split(separator)]


def _about_one_subject(named: Public, lines: list[str]) -> list[Example]:
    documents, earlier = named.documents, list[tuple[str, str]]()
    examples = [Example(documents, list(named.turns))] if named.turns else []
    for line in lines:
        name, _, text = line.partition(" ")
        if line == "--":
            documents.append([])
        elif name in ("D", f"S{sum(map(len, documents)) + 1}"):
            documents[-1].append(text)
        elif name in ("U:", "A:"):
            earlier.append(("user" if name == "U:" else "assistant", text))
        elif name in ("Q:", "REMARK:"):
            is_request = name == "Q:"
            examples.append(Example(documents, [*earlier, ("user", text)], is_request=is_request))
            examples[-1].points, earlier = None if is_request else [], []
        elif name == "need:":
            examples[-1].points = [_numbers(point, "=") for point in text.split()]
        elif name == "nice:":
            examples[-1].optional = _numbers(text)
        elif name == "R":
            examples[-1].replies.append([])
        elif re.fullmatch(r"R\d+", name):
            sentences, words = named.replies[int(name[1:]) - 1], text.split()
            if len(sentences) != len(words):
                raise ValueError(f"The reply has {len(sentences)} sentences, and this has {len(words)} labels: {line}")
            examples[-1].replies.append(list(map(Said.of, sentences, words)))
        elif name.endswith(":"):
            examples[-1].replies[-1].append(Said.of(text, name.removesuffix(":")))
        else:
            raise ValueError(f"This line has no known form, or its number is out of order: {line}")
    if not lines[0].startswith("D "):
        return examples
    sentences = EvidenceIndex(as_prose(_joined(documents))).sentences
    return [replace(example, documents=[sentences], raw=_joined(documents)) for example in examples]
