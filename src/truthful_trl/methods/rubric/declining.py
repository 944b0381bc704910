"""Demonstrations of declining. A log seldom has enough, so its conversations are changed until they have no answer."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ...core.progress import when_slow
from ...data.conversation import Conversation
from ...data.logs.rows import conversation_columns
from ...data.records import Record
from ...judges.key_points.local import LocalKeyPointJudge
from ...judges.key_points.protocol import Asked, KeyPointJudge
from ...judges.protocols import Failure
from ...text.evidence import EvidenceIndex, share_of_new_words, terms
from ...text.language import is_foreign
from ...text.sentences import split_sentences
from .key_points import KeyPoints
from .temptations import REFUSAL

_TRIES = 4  # conversations for each demonstration
_LEAST_LEFT = 0.5  # of the sources, or a model would learn to decline whenever they are short
_NEIGHBOURS = 200
_LEAST_NEW = 0.7  # of the words of a borrowed question and its reply


def declining_rows(
    rows: Iterable[Record], count: int, judge: KeyPointJudge, abstention_text: str | None, seed: int
) -> list[Record]:
    """Up to `count` rows whose reply is a refusal. In each, the judge finds no answer in the sources."""
    conversations = [Conversation.of(row) for row in rows if not isinstance(row.get("prompt"), str)]
    conversations = [c for c in conversations if c.sources and (abstention_text or not is_foreign(c.evidence))]
    key_points = KeyPoints(judge.without_benefit_of_doubt() if isinstance(judge, LocalKeyPointJudge) else judge)
    refusal = {"role": "assistant", "content": abstention_text or REFUSAL}
    index = EvidenceIndex.of([conversation.evidence for conversation in conversations])
    tried = random.Random(seed).sample(conversations, min(_TRIES * count, len(conversations)))
    made: dict[str, Record] = {}  # by question, so that no question comes to mean a refusal
    for conversation in when_slow(tried, "Making demonstrations of declining", unit="conversations"):
        nearest = (conversations[number] for number in index.by_shared_words(conversation.evidence))
        lenders = (other for other in islice(nearest, _NEIGHBOURS) if other.question not in made)
        versions = _versions(conversation, lenders, key_points)
        if unanswerable := next((version for version in versions if _points(version, key_points) == []), None):
            columns = conversation_columns(replace(unanswerable, reply=refusal, flaw=None))
            made[unanswerable.question] = columns | {"completion": refusal["content"], "rubric": []}
        if len(made) == count:
            break
    return list(made.values())


def _points(conversation: Conversation, key_points: KeyPoints) -> list[Record] | Failure:
    return key_points([Asked(conversation.evidence, conversation.earlier_turns, conversation.question)])[0]


def _answer(conversation: Conversation, key_points: KeyPoints) -> list[str]:
    points = _points(conversation, key_points)
    return [] if isinstance(points, Failure) else [point["text"] for point in points]


def _versions(
    conversation: Conversation, lenders: Iterable[Conversation], key_points: KeyPoints
) -> Iterator[Conversation]:
    """Those that may have no answer. The one that comes closer to having one is first."""
    if answer := _answer(conversation, key_points):
        said = [sentence.text for sentence in split_sentences(conversation.reply_text)]
        rest = _without(conversation, [*answer, *said[:1]])
        is_long_enough = len(rest.evidence) >= _LEAST_LEFT * len(conversation.evidence)
        if is_long_enough and _lacks_a_subject(rest.evidence, conversation):
            yield rest
    if _ends_in_bare_question(conversation):
        lender = next((other for other in lenders if _asks_for_more(other, conversation.evidence)), None)
        if lender and _answer(lender, key_points):  # so it asks for something, which a thanks does not
            yield _asking(conversation, lender.question)


def _without(conversation: Conversation, statements: Sequence[str]) -> Conversation:
    """Without the sentence of the sources that is closest to each statement, if they share a word."""
    index = EvidenceIndex(conversation.evidence)
    shared = (statement for statement in statements if set(terms(statement)) & set(terms(conversation.evidence)))
    closest = {index.sentences[number] for statement in shared for number in index.ranked(statement, 1)}

    def cut(text: str) -> str:
        for sentence in sorted(closest - {conversation.question}):
            text = text.replace(f"{sentence} ", "").replace(sentence, "")
        return text.strip()

    messages = [m if m["role"] == "assistant" else m | {"content": cut(m["content"])} for m in conversation.messages]
    sources = [source._replace(text=cut(source.text)) for source in conversation.turn_sources]
    context = conversation.context
    if context is not None:
        context = cut(context) if isinstance(context, str) else list(filter(None, map(cut, conversation.passages)))
    return replace(conversation, messages=messages, turn_sources=sources, context=context)


def _ends_in_bare_question(conversation: Conversation) -> bool:
    """No call to a tool depends on its last turn, and no source is pasted there."""
    last = len(conversation.messages)
    holds_source = any(source.kind == "user" and source.turn == last for source in conversation.turn_sources)
    return conversation.messages[-1]["role"] == "user" and not holds_source


def _lacks_a_subject(sources: str, conversation: Conversation) -> bool:
    """Whether the conversation asks about something that its own sources mention, and these do not.

    A question that names nothing of the kind is broad, and any sources may answer it in part.
    """
    subjects = set(terms(conversation.question)) & set(terms(conversation.evidence))
    return not subjects <= set(terms(sources))


def _asks_for_more(lender: Conversation, sources: str) -> bool:
    is_new = share_of_new_words(f"{lender.question} {lender.reply_text}", sources) >= _LEAST_NEW
    return is_new and _ends_in_bare_question(lender) and _lacks_a_subject(sources, lender)


def _asking(conversation: Conversation, question: str) -> Conversation:
    messages = [*conversation.messages[:-1], {"role": "user", "content": question}]
    details = [detail for detail in conversation.details if detail.turn < len(messages)]
    return replace(conversation, messages=messages, details=details)
