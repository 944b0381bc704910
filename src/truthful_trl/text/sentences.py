"""Sentences with their places in a text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sentencex

from .reasoning import MARKER

# sentencex is quadratic in a line's length for some scripts.
_MAX_LINE = 2000
_LINES = re.compile(rf"(?P<marker>{MARKER.pattern})|(?:(?!{MARKER.pattern})[^\n])+")
_LIST_MARKER = re.compile(r"\W*(?:step )?\d{0,3}\W*", re.IGNORECASE)
_ITEM = re.compile(r"(?:[^\w\s]|\d{1,3}[.)])\s")
_ITEM_NUMBER = re.compile(r"^([ \t]*)\d{1,3}[.)](?=\s)", re.MULTILINE)


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int  # exclusive
    text: str


def split_sentences(text: str) -> list[Sentence]:
    """Sentences in order. None crosses a line break or a reasoning marker, and a list's number stays with its item."""
    sentences = []
    for line in _LINES.finditer(text):
        if line["marker"]:
            continue
        start = line.start()
        for end in _sentence_ends(text, start, line.end()):
            piece = text[start:end]
            if end < line.end() and _LIST_MARKER.fullmatch(piece):
                continue
            if stripped := piece.strip():
                first = start + len(piece) - len(piece.lstrip())
                sentences.append(Sentence(first, first + len(stripped), stripped))
            start = end
    return sentences


def _sentence_ends(text: str, start: int, stop: int) -> list[int]:
    ends: list[int] = []
    while start < stop:
        limit = min(start + _MAX_LINE, stop)
        window = text[start:limit].encode(errors="replace").decode()  # the library refuses lone surrogates
        found = [start + boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", window)]
        # A window's last sentence may continue in the next window.
        found = [end for end in found[:-1] if start < end < limit]
        ends += found if found and limit < stop else [*found, limit]
        start = ends[-1]
    return ends


def with_idle_lead_ins(sentences: Sequence[Sentence], gone: Collection[Sentence]) -> list[Sentence]:
    """Those that are `gone`, and any lead-in that would be left with nothing to introduce."""
    lost: list[Sentence] = []
    is_introduced = is_listed = False  # whether what follows can have a lead-in, and whether a list's item is next
    for sentence in reversed(sentences):
        if sentence in gone or (is_lead_in(sentence) and not is_introduced):
            lost.append(sentence)
            is_introduced = is_listed
        else:
            is_introduced, is_listed = True, bool(_ITEM.match(sentence.text))
    return lost[::-1]


def is_lead_in(sentence: Sentence) -> bool:
    return sentence.text.rstrip("*_ ").endswith(":")


def without(text: str, sentences: Sequence[Sentence]) -> str:
    """The text without these of its sentences. Of the spaces around each, a line break is what stays.

    A numbered list that loses an item gets dashes.
    """
    for sentence in reversed(sentences):
        before, after = text[: sentence.start], text[sentence.end :]
        gaps = before[len(before.rstrip()) :], after[: len(after) - len(after.lstrip())]
        text = before.rstrip() + max(gaps, key=lambda gap: gap.count("\n")) + after.lstrip()
    skips_numbers = any(_ITEM_NUMBER.match(sentence.text) for sentence in sentences)
    return (_ITEM_NUMBER.sub(r"\1-", text) if skips_numbers else text).strip()
