"""The share of replies that hallucinate: as flagged, and as corrected by the replies that people labelled."""

import logging
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest, mannwhitneyu

from ...evaluation.audit import agreement
from ...evaluation.bootstrap import percentile_interval, wilson_interval
from ...evaluation.calibration import balanced_accuracies
from ...evaluation.groups import inverse_design_effect

logger = logging.getLogger(__name__)

MIN_OF_EACH_KIND = 3  # to fit a threshold, and to measure the agreement
_FOLDS = 10
_DRAWS = 20_000
_NO_CHANCE = 1e-3  # labels that a random sample would give less often than this are taken to be picked
_BY_CHANCE = 0.05
_MOST_UNSEEN = 0.1  # the share of replies that may be of a kind, flagged or passed, with no label


def fitted_threshold(scores: np.ndarray, hallucinated: np.ndarray, default: float) -> float:
    """The one with the best balanced accuracy over replies; among equals, the nearest to the default."""
    values = np.unique(scores)
    candidates = np.append((values[:-1] + values[1:]) / 2, default)
    merit = balanced_accuracies(scores, ~hallucinated, candidates).round(12)
    best = candidates[merit == merit.max()]
    return float(best[np.abs(best - default).argmin()])


def measure(
    scores: Sequence[float],
    labels: Sequence[bool | None],
    threshold: float,
    may_fit: bool,
    groups: Sequence[Hashable] | None = None,
) -> dict[str, Any]:
    """`scores` are each reply's support. The result has the `threshold` under which a reply is flagged."""
    values = np.array(scores, float)
    keys = np.array(groups or [None] * len(scores), object)
    known = np.array([label is not None for label in labels])
    truth = np.array([label for label in labels if label is not None], np.bool_)
    strata = values < threshold  # and not a fitted one's, since these flags may have guided the labelling
    metrics: dict[str, Any] = {"threshold": threshold, "threshold_fitted": False, "labelled": len(truth)}
    if fault := known.any() and _why_unusable(values, strata, known, truth):
        logger.warning(f"The labels are not used, since {fault}.")
        metrics["labels_unused"] = fault
    elif min(truth.sum(), (~truth).sum()) >= MIN_OF_EACH_KIND and _is_proportional(strata, known):
        metrics |= _fit(values[known], truth, threshold, may_fit)
    flags = values < metrics["threshold"]
    size = len(flags) * inverse_design_effect(flags - flags.mean(), keys)
    flagged_rate = float(flags.mean())
    flagged_interval = wilson_interval(flags.mean() * size, size)
    is_corrected = bool(known.any() and not fault)
    rate, interval = _corrected(strata, known, truth, keys) if is_corrected else (flagged_rate, flagged_interval)
    metrics |= {"hallucination_rate": rate, "flagged_rate": flagged_rate, "corrected": is_corrected}
    return metrics | {"intervals": {"hallucination_rate": interval, "flagged_rate": flagged_interval}}


def _is_proportional(flags: np.ndarray, known: np.ndarray) -> bool:
    return binomtest(int(flags[known].sum()), int(known.sum()), flags.mean()).pvalue >= _NO_CHANCE


def _why_unusable(values: np.ndarray, flags: np.ndarray, known: np.ndarray, truth: np.ndarray) -> str | None:
    """Flagged and passed replies may be labelled in any numbers, but each at random."""
    if truth.all() and not known.all():
        return "they all say hallucinated. If a blank means supported, write false there"
    for name, stratum in {"flagged": flags, "passed": ~flags}.items():
        seen = values[stratum & known]
        unseen = values[stratum & ~known]
        if not len(seen) and (stratum.mean() > _MOST_UNSEEN or not _is_proportional(flags, known)):
            return f"no {name} reply has one, and {stratum.mean():.0%} of the replies are {name}"
        if len(seen) and len(unseen) and mannwhitneyu(seen, unseen, method="asymptotic").pvalue < _NO_CHANCE:
            return f"the {name} replies that have one were not picked at random: their support is not like the others'"
    return None


def _fit(scores: np.ndarray, truth: np.ndarray, threshold: float, may_fit: bool) -> dict[str, Any]:
    verdicts = scores < threshold
    found = dict[str, Any]()
    if mannwhitneyu(scores[truth], scores[~truth], alternative="greater").pvalue < _BY_CHANCE:
        logger.warning("The labels and the scores disagree more than by chance. Do the labels mean the opposite?")
    elif may_fit and mannwhitneyu(scores[truth], scores[~truth], alternative="less").pvalue < _BY_CHANCE:
        # Each labelled reply is judged by a threshold that was fitted without it, or the agreement would flatter.
        folds = np.argsort(np.argsort(truth, kind="stable")) % _FOLDS
        for fold in np.unique(folds):
            fold_threshold = fitted_threshold(scores[folds != fold], truth[folds != fold], threshold)
            verdicts[folds == fold] = scores[folds == fold] < fold_threshold
        found = {"threshold": fitted_threshold(scores, truth, threshold), "threshold_fitted": True}
    rates = agreement(~truth, ~verdicts)
    found["agreement"] = {
        "measured_on": f"{len(truth):,} of these replies",
        "balanced_accuracy": rates["balanced_accuracy"],
        "caught": 1 - rates["false_pass"],
        "false_alarms": 1 - rates["recall"],
    }
    return found


def _corrected(
    flags: np.ndarray, known: np.ndarray, truth: np.ndarray, groups: np.ndarray
) -> tuple[float, list[float]]:
    """The stratified estimate: flagged and passed replies each hallucinate as often as their labelled ones do.

    The interval combines the exact (Clopper-Pearson) intervals of the three shares, by drawing from each. A
    bootstrap would not do: where hallucinations are rare, the labels often hold none to resample.
    """
    rng = np.random.default_rng(0)
    verdicts = flags[known]
    of_flagged, of_passed = ((seen if len(seen) else truth).mean() for seen in (truth[verdicts], truth[~verdicts]))
    expected = np.where(flags, of_flagged, of_passed)
    rate = float(expected.mean())
    influence = expected - rate  # of each reply on the estimate; a label adds its weighted residual
    label_weights = np.bincount(flags, minlength=2) / np.bincount(verdicts, minlength=2).clip(min=1)
    influence[known] += label_weights[verdicts.astype(int)] * (truth - expected[known])
    if influence.any():
        efficiency = inverse_design_effect(influence, groups)
    else:
        efficiency = inverse_design_effect(influence[known], groups[known])

    def drawn(hits: np.ndarray) -> np.ndarray:
        extra = np.repeat([[0], [1]], _DRAWS, axis=1)  # a row of draws for the lower end, and one for the upper
        yes = rng.gamma(efficiency * hits.sum() + extra)
        no = rng.gamma(efficiency * (~hits).sum() + 1 - extra)
        return yes / (yes + no)

    shares = rng.permuted(drawn(flags), axis=0)
    lower, upper = shares * drawn(truth[verdicts]) + (1 - shares) * drawn(truth[~verdicts])
    return rate, [min(percentile_interval(lower)[0], rate), max(percentile_interval(upper)[1], rate)]
