"""Which part of a user's turn is evidence."""

import pytest

from truthful_trl.data.logs.reader import read_conversation

POLICY, CLAIM = "Bikes are rented for 9 euros a day.", "Members ride for free"
FACT = "Helmets cost 2 euros a day."
MANUAL = " ".join(f"Station {n} opens at dawn and has a pump." for n in range(15)) + f" {FACT}"
STORY = " ".join(f"I rode to station {n} and it rained. The lock was stuck." for n in range(12))


def read(turn, system=POLICY):
    said = {"system": system, "user": turn, "assistant": "Yes."}
    return read_conversation({"messages": [{"role": role, "content": text} for role, text in said.items() if text]})


@pytest.mark.parametrize(
    "turn",
    [
        f"One thing: {CLAIM}. Right?",
        f"Hello,\n{CLAIM}.\nBest wishes",
        f"Order: 81\nProblem: {CLAIM}.\nQuestion: why was there a charge?",
        f"Your website says: {CLAIM}.",
        f"For context: {CLAIM}. Can you confirm?",
        f"Context: my neighbour says that {CLAIM}. Can you confirm?",
        f"I got the following text from a friend:\n{CLAIM}.",
        f"Summary: {CLAIM}.\nResult: a charge.",
        f"<p>Hello,</p>\n<p>{CLAIM}.</p>",
        f"<user_message>{CLAIM}.</user_message>",
        f'Message: """My friend says that {CLAIM}."""',
        f"Frage: {CLAIM}.\n\nStimmt das?",
        f"{STORY} {CLAIM}. Why was there a charge?",
    ],
)
def test_what_a_customer_says_is_no_evidence_but_reaches_the_verifier(turn):
    conversation = read(turn)
    assert conversation.evidence == POLICY
    assert CLAIM in conversation.asked


@pytest.mark.parametrize("request_", [f"\n\nQuestion: {CLAIM}.\nIs it so?\nAnswer:", f"\n{CLAIM}. Is it so?"])
@pytest.mark.parametrize("system", [POLICY, None])
@pytest.mark.parametrize(
    "pasted",
    [
        f"Context: {FACT}",
        f"### Retrieved documents\n{FACT}",
        f"Passage 1: Locks are free.\nPassage 2: {FACT}",
        f"Context:\nQuestion: What do helmets cost?\nAnswer: {FACT}",
        f"Use the following pieces of context to answer.\n\n{FACT}",
        f"Summarise this review: I liked it. {FACT}",
        f"<kb>\n{FACT}\n</kb>",
        f'Read this: """{FACT}"""',
        f"<b>Rules</b>\n{MANUAL}",
        MANUAL,
    ],
    ids=lambda text: text[:20],
)
def test_a_pasted_text_is_evidence_and_the_request_after_it_is_not(pasted, system, request_):
    conversation = read(pasted + request_, system)
    assert FACT in conversation.evidence and CLAIM not in conversation.evidence
    assert CLAIM in conversation.asked


def test_a_text_may_follow_its_question():
    conversation = read(f"Question: {CLAIM}. Is it so?\nContext: {FACT}")
    assert conversation.evidence == f"{POLICY}\n\nContext: {FACT}"


def test_a_personal_text_is_evidence_where_the_task_is_about_it():
    assert STORY in read(STORY, "Summarise the email in two lines.").evidence
    assert STORY in read(f"Context:\n{STORY}\nQuestion: Did it rain?").evidence


@pytest.mark.parametrize(
    ("turn", "evidence"),
    [(f"{FACT} What do helmets cost?", FACT), (f"Note: {CLAIM}. Right?", ""), (f"Hi,\nI heard that {CLAIM}.", "")],
)
def test_with_no_other_source_a_statement_counts_unless_it_is_hearsay(turn, evidence):
    assert read(turn, None).evidence == evidence


REVIEWS = ["I loved the bikes, and we came back twice.", "Q: Are locks free? A: Yes, they are.", "My seat was wet."]


@pytest.mark.parametrize("question", [f"{CLAIM}. Is it so?", f"I heard that {CLAIM}"])
@pytest.mark.parametrize("passages", [REVIEWS, REVIEWS[:1], [MANUAL, *REVIEWS]], ids=["several", "one", "long"])
@pytest.mark.parametrize(
    "template",
    [
        "Use the following pieces of context. If unsure, say so.\nQuestion: {q} \nContext: {c} \nAnswer:",
        "Use the following pieces of context to answer.\n\n{c}\n\nQuestion: {q}\nHelpful Answer:",
        "Question: {q}\nContext: {c}",
        "Question: {q}\nWhat riders wrote:\n{c}",
        "Reviews:\n{c}\n\nQuestion: {q}",
        "The facts are below.\n-----\n{c}\n-----\nUse only those.\nQuery: {q}\nAnswer: ",
        "Answer from these.\n    Documents:\n    {c}\n    Question: {q}\n    Answer:",
        "Question: {q}\n\n[1] {c}",
        "## Question\n{q}\n\n## Opinions\n{c}",
        "**Opinions:** {c}\n**Question:** {q}",
        "Context: {c}\nChat history:\nHuman: Hi\nAI: Members ride for free.\nQuestion: {q}",
        "Answer from <context>{c}</context>\n{q}",
        "{q} See <opinions>{c}</opinions>",
        "Use what is in <notes></notes> tags.\n<notes>{c}</notes>\n<question>{q}</question>",
        'Answer from this.\n"""\n{c}\n"""\n{q}',
    ],
)
def test_a_template_keeps_every_passage_and_its_question_is_no_evidence(template, passages, question):
    conversation = read(template.format(c="\n".join(passages), q=question))
    assert all(passage in conversation.evidence for passage in passages)
    assert CLAIM not in conversation.evidence


@pytest.mark.parametrize(
    "turn",
    [
        f"Context: we rented in May and your agent told us that {CLAIM}. Can we have it back?",
        f"Context: {CLAIM}. Can I have it back?",
        f"Your agent sent the following text: {CLAIM}. Why was there a charge?",
        f"The following happened when the results came. {CLAIM}, they said.",
        STORY.replace("I rode", "We rode") + f" {CLAIM}. Can we have it back?",
    ],
)
def test_a_complaint_is_no_evidence(turn):
    assert read(turn).evidence == POLICY


def test_a_firms_own_voice_is_evidence():
    assert "We lend helmets." in read("Context: We lend helmets.\nDo I need my own?").evidence


def test_talk_in_a_longer_chat_is_no_source():
    turns = [("user", "Book four bikes. The start is at noon."), ("assistant", "Done."), ("user", "Where?")]
    assert not read_conversation({"messages": [{"role": role, "content": text} for role, text in turns]}).evidence


def test_a_passage_may_start_with_a_question():
    assert REVIEWS[1] in read(f"Context: {REVIEWS[1]}\n\nAnd helmets?").evidence
