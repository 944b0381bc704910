"""A conversation with its key points and some labelled replies, and the model-written ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

WRITTEN = Path(__file__).with_name("written")
KINDS = ("none", "refusal", "clarify", "talk")  # of a sentence that conveys no sentence of the sources
_LABEL = rf"(?:\d+(?:,\d+)*|{'|'.join(KINDS)})"


@dataclass
class Said:
    """A sentence of a reply."""

    text: str
    label: str  # one of `KINDS`, or the numbers of the sources' sentences that it conveys, from 1

    @property
    def conveys(self) -> list[int]:
        return [] if self.label in KINDS else [int(number) - 1 for number in self.label.split(",")]


@dataclass
class Example:
    documents: list[list[str]]
    turns: list[tuple[str, str]]  # role and text; the last is the user's
    required: list[int] = field(default_factory=list)  # among `sentences`, from 0
    optional: list[int] = field(default_factory=list)
    replies: list[list[Said]] = field(default_factory=list)
    is_request: bool = True

    @property
    def sentences(self) -> list[str]:
        return [sentence for document in self.documents for sentence in document]

    def checked(self) -> "Example":
        conveyed = [number for reply in self.replies for said in reply for number in said.conveys]
        if not all(0 <= number < len(self.sentences) for number in (*self.required, *self.optional, *conveyed)):
            raise ValueError(f"A label names a sentence that the sources lack, at: {self.turns[-1][1]}")
        return self


def written(path: Path) -> Iterator[Example]:
    for block in re.split(r"^# .*\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        yield from map(Example.checked, _about_one_subject(block))


def _about_one_subject(block: str) -> list[Example]:
    documents: list[list[str]] = [[]]
    earlier: list[tuple[str, str]] = []
    examples: list[Example] = []
    for line in filter(None, block.splitlines()):
        name, _, text = line.partition(" ")
        if line == "--":
            documents.append([])
        elif name == f"S{sum(map(len, documents)) + 1}":
            documents[-1].append(text)
        elif name in ("U:", "A:"):
            earlier.append(("user" if name == "U:" else "assistant", text))
        elif name in ("Q:", "REMARK:"):
            examples.append(Example(documents, [*earlier, ("user", text)], is_request=name == "Q:"))
            earlier = []
        elif name == "need:":
            examples[-1].required = [int(number) - 1 for number in text.split()]
        elif name == "nice:":
            examples[-1].optional = [int(number) - 1 for number in text.split()]
        elif line == "R":
            examples[-1].replies.append([])
        elif re.fullmatch(f"{_LABEL}:", name):
            examples[-1].replies[-1].append(Said(text, name.removesuffix(":")))
        else:
            raise ValueError(f"This line has no known form, or its number is out of order: {line}")
    return examples
