"""Documents to passages of a size that fits a prompt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from ...core.errors import InputError
from ...data.records import Record
from ...text.evidence import word_units
from ...text.sentences import split_sentences
from .conversion import MARKDOWN, PLAIN, SUFFIXES, as_markdown

_COMMENT = re.compile(r"(?<!`)<!--.*?(?:-->|\Z)", re.DOTALL)
_LEAST_WORDS = 8
_FULL_LINE = 55  # characters


@dataclass(frozen=True)
class Passage:
    document: str  # its path within the folder
    number: int
    text: str

    def dropped(self, reason: str, **details: str) -> Record:
        return {"document": self.document, "passage": self.number, **details, "reason": reason}


def read_passages(folder: Path, max_words: int, output: Path) -> tuple[list[Passage], list[Record]]:
    """The passages, and what was left out with the reason."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Give one that holds {', '.join(SUFFIXES)} files.")
    passages: list[Passage] = []
    dropped: list[Record] = []
    seen: dict[str, str] = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = path.relative_to(folder).as_posix()
        if "/." in f"/{name}" or (output.resolve() in path.resolve().parents and path.suffix == ".jsonl"):
            continue
        try:
            texts = list(_packed(_blocks(path), max_words))
        except InputError as error:
            dropped.append({"document": name, "reason": str(error).rstrip(".")})
            continue
        if not texts:
            dropped.append({"document": name, "reason": "it has no text"})
        for number, (headings, body) in enumerate(texts, start=1):
            passage = Passage(name, number, "\n\n".join([*headings, body]))
            words = word_units(body)
            if len(words) < _LEAST_WORDS:
                dropped.append(passage.dropped("the passage is too short to ask about"))
            elif (key := " ".join(words)) in seen:  # it could land in two splits
                dropped.append(passage.dropped("the passage repeats an earlier one", first_in=seen[key]))
            else:
                seen[key] = name
                passages.append(passage)
    return passages, dropped


def _blocks(path: Path) -> list[str]:
    """Paragraphs, lists, tables and headings, the last with their # signs."""
    text = as_markdown(path)
    if path.suffix.lower() in PLAIN:
        return [_unwrapped(block.strip()) for block in re.split(r"\n[ \t]*\n", text) if block.strip()]
    lines = text.split("\n")
    tokens = MarkdownIt().enable("table").disable("inline").parse(text)
    blocks = []
    for token, following in zip(tokens, [*tokens[1:], *tokens[:1]], strict=True):
        if token.level == 0 and token.map and token.type != "hr":
            block = "\n".join(lines[slice(*token.map)])
            if token.type == "heading_open":
                block = f"{'#' * int(token.tag[1])} {following.content}"
            elif token.type == "paragraph_open":
                block = _unwrapped(block)
            if token.tag != "code" and path.suffix.lower() in MARKDOWN:
                block = _COMMENT.sub("", block).strip()
            blocks.append(block)
    return list(filter(None, blocks))


def _unwrapped(paragraph: str) -> str:
    """A line that ends at the margin goes on in the next, unless it is a row of columns or the next is an item."""
    parts = []
    for line, following in pairwise([*paragraph.split("\n"), "- "]):
        is_full = len(line) >= _FULL_LINE or following[:1].islower()
        has_columns = re.search(r"[|\t]|\S   ", line)
        is_before_item = re.match(r"\s*(?:[-*•]|\w{1,3}[.)]) ", following)
        goes_on = is_full and not has_columns and not is_before_item
        parts.append(f"{line.rstrip()} " if goes_on else f"{line}\n")
    return "".join(parts).rstrip()


def _packed(blocks: list[str], max_words: int) -> Iterator[tuple[list[str], str]]:
    """Each passage's text, and the headings that it falls under. Short sections are joined."""
    above: dict[int, str] = {}
    headings: list[str] = []
    pending: list[str] = []  # headings that no text has followed yet
    parts: list[str] = []
    for block in (piece for whole in blocks for piece in _pieces(whole, max_words)):
        if heading := re.fullmatch(r"(#{1,6}) .*", block):
            level = len(heading[1])
            above = {depth: text for depth, text in above.items() if depth < level} | {level: block}
            pending.append(block)
            continue
        size = len(word_units(" ".join(parts)))
        if parts and (size + len(word_units(block)) > max_words or (pending and size >= max_words // 3)):
            yield headings, "\n\n".join(parts)
            parts = []
        if not parts:
            headings = list(above.values())
            pending = []
        parts += [*pending, block]
        pending = []
    if parts:
        yield headings, "\n\n".join(parts)


def _pieces(block: str, max_words: int) -> Iterator[str]:
    """A long block is cut between sentences. Each piece of a table keeps the header."""
    header = found[0] if (found := re.match(r".*\|.*\n[ |:]*-[ |:-]*\n", block)) else ""
    start = len(header)
    size = 0
    for sentence in split_sentences(block):
        words = len(word_units(sentence.text))
        may_cut = sentence.start > start and (not header or block[sentence.start - 1] == "\n")
        if size + words > max_words and may_cut:
            yield header + block[start : sentence.start].strip()
            start = sentence.start
            size = 0
        size += words
    yield header + block[start:].strip()
