"""The confidence under which a model abstains: how it is chosen, and how it is stored beside the model."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import beta

from ..core.errors import InputError, explained, read_versioned
from ..data.selection import digest
from ..generation.models import model_file, model_parts, weights_fingerprint
from ..generation.saved_prompts import WORDING
from ..judges.protocols import Outcome
from .calibration import Answers, levels
from .groups import GROUP, numbered

FILE_NAME = "calibration.json"
FORMAT_VERSION = 1
SHAPES_ANSWERS = (*WORDING, "max_completion_length")  # the settings that a threshold is chosen under
_ERROR_CHANCE = 0.05
_STARTS = 6
_FOLDS = 10
ABOVE_ALL = math.nextafter(1, 2)

Samples = Sequence[Mapping[str, Any]]
Folds = Sequence[Mapping[str, Any]]  # each has the `row_hashes` of some samples, and the others' `threshold`


def answers_at_stake(samples: Samples, max_risk: float | None = None) -> Answers:
    """Those that a threshold lets through or withholds. It takes a missing confidence to be 0."""
    if max_risk:  # a promise must hold even if every answer with no verdict is wrong
        samples = [{**s, "outcome": Outcome.HALLUCINATION} if s["outcome"] == Outcome.UNJUDGED else s for s in samples]
    return Answers.of([{**sample, "confidence": sample.get("confidence") or 0.0} for sample in samples])


def choose_folds(samples: Samples, weights: Sequence[float], max_risk: float | None) -> Folds:
    """A threshold flatters the rows that chose it, so each fold of them gets the one that the others choose."""
    units = numbered(sample.get(GROUP) for sample in samples)
    hashes = list(map(_row_hash, samples))
    fold_of = {row: (place if units is None else units[place]) % _FOLDS for place, row in enumerate(hashes)}
    folds = []
    for fold in sorted(set(fold_of.values())):
        others = [sample for sample, row in zip(samples, hashes, strict=True) if fold_of[row] != fold]
        answers = answers_at_stake(others, max_risk)
        if max_risk is None:
            threshold = most_truthful(answers, weights)
        else:  # with fewer rows, the promise may have to be a little weaker
            _, threshold = nearest_promise(answers, max_risk) or (None, ABOVE_ALL)
        folds.append({"threshold": threshold, "row_hashes": " ".join(row for row in fold_of if fold_of[row] == fold)})
    return folds


def fold_thresholds(samples: Samples, folds: Folds) -> dict[int, float]:
    """By its place, the threshold of each sample that is in a fold."""
    known = {row: fold["threshold"] for fold in folds for row in fold["row_hashes"].split()}
    hashes = map(_row_hash, samples) if known else ()
    return {place: known[row] for place, row in enumerate(hashes) if row in known}


def _row_hash(sample: Mapping[str, Any]) -> str:
    return digest([sample.get("question"), sample.get(GROUP)])[:12]


def most_truthful(answers: Answers, weights: Sequence[float] = (1, 0, 1)) -> float:
    """The threshold with the best truthfulness, and of several the one that answers most."""
    confidences, given, errors = levels(answers.confidence, answers.right)
    gains = np.array([0, *(weights[0] * (given - errors) - weights[2] * errors - weights[1] * given)])
    return _keeping(confidences, len(confidences) - int(gains[::-1].argmax()))


def widest_with_risk(answers: Answers, max_risk: float) -> float | None:
    """The lowest threshold whose error rate is at most `max_risk`, with 95% confidence; `None` if there is none.

    Thresholds are tested from high to low with an exact binomial test, until one fails (arXiv 2110.01052). An early
    error would end that search at once, so it runs from several starting thresholds, with a Bonferroni correction.
    """
    confidences, given, errors = levels(answers.confidence, answers.right)
    sizes = independent_answers(answers)[given - 1]
    if not len(sizes) or sizes.max() < (fewest := answers_needed(max_risk)):
        return None
    wrong = errors * (sizes / given)
    # The binomial distribution function, for counts that need not be whole.
    passes = (errors < given) & (beta.sf(max_risk, wrong + 1, sizes - wrong) <= _ERROR_CHANCE / _STARTS)
    reached = np.maximum.accumulate(sizes)
    starts = np.searchsorted(reached, np.geomspace(fewest, reached[-1], _STARTS).round().clip(max=reached[-1]))
    kept = [start + np.append(passes[start:], False).argmin() for start in starts if passes[start]]
    return _keeping(confidences, max(kept)) if kept else None


def nearest_promise(answers: Answers, max_risk: float) -> tuple[float, float] | None:
    """The lowest risk that these answers can promise, of `max_risk` and each percent above it, and its threshold."""
    higher = [percent / 100 for percent in range(1, 100) if percent / 100 > max_risk]
    for risk in (max_risk, *higher):
        if (threshold := widest_with_risk(answers, risk)) is not None:
            return risk, threshold
    return None


def independent_answers(answers: Answers) -> np.ndarray:
    """The effective sample size of the k most confident answers, for each k, if a group's answers err together."""
    counts = np.arange(1.0, len(answers.right) + 1)
    if answers.groups is None:
        return counts
    groups = answers.groups[np.argsort(-answers.confidence)]
    earlier = pd.Series(groups).groupby(groups).cumcount()
    return counts**2 / (2 * earlier.to_numpy() + 1).cumsum()  # Kish's effective size


def answers_needed(max_risk: float) -> int:
    """The fewest answers that can promise this risk, if all of them are right."""
    return math.ceil(math.log(_ERROR_CHANCE / _STARTS) / math.log1p(-max_risk))


def _keeping(confidences: np.ndarray, count: int) -> float:
    """The threshold that keeps `count` confidences: midway to the next, as last digits change with the batch."""
    if count == len(confidences):
        return 0.0
    if count == 0:
        return ABOVE_ALL
    return float(max(confidences[count - 1 : count + 1].mean(), np.nextafter(confidences[count], 2)))


def read_calibration(model: str, revision: str | None = None) -> dict[str, Any] | None:
    """What `calibrate` stored with a model in a folder or on the Hub, if anything."""
    path = model_file(model, FILE_NAME, revision)
    if path is None:
        return None
    with explained(f"Cannot read the threshold in {path}"):
        record = read_versioned(path, FORMAT_VERSION)
        for part in (record, *record.get("folds", ())):
            if type(part["threshold"]) not in (int, float) or not 0 <= part["threshold"] <= ABOVE_ALL:
                raise ValueError(f"`threshold` must be from 0 to 1; got {part['threshold']!r}")
    before = {"weights": record.get("weights_fingerprint")}, record.get("model_parts") or {}
    after = {"weights": weights_fingerprint(str(Path(path).parent))}, model_parts(model, revision) if before[1] else {}
    for old, new in zip(before, after, strict=True):
        if changed := next((name for name in old if old[name] and new.get(name) not in (None, old[name])), None):
            other = "other weights" if changed == "weights" else f"another {changed}"
            raise InputError(f"The threshold in {path} was chosen for {other}. Run `calibrate` again, or delete it.")
    return record


def fingerprints(model: str | None, revision: str | None = None) -> dict[str, Any]:
    """What a stored threshold notes of its model."""
    return {"weights_fingerprint": weights_fingerprint(model), "model_parts": model and model_parts(model, revision)}
