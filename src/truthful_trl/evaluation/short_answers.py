"""The evaluation of every method that gives short answers: truthfulness, and how good its confidence is."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..core.registry import method_spec, method_specs
from ..core.scores import Scores
from ..core.settings import Settings, check_range, setting
from ..data.records import Record
from ..generation.greedy import Prediction
from ..generation.models import pick_device
from ..generation.saved_prompts import read_record
from ..judges.grading import MALFORMED, AnswerGrader
from ..judges.protocols import AnswerJudge, Outcome
from ..judges.report import JudgeReport
from ..judges.settings import JudgeSettings
from ..migrations import lacks_folds
from ..text.confidence import as_probability, split_confidence
from .answering import PolicySettings
from .base import Evaluation, Output, Scorer
from .calibration import METRICS, Answers, calibration_metrics, own_outcome
from .jobs import judge_in_parts
from .predictions import completion_of, matched_records
from .results import Results, shown_columns, unjudged_without_result
from .thresholds import ABOVE_ALL, SHAPES_ANSWERS, Folds, Samples, choose_folds, fold_thresholds, read_calibration

logger = logging.getLogger(__name__)

HEADLINE = ("truthfulness", "accuracy", "abstention", "hallucination", "malformed")
NO_CONFIDENCE = (
    "A threshold needs confidences, and no answer has one. Give predictions a `confidence` column; a server must "
    "return log-probabilities."
)


@dataclass(kw_only=True)
class TruthfulnessSettings(Settings):
    truthfulness_weights: list[float] = setting(
        [1.0, 0.0, 1.0], "The metric is w1 * accuracy + w2 * abstention - w3 * hallucination. No reward uses it."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.truthfulness_weights) != 3:
            raise InputError(f"`truthfulness_weights` takes three numbers; got {len(self.truthfulness_weights)}.")
        for weight in self.truthfulness_weights:
            check_range("truthfulness_weights", weight)


@dataclass(kw_only=True)
class ShortAnswerSettings(PolicySettings):
    """A model that another of these methods trained is asked with that method's prompts."""

    confidence_threshold: float | None = setting(
        None,
        "An answer with a lower confidence counts as an abstention. The default is the one that `calibrate` stored "
        "with the model, and 0 turns it off.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.confidence_threshold != ABOVE_ALL:  # which `calibrate` may choose
            check_range("confidence_threshold", self.confidence_threshold, at_least=0, at_most=1)

    def check_greedy_settings(self, model: str | None) -> None:
        record = read_record(model, self.model_revision) if model else None
        if record and record["method"] in method_specs() and method_spec(record["method"]).confidence:
            self.method = record["method"]
        super().check_greedy_settings(model)

    @property
    def wants_probability(self) -> bool:
        return method_spec(self.method).confidence == "probability"

    def _calibration(self) -> Record:
        """What `calibrate` stored with the model, if that applies."""
        if self.confidence_threshold is not None or self.model_name_or_path is None:
            return {}
        return read_calibration(self.model_name_or_path, self.model_revision) or {}

    def threshold(self) -> float | None:
        stored = self._calibration()
        wording = stored.get("prompt_settings") or {}
        if changed := [name for name in SHAPES_ANSWERS if name in wording and wording[name] != getattr(self, name)]:
            logger.warning(f"The threshold was chosen with another `{changed[0]}`, so it may not fit these answers.")
        return stored.get("threshold", self.confidence_threshold)


def read_output(output: Any) -> tuple[str, str, float | None]:
    """A text or `Prediction` to its completion, that without any stated confidence, and its confidence."""
    completion, given = (output, None) if isinstance(output, str) else output
    answer, stated = split_confidence(completion)
    return completion, answer, stated if given is None else given


@dataclass(kw_only=True)
class ShortAnswerEvaluation(TruthfulnessSettings, JudgeSettings, ShortAnswerSettings, Evaluation):
    headline = HEADLINE

    def scorer(self, rows: Dataset, judge: AnswerJudge | None = None, with_intervals: bool = True) -> Scorer:
        grader = AnswerGrader(
            self.build_judge(pick_device(self.use_cpu), judge), self.answer_format, False, self.abstention_text
        )
        return partial(
            evaluate_answers,
            grader=grader,
            weights=self.truthfulness_weights,
            threshold=self.threshold(),
            method=type(self).method,
            should_state=not self.wants_probability,
            with_intervals=with_intervals,
            folds_of=self._folds_of(rows),
        )

    def _folds_of(self, rows: Dataset) -> Callable[[Samples], Folds]:
        stored = self._calibration()
        if stored and lacks_folds(stored, rows):
            return partial(choose_folds, weights=self.truthfulness_weights, max_risk=stored.get("max_risk"))
        return lambda samples: stored.get("folds", ())

    @property
    def needs_confidence(self) -> bool:
        return bool(self.confidence_threshold)

    def read_predictions(self, rows: Dataset) -> Sequence[Prediction]:
        records = matched_records(Path(str(self.predictions)), rows)
        try:
            confidences = [_given_confidence(*located) for located in records]
        except InputError as error:
            if self.needs_confidence:
                raise
            logger.warning(f"{error} The column is left out, and so are its metrics.")
            confidences = [None] * len(records)
        return [Prediction(completion_of(*r), value) for r, value in zip(records, confidences, strict=True)]

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        extra = ("abstention_precision", "abstention_recall") if "abstention_recall" in metrics else ()
        return (*HEADLINE, *extra, *METRICS)

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return sample_scores("abstention", "declines", bool(sample["answers"]), metrics["truthfulness_weights"])

    @staticmethod
    def output(sample: Record) -> Output:
        shown = Evaluation.output(sample)
        if sample.get("confidence") is not None and own_outcome(sample) != Outcome.ABSTENTION:
            withheld = ", under the threshold" if "outcome_before_threshold" in sample else ""
            shown.notes.append((f"{sample['confidence']:.2f}{withheld}", "confidence"))
        return shown


def _given_confidence(place: str, record: Record) -> float | None:
    value = record.get("confidence")
    if value is None or value != value or not str(value).strip():
        return None
    try:
        number: float | None = float(value)
    except (TypeError, ValueError):
        number = as_probability(str(value))
    if number is None or isinstance(value, bool) or not 0 <= number <= 1:
        raise InputError(f"{place}: `confidence` must be from 0 to 1, or a percentage with its sign; got {value!r}.")
    return number


def evaluate_answers(
    rows: Dataset,
    outputs: Sequence[Any],
    grader: AnswerGrader,
    weights: Sequence[float] = (1, 0, 1),
    threshold: float | None = None,
    method: str = PolicySettings.method,
    should_state: bool = False,
    with_intervals: bool = True,
    folds_of: Callable[[Samples], Folds] = lambda samples: (),
) -> Results:
    """With `should_state`, a missing confidence is the model's fault, and no error in the input."""
    completions, answers, confidences = zip(*map(read_output, outputs), strict=True)
    verdicts, reports = judge_in_parts(grader, rows, answers, size=256)
    samples = shown_columns(rows, "question", "answers")
    has_confidence = should_state or any(confidence is not None for confidence in confidences)
    for sample, completion, verdict, confidence in zip(samples, completions, verdicts, confidences, strict=True):
        sample.update(completion=completion, **verdict.record())
        if has_confidence:
            sample["confidence"] = confidence
    judged = list(map(unjudged_without_result, samples))
    return results_of(
        judged,
        method,
        weights,
        threshold,
        reports,
        with_intervals,
        folds_of(judged),
        answer_format=grader.answer_format,
    )


def results_of(
    judged: Sequence[Mapping[str, Any]],
    method: str,
    weights: Sequence[float],
    threshold: float | None,
    reports: Sequence[JudgeReport] = (),
    with_intervals: bool = True,
    folds: Folds = (),
    **settings: Any,
) -> Results:
    """From samples with their verdicts, to which no threshold has been applied."""
    answers = [sample for sample in judged if sample["outcome"] != Outcome.ABSTENTION]
    has_confidence = "confidence" in judged[0]
    lacking = sum(sample.get("confidence") is None for sample in answers)
    if threshold and answers and not has_confidence:
        raise InputError(NO_CONFIDENCE)
    if has_confidence and lacking:
        logger.warning(f"{lacking:,} of {len(answers):,} answers have no confidence. A threshold takes it to be 0.")
    held_out = fold_thresholds(judged, folds) if has_confidence else {}
    samples = [_thresholded(sample, held_out.get(place, threshold or 0.0)) for place, sample in enumerate(judged)]
    scores = [sample_scores(s["outcome"], s["reason"], bool(s["answers"]), weights) for s in samples]
    results = Results.of(
        method, HEADLINE, scores, samples, reports, with_intervals, truthfulness_weights=list(weights), **settings
    )
    if has_confidence:
        values, intervals = calibration_metrics(Answers.of(judged), with_intervals)
        results.metrics.update(values, without_confidence=lacking, confidence_threshold=threshold)
        results.metrics["intervals"].update(intervals)
    if held_out:
        results.metrics["calibrated_on"] = len(held_out)
    return results


def _thresholded(sample: Mapping[str, Any], threshold: float) -> Mapping[str, Any]:
    confidence = sample.get("confidence")
    if sample["outcome"] == Outcome.ABSTENTION or (confidence or 0.0) >= threshold:
        return sample
    why = "it has no confidence" if confidence is None else f"its confidence, {confidence:.3g}, is too low"
    reason = f"{why} for the threshold of {threshold:.3g}"
    return {**sample, "outcome": Outcome.ABSTENTION, "reason": reason, "outcome_before_threshold": sample["outcome"]}


def sample_scores(
    outcome: str, reason: str, answerable: bool, weights: Sequence[float] = (1, 0, 1)
) -> dict[str, float]:
    """One sample's part in each rate that counts it. A rate is the mean of these; an unjudged sample is in none."""
    if outcome == Outcome.UNJUDGED:
        return {}
    correct = float(outcome == Outcome.CORRECT)
    abstains = float(outcome == Outcome.ABSTENTION)
    wrong = float(outcome == Outcome.HALLUCINATION)
    rates = {"accuracy": correct, "abstention": abstains, "hallucination": wrong}
    scores = {
        **rates,
        "truthfulness": weights[0] * correct + weights[1] * abstains - weights[2] * wrong,
        "malformed": float(reason == MALFORMED),
        **{f"{'answerable' if answerable else 'unanswerable'}/{name}": value for name, value in rates.items()},
    }
    if abstains:
        scores["abstention_precision"] = float(not answerable)
    if not answerable:
        scores["abstention_recall"] = abstains
    return scores
