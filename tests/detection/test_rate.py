"""The rate's interval holds the truth, and labels that cannot give a rate are not used."""

import numpy as np
import pytest
from scipy.stats import binomtest

from truthful_trl.workflows.detection import rate
from truthful_trl.workflows.detection.rate import measure


def scores_of(truth, rng):
    """A verifier that catches 80% of the hallucinations, and flags 20% of the other replies."""
    return 1 / (1 + np.exp(-rng.normal(np.where(truth, -0.84, 0.84), 1)))


def labelled(truth, chosen):
    return [bool(value) if own else None for value, own in zip(truth, chosen, strict=True)]


def coverage(true_rate, labels, trials, group_size=1):
    rng, held, size = np.random.default_rng(0), 0, 1000
    groups = np.arange(size) // group_size
    for _ in range(trials):
        truth = rng.random(size) < rng.beta(true_rate, 1 - true_rate, size)[groups]
        chosen = rng.permutation(size) < labels
        found = measure(scores_of(truth, rng), labelled(truth, chosen), 0.5, False, groups.tolist())
        low, high = found["intervals"]["hallucination_rate"]
        held += low <= true_rate <= high
    return held / trials


@pytest.mark.slow
@pytest.mark.parametrize("labels", [50, 200])
@pytest.mark.parametrize("true_rate", [0.005, 0.02, 0.1, 0.4])
def test_the_interval_holds_the_true_rate(monkeypatch, true_rate, labels):
    monkeypatch.setattr(rate, "_fit", lambda *args: {})  # which is slow, and has no part in the rate
    assert coverage(true_rate, labels, 400) >= 0.93


def test_it_also_holds_where_replies_to_one_source_err_together(monkeypatch):
    monkeypatch.setattr(rate, "_fit", lambda *args: {})
    assert coverage(0.2, 200, 150, group_size=25) >= 0.93


def test_clean_labels_give_a_low_rate_however_much_is_flagged():
    truth = np.zeros(1000, bool)
    found = measure(scores_of(truth, np.random.default_rng(0)), labelled(truth, np.arange(1000) < 200), 0.5, True)
    low, high = found["intervals"]["hallucination_rate"]
    assert found["flagged_rate"] > 0.15 and found["corrected"] and found["hallucination_rate"] == low == 0
    assert 0.01 < high < 0.03
    flagged = round(found["flagged_rate"] * 1000)
    assert found["intervals"]["flagged_rate"] == pytest.approx(binomtest(flagged, 1000).proportion_ci(method="wilson"))


def test_labels_may_favour_the_flagged_replies_but_not_leave_out_the_others_or_be_the_worst(caplog):
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.2
    scores = scores_of(truth, rng)
    flags, few = scores < 0.5, rng.random(2000) < 0.05
    found = measure(scores, labelled(truth, flags | few), 0.5, True)
    expected = flags.mean() * truth[flags].mean() + (~flags).mean() * truth[few & ~flags].mean()
    assert found["hallucination_rate"] == pytest.approx(expected) and not found["threshold_fitted"]
    for chosen, reason in (
        (flags, "no passed reply has one"),
        ((scores < 0.15) | few, "not picked at random"),
        (truth, "all say"),
    ):
        found = measure(scores, labelled(truth, chosen), 0.5, True)
        assert not found["corrected"] and reason in found["labels_unused"] and reason in caplog.text
