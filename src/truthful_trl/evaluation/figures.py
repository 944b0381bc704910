"""Metrics as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

COUNTS = ("chain_sentences", "chain_words", "claims", "words", "turns")  # means, where the rest are shares
LOWER_IS_BETTER = (
    "hallucination",
    "malformed",
    "unsupported_sentences",
    "correct_but_unfaithful",
    "empty_chains",
    "too_short",
    "unjudged",
    "unjudged_share",
)


def with_unit(name: str) -> str:
    return name if name in COUNTS else f"{name} (%)"


def figure(name: str, value: float | None, signed: bool = False) -> str:
    """A share in percentage points, or a count as it is."""
    if value is None:
        return "n/a"
    return format(value if name in COUNTS else 100 * value, "+.1f" if signed or name == "truthfulness" else ".1f")


def bounds(name: str, interval: Sequence[float] | None, signed: bool = False) -> str:
    return "n/a" if interval is None else " to ".join(figure(name, bound, signed) for bound in interval)


def points(metrics: Mapping[str, Any], name: str) -> str:
    return figure(name, metrics[name])


def interval(metrics: Mapping[str, Any], name: str) -> str:
    return bounds(name, metrics["intervals"].get(name))
