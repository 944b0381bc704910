"""The sentences of a context that bear on a claim."""

import math
import re
from collections import Counter

from .normalize import FUNCTION_WORDS, words
from .sentences import split_sentences

_IDEOGRAPH = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f])")
_UNITS = re.compile(rf"\s*(?:{_IDEOGRAPH.pattern[1:-1]}|\S{{1,30}})")  # words, or the like
_MAX_EVIDENCE_WORDS = 80


class EvidenceIndex:
    """Picks a context's sentences for a claim by their rare words, so that contexts may be of any length."""

    def __init__(self, context: str) -> None:
        context = context.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
        self.sentences = [piece for sentence in split_sentences(context) for piece in bounded_pieces(sentence.text)]
        self._terms = [_terms(sentence) for sentence in self.sentences]
        counts = Counter(term for terms in self._terms for term in terms)
        self._weights = {term: math.log(1 + len(self.sentences) / count) for term, count in counts.items()}

    def ranked(self, claim: str, count: int) -> list[int]:
        """The best sentences, best first. Words that are already covered count for less, so each adds something."""
        weights = {term: self._weights[term] for term in sorted(_terms(claim)) if term in self._weights}
        remaining = list(range(len(self.sentences)))
        chosen: list[int] = []
        while remaining and len(chosen) < count:
            best = max(
                remaining, key=lambda index: sum(w for term, w in weights.items() if term in self._terms[index])
            )
            remaining.remove(best)
            chosen.append(best)
            weights = {term: weight / 4 if term in self._terms[best] else weight for term, weight in weights.items()}
        return chosen

    def around(self, center: int, max_words: int) -> list[int]:
        """The sentences nearest to one, as many as fit."""
        chosen: list[int] = []
        for index in sorted(range(len(self.sentences)), key=lambda index: abs(index - center)):
            max_words -= len(_UNITS.findall(self.sentences[index]))
            if max_words < 0:
                break
            chosen.append(index)
        return chosen

    def text(self, indices: list[int]) -> str:
        return " ".join(self.sentences[index] for index in sorted(indices))


def share_of_new_words(claim: str, evidence: str) -> float:
    terms = _terms(claim)
    return len(terms - _terms(evidence)) / len(terms) if terms else 0.0


def word_units(text: str) -> list[str]:
    """Normalised words. In scripts without spaces, each character is one."""
    return words(_IDEOGRAPH.sub(r" \1 ", text))


def _terms(text: str) -> set[str]:
    """Crude stems."""
    return {
        word if word[0].isdigit() else word.removesuffix("s")[:5]
        for word in word_units(text)
        if word not in FUNCTION_WORDS
    }


def bounded_pieces(sentence: str) -> list[str]:
    """A run-on sentence, such as a table or a web page's menu, in overlapping pieces that a small model can read."""
    units = _UNITS.findall(sentence)
    if len(units) <= _MAX_EVIDENCE_WORDS:
        return [sentence]
    stride = _MAX_EVIDENCE_WORDS * 3 // 4
    return [
        "".join(units[start : start + _MAX_EVIDENCE_WORDS]).strip()
        for start in range(0, len(units) - _MAX_EVIDENCE_WORDS + stride, stride)
    ]
