"""`calibrate`: choose the confidence under which a model abstains."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

from datasets import Dataset

from ..core.errors import InputError
from ..core.folders import earlier_outputs, locks_output_dir
from ..core.settings import setting
from ..data.arguments import DataArguments
from ..data.loading import NoSuchSplit
from ..data.schemas import QUESTIONS
from ..data.selection import fingerprint
from ..evaluation.answering import Policy
from ..evaluation.base import rows_trained_on
from ..evaluation.calibration import Answers
from ..evaluation.figures import cautions
from ..evaluation.jobs import Ranks
from ..evaluation.results import write_json
from ..evaluation.short_answers import NO_CONFIDENCE, ShortAnswerEvaluation
from ..evaluation.thresholds import (
    FILE_NAME,
    FORMAT_VERSION,
    SHAPES_ANSWERS,
    Samples,
    answers_at_stake,
    answers_needed,
    choose_folds,
    fingerprints,
    fold_thresholds,
    most_truthful,
    nearest_promise,
    widest_with_risk,
)
from ..judges import Outcome
from .flags import parse

logger = logging.getLogger(__name__)


@dataclass(kw_only=True)
class CalibrateArguments(ShortAnswerEvaluation):
    unused_flags = f"{ShortAnswerEvaluation.unused_flags} confidence_threshold"

    output_dir: str = setting(cast(str, None), f"Where {FILE_NAME} goes. The default is the model's folder.")
    max_risk: float | None = setting(
        None,
        "Answer as much as possible while at most this share of answers is wrong, with 95%% confidence. The default "
        "is the threshold with the best truthfulness.",
        above=0,
        below=1,
    )

    @property
    def needs_confidence(self) -> bool:
        return True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.confidence_threshold = 0.0  # an earlier one is being replaced
        if self.output_dir is None and not (self.model_name_or_path and Path(self.model_name_or_path).is_dir()):
            raise InputError("--output_dir is required, unless the model is a local folder.")
        self.output_dir = self.output_dir or str(self.model_name_or_path)


@dataclass(frozen=True)
class Calibration:
    """A threshold, and what it gives on the `n` questions on which it was chosen."""

    threshold: float
    coverage: float  # the share of questions that are answered
    risk: float | None  # the share of those answers that are wrong; None if there are none
    truthfulness: float
    max_risk: float | None
    n: int
    cross_validated: dict[str, Any]  # those three figures, with each fold's threshold chosen on the other folds
    path: Path  # where it is stored
    notes: list[str]  # on the rows that were used


def calibrate(model_name_or_path: str | PathLike[str] | None = None, **flags: Any) -> Calibration | None:
    """Choose the confidence under which a model abstains, and store it with the model.

    ```python
    found = truthful_trl.calibrate("runs/sft", dataset_name="questions.jsonl", max_risk=0.1)
    found.threshold, found.coverage, found.risk
    ```

    Args:
        model_name_or_path: A model or an adapter. Or give `policy_base_url` or `predictions`.
        **flags: Those of `truthful-trl calibrate`, such as `dataset_name`, `max_risk` and `output_dir`.

    Returns:
        The threshold and its effect. Under a launcher, every rank but the first gets `None`.
    """
    if model_name_or_path:
        flags["model_name_or_path"] = model_name_or_path
    found = store_threshold(*parse("calibrate", (CalibrateArguments, DataArguments), [], **flags))
    for note in found.notes if found else ():
        logger.warning(note)
    return found


@locks_output_dir
def store_threshold(args: CalibrateArguments, data: DataArguments) -> Calibration | None:
    path = Path(args.output_dir, FILE_NAME)
    earlier_outputs(path.parent, [FILE_NAME], args.overwrite_output_dir)
    ranks = Ranks(args.use_cpu)
    rows, notes = _held_out_rows(data)
    if seen := rows_trained_on(args, rows):
        message = f"The model was trained on at least {seen:,} of these {len(rows):,} rows"
        if args.max_risk:
            raise InputError(f"{message}, so they cannot promise a risk. Use rows that were held out.")
        notes.append(f"{message}, so the threshold will be too low.")
    scorer = args.scorer(rows, with_intervals=False) if ranks.index == 0 else None
    shown, outputs, journal = args.answer(Policy(args, ranks.device) if args.names_a_model else None, rows, ranks)
    if not (ranks.release() and scorer):
        return None
    results = scorer(shown, outputs)
    results.check_judged(args.judge_max_failure_share, "No threshold was stored.")
    if not len(Answers.of(results.samples).right):
        declines = results.metrics["abstention"] == 1
        raise InputError(
            "The model declines every question, so a threshold has no use." if declines else NO_CONFIDENCE
        )
    record = calibration_record(results.samples, args.truthfulness_weights, args.max_risk)
    write_json(path, record | origin(args.model_name_or_path, rows, args.generation_record()))
    if journal:
        journal.remove()
    del record["folds"]
    return Calibration(**record, path=path, notes=[*notes, *cautions(results.metrics)])


def _held_out_rows(data: DataArguments) -> tuple[Dataset, list[str]]:
    """The validation split if there is one, since `evaluate` can score the stored threshold itself only on others."""
    if data.dataset_test_split is not None:
        return data.test_rows(QUESTIONS), []
    if data.holdout_fraction is None:
        with suppress(NoSuchSplit):
            rows = replace(data, dataset_test_split="validation").test_rows(QUESTIONS)
            return rows, ["Calibrating on the validation split. --dataset_test_split names another."]
    note = "There is no validation split, so these are the rows that `evaluate` reads. It cross-validates on them."
    return data.test_rows(QUESTIONS), [note]


def calibration_record(samples: Samples, weights: Sequence[float], max_risk: float | None) -> dict[str, Any]:
    """The threshold for judged samples, and what it gives on them."""
    answers = answers_at_stake(samples, max_risk)
    threshold = most_truthful(answers, weights) if max_risk is None else widest_with_risk(answers, max_risk)
    if threshold is None:
        raise InputError(_no_promise(answers, cast(float, max_risk)))
    judged = len(samples) if max_risk else sum(sample["outcome"] != Outcome.UNJUDGED for sample in samples)

    def effect(thresholds: Iterable[float]) -> dict[str, float | None]:
        pairs = zip(samples, thresholds, strict=True)
        confident = [sample for sample, least in pairs if (sample.get("confidence") or 0.0) >= least]
        kept = answers_at_stake(confident, max_risk).right
        earned = weights[0] * kept.sum() + weights[1] * (judged - len(kept)) - weights[2] * (~kept).sum()
        risk = float((~kept).mean()) if len(kept) else None
        return {"coverage": len(kept) / judged, "risk": risk, "truthfulness": float(earned / judged)}

    folds = choose_folds(samples, weights, max_risk)
    return {
        "threshold": threshold,
        **effect([threshold] * len(samples)),
        "max_risk": max_risk,
        "n": len(samples),
        "cross_validated": effect(fold_thresholds(samples, folds).values()),
        "folds": folds,
    }


def origin(model: str | None, rows: Dataset, generation: Mapping[str, Any]) -> dict[str, Any]:
    """No path or address, since the file goes to the Hub."""
    return {
        "format_version": FORMAT_VERSION,
        **fingerprints(model, generation.get("model_revision")),
        "data_fingerprint": fingerprint(rows),
        "prompt_settings": {name: generation[name] for name in SHAPES_ANSWERS} if model else None,
    }


def _no_promise(answers: Answers, max_risk: float) -> str:
    lowest, _ = nearest_promise(answers, max_risk) or (None, None)
    message = (
        f"No threshold can promise a risk of at most {max_risk:g} with 95% confidence, so none was stored. That takes "
        f"{answers_needed(max_risk):,} confident answers with no error, or more with a few; there are "
        f"{len(answers.right):,} answers in all, of which {(~answers.right).sum():,} are wrong. "
    )
    if answers.groups is not None:
        message += f"They share {answers.groups.max() + 1:,} sources, and each source counts once. "
    if lowest:
        message += f"These rows can promise {lowest:g}. "
    return message + "Use more rows, a better model or a higher --max_risk."
