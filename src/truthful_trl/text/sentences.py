"""Sentences with their places in a text."""

import re
from dataclasses import dataclass

import sentencex

from .normalize import without_surrogates
from .reasoning import MARKER

# sentencex is quadratic in a line's length for some scripts.
_MAX_LINE = 2000
_LINES = re.compile(rf"(?P<marker>{MARKER.pattern})|(?:(?!{MARKER.pattern})[^\n])+")
_LIST_MARKER = re.compile(r"\W*(?:step )?\d{0,3}\W*", re.IGNORECASE)
_CLOSING_EMPHASIS = re.compile(r"(?<=\S)[*_]+(?!\w)")  # which the library takes for the next sentence's start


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
            if closing := _CLOSING_EMPHASIS.match(text, end, line.end()):
                end = closing.end()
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
        window = without_surrogates(text[start:limit])
        found = [start + boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", window)]
        # A window's last sentence may continue in the next window.
        found = [end for end in found[:-1] if start < end < limit]
        ends += found if found and limit < stop else [*found, limit]
        start = ends[-1]
    return ends
