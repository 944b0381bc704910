import pytest

from truthful_trl.core.registry import method_spec
from truthful_trl.evaluation.collapse import find_collapses
from truthful_trl.training.preflight import advise

HEALTHY = {"groups_with_signal": 0.5, "answerable/abstention": 0.2, "abstention": 0.4, "hallucination": 0.2}
SILENT = {"groups_with_signal": 0.05, "answerable/abstention": 0.99, "abstention": 0.99, "hallucination": 0.0}
GUESSING = {"groups_with_signal": 0.3, "answerable/abstention": 0.0, "abstention": 0.0, "hallucination": 0.5}
LONG = {"groups_with_signal": 1.0, "words": 80, "coverage": 0.4}
CLEAN = {"groups_with_signal": 0.6, "predicted_clean": 1.0, "first_turn_f1": 0.5}


@pytest.mark.parametrize(
    ("logs", "found"),
    [
        ([HEALTHY] * 5 + [SILENT] * 10, ["Always abstaining"]),
        ([HEALTHY] * 5 + [GUESSING] * 10, ["Never abstaining"]),
        ([LONG] * 10 + [LONG | {"words": 30, "coverage": 0.2}] * 10, ["Shrinking answers"]),
        ([CLEAN] * 10, ["Always clean"]),
        ([HEALTHY | {"groups_with_signal": 0.0}] * 10, ["No signal"]),
        # A short dip; a long one in which groups still disagree; and lopsided rates that are right.
        ([HEALTHY] * 5 + [SILENT] * 6 + [HEALTHY] * 10, []),
        ([HEALTHY] * 5 + [SILENT | {"groups_with_signal": 0.5}] * 20, []),
        ([GUESSING | {"hallucination": 0.02}] * 20, []),
        ([LONG] * 10 + [LONG | {"words": 30, "coverage": 0.6}] * 10, []),
        ([CLEAN | {"first_turn_f1": 1.0}] * 10, []),
        ([HEALTHY] * 5 + [HEALTHY | {"groups_with_signal": 0.0}] * 20, []),
    ],
)
def test_a_collapse_is_told_from_a_dip(logs, found):
    history = [{**log, "step": step} for step, log in enumerate(logs, start=1)]
    seen = {collapse.name for end in range(len(history)) for collapse in find_collapses(history[: end + 1])}
    assert sorted(seen) == found


def test_advice_follows_the_rates():
    assert advise(HEALTHY, method_spec("truthrl").advice) == []
    (advice,) = advise(GUESSING, method_spec("truthrl").advice)
    assert "never abstains" in advice and "warm start first" in advice
