"""A reply as windows of sentences, each with its evidence, so that time grows in proportion to length."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ...text.evidence import EvidenceIndex
from ...text.normalize import without_surrogates
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .tokens import Ids, Kind, Piece, Span, Window, Words, runs, size_of, token_ids

# In tokens.
_QUESTION = 80  # read from the end of a question
_PIECE = 128  # a longer sentence is split
_WINDOW = 400  # of a reply, judged together
_RECALLED = 64  # of the text before a window, read again
_WHOLE_SOURCE = 128  # a source of this length is put beside each statement
_LEAST_EVIDENCE = 80  # from a longer source: three times the statement's length, within these bounds
_MOST_EVIDENCE = 176
_LEAD = 40  # of the text before a sentence, which helps to choose its evidence


def _parts(ids: Ids) -> list[Ids]:
    count = math.ceil(len(ids) / _PIECE)
    return [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]


class Source:
    def __init__(self, tokenizer: Any, context: str) -> None:
        sentences = split_sentences(as_prose(without_surrogates(context)))
        self.tokenizer = tokenizer
        self._parts = [part for sentence in sentences for part in _parts(token_ids(tokenizer, sentence.text))]
        self._index = EvidenceIndex.of(list(map(tokenizer.decode, self._parts)))
        self._words = Words(tokenizer, chain(*self._parts))

    def piece(self, number: int | None, ids: Ids, question: Ids, before: Ids) -> Piece:
        """A sentence, or a part of a run-on sentence, after its evidence."""
        tokenizer = self.tokenizer
        text = tokenizer.decode(ids)
        relevant = self._index.relevant(text, tokenizer.decode(question + before))
        said = Words(tokenizer, ids)
        closest = Words(tokenizer, self._ids(relevant[:1]))
        asked = Words(tokenizer, question)
        evidence = self._ids(self._chosen(relevant, len(ids)))
        in_claim = Words(tokenizer, evidence).matches(said, said, asked)
        claim = Span(Kind.CLAIM, ids, said.matches(self._words, closest, asked), number)
        return Span(Kind.EVIDENCE, evidence, in_claim), claim

    def _chosen(self, relevant: list[int], claim_length: int) -> list[int]:
        if len(self._words.in_order) <= _WHOLE_SOURCE:
            return list(range(len(self._parts)))
        room = min(max(3 * claim_length, _LEAST_EVIDENCE), _MOST_EVIDENCE)
        chosen = relevant[:1]
        # Its neighbours may say what the closest sentence is about, or hold the rest of the claim in other words.
        neighbours = [number for number in (chosen[0] - 1, chosen[0] + 1) if 0 <= number < len(self._parts)]
        for other in dict.fromkeys([*relevant[1:], *neighbours]):
            if len(self._ids([*chosen, other])) <= room:
                chosen.append(other)
        return chosen

    def _ids(self, numbers: Iterable[int]) -> Ids:
        return tuple(chain(*(self._parts[number] for number in sorted(numbers))))


def _only_read(piece: Piece) -> Piece:
    _, claim = piece
    return Span(Kind.EVIDENCE, (), ()), claim._replace(number=None)


def _size(piece: Piece) -> int:
    return size_of((piece,))


def claim_windows(source: Source, question: str, sentences: Sequence[str]) -> Iterator[Window]:
    """Each has the question, the end of the text before, and the pieces to judge."""
    asked = token_ids(source.tokenizer, question)[-_QUESTION:]
    lead: Ids = ()
    pieces = []
    for number, text in enumerate(sentences):
        for ids in _parts(token_ids(source.tokenizer, text)):
            pieces.append(source.piece(number, ids, asked, lead))
            lead = (lead + ids)[-_LEAD:]
    opening = _only_read(source.piece(None, asked, asked, ()))
    recalled: list[Piece] = []
    for run in runs(pieces, _size, _WINDOW):
        yield (opening, *recalled, *run)
        earlier = [*recalled, *map(_only_read, run)]
        recalled = next(runs(reversed(earlier), _size, _RECALLED))[::-1]
