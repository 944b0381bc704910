"""A reply as windows of sentences, each with its evidence, so that time grows in proportion to length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import torch

from ...text.evidence import EvidenceIndex
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .network import IN_CLOSEST, IN_QUESTION, IN_SOURCE, NEW, Tokens

T = TypeVar("T")
Ids = tuple[int, ...]

# In tokens.
_QUESTION, _PIECE = 80, 128  # the end of a question that is read, and the parts of a run-on sentence
_WINDOW, _RECALLED = 400, 64  # of a reply: what is judged together, and how much is read again of what came before
_WHOLE_SOURCE = 96  # a source of this length is put beside each statement
_LEAST_EVIDENCE, _MOST_EVIDENCE = 64, 160  # of a longer source, there is room for three times the statement's length
_LEAD = 40  # of the text before a sentence, which helps to choose its evidence
_PACK = 256  # short windows go through the model together


class Piece(NamedTuple):
    """A sentence, or a part of a run-on sentence."""

    number: int | None  # of its sentence; `None` if it is only read, and not judged in this window
    ids: Ids
    matches: Ids
    evidence: Ids = ()

    @property
    def size(self) -> int:
        return len(self.evidence) + len(self.ids) + 3


Window = tuple[Piece, ...]  # the question, the end of the text before, and the pieces to judge


def token_ids(tokenizer: Any, text: str) -> Ids:
    text = text.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
    ids = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    # This vocabulary spells "[SEP]" as the real one all the same, with which a reply could write its own premise.
    special, unknown = set(tokenizer.all_special_ids), tokenizer.unk_token_id
    return tuple(unknown if token in special else token for token in ids)


def _runs(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Neighbours, as many as fit the limit."""
    run: list[T] = []
    used = 0
    for item in items:
        if run and used + size_of(item) > limit:
            yield run
            run, used = [], 0
        run.append(item)
        used += size_of(item)
    if run:
        yield run


def _parts(ids: Ids) -> list[Ids]:
    count = -(-len(ids) // _PIECE)
    return [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]


class Source:
    def __init__(self, tokenizer: Any, context: str) -> None:
        sentences = split_sentences(as_prose(context.encode(errors="replace").decode()))
        self.tokenizer = tokenizer
        self._parts = [part for sentence in sentences for part in _parts(token_ids(tokenizer, sentence.text))]
        self._index = EvidenceIndex.of(list(map(tokenizer.decode, self._parts)))
        words = self._spelled(tuple(chain(*self._parts)))
        self._words, self._pairs, self._is_short = set(words), set(pairwise(words)), len(words) <= _WHOLE_SOURCE

    def piece(self, number: int | None, ids: Ids, question: Ids, before: Ids) -> Piece:
        text = self.tokenizer.decode(ids)
        relevant = self._index.relevant(text, self.tokenizer.decode(question + before))
        chosen = relevant[:1]
        matches = tuple(self._matches(ids, question, tuple(chain(*(self._parts[n] for n in chosen)))))
        is_statement = not text.endswith("?")  # for what a question presupposes, the closest sentence is enough
        if is_statement and self._is_short:
            chosen = list(range(len(self._parts)))
        elif is_statement:
            room = min(max(3 * len(ids), _LEAST_EVIDENCE), _MOST_EVIDENCE)
            for other in relevant[1:]:
                if sum(len(self._parts[n]) for n in (*chosen, other)) <= room:
                    chosen.append(other)
        return Piece(number, ids, matches, tuple(chain(*(self._parts[n] for n in sorted(chosen)))))

    def _matches(self, ids: Ids, question: Ids, closest: Ids) -> Iterator[int]:
        asked, near = set(self._spelled(question)), set(self._spelled(closest))
        for previous, word in pairwise([None, *self._spelled(ids)]):
            if word in self._words:
                yield (IN_CLOSEST if word in near else IN_SOURCE) + ((previous, word) in self._pairs)
            else:
                yield IN_QUESTION if word in asked else NEW

    def _spelled(self, ids: Ids) -> list[str]:
        """Tokens, whatever their case and whether or not they start a word."""
        return [token.lstrip("▁").casefold() for token in self.tokenizer.convert_ids_to_tokens(list(ids))]


def windows(source: Source, question: str, sentences: Sequence[str]) -> Iterator[Window]:
    asked, lead, pieces = token_ids(source.tokenizer, question)[-_QUESTION:], tuple[int, ...](), []
    for number, text in enumerate(sentences):
        for ids in _parts(token_ids(source.tokenizer, text)):
            pieces.append(source.piece(number, ids, asked, lead))
            lead = (lead + ids)[-_LEAD:]
    opening, recalled = source.piece(None, asked, asked, ())._replace(evidence=()), list[Piece]()
    for run in _runs(pieces, lambda piece: piece.size, _WINDOW):
        yield (opening, *recalled, *run)
        earlier = [*recalled, *(piece._replace(number=None, evidence=()) for piece in run)]
        recalled = next(_runs(reversed(earlier), lambda piece: piece.size, _RECALLED))[::-1]


def packs(unpacked: Iterable[tuple[T, Window]]) -> Iterator[list[tuple[T, Window]]]:
    return _runs(unpacked, lambda entry: sum(piece.size for piece in entry[1]), _PACK)


def as_tokens(tokenizer: Any, pack: Sequence[Window], device: torch.device) -> Tokens:
    rows = []
    for window_number, window in enumerate(pack):
        for number, piece in enumerate(window):
            ids = (tokenizer.cls_token_id, *piece.evidence, tokenizer.sep_token_id, *piece.ids, tokenizer.sep_token_id)
            offsets = (-1, *[0] * (len(piece.evidence) + 1), *range(1, len(piece.ids) + 2))
            matches = (*[NEW] * (len(piece.evidence) + 2), *piece.matches, IN_SOURCE)
            rows += [(window_number, number, *row) for row in zip(ids, offsets, matches, strict=True)]
    return Tokens(*torch.tensor(rows, device=device).T)
