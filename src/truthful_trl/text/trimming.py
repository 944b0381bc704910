"""A reply without some of its sentences, in Markdown that still reads well."""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, islice, takewhile
from typing import NamedTuple

from .sentences import Sentence

_ITEM = re.compile(r"(?:[^\w\s#|]|\d{1,3}[.)])\s+")
_ITEM_NUMBER = re.compile(r"\d{1,3}[.)](?=\s)")
_FENCE = re.compile(rf"[>\s]*(?:{_ITEM.pattern})?(`{{3,}}(?!.*`)|~{{3,}}|\$\$$)")
_HEADING = re.compile(r"(#{1,6})\s|(\*\*|__)[^*]*[^.!?:]\2$|\W+$")  # or a line in bold, or a rule
_UNDER_A_HEADER = re.compile(r"[-: ]*\|[-|: ]*")
_BELOW_EVERY_HEADING = 7


class _Kind(Enum):
    TEXT = auto()
    ITEM = auto()
    HEADING = auto()
    CODE = auto()
    TABLE = auto()


class _Block(NamedTuple):
    kind: _Kind
    depth: int  # its indentation
    lines: list[list[Sentence]]
    level: int = 0  # of a heading; a rule has none

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for line in self.lines for sentence in line]


def is_lead_in(sentence: Sentence) -> bool:
    return sentence.text.rstrip("*_ ").endswith((":", "："))


def _line_start(text: str, sentence: Sentence) -> int:
    return text.rfind("\n", 0, sentence.start) + 1


def _lines(text: str, sentences: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    return (list(line) for _, line in groupby(sentences, lambda sentence: _line_start(text, sentence)))


def _blocks(text: str, sentences: Sequence[Sentence]) -> list[_Block]:
    """A block is a line, except for code and tables. A Markdown parser would join a list with the line after it."""
    blocks: list[_Block] = []
    fence = None
    for line in _lines(text, sentences):
        written = text[line[0].start : line[-1].end]
        depth = line[0].start - _line_start(text, line[0])
        if fence:
            blocks[-1].lines.append(line)
            fence = None if written.lstrip("> ").startswith(fence) else fence
        elif opening := _FENCE.match(written):
            fence = opening[1]
            blocks.append(_Block(_Kind.CODE, depth, [line]))
        elif blocks and _UNDER_A_HEADER.fullmatch(written):
            blocks[-1] = _Block(_Kind.TABLE, depth, [*blocks[-1].lines, line])
        elif "|" in written and blocks and _continues_table(text, blocks[-1], line):
            blocks[-1].lines.append(line)
        elif heading := _HEADING.match(written):
            level = _BELOW_EVERY_HEADING if heading[2] else len(heading[1] or "")
            blocks.append(_Block(_Kind.HEADING, depth, [line], level))
        else:
            blocks.append(_Block(_Kind.ITEM if _ITEM.match(written) else _Kind.TEXT, depth, [line]))
    return blocks


def _continues_table(text: str, block: _Block, line: list[Sentence]) -> bool:
    return block.kind is _Kind.TABLE and text.count("\n", block.lines[-1][-1].end, line[0].start) == 1


def _introduced(block: _Block, later: Iterator[_Block]) -> list[_Block]:
    """The blocks that a heading, an item or a line of text would introduce."""
    if block.kind is _Kind.HEADING:
        return list(takewhile(lambda other: other.kind is not _Kind.HEADING or other.level > block.level, later))
    if block.kind is _Kind.ITEM:
        return list(takewhile(lambda other: other.kind is _Kind.CODE or other.depth > block.depth, later))
    first = next((other for other in later if other.kind is not _Kind.HEADING or other.level), None)  # skips rules
    if first is None:
        return []
    if first.kind is _Kind.HEADING:
        return [first, *later]
    if first.kind is _Kind.ITEM:
        return [first, *takewhile(lambda other: other.kind is _Kind.ITEM or other.depth > first.depth, later)]
    return [first]


def with_dependents(
    text: str, sentences: Sequence[Sentence], gone: Collection[Sentence], small_talk: Collection[Sentence] = ()
) -> list[Sentence]:
    """Those that are `gone`, and what makes no sense without them.

    That is the rest of a code block or a table's row, the items under an item, and a heading or a lead-in that has
    nothing left to introduce. Before a list, a table or code, `small_talk` is a lead-in too.
    """
    blocks = _blocks(text, sentences)
    lost = set(gone)

    def is_left(part: Sequence[_Block]) -> bool:
        return any(sentence not in lost for block in part for sentence in block.sentences)

    for number, block in reversed(list(enumerate(blocks))):
        last = block.sentences[-1]
        if block.kind is _Kind.CODE and not lost.isdisjoint(block.sentences):
            lost.update(block.sentences)
        elif block.kind is _Kind.TABLE:
            lost.update(_lost_of_table(block.lines, lost))
        elif block.kind is not _Kind.CODE:
            introduced = _introduced(block, islice(blocks, number + 1, None))
            is_emptied = bool(introduced) and not is_left(introduced)
            is_talk_before_layout = is_emptied and last in small_talk and introduced[0].kind is not _Kind.TEXT
            is_title = block.kind is _Kind.HEADING or (
                block.kind is _Kind.ITEM and last.text.rstrip("*")[-1:].isalnum()
            )
            if is_title and is_emptied:
                lost.update(block.sentences)
            elif (is_lead_in(last) and not is_left(introduced)) or is_talk_before_layout:
                lost.add(last)
            if block.kind is _Kind.ITEM and not is_left([block]):
                lost.update(sentence for below in introduced for sentence in below.sentences)
    return [sentence for sentence in sentences if sentence in lost]


def _lost_of_table(lines: list[list[Sentence]], lost: set[Sentence]) -> list[Sentence]:
    """Whole rows, or all of it if it loses its header or every row below that."""
    is_whole = [lost.isdisjoint(line) for line in lines]
    has_a_use = all(is_whole[:2]) and any(is_whole[2:])
    return [s for line, stays in zip(lines, is_whole, strict=True) if not (stays and has_a_use) for s in line]


def without(text: str, sentences: Sequence[Sentence], gone: Collection[Sentence]) -> str:
    """The text without those of its sentences that are `gone`. If an item's number goes, dashes replace the rest."""
    lines = [(line, block.kind) for block in _blocks(text, sentences) for line in block.lines]
    numbered = [line for line, kind in lines if kind is _Kind.ITEM and _ITEM_NUMBER.match(line[0].text)]
    skips_numbers = any(all(sentence in gone for sentence in line) for line in numbered)
    kept = ""
    place = 0
    gap = ""
    for line, kind in lines:
        before = text[place : line[0].start]
        place = line[-1].end
        if before.strip():  # reasoning, which is no part of the reply
            kept += before
            before = ""
        breaks, newline, indentation = before.rpartition("\n")
        gap = max(gap, breaks + newline, key=len)
        if not (left := [sentence for sentence in line if sentence not in gone]):
            continue
        written = text[line[0].start : place] if left == line else " ".join(sentence.text for sentence in left)
        if line[0] in gone and (marker := _ITEM.match(line[0].text)):
            written = marker[0] + written
        if skips_numbers and kind is _Kind.ITEM and (number := _ITEM_NUMBER.match(written)):
            written = "-" + written[number.end() :]
        kept += gap + indentation + written
        gap = ""
    return kept.strip()
