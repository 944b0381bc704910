import pickle

import pytest
from fault_server import refuses, user_text, verdict
from stand_ins import grades_of

from truthful_trl import InputError
from truthful_trl.judges import ExactJudge, LLMClient, LLMJudge
from truthful_trl.rewards import TruthRLReward

COMPLETIONS = ["Paris", "I don't know", "Rome", ""]


def rewards(completions=COMPLETIONS, answers=("Paris",), out_of_knowledge=None, **settings):
    count = len(completions)
    columns = {} if out_of_knowledge is None else {"out_of_knowledge": [out_of_knowledge] * count}
    reward = pickle.loads(pickle.dumps(TruthRLReward(ExactJudge(), **settings)))
    return reward(
        prompts=["p"] * count,
        completions=completions,
        question=["Where?"] * count,
        answers=[answers] * count,
        **columns,
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 0, -1, -1]),
        ({"reward_type": "binary"}, [1, -1, -1, -1]),
        ({"reward_type": "knowledge", "out_of_knowledge": True}, [-1, 1, -1, -1]),
        ({"reward_type": "knowledge", "out_of_knowledge": False}, [1, 0, -1, -1]),
        ({"out_of_knowledge": True}, [1, 0, -1, -1]),
        ({"confidence_target": 0.75}, [1, 0, -3, -3]),
        ({"confidence_target": 0.2}, [1, 0, -0.25, -0.25]),
        ({"correct_reward": 3.0, "abstention_reward": 1.0}, [3, 1, -1, -1]),
        ({"answers": []}, [-1, 0, -1, -1]),
        ({"answers": "Paris"}, [1, 0, -1, -1]),
    ],
    ids=str,
)
def test_the_reward_table(options, expected):
    assert rewards(**options) == pytest.approx(expected)


def test_conversational_completions():
    assert rewards([[{"role": "assistant", "content": text}] for text in COMPLETIONS]) == [1, 0, -1, -1]


def test_no_verdict_is_no_reward():
    reward = TruthRLReward(lambda attempts: [None] * len(attempts))
    assert reward(completions=COMPLETIONS, question=["Where?"] * 4, answers=[["Paris"]] * 4) == [1, 0, None, -1]


def test_the_knowledge_reward_names_its_missing_column():
    with pytest.raises(InputError, match="out_of_knowledge"):
        rewards(reward_type="knowledge")


def test_squads_answers_are_read_in_a_stock_trainer_too():
    assert rewards(["Paris", "text"], answers={"text": ["Paris"], "answer_start": [1]}) == [1, -1]


def test_reasoning_that_trl_parsed_out_of_the_completion_is_not_taken_as_unfinished():
    parsed = [{"role": "assistant", "reasoning_content": "Hmm.", "content": "Paris"}]
    assert rewards([parsed], opens_reasoning=True) == [1]


@pytest.mark.parametrize(
    ("mode", "expected", "calls"),
    [
        # Sound and flawed reasoning for a right answer, an abstention and a wrong answer; then none at all.
        ("multiplicative", [2, 1, 0, 0, -2, -1, 1], 4),
        ("additive", [1.5, 1, 0.5, 0, -0.5, -1, 1], 6),
        ("conditional", [1, 0, 0, 0, -1, -1, 0], 2),
    ],
)
def test_the_reasoning_rewards_ask_only_where_it_matters(server, mode, expected, calls):
    def answer(request):
        if "<reasoning>" not in user_text(request):
            return verdict("incorrect")
        return verdict("sound" if "<reasoning>good" in user_text(request) else "flawed")

    server.answer = answer
    completions = [f"<think>{thought}</think>{final}" for final in COMPLETIONS[:3] for thought in ("good", "bad")]
    reward = TruthRLReward(LLMJudge(LLMClient(server.url, "judge")), reasoning_reward=mode)
    assert reward(completions=[*completions, "Paris"], question=["Where?"] * 7, answers=[["Paris"]] * 7) == expected
    assert len(server.requests) == 1 + calls


def test_a_failed_reasoning_verdict_voids_the_sample_and_its_rates(server):
    server.answer = lambda request: refuses(400)
    logged = []
    reward = TruthRLReward(LLMJudge(LLMClient(server.url, "judge")), reasoning_reward="additive")
    columns = {
        "completions": ["It is on the Seine, so \\boxed{Paris}"],
        "question": ["Where?"],
        "answers": [["Paris"]],
    }
    assert reward(**columns, log_metric=lambda *entry: logged.append(entry)) == [None]
    assert logged == [("unjudged_share", 1.0)]
    grades = grades_of(reward, columns["completions"], question="Where?", answers=["Paris"])
    assert grades.reports[0].failure_share == 1


@pytest.mark.parametrize(
    ("answers", "abstention"),
    [
        ("Oslo oslo. Rome Bern Lima", -1 / 5 - 1),  # mostly wrong, but the greedy answer is right
        ("Rome Rome Oslo", -1 / 3 + 1),
        ("Oslo Rome Bern", 0),
        ("Oslo Oslo", 0),
        ("", 0),
    ],
)
def test_an_abstention_is_set_against_its_groups_commonest_answer(answers, abstention):
    said = ["I don't know", *answers.split()]
    questions = ["Where?"] * len(said) + ["Where else?"] * 3
    completions = [*said, "Oslo", "Oslo", "I don't know"]
    given = {"completions": completions, "question": questions, "answers": [["Oslo"]] * len(questions)}
    plain, shifted = (TruthRLReward(ExactJudge(), abstention_baseline=b)(**given) for b in ("samples", "majority"))
    assert shifted == pytest.approx([abstention, *plain[1:]])


def test_with_the_boundary_reward_declining_pays_only_where_no_sample_is_right():
    completions = ["Leeds", "I don't know", "Rome", "I don't know"]
    columns = {"question": ["Where?", "Where?", "Whence?", "Whence?"], "answers": [["Leeds"]] * 4}
    assert TruthRLReward(ExactJudge(), reward_type="boundary")(completions, **columns) == [1, -1, -1, 0]
