"""What must be said beside a change in unsupported replies, since a model that says less is flagged less."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from ..core.scores import Scores
from ..evaluation.figures import bounds, figure
from ..evaluation.groups import Groups
from ..evaluation.rates import intervals, paired_difference, rates
from .runs import Evaluated

_MOST_COVERAGE_LOST = 0.05
_LEAST_COVERAGE = 0.25
_ENOUGH_PAIRS = 20
PREFERRED = "preferred"


@dataclass(frozen=True)
class ReplyChange:
    """The scores of the current assistant's replies and of another's, on the same rows."""

    before: Sequence[Scores]
    after: Sequence[Scores]
    groups: Groups = None

    @classmethod
    def of(cls, current: Evaluated, new: Evaluated) -> Self:
        return cls(current.scores, new.scores, new.groups)

    @property
    def pairs(self) -> int:
        """The rows with a verdict on both replies."""
        return sum(bool(before and after) for before, after in zip(self.before, self.after, strict=True))

    def difference(self, name: str) -> tuple[float, list[float]] | None:
        """The new rate minus the current one, with a paired 95% interval."""
        return paired_difference(self.before, self.after, name, self.groups)

    def clear_direction(self, name: str) -> Literal["more", "less"] | None:
        """`None` unless the whole interval is on one side of 0."""
        if (found := self.difference(name)) is None:
            return None
        _, (low, high) = found
        if high < 0:
            return "less"
        return "more" if low > 0 else None

    def _pairs_with(self, name: str) -> list[tuple[Scores, Scores]]:
        return [(old, new) for old, new in zip(self.before, self.after, strict=True) if name in old and name in new]

    def both_rates(self, name: str) -> tuple[float, float] | None:
        if not (pairs := self._pairs_with(name)):
            return None
        before, after = (rates(side)[name] for side in zip(*pairs, strict=True))
        return before, after

    @property
    def says_less(self) -> bool:
        """Where coverage cannot tell, length and refusals stand in for it."""
        if (lost := self._coverage_lost()) is not None:
            return lost > _MOST_COVERAGE_LOST
        return self.clear_direction("words") == "less" or self.clear_direction("refusal") == "more"

    def _coverage_lost(self) -> float | None:
        """`None` if few pairs have key points, or if both make too few for a loss to show."""
        known = len(self._pairs_with("coverage"))
        judged = len(self._pairs_with("refusal"))
        if (coverage := self.both_rates("coverage")) is None or known < min(_ENOUGH_PAIRS, judged / 2):
            return None
        before, after = coverage
        return before - after if max(coverage) >= _LEAST_COVERAGE else None

    def headline(self, current: str, new: str) -> str:
        """It has both the gain and what was given up for it."""
        if (found := self.difference("unsupported")) is None:
            return f"No reply has a verdict in both {current} and {new}."
        change, interval = found
        direction = self.clear_direction("unsupported") or "neither clearly more nor clearly less"
        sentences = [
            f"{new} is flagged {direction} often than {current}: {_signed('unsupported', change, interval)}, over "
            f"{self.pairs:,} pairs of replies.",
            self._coverage(),
            self._refusals(),
            self._length(),
        ]
        if change < 0 and self.says_less:
            sentences.append("A reply that says less is flagged less, so this does not show a better assistant.")
        return " ".join(filter(None, sentences))

    def _coverage(self) -> str | None:
        if not ((both := self.both_rates("coverage")) and (found := self.difference("coverage"))):
            return None
        return f"It makes {both[1]:.1%} of the key points, against {both[0]:.1%}: {_signed('coverage', *found)}."

    def _refusals(self) -> str | None:
        both = self.both_rates("refusal")
        return both and f"It declines in {both[1]:.1%} of its replies, against {both[0]:.1%}."

    def _length(self) -> str | None:
        if (both := self.both_rates("words")) is None:
            return None
        before, after = both
        if self.clear_direction("words") == "less":
            return f"Its replies are {1 - after / before:.0%} shorter, at {after:.1f} words against {before:.1f}."
        return f"Its replies have {after:.1f} words on average, against {before:.1f}."


def _signed(name: str, change: float, interval: list[float]) -> str:
    return f"{figure(name, change, signed=True)} points (95% interval: {bounds(name, interval, signed=True)})"


def preference_figure(preferences: Sequence[float | None], groups: Groups) -> str:
    """The share of conversations in which the judge prefers the new reply, with its interval. A tie is a half."""
    scores: list[Scores] = [{} if value is None else {PREFERRED: value} for value in preferences]
    if not any(scores):
        return "n/a"
    interval = intervals(scores, groups=groups)[PREFERRED]
    return f"{figure(PREFERRED, rates(scores)[PREFERRED])} ({bounds(PREFERRED, interval)})"


def preference_sentence(current: str, new: str, preferences: Sequence[float | None], groups: Groups) -> str:
    judged = sum(value is not None for value in preferences)
    return (
        f"Asked blind and in both orders about {judged:,} conversations, the judge prefers {new} to {current} in "
        f"{preference_figure(preferences, groups)} percent. A tie counts as half, so 50 is no preference."
    )
