import math
import re

import pytest

from truthful_trl.text.answers import extract_answer
from truthful_trl.text.confidence import answer_probability, split_confidence


@pytest.mark.parametrize(
    ("completion", "answer", "confidence"),
    [
        ("Paris\nConfidence: 0.7", "Paris", 0.7),
        ("Paris\r\n\r\n**Confidence:** 85%.\r\n", "Paris", 0.85),
        ("Paris (confidence: .5)", "Paris", 0.5),
        ("Paris, confidence = 1", "Paris", 1.0),
        ("It is Paris. Confidence: 0,25", "It is Paris.", 0.25),
        ("Confidence: 0.9\nParis", "Paris", 0.9),
        (
            "<answer>Paris</answer><analysis>Or <answer>Lyon</answer></analysis><confidence> 0.4 </confidence>",
            "Paris",
            0.4,
        ),
        ("<think>Confidence: 0.1</think>Paris\nConfidence: 0.6", "Paris", 0.6),
        ("<think>Paris\nConfidence: 0.6", None, None),
        ("Consumer confidence: 0.5", "Consumer confidence: 0.5", None),
        ("Paris\nConfidence: 0.1\nConfidence: 0.9", "Paris", None),
        ("Confidence: 0", None, 0.0),
        ("Confidence: 90%. Answer: Paris", "Paris", 0.9),
        ("Paris - Confidence: 0.7 (fairly sure)", "Paris", 0.7),
        ("Paris Confidence: 0.7", "Paris", 0.7),
        *((f"Paris\nConfidence: {bad}", "Paris", None) for bad in ("7", "120%")),
        *(
            (text := f"Paris\nConfidence: {bad}", text, None)
            for bad in ("1/10", "1 out of 10", "-0.5", "nan", "high", "0.2-0.9", "1e-3", "1000")
        ),
    ],
)
def test_a_stated_confidence_is_read_and_left_out_of_the_answer(completion, answer, confidence):
    rest, stated = split_confidence(completion)
    assert (extract_answer(rest), stated) == (answer, confidence)


@pytest.mark.parametrize(
    ("tokens", "counted"),
    [
        ("New| York|", [0, 1, 2]),
        ("|\n|Oslo|", [0, 1, 2, 3]),
        ("<think>|Hm|</think>|\n\n|Oslo|", [4, 5]),
        ("So| it is| \\boxed{|Oslo|}|, surely|", [2, 3, 4]),
        ("Hm.| Answer:| Oslo|", [1, 2, 3]),
    ],
)
def test_the_probability_is_of_the_answer_alone(tokens, counted):
    pieces = tokens.split("|")
    starts = [len("".join(pieces[:n])) + len(re.match(" *", piece)[0]) for n, piece in enumerate(pieces)]
    logprobs = [-(2.0**-n) for n in range(len(pieces))]
    expected = math.exp(sum(logprobs[n] for n in counted))
    assert answer_probability("".join(pieces), starts, logprobs) == pytest.approx(expected)


def test_reasoning_that_never_ends_has_no_chance():
    assert answer_probability("<think>Hm", [0, 7], [0.0, 0.0]) == 0
