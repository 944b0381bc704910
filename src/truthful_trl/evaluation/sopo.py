"""The metrics of a span detector, pooled over characters and for each task."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from datasets import Dataset

from ..data.spans import gold_spans
from ..rewards.sopo import sample_scores
from ..scores import Scores
from ..text.quotes import Detection
from .rates import rates
from .results import Results, shown_columns

_POOLED = ("span_precision", "span_recall", "span_f1", "example_precision", "example_recall", "example_f1")
HEADLINE = (*_POOLED, "iou", "predicted_clean", "malformed")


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
