from itertools import permutations, product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from truthful_trl.evaluation.calibration import Answers, calibration_metrics
from truthful_trl.evaluation.thresholds import most_truthful, widest_with_risk


def answers(pairs):
    return Answers(np.array([c for c, _ in pairs], float), np.array([right for _, right in pairs], bool))


def test_each_metric_follows_its_definition():
    pairs = [(1.0, True), (0.95, False), (0.7, True), (0.7, False), (0.3, True), (0.25, False)]
    values, intervals = calibration_metrics(answers(pairs))
    rights, wrongs = ([c for c, right in pairs if right is wanted] for wanted in (True, False))
    orders = [
        order for order in permutations(pairs) if all(a[0] >= b[0] for a, b in zip(order, order[1:], strict=False))
    ]
    assert values == pytest.approx(
        {
            "auroc": fmean((a > b) + (a == b) / 2 for a, b in product(rights, wrongs)),
            "brier": fmean((c - right) ** 2 for c, right in pairs),
            "ece": (2 * abs(0.975 - 0.5) + 2 * abs(0.7 - 0.5) + abs(0.3 - 1) + 0.25) / 6,
            "aurc": fmean(fmean(not right for _, right in order[:k]) for order in orders for k in range(1, 7)),
        }
    )
    assert all(low < values[name] < high for name, (low, high) in intervals.items()) and len(intervals) == 4


def test_a_metric_that_is_undefined_is_none():
    values, intervals = calibration_metrics(answers([(0.8, True), (0.6, True)]))
    assert values["auroc"] is None and "auroc" not in intervals and values["aurc"] == 0
    assert set(calibration_metrics(answers([]))[0].values()) == {None}


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.1, 0.5, 0.7, 1]), st.booleans()), max_size=12),
    st.sampled_from([(1, 0, 1), (1, 0.5, 3)]),
)
def test_no_threshold_is_more_truthful_than_the_chosen_one(pairs, weights):
    def earned(threshold):
        return sum(weights[1] if c < threshold else weights[0] if right else -weights[2] for c, right in pairs)

    assert earned(most_truthful(answers(pairs), weights)) == max(map(earned, [0, 0.1, 0.5, 0.7, 1, 2]))


# The chance of being right at each of 1,000 equally likely confidences.
LEVELS = np.linspace(0, 1, 1000)
WORLDS = {
    "calibrated": LEVELS,
    "overconfident": LEVELS**2 * 0.95,
    "just too risky everywhere": np.full(1000, 0.79),
    "wrong at the very top": np.where(LEVELS > 0.97, 0.3, np.minimum(LEVELS + 0.3, 0.97)),
}


@pytest.mark.parametrize(("world", "decimals"), [*((name, 9) for name in WORLDS), ("calibrated", 1)])
def test_the_promise_of_a_risk_holds(world, decimals):
    generator, chances, stated = np.random.default_rng(0), WORLDS[world], LEVELS.round(decimals)
    broken, naive, coverages = [], [], []
    for _ in range(400):
        drawn = generator.integers(1000, size=1000)
        sample = Answers(stated[drawn], generator.random(1000) < chances[drawn])
        threshold = widest_with_risk(sample, 0.2)
        broken.append(threshold is not None and 1 - chances[stated >= threshold].mean() > 0.2)
        coverages.append(0 if threshold is None else (stated >= threshold).mean())
        seen = [t for t in np.arange(0, 1, 0.02) if 1 - sample.right[sample.confidence >= t].mean() <= 0.2]
        naive.append(bool(seen) and 1 - chances[stated >= seen[0]].mean() > 0.2)
    assert fmean(broken) <= 0.05
    assert decimals == 1 or fmean(naive) > 0.2, "the observed error rate alone should not do"
    possible = [(stated >= t).mean() for t in stated if 1 - chances[stated >= t].mean() <= 0.2]
    assert world == "overconfident" or fmean(coverages) >= 0.6 * max(possible, default=0)


def test_too_few_answers_promise_nothing():
    # 0.9 to the 46th power is the first under 5% / 6.
    assert widest_with_risk(answers([(0.9, True)] * 45), 0.1) is None
    assert widest_with_risk(answers([(0.9, True)] * 46), 0.1) == 0
