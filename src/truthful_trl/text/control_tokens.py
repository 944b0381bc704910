"""Keep a chat template's control tokens, where a user's text spells one, from becoming real ones."""

import re
from collections.abc import Iterable
from typing import Any

# For a served model, whose tokenizer is not at hand.
USUAL = re.compile(
    r"<[|｜][^<>\s]{1,60}>|<[^<>\s|]{1,60}\|>|</?(?:s|bos|eos|think|tool_\w{1,20}|(?:start|end)_of_\w{1,20})>"
    r"|<</?SYS>>|\[/?(?:INST|THINK|SYSTEM_PROMPT|TOOL_\w{1,20}|AVAILABLE_TOOLS)\]"
)
BREAK = "\u200b"  # a space of no width, so the text reads the same


def pattern_of(tokens: Iterable[str]) -> re.Pattern[str]:
    """Of a tokenizer's added tokens. Those that are plain words or spaces control nothing."""
    marks = [token for token in tokens if len(token.strip()) > 1 and re.search(r"[<>\[\]|｜◁#]", token)]
    return re.compile("|".join(map(re.escape, sorted(marks, key=len, reverse=True))) or "(?!)")


def as_text(value: Any, tokens: re.Pattern[str]) -> Any:
    if isinstance(value, list):
        return [as_text(item, tokens) for item in value]
    if isinstance(value, dict):
        return {as_text(name, tokens): as_text(item, tokens) for name, item in value.items()}
    while isinstance(value, str) and tokens.search(value):  # one token may hold another
        value = tokens.sub(lambda found: f"{found[0][0]}{BREAK}{found[0][1:]}", value)
    return value
