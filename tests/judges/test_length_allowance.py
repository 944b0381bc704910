"""In a long reply, the default verifier needs more doubt to flag a sentence."""

import pytest

from truthful_trl.judges import NO_FACT
from truthful_trl.judges.replies import SourcedReply, check, unsupported

SUPPORTS = {"It is doubtful.": 0.4, "It is invented.": 0.1, "Hello there.": NO_FACT}


class Scores:
    def __init__(self, allows_for_length):
        self.allows_for_length = allows_for_length

    def __call__(self, batch):
        return [[SUPPORTS.get(text, 1.0) for text in claims.sentences] for claims in batch]


def steps_of(sentence, others, allows_for_length=True):
    reply = SourcedReply(" ".join([sentence, *others]), "A source.", "What is it?", "What is it?")
    return check(Scores(allows_for_length), [reply])[0]


def facts(count):
    return [f"It has part {number}." for number in range(count)]


def test_twice_as_many_claims_as_a_short_reply_double_the_odds_of_support():
    assert steps_of("It is doubtful.", facts(3))[0].support == 0.4
    steps = steps_of("It is doubtful.", facts(7))
    assert steps[0].support == pytest.approx(4 / 7) and not unsupported(steps)  # from 2:3 to 4:3


@pytest.mark.parametrize(
    ("sentence", "others"),
    [("It is invented.", facts(200)), ("It is doubtful.", facts(1) * 30), ("It is doubtful.", ["Hello there."] * 30)],
)
def test_padding_hides_no_clear_invention_and_repeats_or_small_talk_hide_nothing(sentence, others):
    assert [flagged.text for flagged in unsupported(steps_of(sentence, others))] == [sentence]


def test_another_verifiers_scores_stay_as_they_are():
    assert steps_of("It is doubtful.", facts(30), allows_for_length=False)[0].support == 0.4
