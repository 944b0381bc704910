import pytest

from truthful_trl.judges.detector import DetectorSettings
from truthful_trl.text.checklist import checklist, write_checklist
from truthful_trl.text.quotes import read_detection

CONTEXT = "Ada lives in Leeds. She keeps bees."
RESPONSE = "Ada lives in Leeds. She moved to Paris in 1994.\n- Ada sells honey and keeps bees."
LINES = ["1. -, low", "2. moved paris 1994, high", "3. sells honey, medium"]


def answer(*verdicts):
    return "\n".join(f"{line} {verdict}" for line, verdict in zip(LINES, verdicts, strict=False))


def test_a_line_has_the_sentences_new_words_and_their_share():
    assert checklist(RESPONSE, CONTEXT) == LINES


def test_the_number_of_an_item_is_no_new_word():
    assert checklist("7. Ada keeps bees.\n8) Ada keeps 9 bees.", CONTEXT) == ["1. -, low", "2. 9, low"]


def test_a_span_marks_its_whole_sentence_and_is_read_back():
    written = write_checklist(RESPONSE, CONTEXT, [(33, 38)])
    assert RESPONSE[33:38] == "Paris" and written == answer("supported", "unsupported", "supported")
    ((start, end),) = read_detection(written, RESPONSE).spans
    assert RESPONSE[start:end] == "She moved to Paris in 1994."
    assert read_detection(answer("supported", "supported", "supported"), RESPONSE).is_clean
    fenced = f"```\n{written.title()} \n```".replace("\n", "\r\n")
    assert read_detection(fenced, RESPONSE).spans == ((start, end),)


@pytest.mark.parametrize(
    "completion",
    [
        "",
        answer("supported", "supported"),
        answer("supported", "supported", "unsupp"),
        answer("supported", "supported", "supported") + "\n4. -, low supported",
        answer("supported", "supported", "supported").replace("2.", "3."),
        answer("supported", "supported", "supported") + "\nCorrection:\n2. moved paris 1994, high unsupp",
        "<think>" + answer("supported", "supported", "supported"),
        "1. Leeds: supported\n2. Paris: supported\n3. Honey: supported",
    ],
    ids=["empty", "short", "cut off", "long", "misnumbered", "corrected", "in reasoning", "a list of the model's own"],
)
def test_anything_but_one_verdict_for_each_sentence_is_unreadable(completion):
    assert read_detection(completion, RESPONSE).spans is None


@pytest.mark.parametrize("template", [None, "{context} / {response}"])
def test_the_prompt_ends_in_a_checklist_for_the_context_that_it_shows(template):
    settings = DetectorSettings(answer_format="checklist", prompt_template=template)
    row = {"context": CONTEXT + " She sells honey.", "question": "Paris?", "response": RESPONSE}
    request = settings.messages(row, CONTEXT)[-1]["content"]
    assert RESPONSE in request
    assert request.endswith("\n\nChecklist:\n1. -, low\n2. moved 1994, high\n3. sells honey, medium")
