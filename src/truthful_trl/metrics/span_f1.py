"""Span F1 as an `evaluate` metric. The library runs a copy of this file, so its imports are absolute."""

from typing import Any

import datasets
import evaluate

from truthful_trl.core.errors import InputError
from truthful_trl.methods.sopo.evaluate import span_rates
from truthful_trl.methods.sopo.reward import sample_scores
from truthful_trl.text.quotes import Detection
from truthful_trl.text.spans import Span


class SpanF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        spans = datasets.List({"start": datasets.Value("int64"), "end": datasets.Value("int64")})
        return evaluate.MetricInfo(
            description="Precision, recall and F1 of spans, pooled over characters; example-level F1; and IoU.",
            inputs_description="For each example, a list of {start, end} with the end exclusive.",
            citation="",
            features=datasets.Features({"predictions": spans, "references": spans}),
        )

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, float]:
        pairs = zip(map(_spans, predictions), map(_spans, references), strict=True)
        return span_rates([sample_scores(Detection(found), gold) for found, gold in pairs])


def _spans(records: list[dict[str, int]]) -> tuple[Span, ...]:
    if bad := next((span for span in records if not 0 <= span["start"] <= span["end"]), None):
        raise InputError(f"A span must have 0 <= start <= end; got {bad}.")
    return tuple(Span(span["start"], span["end"]) for span in records if span["start"] < span["end"])
