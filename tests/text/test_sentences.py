import pytest
from hypothesis import given
from hypothesis import strategies as st

from truthful_trl.text.evidence import EvidenceIndex
from truthful_trl.text.sentences import split_sentences
from truthful_trl.text.statements import statement_of, states_no_fact


def texts(text):
    return [sentence.text for sentence in split_sentences(text)]


def test_sentences_stop_at_lines_and_think_tags_and_keep_their_numbers():
    text = "<think>It costs 3.5 euros. 北京很大。好\n1. Stir well 🙂. Then wait</think>Done"
    assert texts(text) == ["It costs 3.5 euros.", "北京很大。", "好", "1. Stir well 🙂.", "Then wait", "Done"]


@given(
    st.lists(st.sampled_from(["Ab", " ", ". ", "\n", "1", "北", "。", "🙂", "?", "\r", "é"]), max_size=30).map("".join)
)
def test_sentences_cover_the_text_in_order(text):
    sentences = split_sentences(text)
    assert all(text[s.start : s.end] == s.text for s in sentences)
    assert all(before.end <= after.start for before, after in zip(sentences, sentences[1:], strict=False))
    assert "".join("".join(s.text for s in sentences).split()) == "".join(text.split())


def test_a_long_line_is_not_cut_inside_a_sentence():
    assert texts("The lamp is made of brass. " * 500) == ["The lamp is made of brass."] * 500


def test_evidence_covers_different_parts_of_a_claim():
    index = EvidenceIndex("Ada lives in York. Ada lives in York with pride. Rain fell. Her factory makes dye.")
    assert (
        index.text(index.ranked("Ada lives in York and makes dye.", 2)) == "Ada lives in York. Her factory makes dye."
    )


@pytest.mark.parametrize(
    ("sentence", "statement"),
    [
        ("3. **Stir** the soup (Passage 2).", "Stir the soup."),
        ("Based on the given passages, owls hunt at night.", "Owls hunt at night."),
        ("However, passage 1 states that owls sleep [2].", "Owls sleep."),
        ("- 1902 was a dry year.", "1902 was a dry year."),
        ("-5 is its lowest reading.", "-5 is its lowest reading."),
        ("3.5 million people live there.", "3.5 million people live there."),
    ],
)
def test_decoration_is_removed_and_facts_are_not(sentence, statement):
    assert statement_of(sentence) == statement


@pytest.mark.parametrize(
    "sentence",
    [
        "Let me check.",
        "Okay, let me think step by step.",
        "I hope this helps!",
        "Where was she born?",
        "Ingredients:",
        "Here are the steps to fry an egg:",
        "Passage 2 does not mention her age.",
        "I don't know.",
        "---",
    ],
)
def test_sentences_that_state_no_fact(sentence):
    assert states_no_fact(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Paris.",
        "1902",
        "No.",
        "Let me note that she was born in Rome.",
        "She was born in Rome?",
        "She was born in Rome in 1902:",
        "I think it is Rome.",
    ],
)
def test_a_fact_cannot_hide_as_filler(sentence):
    assert not states_no_fact(sentence)
