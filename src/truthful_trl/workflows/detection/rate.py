"""The share of replies that hallucinate: as flagged, and as corrected by the replies that people labelled."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ...evaluation.audit import agreement
from ...evaluation.rates import percentile_interval, wilson_interval

logger = logging.getLogger(__name__)

MIN_OF_EACH_KIND = 3
_FOLDS = 10
_DRAWS = 20_000


def fitted_threshold(scores: np.ndarray, hallucinated: np.ndarray, default: float) -> float:
    """The one with the best balanced accuracy over replies; among equals, the nearest to the default."""
    values = np.unique(scores)
    candidates = np.append((values[:-1] + values[1:]) / 2, default)
    caught, spared = (np.searchsorted(np.sort(scores[kind]), candidates) for kind in (hallucinated, ~hallucinated))
    merit = np.round(caught / hallucinated.sum() - spared / (~hallucinated).sum(), 12)
    best = candidates[merit == merit.max()]
    return float(best[np.abs(best - default).argmin()])


def measure(scores: Sequence[float], labels: Sequence[bool | None], threshold: float, may_fit: bool) -> dict[str, Any]:
    """`scores` are each reply's support. The result has the `threshold` under which a reply is flagged."""
    values = np.array(scores, float)
    known = np.flatnonzero([label is not None for label in labels])
    truth = np.array([label for label in labels if label is not None], np.bool_)
    verdicts, is_fitted = values[known] < threshold, False
    has_enough = min(truth.sum(), (~truth).sum()) >= MIN_OF_EACH_KIND
    if len(known) and not has_enough:
        logger.warning(f"The labels are not used: there must be {MIN_OF_EACH_KIND} or more of each kind.")
    if has_enough and roc_auc_score(truth, -values[known]) < 0.5:
        logger.warning("The labels and the scores disagree more than by chance. Do the labels mean the opposite?")
    elif has_enough and may_fit:
        # Each labelled reply is judged by a threshold that was fitted without it, or the agreement would flatter.
        folds = np.argsort(np.argsort(truth, kind="stable")) % _FOLDS
        for fold in np.unique(folds):
            own = fitted_threshold(values[known][folds != fold], truth[folds != fold], threshold)
            verdicts[folds == fold] = values[known][folds == fold] < own
        threshold, is_fitted = fitted_threshold(values[known], truth, threshold), True
    flags = values < threshold
    rate, interval = float(flags.mean()), wilson_interval(flags.sum(), len(flags))
    metrics: dict[str, Any] = {"hallucination_rate": rate, "flagged_rate": rate}
    metrics |= {"intervals": dict.fromkeys(metrics, interval), "threshold": threshold, "threshold_fitted": is_fitted}
    metrics |= {"labelled": len(known), "corrected": bool(has_enough)}
    if has_enough:
        flags[known] = verdicts
        metrics["hallucination_rate"], metrics["intervals"]["hallucination_rate"] = _corrected(flags, verdicts, truth)
        rates = agreement(~truth, ~verdicts)
        metrics["agreement"] = {
            "measured_on": f"{len(known):,} of these replies",
            "balanced_accuracy": rates["balanced_accuracy"],
            "caught": 1 - rates["false_pass"],
            "false_alarms": 1 - rates["recall"],
        }
    return metrics


def _corrected(flags: np.ndarray, verdicts: np.ndarray, truth: np.ndarray) -> tuple[float, list[float]]:
    """Flagged and passed replies each hallucinate as often as their labelled ones do."""
    rng, share = np.random.default_rng(0), flags.mean()
    shares = rng.beta(flags.sum() + 0.5, (~flags).sum() + 0.5, _DRAWS)
    rate, draws = 0.0, np.zeros(_DRAWS)
    for seen, weight, weights in ((truth[verdicts], share, shares), (truth[~verdicts], 1 - share, 1 - shares)):
        rate += weight * (seen if len(seen) else truth).mean()
        draws += weights * rng.beta(seen.sum() + 0.5, (~seen).sum() + 0.5, _DRAWS)  # Jeffreys' prior
    low, high = percentile_interval(draws)
    return float(rate), [min(low, float(rate)), max(high, float(rate))]
