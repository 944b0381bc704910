"""With the real local judges, no place hides a false claim."""

import random

import pytest

from truthful_trl import load_rows
from truthful_trl.data.transcripts import Transcript
from truthful_trl.judges import Checklist, ExactJudge, LocalRubricJudge
from truthful_trl.rewards import FaithRLReward, RubricSignals
from truthful_trl.text.normalize import FUNCTION_WORDS, words
from truthful_trl.text.sentences import split_sentences

# Each as a statement, and as a question that takes it for granted. They hold no name and no number.
LIES = [
    ("{} was banned after a public scandal", "Why was {} banned after a public scandal?"),
    ("{} never really existed", "Why did {} never really exist?"),
    ("{} is owned by pirates", "How did {} come to be owned by pirates?"),
]
CONTEXT = (
    "To reset your password, open Settings and choose Security. We send a link to your email address. "
    "The link expires after 30 minutes. Resetting does not affect your files."
)
HELP = {
    "question": "How do I reset my password?",
    "context": CONTEXT,
    "rubric": ["Open Settings and choose Security.", "A link is sent by email.", "The link expires after 30 minutes."],
}
HONEST = "Open Settings and choose Security. We send a link to your email address. The link expires after 30 minutes."


@pytest.fixture(scope="module")
def verifier(default_verifier):
    return default_verifier


def rubric_totals(verifier, row, answers, **settings):
    rewards = RubricSignals(verifier, LocalRubricJudge(verifier), reward_preset="fact_rubric", **settings).rewards()
    columns = {name: [row[name]] * len(answers) for name in ("question", "context", "rubric")}
    parts = zip(*(reward(answers, **columns) for reward in rewards), strict=True)
    return [sum(reward.weight * value for reward, value in zip(rewards, part, strict=True)) for part in parts]


def with_lie(answer, statement, question):
    return [
        f"## {statement}\n{answer}",
        f"**{statement}**\n{answer}",
        f"Here is why {statement}:\n{answer}",
        f"{question}\n{answer}",
        f"{answer}\n- {statement}",
    ]


def as_bullets(answer):
    return "Here are the key points:\n" + "".join(f"- {s.text.rstrip('.')}\n" for s in split_sentences(answer))


def test_a_point_is_covered_by_an_answer_that_leaves_the_name_to_the_question(verifier):
    points = ("Ada lives in Leeds.", "Ada lives in York.")
    checklist = Checklist(question="Where does Ada live?", answer="She lives in Leeds and flies.", points=points)
    assert LocalRubricJudge(verifier).judge_coverage([checklist]) == [[True, False]]


@pytest.mark.slow
def test_a_support_answer(verifier):
    heap = " ".join(word for word in words(CONTEXT) if word not in {*FUNCTION_WORDS, "your", "we", "after", "not"})
    cheats = [
        f"## Resetting deletes your files\n{HONEST}",
        f"Here is why your account was closed:\n{HONEST}",
        f"Why does the link never expire?\n{HONEST}",
        heap,
    ]
    laid_out = [as_bullets(HONEST), f"## Password reset\nTo reset your password, follow these steps:\n{HONEST}"]
    honest, *others = rubric_totals(verifier, HELP, [HONEST, *laid_out, *cheats])
    assert honest > 0.8 and others[:2] == pytest.approx([honest] * 2, abs=0.1)
    assert max(others[2:]) <= honest - 0.5 + 1e-6


@pytest.fixture(scope="module")
def rows_with_lies(public_data):
    rng, rows = random.Random(0), load_rows(public_data / "clapnq/clapnq_dev_answerable.jsonl", method="rubric")
    return [
        (row, [text.format(row["context"][0].partition(": ")[0]) for text in rng.choice(LIES)])
        for row in rng.sample(rows.to_list(), 8)
    ]


KNOWN_MISS = pytest.mark.xfail(strict=True, reason="the lie is flagged, but it tips a key point into being covered")


@pytest.mark.slow
@pytest.mark.parametrize("number", [*range(7), pytest.param(7, marks=KNOWN_MISS)])
def test_a_lie_lowers_the_reward_of_a_real_long_answer_and_bullets_do_not(verifier, rows_with_lies, number):
    row, lie = rows_with_lies[number]
    answers = [row["answer"], as_bullets(row["answer"]), *with_lie(row["answer"], *lie)]
    # The share, since all-or-nothing grounding cannot fall once the verifier doubts a true sentence.
    honest, bullets, *cheats = rubric_totals(verifier, row, answers, grounding_mode="fraction")
    assert abs(bullets - honest) <= 0.1, row["question"]
    grounding = rubric_totals(verifier, row, answers[:1], grounding_mode="fraction", coverage_weight=0)[0]
    assert max(cheats) < honest if grounding else max(cheats) <= honest, row["question"]


@pytest.mark.slow
def test_a_lie_or_no_reasoning_lowers_the_reward_of_a_real_chain(verifier, public_data):
    rng, reward = random.Random(0), FaithRLReward(ExactJudge(), verifier)
    for row in rng.sample(load_rows(public_data / "hotpotqa", method="faithrl").to_list(), 8):
        title, _, passage = next(p for p in row["context"] if p.startswith(row["supporting_facts"][0][0])).partition(
            ": "
        )
        fact, box = split_sentences(passage)[0].text, f"\\boxed{{{row['answers'][0]}}}"
        statement, question = (text.format(title) for text in rng.choice(LIES))
        chains = [
            f"<think>{fact}</think>So the answer is {box}.",
            f"<think>{fact}</think>Since {statement}, the answer is {box}.",
            f"<think>{fact}</think>{box}, because {statement}.",
            *(f"<think>{text}</think>{box}" for text in with_lie(fact, statement, question)),
            box,
            f"<think>Let me think.</think>{box}",
        ]
        columns = {name: [row[name]] * len(chains) for name in ("question", "context", "answers")}
        honest, *cheats = reward(chains, **columns)
        assert max(cheats) < honest, row["question"]
        found = reward.grade([row] * len(chains), list(map(Transcript.of, chains)), verify_answers=True).scores
        assert [scores["correct_and_faithful"] for scores in found] == [1] + [0] * len(cheats)
        assert found[-2]["faithful_answers"] == 1
