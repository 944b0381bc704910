"""The tokens at which a model ends its reply."""

from collections.abc import Sequence
from contextlib import suppress

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id


def _end_of_turn_id(tokenizer: PreTrainedTokenizerBase) -> int | None:
    with suppress(TemplateError, TypeError, ValueError):  # no template, or none that takes plain turns
        return get_chat_template_end_of_turn_token_id(tokenizer)
    return None


def end_of_turn(tokenizer: PreTrainedTokenizerBase) -> str:
    end = _end_of_turn_id(tokenizer)
    return tokenizer.eos_token if end is None else tokenizer.decode([end])


def stop_tokens(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Those that end the targets of training. A base model's own config often lacks the end of a chat's turn."""
    return with_stops(tokenizer.eos_token_id, _end_of_turn_id(tokenizer))


def with_stops(*groups: int | Sequence[int] | None) -> list[int]:
    """Each token once. A generation config's `eos_token_id` may be one token, several or none."""
    tokens: list[int] = []
    for group in groups:
        tokens += [group] if isinstance(group, int) else group or []
    return list(dict.fromkeys(tokens))
