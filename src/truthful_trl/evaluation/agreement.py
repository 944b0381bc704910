"""How well a judge's verdicts agree with labels. The positive class is "right" or "supported"."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .rates import percentile_interval, resampled_counts

RATES = ("accuracy", "balanced_accuracy", "precision", "recall", "false_pass")
# A rank statistic over many distinct scores costs more to resample than four counts.
_AUROC_RESAMPLES = 1000


def agreement(labels: Sequence[bool], passed: Sequence[bool], scores: Sequence[float] | None = None) -> dict[str, Any]:
    """The rates with their 95% bootstrap intervals; with scores, AUROC and the best threshold too.

    A rate with nothing to count, such as recall with no true label, is `None`.
    """
    truth, verdict = np.asarray(labels, dtype=bool), np.asarray(passed, dtype=bool)
    cells = np.bincount(2 * truth + verdict, minlength=4)
    values = _confusion_rates(cells)
    resampled = _confusion_rates(resampled_counts(cells))
    extra: dict[str, Any] = {}
    if scores is not None and len(set(scores)) > 2 and 0 < truth.sum() < len(truth):
        thresholds, ranks = np.unique(scores, return_inverse=True)
        counts = np.bincount(2 * ranks + truth, minlength=2 * len(thresholds))  # wrong and right, at each score
        values["auroc"], resampled["auroc"] = _auroc(counts), _auroc(resampled_counts(counts, _AUROC_RESAMPLES))
        passing = counts.reshape(-1, 2)[::-1].cumsum(axis=0)[::-1]
        balanced = (passing[:, 1] / passing[0, 1] + 1 - passing[:, 0] / passing[0, 0]) / 2
        extra = {
            "best_threshold": float(thresholds[balanced.argmax()]),
            "best_balanced_accuracy": float(balanced.max()),
        }
    defined = [name for name, value in values.items() if not np.isnan(value)]
    return {
        **dict.fromkeys(RATES),
        **{name: float(values[name]) for name in defined},
        **extra,
        "intervals": {name: percentile_interval(resampled[name]) for name in defined},
    }


@np.errstate(invalid="ignore")
def _confusion_rates(cells: np.ndarray) -> dict[str, np.ndarray]:
    true_fail, false_pass, false_fail, true_pass = np.moveaxis(cells, -1, 0)
    recall, passed_wrong = true_pass / (true_pass + false_fail), false_pass / (false_pass + true_fail)
    return {
        "accuracy": (true_pass + true_fail) / cells.sum(axis=-1),
        "balanced_accuracy": (recall + 1 - passed_wrong) / 2,
        "precision": true_pass / (true_pass + false_pass),
        "recall": recall,
        "false_pass": passed_wrong,
    }


@np.errstate(invalid="ignore")
def _auroc(counts: np.ndarray) -> np.ndarray:
    wrong, right = counts[..., 0::2], counts[..., 1::2]
    beaten = wrong.cumsum(axis=-1) - wrong / 2  # a tie counts half
    return (right * beaten).sum(axis=-1) / (right.sum(axis=-1) * wrong.sum(axis=-1))
