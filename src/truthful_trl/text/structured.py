"""JSON and tables inside a context, as the sentences that a model trained on prose can read."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

# A value that starts a line, perhaps after its name.
_VALUE = re.compile(r"""^[ \t]*(?:(?P<name>[\w .-]{1,40}):[ \t]*)?(?P<value>\{\s*["']|\[\s*[{"']|")""", re.MULTILINE)
_TABLE = re.compile(r"^(?P<header>[^\n|]*\|.*)\n[ \t|:]*-[ \t|:-]*\n(?P<rows>(?:[^\n|]*\|.*(?:\n|$))+)", re.MULTILINE)
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])|_")
_FENCED = re.compile(r"^([ \t]*```.*\n(?s:.*?)(?:^[ \t]*```|\Z))", re.MULTILINE)
_DATE = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)(?:[T ](?P<time>\d\d:\d\d)(?::[\d.]+)?(?P<zone>Z|[+-][\d:]+)?)?")
_CLOCK = r"([01]?\d|2[0-3]):([0-5]?\d)"
_TIMES = re.compile(rf"(?=\d\d:\d\d){_CLOCK}|{_CLOCK} ?- ?{_CLOCK}")  # which a ratio such as 16:9 or 1:10 is not
_SHORT_VALUE = 80  # characters; a longer one is prose of its own
_LONGEST_PATH = 300  # characters, since every value repeats its path
_MAX_VALUES = 2000  # each may be parsed to the context's end

Keys = tuple[str, ...]


def as_prose(context: str) -> str:
    """Whatever is neither JSON nor a table stays as it is, and so does a block of code."""
    parts = _FENCED.split(_separated_table(context))
    return "".join(_code(part) if number % 2 else _text(part) for number, part in enumerate(parts))


def _code(block: str) -> str:
    """A block that is all JSON may be a tool's result, so its sentences follow it."""
    with suppress(ValueError, RecursionError):
        value = json.loads(block.partition("\n")[2].rstrip("`"))
        if isinstance(value, dict | list):
            return "\n".join([block, *_sentences((), value)])
    return block


def _text(context: str) -> str:
    context = _TABLE.sub(_markdown_table, context)
    parts = []
    position = 0
    for _ in range(_MAX_VALUES):
        if not (found := _VALUE.search(context, position)):
            break
        parts.append(context[position : found.start()])
        sentences, position = _value_at(context, found)
        parts.append(sentences)
    return "".join(parts) + context[position:]


def _value_at(context: str, found: re.Match[str]) -> tuple[str, int]:
    start = found.start("value")
    path = (_as_words(found["name"]),) if found["name"] else ()
    newline = context.find("\n", start)
    line_end = newline if newline >= 0 else len(context)
    with suppress(ValueError, RecursionError):
        value, end = json.JSONDecoder(strict=False).raw_decode(context, start)
        is_quotation = isinstance(value, str) and not (path and not context[end:line_end].strip())
        is_in_code = context[end : end + 1] in tuple(",;)]}")
        if not (is_quotation or is_in_code):
            return "\n".join(_sentences(path, value)), end
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(context[start:line_end])  # as Python prints it
        if isinstance(value, dict | list):
            return "\n".join(_sentences(path, value)), line_end
    return found[0], found.end()


def _sentences(path: Keys, value: Any) -> Iterator[str]:
    """Each names the whole path, since an outer key can reverse the meaning. A null supports nothing, and has none."""
    name = _name(path)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _sentences((*path, _as_words(str(key))), inner)
    elif isinstance(value, list) and not _is_short(value):
        for item in value:
            yield from _row(path, item) if isinstance(item, dict) else _sentences(path, item)
    elif isinstance(value, bool):
        yield f"{name.capitalize()}: {'yes' if value else 'no, it does not have this'}."
    elif value in (None, ""):
        return
    elif not name:
        yield str(value)
    elif _is_short(value):
        yield f"The {name} is {_shown(value).rstrip('.')}."
    else:
        yield f"{name.capitalize()}: {value}"


def _row(path: Keys, row: dict[Any, Any]) -> Iterator[str]:
    """One sentence for the short cells. The first of them stands for the row in the paths of the others."""
    short = {key: _shown(cell) for key, cell in row.items() if _is_short(cell) and cell not in (None, "")}
    cells = [f"{_WORD_BREAK.sub(' ', str(key))} is {cell}" if key else cell for key, cell in short.items()]
    if cells:
        opening = f"In {_name(path)}, the" if path else "The"
        yield f"{opening} {', the '.join(cells).rstrip('.')}."
    rest = {key: cell for key, cell in row.items() if key not in short}
    yield from _sentences((*path, *islice(short.values(), 1)), rest)


def _as_words(key: str) -> str:
    return _WORD_BREAK.sub(" ", key).lower()


def _name(path: Keys) -> str:
    return " ".join(key[:_LONGEST_PATH] for key in path)[-_LONGEST_PATH:]


def _is_short(value: Any) -> bool:
    if isinstance(value, list):
        return all(not isinstance(item, list) and _is_short(item) for item in value)
    return not isinstance(value, dict) and len(str(value)) <= _SHORT_VALUE


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "an empty list"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if _TIMES.fullmatch(str(value)):
        return " to ".join(_on_both_clocks(int(hour), int(minute)) for hour, minute in re.findall(_CLOCK, str(value)))
    if found := _DATE.fullmatch(str(value)):
        with suppress(ValueError):
            day = date.fromisoformat(found["day"])
            detail = f"at {_shown(found['time'])} {found['zone'] or ''}".strip() if found["time"] else f"({day})"
            return f"{day:%B} {day.day}, {day.year} {detail}"
    return str(value)


def _on_both_clocks(hour: int, minute: int) -> str:
    spoken = f"{(hour - 1) % 12 + 1}:{minute:02} {'PM' if hour >= 12 else 'AM'}"
    return f"{spoken} ({hour}:{minute:02})" if hour > 12 or hour == 0 else spoken


def _markdown_table(table: re.Match[str]) -> str:
    lines = [table["header"], *table["rows"].splitlines()]
    return _table([[cell.strip(" *") for cell in line.strip().strip("|").split("|")] for line in lines])


def _separated_table(context: str) -> str:
    """A context that is CSV or TSV throughout: a header of short names, and rows as wide as it."""
    lines = context.strip().splitlines()
    if len(lines) <= 2:
        return context
    for separator in ("\t", ","):
        with suppress(csv.Error):
            header = next(csv.reader(lines[:1], delimiter=separator))
            if len(header) > 1 and all(re.fullmatch(r"\S+(?: \S+){0,2}", name) for name in header):
                rows = list(csv.reader(lines, delimiter=separator))
                if all(len(row) == len(header) for row in rows):
                    return _table(rows)
    return context


def _table(rows: list[list[str]]) -> str:
    return "".join(f"{line}\n" for row in rows[1:] for line in _row((), dict(zip(rows[0], row, strict=False))))
