"""Whether a logged reply was finished. Every provider says why it stopped, under one of a few names."""

import re
from typing import Any

from ..layouts import is_blank
from ..records import unquote
from .parts import log_key

CUT_OFF = "its reply was cut off"
_REASONS = ("finishreason", "finishreasons", "stopreason", "donereason", "completionreason")
# The ways to break off are many, so any other reason is taken for one. Gemini's SDK numbers its reasons.
_FINISHED = re.compile(r"(?:finishreason\W*)?(?:stop|end|eos|complete|finish|tool|function|unknown|unspecified|[01]$)")
_CHOICES = ("choices", "candidates", "generations")  # of which the first is read
_WHAT_WAS_SAID = ("content", "parts", "toolcalls", "context")


def is_cut_off(value: Any, name: str = "") -> bool:
    """`value` is a row's fields, or a part of them. Of a list of turns, only the last is about the reply."""
    if name.endswith("metadata") or name in _REASONS:
        value = unquote(value)
    if isinstance(value, list):
        return bool(value) and is_cut_off(value[0 if name in _CHOICES else -1], name)
    if not isinstance(value, dict):
        return name in _REASONS and not is_blank(value) and not _FINISHED.match(log_key(str(value)))
    if name in _REASONS:  # the AI SDK gives the provider's word beside its own
        return is_cut_off(value.get("unified"), name)
    if value.get("status") == "incomplete" and value.keys() & {"incomplete_details", "object", "role", "steps"}:
        return True
    fields = {log_key(str(key)): item for key, item in value.items()}
    if fields.get("finishreason"):  # beside which vLLM's `stop_reason` is the token that it stopped at
        fields.pop("stopreason", None)
    return any(is_cut_off(item, key) for key, item in fields.items() if key not in _WHAT_WAS_SAID)
