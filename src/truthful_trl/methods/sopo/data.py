"""The detector's prompt. Span data is read in `data/spans.py`, which `audit` uses too."""

from collections.abc import Mapping
from typing import Any

from ...data.prompts import PromptStyle
from ...data.records import Record
from ...data.schemas import SPANS, DataFormat
from ...text.quotes import QUOTES_KEY

_FIND_SPANS = (
    "Find the parts of the response that the context contradicts or does not support. With no context, find those "
    "that are false. You may reason first. End with JSON that quotes each part exactly, in order: "
    f'{{"{QUOTES_KEY}": ["..."]}}. If there are none, the list is empty.'
)


def _response_to_check(row: Mapping[str, Any], context: str) -> str:
    parts = {"Context": context, "Question": row.get("question"), "Response": row["response"]}
    return "\n\n".join(f"{name}:\n{text}" for name, text in parts.items() if text)


def _gold_lines(row: Record) -> list[str]:
    quotes = [row["response"][span["start"] : span["end"]] for span in row["spans"]]
    return [f"spans: {quotes or 'none (clean)'}"]


_STYLE = PromptStyle({"auto": _FIND_SPANS}, _response_to_check, "response")
DATA = DataFormat(SPANS, _STYLE, "spans", ("with spans", "clean"), _gold_lines)
