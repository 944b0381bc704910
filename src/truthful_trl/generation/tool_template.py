"""Have a tokenizer show tools and read calls. A chat template that cannot is given the usual `<tool_call>` form."""

import re
from pathlib import Path

from transformers import PreTrainedTokenizerBase
from trl.chat_template_utils import add_response_schema, supports_tool_calling

from ..core.errors import InputError, explained
from .stops import end_of_turn


def add_tool_calling(tokenizer: PreTrainedTokenizerBase) -> None:
    if not isinstance(tokenizer.chat_template, str | dict):
        raise InputError("Tools need a model with a chat template.")
    add_place_for_calls(tokenizer)
    if not (getattr(tokenizer, "response_template", None) or getattr(tokenizer, "response_schema", None)):
        with explained("TRL cannot read this model's calls, so its tokenizer needs a `response_template`", ValueError):
            add_response_schema(tokenizer)


def add_place_for_calls(tokenizer: PreTrainedTokenizerBase) -> None:
    """The template is saved with the model, so a server writes calls and results as training did."""
    if supports_tool_calling(tokenizer):
        return
    asked = [{"role": "user", "content": "?"}]
    closed = tokenizer.apply_chat_template(asked, tokenize=False, add_generation_prompt=False)
    opened = tokenizer.apply_chat_template(asked, tokenize=False, add_generation_prompt=True)
    tokenizer.response_template = {
        "defaults": {"role": "assistant"},
        "start_anchor": opened.removeprefix(closed) or closed.rpartition("?")[2],
        "fields": {
            "tool_calls": {
                "open": "<tool_call>",
                "close": "</tool_call>",
                "repeats": True,
                "content": "json",
                "transform": {"type": "function", "function": "{content}"},
            },
            "content": {"close_pattern": rf"{re.escape(end_of_turn(tokenizer))}\s*", "content": "text"},
        },
    }
    prelude = Path(__file__).with_suffix(".jinja").read_text(encoding="utf-8")
    tokenizer.chat_template = prelude + tokenizer.get_chat_template()
