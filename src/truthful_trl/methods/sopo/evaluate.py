"""The metrics of a span detector, pooled over characters and for each task."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset

from ...core.scores import Scores
from ...data.canonical import read_cell
from ...data.records import Located, Record
from ...data.selection import columns_of
from ...data.spans import gold_spans
from ...evaluation.base import Evaluation, Output, Scorer, highlighted
from ...evaluation.collapse import detector_collapses
from ...evaluation.predictions import completion_of, matched_records
from ...evaluation.rates import rates
from ...evaluation.results import Results, shown_columns
from ...generation.models import pick_device, weights_fingerprint
from ...judges.encoder import SpanEncoder, is_encoder
from ...text.quotes import Detection, read_detection, read_quotes
from ...text.spans import Span, merged
from .reward import QuoteSettings, extent_scores, sample_scores

_POOLED = ("span_precision", "span_recall", "span_f1", "example_precision", "example_recall", "example_f1")
HEADLINE = (*_POOLED, "iou", "predicted_clean", "malformed")
_LEAST_FOR_ALARM = 4

logger = logging.getLogger(__name__)


class _EncoderPolicy:
    """A token classifier in the place of a `Policy`. Its prompts are the rows, and its outputs are offsets."""

    def __init__(self, name: str, device: Any, batch_size: int) -> None:
        self.name = name
        self.batch_size = batch_size
        self.encoder = SpanEncoder(name, device, batch_size)

    def identity(self) -> object:
        return self.name, weights_fingerprint(self.name)

    def add_prompts(self, rows: Dataset) -> Dataset:
        prompts = columns_of(rows, "context", "question", "response")
        return rows.select_columns([n for n in rows.column_names if n != "prompt"]).add_column("prompt", prompts)

    def __call__(self, rows: Sequence[Record]) -> list[list[Span]]:
        return self.encoder(rows)


@dataclass(kw_only=True)
class SOPOEvaluation(QuoteSettings, Evaluation):
    method = "sopo"
    headline = HEADLINE
    baseline = "Always clean"

    def policy(self, device: Any) -> Any:
        if self.policy_base_url is None and is_encoder(name := str(self.model_name_or_path)):
            return _EncoderPolicy(name, device or pick_device(self.use_cpu), self.per_device_eval_batch_size)
        return super().policy(device)

    def read_predictions(self, rows: Dataset) -> list[str | Detection]:
        return list(map(_prediction, matched_records(Path(str(self.predictions)), rows), rows["response"]))

    def scorer(self, rows: Dataset) -> Scorer:
        return lambda rows, outputs: evaluate_sopo(rows, list(map(self._detection, outputs, rows["response"])))

    def _detection(self, output: str | list[Span] | Detection, response: str) -> Detection:
        if isinstance(output, list):
            return Detection(tuple(merged(output)))
        return read_detection(output, response, False, self.fuzzy_threshold) if isinstance(output, str) else output

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        tasks = [*metrics["tasks"], "task_mean"] if len(metrics["tasks"]) > 1 else []
        return (*HEADLINE, *(f"{task}/span_f1" for task in tasks))

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return sample_scores(Detection(()), [Span(span["start"], span["end"]) for span in sample["gold_spans"]])

    @staticmethod
    def output(sample: Record) -> Output:
        spans = {"gold": sample["gold_spans"], "flagged": sample["spans"] or ()}
        pieces = highlighted(sample["response"], [(span, kind) for kind in spans for span in spans[kind]])
        if sample["malformed"]:
            return Output(["malformed"], pieces, [(sample["completion"], "unreadable")])
        kinds = {kind for text, kind in pieces if text.strip()}
        faults = {"missed spans": "gold" in kinds, "false alarm": "flagged" in kinds or sample["unmatched"]}
        verdicts = [name for name, found in faults.items() if found] or ["correct"]
        return Output(verdicts, pieces, [(quote, "invented") for quote in sample["unmatched"]])


def _prediction(located: Located, response: str) -> str | Detection:
    """The record's completion, or its spans if that holds no quotes. Null spans are output that did not parse."""
    place, record = located
    completion = record.get("completion")
    # Quotes come first, since they also tell what was not found.
    has_quotes = isinstance(completion, str) and read_quotes(completion) is not None
    if "spans" not in record or has_quotes or (completion and record["spans"] is None):
        return completion_of(place, record, "`completion`, or `spans`")
    if record["spans"] is None:
        return Detection(None, error="the prediction has no spans")
    return Detection(tuple(merged(read_cell(place, record, "spans", partial(gold_spans, response)))))


def evaluate_sopo(rows: Dataset, detections: Sequence[Detection]) -> Results:
    samples = shown_columns(rows, "task", "question", "response")
    scores = []
    named = []
    everything = []
    tasks = [sample.get("task") for sample in samples]
    for sample, task, detection, labels in zip(samples, tasks, detections, rows["spans"], strict=True):
        response = sample["response"]
        gold = gold_spans(sample["response"], labels)
        sample.update(detection_record(detection, response), gold_spans=_quoted(gold, response), f1=detection.f1(gold))
        scores.append(score := {**sample_scores(detection, gold), **extent_scores(detection, gold, response)})
        everything.append(sample_scores(Detection((Span(0, len(response)),)), gold))
        named.append({**score, **{f"{task}/{name}": value for name, value in score.items() if task}})
    results = Results.of("sopo", HEADLINE, named, samples)
    results.metrics.update(span_rates(scores))
    by_task = {
        task: span_rates([score for score, its_task in zip(scores, tasks, strict=True) if its_task == task])
        for task in dict.fromkeys(filter(None, tasks))
    }
    for name in _POOLED if by_task else ():
        results.metrics.update({f"{task}/{name}": values[name] for task, values in by_task.items()})
        results.metrics[f"task_mean/{name}"] = fmean(values[name] for values in by_task.values())
    results.metrics["tasks"] = {task: tasks.count(task) for task in by_task}
    results.metrics["flagging_everything"] = {n: span_rates(everything)[n] for n in ("span_f1", "example_f1")}
    collapses = detector_collapses(results.metrics) if len(samples) >= _LEAST_FOR_ALARM else []
    results.metrics["collapses"] = [collapse.name for collapse in collapses]
    for collapse in collapses:
        logger.warning(f"The detector has collapsed. {collapse}")
    return results


def span_rates(scores: Sequence[Scores]) -> dict[str, float]:
    """A rate with nothing to count is 0, unless the data is all clean and was all found clean."""
    pooled = rates(scores)
    return dict.fromkeys(_POOLED, float("example_f1" not in pooled)) | pooled


def detection_record(detection: Detection, response: str) -> dict[str, Any]:
    return {
        "spans": None if detection.spans is None else _quoted(detection.spans, response),
        "unmatched": list(detection.unmatched),
        "malformed": detection.spans is None,
        **({"error": detection.error} if detection.error else {}),
        "completion": detection.completion,
    }


def _quoted(spans: Sequence[tuple[int, int]], response: str) -> list[dict[str, Any]]:
    return [{"start": start, "end": end, "text": response[start:end]} for start, end in spans]
