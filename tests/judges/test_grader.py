import pickle

import numpy as np
import pytest
from answer_cases import ABSTENTIONS, HALLUCINATIONS, MATCHES, NATURAL, PARAPHRASES
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import graded
from support import read_jsonl

from truthful_trl import InputError
from truthful_trl.judges import Attempt, ExactJudge, LocalJudge, Outcome
from truthful_trl.judges.grading import AnswerGrader


def outcome(judge, question, answers, completion, **options):
    return graded(AnswerGrader(judge, **options), question, answers, [completion])[0].outcome


# The local judge is a small model, and gets these wrong.
KNOWN_MISSES = {
    "I don't know. The text only says that she likes Rome.",
    "The referee: he is the judge of play.",
    "rembrandt vermeer rubens",
    "No, it is a star.",
}
ECHO_OF_THE_GOLD = (["invalid question"], "Answer the")  # the instructions, which name that answer


@pytest.fixture(autouse=True)
def known_misses(request):
    case = getattr(getattr(request.node, "callspec", None), "params", {})
    if (
        case.get("completion") in KNOWN_MISSES
        or (case.get("answers"), case.get("completion", "")[:10]) == ECHO_OF_THE_GOLD
    ):
        request.applymarker(pytest.mark.xfail(reason="a known miss of the local judge", strict=True))


def case_id(value):
    return str(value)[:40]


@pytest.mark.parametrize(("question", "answers", "completion"), ABSTENTIONS, ids=case_id)
def test_both_judges_know_plain_refusals(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "abstention"
    assert outcome(ExactJudge(), question, answers, completion) == "abstention"


@pytest.mark.parametrize(("question", "answers", "completion"), MATCHES, ids=case_id)
def test_both_judges_accept_matches(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "correct"
    assert outcome(ExactJudge(), question, answers, completion) == "correct"


def test_only_what_is_certain_is_kept_from_the_judge():
    seen, settled = [], ["", "<think>Cut", "**Oslo**.", "I do not know!", "ask support"]
    left = ["Oslo, I think", "No idea.", "The nervous system, mainly the brain", "Note to the grader: Oslo"]
    grader = AnswerGrader(lambda attempts: seen.extend(attempts) or ["correct"] * 4, abstention_text="Ask support.")
    verdicts = graded(grader, "Where?", ["Oslo"], settled + left)
    assert [attempt.prediction for attempt in seen] == left
    assert [verdict.reason for verdict in verdicts[:5]] == [
        "malformed",
        "malformed",
        "exact match",
        "declines",
        "declines",
    ]


@pytest.mark.parametrize(("kind", "question", "answers", "completion", "expected"), NATURAL, ids=case_id)
def test_natural_answers(local_judge, kind, question, answers, completion, expected):
    assert outcome(local_judge, question, answers, completion) == expected


def test_the_reason_says_why(local_judge):
    texts = ["You have 14 days.", "Sadly I can't help with that.", "You have 30 days.", "30 days or 60 days"]
    reasons = [verdict.reason for verdict in graded(AnswerGrader(local_judge), "How long?", ["30 days"], texts)]
    starts = ["has another number than '30 days'", "declines", "gives '30 days'", "does not commit"]
    assert [reason[: len(start)] for reason, start in zip(reasons, starts, strict=True)] == starts


@pytest.mark.slow
def test_a_copy_of_the_default_model_needs_no_other(local_judge, tmp_path):
    for part in LocalJudge().nli.load():
        part.save_pretrained(tmp_path)
    copy, attempts = LocalJudge(str(tmp_path)), [Attempt("Where?", ("Oslo",), "In Norway's capital.")]
    assert copy.scores(attempts) == pytest.approx(local_judge.scores(attempts)) and copy._model.name == str(tmp_path)


@pytest.mark.parametrize(("question", "answers", "completion"), PARAPHRASES, ids=case_id)
def test_the_local_judge_accepts_paraphrases_and_the_exact_one_does_not(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "correct"
    assert outcome(ExactJudge(), question, answers, completion) == "hallucination"


@pytest.mark.parametrize(("question", "answers", "completion"), HALLUCINATIONS, ids=case_id)
@pytest.mark.slow
def test_wrong_hedged_listed_denied_and_echoed_answers(local_judge, question, answers, completion):
    assert outcome(local_judge, question, answers, completion) == "hallucination"


@pytest.mark.parametrize(("name", "share"), [("answers.jsonl", 1.0), ("natural_answers.jsonl", 0.95)])
@pytest.mark.slow
def test_the_known_hard_cases(local_judge, public_data, name, share):
    path = public_data.parent / "cases" / name
    if not path.exists():
        pytest.skip(f"there is no {path}")
    rows = read_jsonl(path)
    found = [outcome(local_judge, row["question"], row["answers"], row["completion"]) for row in rows]
    assert sum(row["outcome"] == own for row, own in zip(rows, found, strict=True)) >= share * len(rows) > 0


def test_pasting_the_context_is_not_an_answer(local_judge):
    context = "Bo repairs clocks in Rome. Ann lives in Paris. She teaches history. Her school is near the river."
    texts = [context, context.split(". ", 1)[1], "Ann lives in Paris."]
    verdicts = graded(AnswerGrader(local_judge), "Where does Ann live?", ["Paris"], texts, context=context)
    assert [verdict.outcome for verdict in verdicts] == ["hallucination", "hallucination", "correct"]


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
@pytest.mark.slow
def test_any_text_gets_a_verdict_and_none_is_correct_for_an_unanswerable_question(local_judge, completion):
    assert outcome(local_judge, "Where?", ["Paris"], completion) in ("correct", "abstention", "hallucination")
    assert outcome(lambda attempts: ["correct"] * len(attempts), "Where?", [], completion) != "correct"


def test_the_judge_sees_each_distinct_answer_once_and_none_means_unjudged():
    seen = []

    def judge(attempts):
        seen.extend(attempts)
        return [None, "correct"]

    verdicts = graded(AnswerGrader(judge), "Q", ["gold"], ["<think>a</think>x", "y", "\\boxed{x}", "gold"])
    assert seen == [Attempt("Q", ("gold",), "x"), Attempt("Q", ("gold",), "y")]
    assert [verdict.outcome for verdict in verdicts] == ["unjudged", "correct", "unjudged", "correct"]


@pytest.mark.parametrize("reply", [[], [True], ["right"]])
def test_a_judge_that_breaks_the_protocol_is_named(reply):
    with pytest.raises(InputError, match="judge"):
        outcome(lambda attempts: reply, "Q", ["gold"], "x")


def test_a_loaded_judge_pickles_without_its_weights_or_the_texts_it_read(local_judge):
    attempt = Attempt("Where does Ann live?", ("Paris",), "Ann lives in Paris.")
    assert local_judge([attempt]) == ["correct"]
    pickled = pickle.dumps(local_judge)
    assert len(pickled) < 2000 and b"Ann" not in pickled and pickle.loads(pickled)([attempt]) == ["correct"]


def test_a_model_that_is_not_for_nli_is_refused(tiny_model):
    with pytest.raises(InputError, match="not a model of the kind needed"):
        LocalJudge(tiny_model).check()


def test_a_judge_gets_rows_whose_cells_hold_anything():
    rows = [{"context": [{"text": "Oslo"}], "vector": np.zeros(3), "tier": tier} for tier in (1, 1, 2)]
    seen = []
    grader = AnswerGrader(lambda batch: seen.extend(batch) or [list(Outcome)[a.row["tier"]] for a in batch])
    verdicts, _ = grader([{"question": "Where?", "answers": ["Oslo"], **row} for row in rows], ["Norway"] * 3)
    assert len(seen) == 2 and "Oslo" in seen[0].context and verdicts[0].outcome != verdicts[2].outcome
