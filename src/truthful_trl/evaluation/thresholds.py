"""The confidence under which a model abstains: how it is chosen, and how it is stored beside the model."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binom
from transformers.utils import cached_file

from ..core.errors import InputError, check_version, explained
from ..generation.models import loading, weights_fingerprint
from ..generation.saved_prompts import WORDING
from .calibration import Answers, levels

FILE_NAME = "calibration.json"
FORMAT_VERSION = 1
SHAPES_ANSWERS = (*WORDING, "max_completion_length")  # the settings that a threshold is chosen under
_ERROR_CHANCE = 0.05
_STARTS = 6
ABOVE_ALL = math.nextafter(1, 2)


def most_truthful(answers: Answers, weights: Sequence[float] = (1, 0, 1)) -> float:
    """The threshold with the best truthfulness, and of several the one that answers most."""
    confidences, given, errors = levels(*answers)
    gains = np.array([0, *(weights[0] * (given - errors) - weights[2] * errors - weights[1] * given)])
    return _keeping(confidences, len(confidences) - int(gains[::-1].argmax()))


def widest_with_risk(answers: Answers, max_risk: float) -> float | None:
    """The lowest threshold whose error rate is at most `max_risk`, with 95% confidence; `None` if there is none.

    Thresholds are tried from high to low with an exact binomial test, until one fails (arXiv 2110.01052). One such
    walk would end at once if its few first answers held an error, so several start at fixed ranks and share the 5%.
    """
    confidences, given, errors = levels(*answers)
    if len(answers.right) < (fewest := answers_needed(max_risk)):
        return None
    passes = binom.cdf(errors, given, max_risk) <= _ERROR_CHANCE / _STARTS
    starts = np.searchsorted(given, np.geomspace(fewest, given[-1], _STARTS).round())
    kept = [start + np.append(passes[start:], False).argmin() for start in starts if passes[start]]
    return _keeping(confidences, max(kept)) if kept else None


def answers_needed(max_risk: float) -> int:
    """The fewest answers that can promise this risk, if all of them are right."""
    return math.ceil(math.log(_ERROR_CHANCE / _STARTS) / math.log1p(-max_risk))


def _keeping(confidences: np.ndarray, count: int) -> float:
    """Midway between two answers, since a probability's last digits change with the batch."""
    if count == len(confidences):
        return 0.0
    if count == 0:
        return ABOVE_ALL
    return float(max(confidences[count - 1 : count + 1].mean(), np.nextafter(confidences[count], 2)))


def read_calibration(model: str, revision: str | None = None) -> dict[str, Any] | None:
    """What `calibrate` stored with a model in a folder or on the Hub, if anything."""
    with loading(model):
        path = cached_file(model, FILE_NAME, revision=revision, _raise_exceptions_for_missing_entries=False)
    if path is None:
        return None
    with explained(f"Cannot read the threshold in {path}"):
        record = json.loads(Path(path).read_bytes())
        check_version(record, FORMAT_VERSION)
        if type(record["threshold"]) not in (int, float) or not 0 <= record["threshold"] <= ABOVE_ALL:
            raise ValueError(f"`threshold` must be from 0 to 1; got {record['threshold']!r}")
    own, fitted = weights_fingerprint(str(Path(path).parent)), record.get("weights_fingerprint")
    if own and fitted and own != fitted:
        raise InputError(f"The threshold in {path} was chosen for other weights. Run `calibrate` again, or delete it.")
    return record
