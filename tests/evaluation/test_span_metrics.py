import json

import evaluate
import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st

from truthful_trl import load_rows, metric_path
from truthful_trl.judges import ExactJudge
from truthful_trl.methods.sopo.evaluate import evaluate_sopo, span_rates
from truthful_trl.methods.sopo.reward import sample_scores
from truthful_trl.text.quotes import Detection, read_detection
from truthful_trl.text.spans import Span

TEXT = "Жираф 长颈鹿 🦒 زرافة é"
spans = st.lists(st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted), max_size=3)


def characters(spans):
    return {index for start, end in spans for index in range(start, end)}


def records(spans):
    return [{"start": start, "end": end} for start, end in spans]


@given(st.lists(st.tuples(spans, spans, st.sampled_from(["qa", "summary"])), min_size=1, max_size=6))
def test_metrics_match_a_count_over_characters(examples):
    rows = Dataset.from_list([{"response": TEXT, "spans": records(gold), "task": task} for _, gold, task in examples])
    metrics = evaluate_sopo(rows, [Detection(tuple(Span(*s) for s in found)) for found, _, _ in examples]).metrics

    def pooled(task=None):
        kept = [(n, example) for n, example in enumerate(examples) if task in (None, example[2])]
        found, gold = ({(n, c) for n, example in kept for c in characters(example[side])} for side in (0, 1))
        if not found and not gold:
            return 1, 1, 1
        precision, recall = len(found & gold) / max(len(found), 1), len(found & gold) / max(len(gold), 1)
        return precision, recall, 2 * precision * recall / (precision + recall or 1)

    assert [metrics[f"span_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(pooled())
    per_task = {task: pooled(task)[2] for _, _, task in examples}
    assert {task: metrics[f"{task}/span_f1"] for task in per_task} == pytest.approx(per_task)
    assert metrics["task_mean/span_f1"] == pytest.approx(sum(per_task.values()) / len(per_task))
    pairs = [(characters(found), characters(gold)) for found, gold, _ in examples]
    assert metrics["iou"] == pytest.approx(sum(len(a & b) / len(a | b) if a | b else 1 for a, b in pairs) / len(pairs))
    hits, errors = sum(bool(a and b) for a, b in pairs), sum(bool(a) != bool(b) for a, b in pairs)
    assert metrics["example_f1"] == pytest.approx(hits / (hits + errors / 2) if hits or errors else 1)


def test_malformed_output_is_wrong_even_on_a_clean_response():
    rows = Dataset.from_list([{"response": "abcd", "spans": spans} for spans in ([], records([(0, 2)]))] * 2)
    outputs = [Detection(None), Detection(None), Detection(()), Detection((Span(0, 2),))]
    metrics = evaluate_sopo(rows, outputs).metrics
    expected = {"malformed": 0.5, "iou": 0.5, "example_f1": 0.5, "span_recall": 0.5, "predicted_clean": 0.25}
    assert {name: metrics[name] for name in expected} == expected


def test_ragtruths_gold_spans_given_back_as_quotes_are_found(public_data):
    scores = []
    for split in ("train", "test"):
        for row in load_rows(public_data / "ragtruth", split, method="sopo"):
            gold = [Span(**span) for span in row["spans"]]
            quotes = json.dumps({"hallucination list": [row["response"][start:end] for start, end in gold]})
            scores.append(sample_scores(read_detection(quotes, row["response"]), gold))
    assert len(scores) == 2617 and span_rates(scores)["span_f1"] >= 0.97


def test_the_evaluate_modules():
    span_f1 = evaluate.load(metric_path("span_f1"))
    result = span_f1.compute(predictions=[records([(0, 4)]), []], references=[records([(2, 10)]), []])
    assert (result["span_precision"], result["span_recall"], result["iou"]) == pytest.approx((0.5, 0.25, 0.6))
    result = evaluate.load(metric_path("truthfulness")).compute(
        predictions=["Paris", "Paris", "I don't know", "Rome"],
        references=[["Paris"], ["Paris"], [], ["Oslo"]],
        judge=ExactJudge(),
    )
    assert (result["truthfulness"], result["abstention"]) == (0.25, 0.25)
