"""How well confidences tell right answers from wrong ones. Each function takes an array of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .groups import GROUP, numbered, widened
from .rates import percentile_interval

METRICS = ("auroc", "ece", "brier", "aurc")
BINS = 10
_RESAMPLES = 1000
_MAX_DRAWS = 5_000_000  # which bounds the time for a large data set


class Answers(NamedTuple):
    """The answers that a model gave, before any threshold. Refusals and unjudged samples are not among them."""

    confidence: np.ndarray
    right: np.ndarray
    groups: np.ndarray | None = None  # each one's number, where answers share sources

    @classmethod
    def of(cls, samples: Sequence[Mapping[str, Any]]) -> "Answers":
        given = [
            s for s in samples if s.get("confidence") is not None and own_outcome(s) in ("correct", "hallucination")
        ]
        return cls(
            np.array([sample["confidence"] for sample in given], float),
            np.array([own_outcome(sample) == "correct" for sample in given], bool),
            numbered(sample.get(GROUP) for sample in given),
        )


def own_outcome(sample: Mapping[str, Any]) -> str:
    return sample.get("outcome_before_threshold") or sample["outcome"]


def auroc(confidence: np.ndarray, right: np.ndarray) -> float:
    """From counts, since scikit-learn's checks of its input would take most of a bootstrap's time."""
    distinct, ranks = np.unique(confidence, return_inverse=True)
    return float(auroc_of_counts(np.bincount(2 * ranks + right, minlength=2 * len(distinct))))


@np.errstate(invalid="ignore")
def auroc_of_counts(counts: np.ndarray) -> np.ndarray:
    """The last axis has the wrong answers and then the right ones at each score, from the lowest score up."""
    wrong = counts[..., 0::2]
    right = counts[..., 1::2]
    beaten = wrong.cumsum(axis=-1) - wrong / 2  # a tie counts half
    return (right * beaten).sum(axis=-1) / (right.sum(axis=-1) * wrong.sum(axis=-1))


def brier(confidence: np.ndarray, right: np.ndarray) -> float:
    return np.mean((confidence - right) ** 2)


def reliability(confidence: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The size, mean confidence and accuracy of each bin that is not empty."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    sizes = np.bincount(bins)
    stated, seen = (np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (confidence, right))
    return sizes[sizes > 0], stated, seen


def ece(confidence: np.ndarray, right: np.ndarray) -> float:
    sizes, stated, seen = reliability(confidence, right)
    return np.average(np.abs(stated - seen), weights=sizes)


def levels(confidence: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct confidence from the highest down, with the answers and the errors at or above it."""
    negated, level, sizes = np.unique(-confidence, return_inverse=True, return_counts=True)
    return -negated, sizes.cumsum(), np.bincount(level, ~right).cumsum()


def risks(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The error rate among the k most confident answers, for each k. Tied answers share their errors."""
    _, answers, errors = levels(confidence, right)
    counts = np.arange(1, len(right) + 1)
    return np.interp(counts, [0, *answers], [0, *errors]) / counts


def aurc(confidence: np.ndarray, right: np.ndarray) -> float:
    return risks(confidence, right).mean()


def _measured(measure: Callable[..., float], answers: Answers, draws: Iterable[np.ndarray]) -> np.ndarray:
    return np.array([measure(answers.confidence[rows], answers.right[rows]) for rows in draws])


def _bootstrap_interval(measure: Callable[..., float], answers: Answers) -> list[float]:
    size = len(answers.right)
    generator = np.random.default_rng(0)
    resamples = min(_RESAMPLES, max(_MAX_DRAWS // size, 200))
    draws = (generator.integers(size, size=size) for _ in range(resamples))
    interval = percentile_interval(_measured(measure, answers, draws))
    if (groups := answers.groups) is None:
        return interval
    count = groups.max() + 1
    group_draws = (np.bincount(generator.integers(count, size=count), minlength=count) for _ in range(resamples))
    draws = (np.repeat(np.arange(size), copies[groups]) for copies in group_draws)
    return widened(interval, _measured(measure, answers, draws), groups)


def calibration_metrics(
    answers: Answers, with_intervals: bool = True
) -> tuple[dict[str, float | None], dict[str, list[float]]]:
    """The metrics, and their 95% bootstrap intervals. AUROC needs both a right answer and a wrong one."""
    values = dict.fromkeys(METRICS)
    if len(answers.right) == 0:
        return values, {}
    intervals = {}
    measures: tuple[Callable[..., float], ...] = auroc, ece, brier, aurc
    for name, measure in zip(METRICS, measures, strict=True):
        value = measure(answers.confidence, answers.right)
        if not np.isnan(value):
            values[name] = float(value)
            if with_intervals:
                intervals[name] = _bootstrap_interval(measure, answers)
    return values, intervals
