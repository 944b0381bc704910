"""Spans of characters, and how well two sets of them agree."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int  # exclusive


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same characters, as spans in order that do not overlap."""
    result: list[Span] = []
    for span in sorted(map(Span._make, spans)):
        if result and span.start < result[-1].end:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def size(spans: Iterable[Span]) -> int:
    return sum(span.end - span.start for span in merged(spans))


class Overlap(NamedTuple):
    """Counts of characters."""

    shared: int
    predicted: int
    gold: int

    @classmethod
    def of(cls, predicted: list[Span], gold: list[Span], invented: int = 0) -> "Overlap":
        """`invented` characters were predicted, but are nowhere in the text."""
        return cls(size(predicted) + size(gold) - size([*predicted, *gold]), size(predicted) + invented, size(gold))

    @property
    def f1(self) -> float:
        return 2 * self.shared / (self.predicted + self.gold) if self.predicted or self.gold else 1.0

    @property
    def iou(self) -> float:
        return self.shared / (self.predicted + self.gold - self.shared) if self.predicted or self.gold else 1.0
