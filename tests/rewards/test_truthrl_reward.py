import pickle

import pytest

from truthful_trl import ExactJudge, InputError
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
