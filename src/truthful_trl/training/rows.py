"""What a trainer does to its rows before the first step."""

import logging
from collections.abc import Callable
from typing import TypeAlias

from datasets import Dataset, IterableDataset

from ..core.errors import InputError
from ..data.conversation import Conversation
from ..data.left_out import rows_where
from ..data.records import Record
from ..data.transcripts import evidence_text
from ..generation.prompt_builder import PromptBuilder
from ..judges.protocols import can_read
from .config import TruthfulConfig

logger = logging.getLogger(__name__)

Rows: TypeAlias = Dataset | IterableDataset
_REWARD_ARGUMENTS = ("prompts", "completions", "completion_ids")
_FOREIGN = "the conversation is not in English, which needs `--judge_base_url` (and `--verifier llm` for FaithRL)"


def check_batch_is_filled(rows: Rows, config: TruthfulConfig) -> None:
    prompts_per_batch = config.generation_batch_size // config.num_generations
    if isinstance(rows, Dataset) and len(rows) < prompts_per_batch:
        raise InputError(
            f"The training data has {len(rows)} rows, but one generation batch takes {prompts_per_batch}. "
            "Lower `per_device_train_batch_size` or `gradient_accumulation_steps`."
        )


def with_prompts(rows: Rows, prompts: PromptBuilder) -> Rows:
    first = next(iter(rows))
    names = (*_REWARD_ARGUMENTS, "image", "images") if prompts.is_text_only else _REWARD_ARGUMENTS
    if reserved := [name for name in names if name in first]:
        logger.warning(f"TRL gives these columns a meaning of its own, so they are left out: {', '.join(reserved)}.")
        rows = rows.remove_columns(reserved)
    return prompts.add_prompts(rows)


def in_known_languages(rows: Rows, can_judge: Callable[[Record], bool]) -> Rows:
    """The others would count as the judges' failures, and could stop the run."""
    return rows_where(rows, can_judge, _FOREIGN, "No row is left to train on.")


def know_language(judge: object, verifier: object, row: Record) -> bool:
    """A logged reply counts too, since it shows which language the assistant is meant to use."""
    conversation = Conversation.of(row)
    sources = evidence_text(row) or row.get("evidence") or ""
    is_verifiable = all(can_read(verifier, sources, text) for text in (conversation.question, conversation.reply_text))
    return is_verifiable and can_read(judge, "", conversation.question)
