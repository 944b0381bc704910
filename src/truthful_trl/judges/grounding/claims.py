"""A reply as windows of sentences, each with its evidence, so that time grows in proportion to length."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ...text.evidence import EvidenceIndex
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .tokens import Ids, Kind, Piece, Span, Window, Words, runs, size_of, token_ids

# In tokens.
_QUESTION, _PIECE = 80, 128  # the end of a question that is read, and the parts of a run-on sentence
_WINDOW, _RECALLED = 400, 64  # of a reply: what is judged together, and how much is read again of what came before
_WHOLE_SOURCE = 128  # a source of this length is put beside each statement
_LEAST_EVIDENCE, _MOST_EVIDENCE = 80, 176  # of a longer source, there is room for three times the statement's length
_LEAD = 40  # of the text before a sentence, which helps to choose its evidence


def _parts(ids: Ids) -> list[Ids]:
    count = -(-len(ids) // _PIECE)
    return [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]


class Source:
    def __init__(self, tokenizer: Any, context: str) -> None:
        sentences = split_sentences(as_prose(context.encode(errors="replace").decode()))
        self.tokenizer = tokenizer
        self._parts = [part for sentence in sentences for part in _parts(token_ids(tokenizer, sentence.text))]
        self._index = EvidenceIndex.of(list(map(tokenizer.decode, self._parts)))
        self._words = Words(tokenizer, chain(*self._parts))

    def piece(self, number: int | None, ids: Ids, question: Ids, before: Ids) -> Piece:
        """A sentence, or a part of a run-on sentence, after its evidence."""
        tokenizer = self.tokenizer
        text = tokenizer.decode(ids)
        relevant = self._index.relevant(text, tokenizer.decode(question + before))
        said, closest, asked = (Words(tokenizer, own) for own in (ids, self._ids(relevant[:1]), question))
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
    lead = tuple[int, ...]()
    pieces = []
    for number, text in enumerate(sentences):
        for ids in _parts(token_ids(source.tokenizer, text)):
            pieces.append(source.piece(number, ids, asked, lead))
            lead = (lead + ids)[-_LEAD:]
    opening = _only_read(source.piece(None, asked, asked, ()))
    recalled = list[Piece]()
    for run in runs(pieces, _size, _WINDOW):
        yield (opening, *recalled, *run)
        earlier = [*recalled, *map(_only_read, run)]
        recalled = next(runs(reversed(earlier), _size, _RECALLED))[::-1]
