"""One-sentence replies from a model that is too weak to keep to its sources in the middle of a conversation.

It is shown only the sources and the question, and its reply is begun for it.
"""

from collections.abc import Collection

from ...core.errors import InputError
from ...data.records import Record
from ...data.transcripts import evidence_text
from ...data.wording import Prompt
from ...evaluation.answering import Policy
from ...generation.chat_format import BEGUN
from ...text.sentences import split_sentences

_REQUEST = "In one sentence, what do these sources say about this?"


def draft_prompts(policy: Policy, rows: Collection[Record], opening: str) -> list[Prompt]:
    """`rows` have been fitted to the policy, so a draft rests on no source that training will not show."""
    assert policy.local is not None
    if policy.local.prompts.tokenizer.chat_template is None or not all(map(evidence_text, rows)):
        raise InputError(
            "`reply_opening` needs a model with a chat template, and sources that the model is shown, which "
            '`evidence` is not. Pass --reply_opening "".'
        )
    begun = {"role": "assistant", "content": opening, BEGUN: True}
    requests = (f"{evidence_text(row)}\n\n{_REQUEST} {row['question']}" for row in rows)
    return [policy.local.prompts.as_text([{"role": "user", "content": request}, begun]) for request in requests]


def draft(opening: str, continuation: str) -> str:
    """Only the first sentence is kept, since such a model wanders after it. Some parsers give the opening back."""
    rest = continuation.removeprefix(opening)
    gap = " " * (rest[:1].isspace() or rest[:1].isalnum())  # some decoders drop a first space
    return opening + "".join(gap + own.text for own in split_sentences(rest)[:1])
