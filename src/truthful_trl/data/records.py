"""A record as it was read, and the limits on one."""

import json
import re
from functools import lru_cache
from typing import Any

from ..errors import InputError

Record = dict[str, Any]
# Where a record is in its source, for messages, and the record.
Located = tuple[str, Record]

MAX_CHARACTERS = 100_000_000
MAX_NESTING = 100


class _TypedFloat(float):
    """A JSON number that prints as it was written: the answer 1.10 is not 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_TypedFloat)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """A column's name without the case and spacing that spreadsheets add."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def too_long(place: str) -> InputError:
    return InputError(f"{place}: the record is over the limit of {MAX_CHARACTERS:,} characters.")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: lists and objects are nested beyond the limit of {MAX_NESTING} levels.")


def count_characters(place: str, value: Any) -> int:
    """The length of all its texts. It goes level by level, so that no nesting can overflow the stack."""
    characters, level = 0, [value]
    for _ in range(MAX_NESTING + 1):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                characters += len(item)
            elif isinstance(item, (dict, list)):
                below += item.values() if isinstance(item, dict) else item
        if not below:
            return characters
        level = below
    raise too_deep(place)


def check_size(place: str, record: Record) -> None:
    if count_characters(place, record) > MAX_CHARACTERS:
        raise too_long(place)
