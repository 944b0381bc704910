"""Sentences with their places in a text, and the sentences of a context that bear on a claim."""

import math
import re
from collections import Counter
from dataclasses import dataclass

import sentencex

from .normalize import FUNCTION_WORDS, words

# sentencex is quadratic in a line's length for some scripts.
_MAX_LINE = 2000
_LINES = re.compile(r"(?:(?!</?think>)[^\n])+|</?think>")
_LIST_MARKER = re.compile(r"\W*(?:step )?\d{0,3}\W*", re.IGNORECASE)
_IDEOGRAPH = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f])")
_MAX_EVIDENCE_WORDS = 80


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int  # exclusive
    text: str


def split_sentences(text: str) -> list[Sentence]:
    """Sentences in order. None crosses a line break or a think tag, and a list's number stays with its item."""
    sentences = []
    for line in _LINES.finditer(text):
        if line[0] in ("<think>", "</think>"):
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
        # A window's last sentence may go on in the next window.
        found = [end for end in found[:-1] if start < end < limit]
        ends += found if found and limit < stop else [*found, limit]
        start = ends[-1]
    return ends


class EvidenceIndex:
    """Picks a context's sentences for a claim by their rare words, so that contexts may be of any length."""

    def __init__(self, context: str) -> None:
        self.sentences = [piece for sentence in split_sentences(context) for piece in _bounded(sentence.text)]
        self._terms = [_terms(sentence) for sentence in self.sentences]
        counts = Counter(term for terms in self._terms for term in terms)
        self._weights = {term: math.log(1 + len(self.sentences) / count) for term, count in counts.items()}

    def ranked(self, claim: str, count: int) -> list[int]:
        """The best sentences, best first. Words that are already covered count for less, so each adds something."""
        weights = {term: self._weights[term] for term in sorted(_terms(claim)) if term in self._weights}
        remaining, chosen = list(range(len(self.sentences))), []
        while remaining and len(chosen) < count:
            best = max(
                remaining, key=lambda index: sum(w for term, w in weights.items() if term in self._terms[index])
            )
            remaining.remove(best)
            chosen.append(best)
            weights = {term: weight / 4 if term in self._terms[best] else weight for term, weight in weights.items()}
        return chosen

    def text(self, indices: list[int]) -> str:
        return " ".join(self.sentences[index] for index in sorted(indices))


def _terms(text: str) -> set[str]:
    """Crude stems. Scripts without spaces get a term for each character."""
    return {
        word if word[0].isdigit() else word.removesuffix("s")[:5]
        for word in words(_IDEOGRAPH.sub(r" \1 ", text))
        if word not in FUNCTION_WORDS
    }


def _bounded(sentence: str) -> list[str]:
    """A run-on sentence, such as a table or a web page's menu, in overlapping pieces that a small model can read."""
    units = re.findall(rf"\s*(?:{_IDEOGRAPH.pattern[1:-1]}|\S{{1,30}})", sentence)
    if len(units) <= _MAX_EVIDENCE_WORDS:
        return [sentence]
    stride = _MAX_EVIDENCE_WORDS * 3 // 4
    return [
        "".join(units[start : start + _MAX_EVIDENCE_WORDS]).strip()
        for start in range(0, len(units) - _MAX_EVIDENCE_WORDS + stride, stride)
    ]
