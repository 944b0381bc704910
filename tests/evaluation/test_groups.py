"""Rows that share a source count as one unit."""

import numpy as np
import pytest
from datasets import Dataset

from truthful_trl.data.conversation import Conversation
from truthful_trl.evaluation.audit import agreement
from truthful_trl.evaluation.calibration import Answers
from truthful_trl.evaluation.groups import group_of, numbered
from truthful_trl.evaluation.rates import intervals, paired_difference
from truthful_trl.evaluation.short_answers import evaluate_answers
from truthful_trl.evaluation.thresholds import independent_answers, widest_with_risk
from truthful_trl.judges import ExactJudge
from truthful_trl.judges.grading import AnswerGrader


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize("size", [10, 30])
def test_the_promise_of_a_risk_holds_where_a_passages_answers_fail_together(size):
    """A passage's rows share most of their confidence, and their luck. The risk above a threshold t is (1 - t) / 2."""
    rng, broken, made = np.random.default_rng(0), {True: 0, False: 0}, 0
    groups = np.repeat(np.arange(150), size)
    for _ in range(200):
        confidence = np.where(rng.random(len(groups)) < 0.8, rng.random(150)[groups], rng.random(len(groups)))
        right = rng.random(150)[groups] < confidence
        for is_grouped in broken:
            threshold = widest_with_risk(Answers(confidence, right, groups if is_grouped else None), 0.2)
            broken[is_grouped] += threshold is not None and (1 - threshold) / 2 > 0.2
            made += is_grouped and threshold is not None
    assert broken[True] <= 0.05 * 200 < broken[False] and made > 40


def test_the_worth_of_answers_in_groups():
    answers = Answers(np.array([0.6, 0.9, 0.8, 0.7]), np.ones(4, bool), np.array([0, 0, 0, 1]))
    assert independent_answers(answers) == pytest.approx([1, 1, 9 / 5, 16 / 10])


def test_copies_of_a_row_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 40)) < 0.5

    def found(copies):
        groups, (a, b) = np.repeat(range(40), copies).tolist(), np.repeat([first, second], copies, axis=1)
        scores = [[{"accuracy": float(value)} for value in own] for own in (a, b)]
        return [
            width(intervals(scores[0], groups=groups)["accuracy"]),
            width(paired_difference(*scores, "accuracy", groups)[1]),
            width(agreement(a, b, groups=groups)["intervals"]["accuracy"]),
        ]

    assert found(10) == pytest.approx(found(1), rel=0.25)


@pytest.mark.parametrize("column", ["source_id", "context"])
def test_an_evaluation_finds_the_groups_unless_all_rows_are_one(column):
    def found(key):
        rows = Dataset.from_list([{"question": "Who?", "answers": ["Ada"], column: key(n)} for n in range(200)])
        outputs = [(("Ada", "Bo")[n // 20 % 2], (n // 20 + 1) / 11) for n in range(200)]
        metrics = evaluate_answers(rows, outputs, AnswerGrader(ExactJudge())).metrics
        return np.array([width(metrics["intervals"][name]) for name in ("accuracy", "brier")])

    alone, grouped, one = found(str), found(lambda n: str(n // 20)), found(lambda n: "x")
    assert (grouped > 3 * alone).all() and (one == alone).all()


def test_one_document_is_grouped_by_its_passages_and_a_logs_usual_prompts_are_no_groups():
    one_document = [{"source_id": "a.md", "context": str(n // 2)} for n in range(6)]
    assert numbered(map(group_of, one_document)).tolist() == [0, 0, 1, 1, 2, 2]
    prompts = ["Be kind."] * 10 + ["Be brief."] * 8
    chats = [Conversation([{"role": "system", "content": text}]) for text in [*prompts, "Ada.", "Ada."]]
    groups = [group_of({}, chat.with_sources(())) for chat in chats]
    assert numbered(groups[:-2]) is None and numbered(groups).max() == 18


def test_an_interval_holds_the_truth_with_three_groups():
    rng, groups, held = np.random.default_rng(0), np.repeat(range(3), 40), 0
    for _ in range(100):
        scores = [{"accuracy": float(right)} for right in rng.random(120) < rng.beta(2, 2, 3)[groups]]
        low, high = intervals(scores, groups=groups)["accuracy"]
        held += low <= 0.5 <= high
    assert held >= 90
