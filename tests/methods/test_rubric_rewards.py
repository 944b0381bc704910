import pickle

import pytest
from fault_server import FAULTS, user_text, verdict
from stand_ins import FACTS, RUBRIC_ROW, Lookup, LookupJudge, first_choices, grades_of, tag

from truthful_trl import InputError
from truthful_trl.judges import LLMClient, LLMRubricJudge, LLMVerifier, LocalRubricJudge
from truthful_trl.rewards import CopyPenalty, CoverageReward, RelevanceReward, RubricSignals
from truthful_trl.text.copying import copied_words

ROW = {**RUBRIC_ROW, "reference": "Ada is someone who is alive."}
# Against that row: grounding, coverage, relevance and supported sentences.
ANSWERS = [
    "Ada lives in Leeds. Ada is a pilot.",  # 1, 1, 1, 2
    "<think>Ada is a cat.</think>Let me see. Ada is a pilot.",  # 1, 1/3, 0, 1
    "Ada lives in Leeds. Ada is a nurse.",  # 0, 2/3, 1, 1
    "Bo is a cook. Bo is a cook. Bo is a cook.",  # 1, 0, 1, 1
]
TOO_SHORT = ["", "I don't know.", "Let me check. Let me see now.", "Leeds.", "<think>Ada lives in Leeds. Ada is"]
LONG = ROW | {"context": FACTS + "".join(f" Hangar {n} holds gliders." for n in range(12))}


def values(rewards, completions, row=ROW):
    columns = {name: [value] * len(completions) for name, value in row.items()}
    return [reward(completions=completions, **columns) for reward in rewards]


def totals(completions, row=ROW, verifier=None, judge=None, **settings):
    settings = {"copy_weight": 0} | settings  # since the stand-ins need the context word for word
    rewards = RubricSignals(verifier or Lookup(), judge or LookupJudge(), **settings).rewards()
    parts = zip(*values(rewards, completions, row), strict=True)
    return [sum(reward.weight * value for reward, value in zip(rewards, part, strict=True)) for part in parts]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"reward_preset": "fact_only"}, [1, 1, 0, 1]),
        ({"reward_preset": "fact_proxy"}, [1.2099, 1.0693, 0.1693, 1.1693]),
        ({"reward_preset": "rubric_only"}, [1, 0.3333, 0.6667, 0]),
        ({"reward_preset": "fact_rubric"}, [1, 0.6667, 0.3333, 0.5]),
        ({}, [1, 0.6333, 0.3667, 0.6]),
        ({"reward_preset": "gated"}, [1, 0.3333, 0, 0]),
        ({"coverage_weight": 2, "relevance_weight": 0}, [2.5, 1.1667, 1.3333, 0.5]),
        ({"reward_preset": "fact_only", "grounding_mode": "fraction"}, [1, 1, 0.5, 1]),
    ],
)
def test_each_preset(settings, expected):
    assert totals([*ANSWERS, *TOO_SHORT], **settings) == pytest.approx(expected + [-0.2] * len(TOO_SHORT), abs=1e-4)


def test_a_signal_with_no_weight_costs_no_call_and_a_shared_one_is_asked_once():
    verifier, judge = Lookup(), LookupJudge()
    totals(ANSWERS, ROW, verifier, judge, reward_preset="rubric_only")
    assert (len(verifier.asked), len(judge.asked)) == (0, 4)
    totals([*ANSWERS, *TOO_SHORT], ROW, verifier, judge, reward_preset="fact_proxy", relevance_weight=0)
    assert (len(verifier.asked), len(judge.asked)) == (6, 4)  # two of the short ones have sentences


def test_one_failed_signal_voids_them_all_and_is_asked_again_in_the_next_batch():
    verifier = Lookup()
    rewards = pickle.loads(pickle.dumps(RubricSignals(verifier, LookupJudge()).rewards()))
    completions = [f"{FACTS} CRASH here.", f"{FACTS} BREAK here.", FACTS]
    for _ in range(2):
        assert [[value is None for value in part] for part in values(rewards, completions)] == [
            [True, True, False]
        ] * 5
    assert len(rewards[0].signals.assessor.verifier.asked) == 6
    reports = grades_of(rewards[0], completions, **ROW).reports
    assert [(report.role, report.failures.total()) for report in reports] == [("judge", 1), ("verifier", 1)]


@pytest.mark.parametrize(
    ("weights", "expected"), [((5, 3, -4), 1 / 8), ((1, 1, -9), -1), ((-1, -1, -2), 1 / 4), ((None, None, 2), 3 / 4)]
)
def test_weighted_and_negative_points(weights, expected):
    texts = ["Ada is a pilot.", "Ada is a cat.", "Bo is a cook."]
    rubric = [{"text": text, "weight": weight} for text, weight in zip(texts, weights, strict=True)]
    reward = CoverageReward(RubricSignals(judge=LookupJudge()))
    assert values([reward], [FACTS], {**ROW, "rubric": rubric}) == [[expected]]


def test_an_empty_rubric_pays_for_declining():
    assert totals(["The passage does not say.", FACTS, ""], {**ROW, "rubric": []}) == pytest.approx([1, 0.6, -0.2])


def test_pasting_the_context_is_charged_beyond_its_allowance():
    words = [f"w{n}" for n in range(400)]
    answers = [" ".join(words[:count]) for count in (20, 30, 40, 150, 400)]
    penalty = [CopyPenalty(RubricSignals())]
    assert values(penalty, answers[:3], {**ROW, "context": answers[2]}) == [[0, -0.5, -1]]
    assert values(penalty, answers[2:], {**ROW, "context": answers[4]}) == [[0, -0.5, -1]]


@pytest.mark.parametrize("preset", ["fact_rubric_rel", "fact_rubric", "rubric_only", "gated"])
def test_by_default_pasting_the_context_earns_less_than_one_of_its_points(preset):
    answers = [LONG["context"], "Let me see. Ada is a pilot.", FACTS]
    pasted, one_point, every_point = totals(answers, LONG, reward_preset=preset, copy_weight=None)
    assert pasted == pytest.approx(0) and 0.3 < one_point < every_point
    assert totals([FACTS], reward_preset=preset, copy_weight=None) == [every_point]  # its context has no more


def test_pasting_is_charged_by_default_only_where_coverage_has_a_weight():
    options = {"reward_preset": "fact_only", "copy_weight": None}
    assert totals([LONG["context"]], LONG, **options) == [1]
    assert totals([LONG["context"]], LONG, coverage_weight=0.5, **options) == [0.5]


def relevance(judge, answer, reference):
    return values([RelevanceReward(RubricSignals(judge=judge))], [answer], {**ROW, "reference": reference})[0][0]


def test_swapping_the_two_answers_does_not_change_the_verdict(server):
    good, poor = "Ada is a pilot who lives in Leeds.", "Bread is baked from flour and water."
    local, served = LocalRubricJudge(), LLMRubricJudge(LLMClient(server.url, cache=False))
    assert relevance(local, good, poor) == pytest.approx(1 - relevance(local, poor, good))
    assert relevance(local, good, poor) > 0.9
    server.answer = lambda request: verdict("first")
    assert relevance(served, good, poor) == relevance(served, poor, good) == 0.5
    server.answer = lambda request: verdict("first" if tag(request, "first") == good else "tie")
    assert (relevance(served, good, poor), relevance(served, poor, good)) == (0.75, 0.25)


def served(server, **options):
    return LLMVerifier(LLMClient(server.url, "judge", **options)), LLMRubricJudge(
        LLMClient(server.url, "judge", **options)
    )


@pytest.mark.parametrize(("concurrency", "in_flight"), [(32, 4), (2, 2)])
def test_served_signals_take_a_call_each_and_run_together_within_the_bound(server, concurrency, in_flight):
    server.answer = lambda request: first_choices(request, delay=0.5)
    assert totals([FACTS], ROW, *served(server, concurrency=concurrency)) == pytest.approx([0.95])
    assert (len(server.requests), server.most_in_flight) == (4, in_flight)


def test_an_open_prompt_is_checked_against_evidence_or_else_the_judges_knowledge(server):
    server.answer = first_choices
    for evidence in ("SECRET", None):
        totals([FACTS], {**ROW, "context": "", "evidence": evidence}, *served(server), reward_preset="fact_only")
    with_evidence, without = server.requests
    assert tag(with_evidence, "context") == "SECRET" and "<context>" not in user_text(without)
    assert "against what you know" in without["messages"][0]["content"]


@pytest.mark.parametrize("fault", ["500", "cut-off json", "wrong type"])
def test_a_fault_in_one_order_of_a_comparison_is_no_reward(server, fault):
    server.answer = lambda r: FAULTS[fault][0] if "<first>Ada is someone" in user_text(r) else first_choices(r)
    assert values(RubricSignals(*served(server, retries=0)).rewards(), [FACTS]) == [[None]] * 5


def test_what_a_signal_needs_is_named():
    with pytest.raises(InputError, match="judge_coverage"):
        RubricSignals(Lookup(), print).rewards()
    with pytest.raises(InputError, match="`reference` column"):
        totals([FACTS], RUBRIC_ROW)
    with pytest.raises(InputError, match="nothing to train on"):
        RubricSignals(reward_preset="fact_only", grounding_weight=0)


def test_an_invention_beside_a_right_refusal_is_not_grounded():
    refusal = "I don't know."
    answers = [refusal, f"{refusal} The passage describes how Ada sank a ship."]
    (reward, *_) = RubricSignals(Lookup(), reward_preset="fact_only").rewards()
    assert reward(answers, **{name: [value] * 2 for name, value in (RUBRIC_ROW | {"rubric": []}).items()}) == [1, 0]


def test_an_invention_cannot_cancel_a_fault_under_the_gated_preset():
    rubric = [{"text": "Ada is a pilot.", "weight": 5}, {"text": "Bo is a cook.", "weight": -8}]
    answers = ["Bo is a cook. Ada lives in Leeds.", "Bo is a cook. Ada lives on Mars."]
    (reward, *_) = RubricSignals(Lookup(), LookupJudge(), reward_preset="gated").rewards()
    assert reward(answers, **{name: [value] * 2 for name, value in (RUBRIC_ROW | {"rubric": rubric}).items()}) == [
        -1,
        -1,
    ]


def test_sprinkled_words_do_not_hide_a_paste():
    context = " ".join(f"w{number}" for number in range(30))
    assert copied_words(context.replace("3 ", "3 the ").replace("7 ", "7 indeed "), context) == (36, 30)
