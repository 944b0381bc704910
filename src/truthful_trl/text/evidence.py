"""The sentences of a context that bear on a claim."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from .normalize import FUNCTION_WORDS, without_surrogates, words
from .sentences import split_sentences

_IDEOGRAPH = re.compile(r"([\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f])")
_UNITS = re.compile(rf"\s*(?:{_IDEOGRAPH.pattern[1:-1]}|\S{{1,30}})")  # words, or the like
_MAX_EVIDENCE_WORDS = 80
_MAX_RELEVANT = 5


class EvidenceIndex:
    """Picks a context's sentences for a claim by their rare words, so that contexts may be of any length."""

    def __init__(self, context: str) -> None:
        context = without_surrogates(context)
        self._index([piece for sentence in split_sentences(context) for piece in bounded_pieces(sentence.text)])

    @classmethod
    def of(cls, texts: list[str]) -> "EvidenceIndex":
        """Picks among whole texts."""
        index = cls("")
        index._index(texts)
        return index

    def _index(self, sentences: list[str]) -> None:
        self.sentences = sentences
        self._terms = list(map(_distinct_terms, sentences))
        self._places = defaultdict(list)
        for index, found in enumerate(self._terms):
            for term in found:
                self._places[term].append(index)
        self._weights = {term: math.log(1 + len(self.sentences) / len(at)) for term, at in self._places.items()}

    def ranked(self, claim: str, count: int) -> list[int]:
        """The best sentences, best first. Words that are already covered count for less, so each adds something."""
        return [index for index, _ in islice(self._best_first(self._weights_of(claim)), count)]

    def relevant(self, claim: str, before: str) -> list[int]:
        """As `ranked`, while each adds enough. The words of the text `before` the claim count too, for less."""
        weights = {term: weight / 3 for term, weight in self._weights_of(before).items()} | self._weights_of(claim)
        best = list(islice(self._best_first(weights), _MAX_RELEVANT))
        return [index for index, score in best if score >= best[0][1] / 5]

    def by_shared_words(self, text: str) -> list[int]:
        """All the sentences, those that share most of the text's rare words first."""
        scores = np.zeros(len(self.sentences))
        for term, weight in self._weights_of(text).items():
            scores[self._places[term]] += weight
        return (-scores).argsort(kind="stable").tolist()

    def _weights_of(self, text: str) -> dict[str, float]:
        return {term: self._weights[term] for term in sorted(set(terms(text))) if term in self._weights}

    def _best_first(self, weights: dict[str, float]) -> Iterator[tuple[int, float]]:
        places = np.array([index for term in weights for index in self._places[term]], dtype=int)
        counts = np.array([len(self._places[term]) for term in weights], dtype=int)
        taken: list[int] = []
        while len(taken) < len(self.sentences):
            scores = np.bincount(places, np.repeat(list(weights.values()), counts), len(self.sentences))
            scores[taken] = -1.0
            best = int(scores.argmax())
            taken.append(best)
            yield best, float(scores[best])
            weights = {term: weight / 4 if term in self._terms[best] else weight for term, weight in weights.items()}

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


@lru_cache(maxsize=2**14)  # the replies of a chat or a group share their sources
def _distinct_terms(sentence: str) -> frozenset[str]:
    return frozenset(terms(sentence))


def share_of_new_words(claim: str, evidence: str) -> float:
    said = set(terms(claim))
    return len(said.difference(terms(evidence))) / len(said) if said else 0.0


def word_units(text: str) -> list[str]:
    """Normalised words. In scripts without spaces, each character is one."""
    return words(_IDEOGRAPH.sub(r" \1 ", text))


def terms(text: str) -> list[str]:
    """Crude stems of the content words."""
    return [
        word if word[0].isdigit() else word.removesuffix("s")[:5]
        for word in word_units(text)
        if word not in FUNCTION_WORDS
    ]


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
