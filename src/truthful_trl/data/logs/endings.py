"""Whether a logged reply was finished. Every provider says why it stopped, under one of a few names."""

import re
from typing import Any

from .parts import log_key

CUT_OFF = "its reply was cut off"
_REASONS = ("finishreason", "finishreasons", "stopreason", "donereason", "completionreason")
_RAN_OUT = r"length|max|limit|exceed|truncat"
_WITHHELD = r"filter|safety|guardrail|recitation|block|prohibit|refus"
_BROKE_OFF = r"error|abort|cancel|interrupt|pause|timeout"
_UNFINISHED = re.compile("|".join([_RAN_OUT, _WITHHELD, _BROKE_OFF]), re.IGNORECASE)
_CHOICES = ("choices", "candidates", "generations")  # of which the first is read
_WHAT_WAS_SAID = ("content", "parts", "toolcalls")


def is_cut_off(value: Any, name: str = "") -> bool:
    """`value` is a row's fields, or a part of them. Of a list of turns, only the last is about the reply."""
    if name in _REASONS and not isinstance(value, dict):
        return bool(_UNFINISHED.search(str(value)))
    if isinstance(value, list) and value:
        return is_cut_off(value[0 if name in _CHOICES else -1], name)
    if not isinstance(value, dict) or name in _WHAT_WAS_SAID:
        return False
    if value.get("status") == "incomplete" and value.keys() & {"incomplete_details", "object", "role"}:
        return True
    return any(is_cut_off(item, name if name in _REASONS else log_key(str(key))) for key, item in value.items())
