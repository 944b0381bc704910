"""Texts as the network reads them: spans in pieces, pieces in windows, and windows in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...text.normalize import without_surrogates

T = TypeVar("T")
Ids = tuple[int, ...]

# Where else a token is found. To `IN_SOURCE` and `IN_CLOSEST`, add 1 if it follows the same token there.
NEW = 0
IN_QUESTION = 1
IN_SOURCE = 2
IN_CLOSEST = 4
MATCHES = 6
_ROW = 256  # tokens; short windows share a row


class Kind(IntEnum):
    """What a span is, which also tells the network its task."""

    EVIDENCE = 0
    CLAIM = 1
    TURN = 2
    QUESTION = 3
    SOURCE = 4
    POINT = 5
    REPLY = 6


class Span(NamedTuple):
    """A sentence or the like. The network gives each one its logits."""

    kind: Kind
    ids: Ids
    matches: Ids
    number: int | None = None  # of its text in the caller's list; `None` if it is read and not judged

    @property
    def size(self) -> int:
        return len(self.ids) + 1


Piece = tuple[Span, ...]  # whose tokens all see each other
Window = tuple[Piece, ...]  # in which a claim also sees the claims of earlier pieces


class Tokens(NamedTuple):
    """Each is `(rows, tokens)`. A piece is [CLS], and then its spans with a [SEP] after each."""

    window: Tensor
    piece: Tensor  # within its window
    span: Tensor  # from 1 within the batch, and 0 at a [CLS] and in padding
    kind: Tensor
    ids: Tensor
    matches: Tensor

    def to(self, device: torch.device) -> "Tokens":
        return Tokens(*(column.to(device) for column in self))


@lru_cache(maxsize=2**13)  # a sentence is read for its key points, its support and its coverage
def token_ids(tokenizer: Any, text: str) -> Ids:
    text = without_surrogates(text)
    ids = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    # This vocabulary spells "[SEP]" as the real one all the same, with which a reply could write its own premise.
    special = set(tokenizer.all_special_ids)
    unknown = tokenizer.unk_token_id
    return tuple(unknown if token in special else token for token in ids)


@lru_cache(maxsize=2)
def _spellings(tokenizer: Any) -> dict[int, str]:
    return {token_id: token.lstrip("▁").casefold() for token, token_id in tokenizer.get_vocab().items()}


class Words:
    """A text's tokens, whatever their case and whether or not they start a word."""

    def __init__(self, tokenizer: Any, ids: Iterable[int]) -> None:
        self.in_order = list(map(_spellings(tokenizer).get, ids))
        self.single = set(self.in_order)

    @cached_property
    def pairs(self) -> set[tuple[str | None, str | None]]:
        return set(pairwise(self.in_order))

    def matches(self, source: "Words", closest: "Words", question: "Words") -> Ids:
        """Where each of them is found."""
        found = []
        for previous, word in pairwise([None, *self.in_order]):
            if word in source.single:
                place = IN_CLOSEST if word in closest.single else IN_SOURCE
                found.append(place + ((previous, word) in source.pairs))
            else:
                found.append(IN_QUESTION if word in question.single else NEW)
        return tuple(found)


def runs(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Neighbours, as many as fit the limit."""
    run: list[T] = []
    used = 0
    for item in items:
        if run and used + size_of(item) > limit:
            yield run
            run = []
            used = 0
        run.append(item)
        used += size_of(item)
    if run:
        yield run


def spans_of(window: Window) -> list[Span]:
    return [span for piece in window for span in piece]


def size_of(window: Window) -> int:
    return len(window) + sum(span.size for span in spans_of(window))


def batches(windows: Sequence[Window], most_tokens: int) -> Iterator[list[list[int]]]:
    """Rows of the windows' numbers. The longest go first, so that little of a batch is padding."""
    sizes = list(map(size_of, windows))

    def length(row: list[int]) -> int:
        return sum(sizes[number] for number in row)

    by_size = sorted(range(len(windows)), key=sizes.__getitem__)
    rows = sorted(runs(by_size, sizes.__getitem__, _ROW), key=length, reverse=True)
    while rows:
        count = max(most_tokens // length(rows[0]), 1)
        yield rows[:count]
        del rows[:count]


def as_tokens(tokenizer: Any, rows: Iterable[Iterable[Window]]) -> Tokens:
    encoded = []
    span_number = 0
    for row in rows:
        places = []
        lengths = []
        ids = []
        matches = []
        for window_number, window in enumerate(row, start=1):
            for piece_number, piece in enumerate(window):
                places.append((window_number, piece_number, 0, int(Kind.EVIDENCE)))
                lengths.append(1)
                ids.append(tokenizer.cls_token_id)
                matches.append(NEW)
                for span in piece:
                    span_number += 1
                    places.append((window_number, piece_number, span_number, int(span.kind)))
                    lengths.append(span.size)
                    ids += [*span.ids, tokenizer.sep_token_id]
                    matches += [*span.matches, IN_SOURCE]
        encoded.append(torch.from_numpy(np.column_stack([np.repeat(places, lengths, axis=0), ids, matches])))
    return Tokens(*pad_sequence(encoded, batch_first=True).unbind(dim=2))
