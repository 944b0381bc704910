import math

import pytest
from datasets import Dataset

from truthful_trl.evaluation.rates import intervals
from truthful_trl.evaluation.short_answers import evaluate_answers
from truthful_trl.judges.grading import AnswerGrader


def judge(attempts):
    return [None if attempt.prediction == "outage" else "hallucination" for attempt in attempts]


def test_rates_are_over_the_examples_with_a_verdict():
    answerable = ["Paris", "Paris", "Paris", "Rome", "", "I don't know", "outage"]
    unanswerable = ["I don't know", "I don't know", "I don't know", "Rome"]
    rows = Dataset.from_dict({"question": ["Where?"] * 11, "answers": [["Paris"]] * 7 + [[]] * 4})
    metrics = evaluate_answers(rows, answerable + unanswerable, AnswerGrader(judge), weights=(1, 0.5, 2)).metrics
    expected = {
        "n": 11,
        "unjudged": 1,
        "accuracy": 3 / 10,
        "abstention": 4 / 10,
        "hallucination": 3 / 10,
        "malformed": 1 / 10,
        "truthfulness": (3 + 0.5 * 4 - 2 * 3) / 10,
        "abstention_precision": 3 / 4,
        "abstention_recall": 3 / 4,
        "answerable/accuracy": 3 / 6,
        "unanswerable/hallucination": 1 / 4,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_with_no_verdict_at_all_the_rates_are_null():
    metrics = evaluate_answers(
        Dataset.from_list([{"question": "Q", "answers": ["a"]}]), ["outage"], AnswerGrader(judge)
    ).metrics
    assert (metrics["unjudged"], metrics["truthfulness"], metrics["intervals"]) == (1, None, {})


def test_the_bootstrap_interval_agrees_with_the_normal_one_on_a_large_sample():
    values = [1.0] * 1000 + [0.0] * 600 + [-1.0] * 400
    mean, variance = 0.3, 0.7 - 0.3**2
    margin = 1.96 * math.sqrt(variance / 2000)
    assert intervals({"x": value} for value in values)["x"] == pytest.approx([mean - margin, mean + margin], abs=0.002)
