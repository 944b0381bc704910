"""The metrics of a span detector, pooled over characters and for each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset

from ...data.canonical import read_cell
from ...data.records import Record
from ...data.spans import gold_spans
from ...evaluation.base import Evaluation, Output, Scorer, highlighted
from ...evaluation.predictions import completion_of, matched_records
from ...evaluation.rates import rates
from ...evaluation.results import Results, shown_columns
from ...scores import Scores
from ...text.quotes import Detection, read_detection, read_quotes
from ...text.spans import Span, merged
from .reward import QuoteSettings, sample_scores

_POOLED = ("span_precision", "span_recall", "span_f1", "example_precision", "example_recall", "example_f1")
HEADLINE = (*_POOLED, "iou", "predicted_clean", "malformed")


@dataclass(kw_only=True)
class SOPOEvaluation(QuoteSettings, Evaluation):
    method = "sopo"
    headline = HEADLINE
    baseline = "Always clean"

    def read_predictions(self, rows: Dataset) -> list[str | Detection]:
        """Each row's completion, or its spans if that holds no quotes. Null spans are output that did not parse."""
        outputs: list[str | Detection] = []
        for (place, record), response in zip(
            matched_records(Path(str(self.predictions)), rows), rows["response"], strict=True
        ):
            completion = record.get("completion")
            # Quotes come first, since they also tell what was not found.
            has_quotes = isinstance(completion, str) and read_quotes(completion) is not None
            if "spans" not in record or has_quotes or (completion and record["spans"] is None):
                outputs.append(completion_of(place, record, "`completion`, or `spans`"))
            elif record["spans"] is None:
                outputs.append(Detection(None, error="the prediction has no spans"))
            else:
                spans = read_cell(place, record, "spans", partial(gold_spans, response))
                outputs.append(Detection(tuple(merged(spans))))
        return outputs

    def scorer(self, rows: Dataset) -> Scorer:
        def score(rows: Dataset, outputs: Sequence[Any]) -> Results:
            detections = [
                read_detection(output, response, fuzzy_threshold=self.fuzzy_threshold)
                if isinstance(output, str)
                else output
                for output, response in zip(outputs, rows["response"], strict=True)
            ]
            return evaluate_sopo(rows, detections)

        return score

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        tasks = [*metrics["tasks"], "task_mean"] if len(metrics["tasks"]) > 1 else []
        return (*HEADLINE, *(f"{task}/span_f1" for task in tasks))

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return sample_scores(Detection(()), [Span(span["start"], span["end"]) for span in sample["gold_spans"]])

    @staticmethod
    def output(sample: Record) -> Output:
        marks = [(span, "gold") for span in sample["gold_spans"]] + [
            (span, "flagged") for span in sample["spans"] or ()
        ]
        pieces = highlighted(sample["response"], marks)
        if sample["malformed"]:
            return Output(["malformed"], pieces, [(sample["completion"], "unreadable")])
        kinds = {kind for text, kind in pieces if text.strip()}
        faults = {"missed spans": "gold" in kinds, "false alarm": "flagged" in kinds or sample["unmatched"]}
        verdicts = [name for name, found in faults.items() if found] or ["correct"]
        return Output(verdicts, pieces, [(quote, "invented") for quote in sample["unmatched"]])


def evaluate_sopo(rows: Dataset, detections: Sequence[Detection]) -> Results:
    responses = list(rows["response"])
    golds = list(map(gold_spans, responses, rows["spans"]))
    tasks = list(rows["task"]) if "task" in rows.column_names else [None] * len(rows)
    scores = list(map(sample_scores, detections, golds))
    samples = [
        {**row, **detection_record(detection, row["response"]), "gold_spans": _quoted(gold, row["response"])}
        | {"f1": detection.f1(gold)}
        for row, detection, gold in zip(
            shown_columns(rows, "task", "question", "response"), detections, golds, strict=True
        )
    ]
    named = [
        {**score, **{f"{task}/{name}": value for name, value in score.items() if task}}
        for score, task in zip(scores, tasks, strict=True)
    ]
    results = Results.of("sopo", HEADLINE, named, samples)
    results.metrics.update(span_rates(scores))
    by_task = {
        task: span_rates([score for score, own in zip(scores, tasks, strict=True) if own == task])
        for task in dict.fromkeys(filter(None, tasks))
    }
    for name in _POOLED if by_task else ():
        results.metrics.update({f"{task}/{name}": values[name] for task, values in by_task.items()})
        results.metrics[f"task_mean/{name}"] = fmean(values[name] for values in by_task.values())
    results.metrics["tasks"] = {task: tasks.count(task) for task in by_task}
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
