import pytest

from truthful_trl.methods.faithrl.grading import reasoning_steps, restates_task


@pytest.mark.parametrize(
    ("completion", "prefilled", "steps"),
    [
        (
            "<think>It is red. It is old.</think> It is wet. \\boxed{E}",
            False,
            ["It is red.", "It is old.", "It is wet."],
        ),
        ("\\boxed{E}. It is red.", False, ["It is red."]),
        ("It is red.</think>It is E. I am sure.", True, ["It is red."]),
        ("It is red. It is old.\n</think>E", True, ["It is red.", "It is old."]),
        ("It is red.</think>E", False, ["It is red."]),
        ("It is red. It is", True, ["It is red.", "It is"]),
        ("<think>It is red. It is", False, ["It is red.", "It is"]),
        ("It is red. So the answer is \\boxed{red}.", False, ["It is red."]),
        ("It is red.\nAnswer: red", False, ["It is red."]),
        ("<think>\n\n</think>It is red. \\boxed{red}", False, ["It is red."]),
        ("It is red.", False, []),
        ("\\boxed{red}", False, []),
        ("", True, []),
    ],
)
def test_which_sentences_are_steps(completion, prefilled, steps):
    assert [step.text for step in reasoning_steps(completion, prefilled)] == steps


@pytest.mark.parametrize(
    ("sentence", "restates"),
    [
        ("Okay, so I need to find out where Ada Byron was born.", True),
        ("I need to figure out where Ada Byrons was born.", True),
        ("The question asks where Ada was born.", True),
        ("I need to find where Ada, a pilot, was born.", False),
        ("Let me check that Ada Byron was born.", False),
        ("Ada Byron was born.", False),
    ],
)
def test_restating_the_question_cannot_carry_a_fact(sentence, restates):
    assert restates_task(sentence, "Where was Ada Byron born?") is restates
