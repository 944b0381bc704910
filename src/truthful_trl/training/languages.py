"""Training rows in a language that the judges do not know. They would count as failures, and could stop the run."""

from collections.abc import Callable

from datasets import Dataset, IterableDataset

from ..data.conversation import Conversation
from ..data.left_out import rows_where
from ..data.records import Record
from ..data.transcripts import evidence_text
from ..judges.protocols import can_read

_FOREIGN = "the conversation is not in English, which needs `--judge_base_url` (and `--verifier llm` for FaithRL)"
_NONE_LEFT = "No row is left to train on."


def know_language(judge: object, verifier: object, row: Record) -> bool:
    """A logged reply counts too, since it shows which language the assistant is meant to use."""
    conversation = Conversation.of(row)
    sources = evidence_text(row) or row.get("evidence") or ""
    is_verifiable = all(can_read(verifier, sources, text) for text in (conversation.question, conversation.reply_text))
    return is_verifiable and can_read(judge, "", conversation.question)


def in_known_languages(
    rows: Dataset | IterableDataset, can_judge: Callable[[Record], bool]
) -> Dataset | IterableDataset:
    return rows_where(rows, can_judge, _FOREIGN, _NONE_LEFT)
