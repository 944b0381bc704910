"""The tokens at which a trained model ends its reply."""

from collections.abc import Iterable
from contextlib import suppress

from transformers import PreTrainedTokenizerBase

from .tool_template import end_of_turn


def stop_tokens(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Those that end the targets of training. A base model's own config often lacks the end of a chat's turn."""
    ends = [tokenizer.eos_token]
    with suppress(TypeError, ValueError):  # no template, or none that takes plain turns
        ends.append(end_of_turn(tokenizer))
    return [tokenizer.convert_tokens_to_ids(token) for token in dict.fromkeys(ends) if token]


def with_stops(declared: int | list[int] | None, stops: Iterable[int]) -> list[int]:
    """A generation config's `eos_token_id`, with these too."""
    listed = [declared] if isinstance(declared, int) else declared or []
    return list(dict.fromkeys([*listed, *stops]))
