import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from truthful_trl.evaluation.audit import agreement


def test_the_rates_of_a_known_confusion_matrix():
    labels = [True] * 6 + [False] * 4
    passed = [True] * 4 + [False] * 2 + [True] + [False] * 3
    metrics = agreement(labels, passed, scores=list(map(float, passed)))
    expected = {
        "accuracy": 7 / 10,
        "balanced_accuracy": (4 / 6 + 3 / 4) / 2,
        "precision": 4 / 5,
        "recall": 4 / 6,
        "false_pass": 1 / 4,
    }
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert all(low < metrics[name] < high for name, (low, high) in metrics["intervals"].items())
    assert "auroc" not in metrics  # verdicts alone are no scores


def test_a_rate_with_nothing_to_count_is_null():
    assert agreement([True], [True])["false_pass"] is None
    assert agreement([], [])["accuracy"] is None


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0])), min_size=3, max_size=15))
def test_auroc_and_the_best_threshold_match_a_count_over_pairs(rows):
    right, wrong = ([score for label, score in rows if label is wanted] for wanted in (True, False))
    assume(right and wrong and len({score for _, score in rows}) > 2)
    metrics = agreement([label for label, _ in rows], [True] * len(rows), [score for _, score in rows])
    assert metrics["auroc"] == pytest.approx(
        sum((r > w) + (r == w) / 2 for r in right for w in wrong) / len(right) / len(wrong)
    )

    def balanced(threshold):
        return (sum(r >= threshold for r in right) / len(right) + sum(w < threshold for w in wrong) / len(wrong)) / 2

    best = max(map(balanced, right + wrong))
    assert metrics["best_balanced_accuracy"] == pytest.approx(best) == balanced(metrics["best_threshold"])
