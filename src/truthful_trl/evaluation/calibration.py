"""How well confidences tell right answers from wrong ones. Each function takes an array of each."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .bootstrap import bootstrap_interval
from .groups import GROUP, numbered

METRICS = ("auroc", "ece", "brier", "aurc")
BINS = 10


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


@np.errstate(invalid="ignore")
def auroc(confidence: np.ndarray, right: np.ndarray) -> float:
    _, answers, errors = levels(confidence, right)
    hits = answers - errors
    return np.trapezoid(np.append(0, hits), np.append(0, errors)) / (hits[-1] * errors[-1])


def balanced_accuracies(confidence: np.ndarray, right: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """For each threshold, if the answers at or above it are taken to be right."""

    def passing(confidences: np.ndarray) -> np.ndarray:
        return (len(confidences) - np.searchsorted(np.sort(confidences), thresholds)) / len(confidences)

    return (passing(confidence[right]) + 1 - passing(confidence[~right])) / 2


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


def interval_of(measure: Callable[..., float], answers: Answers) -> list[float]:
    def measured(resamples: np.ndarray) -> np.ndarray:
        copies = resamples.T.astype(int)
        return np.array([measure(answers.confidence.repeat(each), answers.right.repeat(each)) for each in copies])

    # Each answer has a column of its own, so a resample's sums count its copies.
    return bootstrap_interval(sparse.eye_array(len(answers.right), format="csr"), measured, answers.groups)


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
                intervals[name] = interval_of(measure, answers)
    return values, intervals
