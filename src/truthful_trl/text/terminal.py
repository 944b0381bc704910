"""Text from data or a model, made safe to print."""

import re

# Lone surrogates are no threat, but cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def escape_terminal(text: str, limit: int | None = None) -> str:
    """Text that cannot drive the terminal. Without a `limit`, every character keeps its offset."""
    return _UNPRINTABLE.sub("\ufffd", text if limit is None else shortened(text, limit))


def shortened(text: str, limit: int) -> str:
    """About `limit` characters, with the middle left out."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} [… {len(text) - limit:,} characters …] {text[-limit // 2 :]}"
