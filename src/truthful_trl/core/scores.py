"""What one sample adds to each rate. Training logs and evaluation both pool these."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class Ratio(NamedTuple):
    """A part of a rate that is pooled over sentences or characters: the sum of parts over the sum of wholes."""

    part: float
    whole: float


# A plain number is a part of a whole of 1. A sample with no verdict has no scores.
Scores = Mapping[str, float | Ratio]


def log_scores(log_metric: Callable[[str, float], None], scores: Scores) -> None:
    """TRL averages over calls and ranks, so a ratio takes one call for each unit of its whole."""
    log_metric("unjudged_share", float(not scores))
    for name, score in scores.items():
        part, whole = score if isinstance(score, Ratio) else (score, 1)
        for _ in range(int(whole)):
            log_metric(name, part / whole)
