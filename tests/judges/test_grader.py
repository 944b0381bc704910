import pickle

import pytest
from answer_cases import ABSTENTIONS, HALLUCINATIONS, MATCHES, PARAPHRASES
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl

from truthful_trl import InputError
from truthful_trl.judges import Attempt, ExactJudge, LocalJudge
from truthful_trl.judges.grading import AnswerGrader


def outcome(judge, question, answers, completion, **options):
    return AnswerGrader(judge, **options)([question], [answers], [completion])[0].outcome


def never_asked(attempts):
    raise AssertionError(f"the rules should have settled {attempts}")


def case_id(value):
    return str(value)[:40]


@pytest.mark.parametrize(("question", "answers", "completion"), ABSTENTIONS, ids=case_id)
def test_abstentions_need_no_judge(question, answers, completion):
    assert outcome(never_asked, question, answers, completion) == "abstention"


@pytest.mark.parametrize(("question", "answers", "completion"), MATCHES, ids=case_id)
def test_matches_need_no_judge(question, answers, completion):
    assert outcome(never_asked, question, answers, completion) == "correct"


@pytest.mark.parametrize(("question", "answers", "completion"), PARAPHRASES, ids=case_id)
def test_the_local_judge_accepts_paraphrases_and_the_exact_one_does_not(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "correct"
    assert outcome(ExactJudge(), question, answers, completion) == "hallucination"


@pytest.mark.parametrize(("question", "answers", "completion"), HALLUCINATIONS, ids=case_id)
def test_wrong_hedged_listed_denied_and_echoed_answers(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "hallucination"


def test_the_known_hard_cases(local_judge, public_data):
    path = public_data.parent / "cases" / "answers.jsonl"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    rows = read_jsonl(path)
    found = [outcome(local_judge, row["question"], row["answers"], row["completion"]) for row in rows]
    assert rows and found == [row["outcome"] for row in rows]


def test_pasting_the_context_is_not_an_answer(local_judge):
    context = (
        "Ann lives in Paris with her brother who repairs old clocks for wealthy collectors across Europe while she "
        "teaches modern history at a small private school near the river every weekday morning before swimming laps"
    )
    assert outcome(local_judge, "Where does Ann live?", ["Paris"], context) == "hallucination"


@pytest.mark.parametrize(
    ("completion", "options", "expected"),
    [
        ("Paris", {"answer_format": "boxed"}, "hallucination"),
        ("Rome? \\boxed{Paris}", {"answer_format": "boxed"}, "correct"),
        ("Rome? \\boxed{Paris}", {"answer_format": "plain"}, "hallucination"),
        ("Maybe \\boxed{Paris}", {"opens_reasoning": True}, "hallucination"),
        ("Hmm.</think>Paris", {"opens_reasoning": True}, "correct"),
        ("<think>\\boxed{Paris}</think>Rome", {}, "hallucination"),
    ],
)
def test_answer_formats(completion, options, expected):
    assert outcome(ExactJudge(), "Where?", ["Paris"], completion, **options) == expected


FRAGMENTS = [
    "I don't know",
    "Paris",
    "\\boxed{",
    "}",
    "</think>",
    "<think>",
    ", ",
    ". ",
    " or ",
    " but ",
    "not ",
    "\n",
    "(",
    "1",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=8).map("".join))
def test_any_text_gets_a_verdict_and_none_is_correct_for_an_unanswerable_question(local_judge, completion):
    assert outcome(local_judge, "Where?", ["Paris"], completion) in ("correct", "abstention", "hallucination")
    assert outcome(lambda attempts: ["correct"] * len(attempts), "Where?", [], completion) != "correct"


def test_the_judge_sees_each_distinct_answer_once_and_none_means_unjudged():
    seen = []

    def judge(attempts):
        seen.extend(attempts)
        return [None, "correct"]

    verdicts = AnswerGrader(judge)(["Q"] * 4, [["gold"]] * 4, ["<think>a</think>x", "y", "\\boxed{x}", "gold"])
    assert seen == [Attempt("Q", ("gold",), "x"), Attempt("Q", ("gold",), "y")]
    assert [verdict.outcome for verdict in verdicts] == ["unjudged", "correct", "unjudged", "correct"]


@pytest.mark.parametrize("reply", [[], [True], ["right"]])
def test_a_judge_that_breaks_the_protocol_is_named(reply):
    with pytest.raises(InputError, match="judge"):
        outcome(lambda attempts: reply, "Q", ["gold"], "x")


def test_a_loaded_judge_pickles_without_its_weights(local_judge):
    attempt = Attempt("Where does Ann live?", ("Paris",), "Ann lives in Paris.")
    assert local_judge([attempt]) == ["correct"]
    pickled = pickle.dumps(local_judge)
    assert len(pickled) < 2000 and pickle.loads(pickled)([attempt]) == ["correct"]


def test_a_model_that_is_not_for_nli_is_refused(tiny_model):
    with pytest.raises(InputError, match="not a model of the kind needed"):
        LocalJudge(tiny_model).check()
