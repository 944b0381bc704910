"""A conversation as the local judge's windows: its sources to find key points in, or its points and a reply."""

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import Any

from ...data.conversation import Turn
from ..grounding.tokens import NEW, Kind, Span, Window, Words, runs, token_ids

# In tokens.
_QUESTION = 64
_EARLIER_TURN = 40
_SENTENCE = 128
_SOURCES = 400  # in one window, as are the next two
_POINTS = 320
_REPLY = 320
_EARLIER_TURNS = 2


def _span(tokenizer: Any, kind: Kind, text: str, limit: int, number: int | None) -> Span:
    """A longer text loses its middle, since a request stands before or after what is pasted with it."""
    ids = token_ids(tokenizer, text)
    if len(ids) > limit:
        ids = ids[: limit // 2] + ids[-limit // 2 :]
    return Span(kind, ids, (NEW,) * len(ids), number)


def share_read(tokenizer: Any, sentence: str) -> float:
    return _SENTENCE / max(len(token_ids(tokenizer, sentence)), _SENTENCE)


def _opening(tokenizer: Any, turns: Sequence[Turn], question: str) -> list[Span]:
    earlier = [_span(tokenizer, Kind.TURN, turn.text, _EARLIER_TURN, None) for turn in turns[-_EARLIER_TURNS:]]
    return [*earlier, _span(tokenizer, Kind.QUESTION, question, _QUESTION, 0)]


def _in_parts(tokenizer: Any, kind: Kind, texts: Sequence[str], limit: int) -> list[list[Span]]:
    """Of about equal length, so that the last is not a lone sentence. With no texts, there is one empty part."""
    spans = [_span(tokenizer, kind, text, _SENTENCE, number) for number, text in enumerate(texts)]
    total = sum(span.size for span in spans)
    even_share = total // (total // limit + 1)
    return list(runs(spans, lambda span: span.size, even_share + _SENTENCE // 4)) or [[]]


def _words(tokenizer: Any, spans: Sequence[Span]) -> Words:
    return Words(tokenizer, chain.from_iterable(span.ids for span in spans))


def _matched(tokenizer: Any, spans: Sequence[Span], other: Sequence[Span], asked: Sequence[Span]) -> list[Span]:
    """With each token marked by whether the other text or the question has it too."""
    there = _words(tokenizer, other)
    question = _words(tokenizer, asked)
    return [span._replace(matches=Words(tokenizer, span.ids).matches(there, question, question)) for span in spans]


def source_windows(tokenizer: Any, turns: Sequence[Turn], question: str, sentences: Sequence[str]) -> Iterator[Window]:
    opening = _opening(tokenizer, turns, question)
    for part in _in_parts(tokenizer, Kind.SOURCE, sentences, _SOURCES):
        yield ((*_matched(tokenizer, opening, part, ()), *_matched(tokenizer, part, opening, opening[-1:])),)


def reply_windows(
    tokenizer: Any, turns: Sequence[Turn], question: str, points: Sequence[str], sentences: Sequence[str]
) -> Iterator[Window]:
    """Every part of the points meets every part of the reply."""
    opening = _opening(tokenizer, turns, question)
    parts = _in_parts(tokenizer, Kind.POINT, points, _POINTS), _in_parts(tokenizer, Kind.REPLY, sentences, _REPLY)
    for wanted, said in product(*parts):
        spans = _matched(tokenizer, opening, said, ())
        spans += _matched(tokenizer, wanted, said, opening[-1:])
        spans += _matched(tokenizer, said, wanted, opening[-1:])
        yield (tuple(spans),)
