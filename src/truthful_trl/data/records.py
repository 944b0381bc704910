"""A record as it was read, the limits on one, and the lists that its cells hold as text."""

import ast
import io
import json
import re
import tokenize
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ..core.errors import InputError
from ..text.normalize import plain_quotes

Record = dict[str, Any]
# Where a record is in its source, for messages, and the record.
Located = tuple[str, Record]

MAX_CHARACTERS = 100_000_000
MAX_NESTING = 100
_FAULTS = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, tokenize.TokenError)
_OF_A_TEXT_BLOCK = {"type", "text", "cache_control", "citations", "annotations", "providerOptions", "_meta"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_PRINTED_CHARACTERS = 2_000_000  # Python's parser needs hundreds of bytes for each token


class _TypedFloat(float):
    """A JSON number that prints as it was written: the answer 1.10 is not 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class Tidied(str):
    """A table's cell with plain line ends and no leading space. Offsets point into it as it was `written`."""

    written: str

    def __new__(cls, text: str, written: str = "") -> "Tidied":
        cell = super().__new__(cls, text)
        cell.written = written
        return cell


def parse_json(text: str) -> Any:
    return json.loads(text, parse_float=_TypedFloat)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """A column's name without the case and spacing that spreadsheets add."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def by_column_key(record: Record) -> Record:
    return {column_key(name): value for name, value in record.items()}


def mapped_cells(record: Record, columns: Mapping[str, str]) -> Record:
    """The cells that `columns` gives the user's names for, under their canonical names."""
    cells = by_column_key(record)
    return {column: cells[key] for column, name in columns.items() if (key := column_key(name)) in cells}


def too_long(place: str) -> InputError:
    return InputError(f"{place}: the record is over the limit of {MAX_CHARACTERS:,} characters.")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: lists and objects are nested beyond the limit of {MAX_NESTING} levels.")


def count_characters(place: str, value: Any) -> int:
    """The length of all its texts. It goes level by level, so that no nesting can overflow the stack."""
    characters = 0
    level = [value]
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


def unquote_list(value: Any) -> Any:
    """A list that was saved as text (JSON, or what Python and NumPy print), as that list. Anything else stays."""
    return _unquote(value, "[", "]", list)


def unquote_mapping(value: Any) -> Any:
    return _unquote(value, "{", "}", dict)


def _unquote(value: Any, opening: str, closing: str, kind: type) -> Any:
    if not (isinstance(value, str) and (text := value.strip()).startswith(opening) and text.endswith(closing)):
        return value
    # Spreadsheets curl the quotes that people type.
    for written in dict.fromkeys((text, plain_quotes(text))):
        for parse in (parse_json, _parse_printed):
            with suppress(*_FAULTS):
                if isinstance(parsed := parse(written), kind):
                    return parsed
    return value


def _parse_printed(text: str) -> Any:
    if len(text) > _MAX_PRINTED_CHARACTERS:
        raise ValueError("too long")
    # No library reads what NumPy prints: `literal_eval` alone takes ['a' 'b'] for ['ab'], and refuses array(...).
    parts: list[str] = []
    follows_text = False
    with warnings.catch_warnings(action="ignore"):  # of backslashes that escape nothing
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.string.strip():
                is_text = token.type == tokenize.STRING
                written = repr(token.string) if re.fullmatch(r"\d+\.\d+0", token.string) else token.string  # 1.10
                parts += [",", written] if is_text and follows_text else [written]
                follows_text = is_text
        tree = _WithoutArrays().visit(ast.parse(" ".join(parts), mode="eval"))
    return json.loads(json.dumps(ast.literal_eval(tree)))  # tuples become lists, and sets and bytes fail


class _WithoutArrays(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> Any:
        is_array = isinstance(node.func, ast.Name) and node.func.id == "array" and node.args
        return self.visit(node.args[0]) if is_array else node


def unquote(value: Any) -> Any:
    return unquote_mapping(unquote_list(value))


def well_formed(value: Any) -> Any:
    """Replace the lone surrogates and huge integers that JSON allows and Arrow refuses. Offsets stay as they are."""
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {well_formed(name): well_formed(item) for name, item in value.items()}
    return list(map(well_formed, value)) if isinstance(value, list) else value


def as_tool_result(data: Any) -> str:
    """A tool's data stays whole, as JSON. Only a block that holds nothing but text is taken for that text."""
    if _is_text_block(data):
        return data["text"]
    if isinstance(data, list) and any(map(_is_text_block, data)):
        return "\n".join(map(as_tool_result, data))
    if data is None:
        return ""
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False, default=str)


def _is_text_block(data: Any) -> bool:
    if not (isinstance(data, dict) and isinstance(data.get("text"), str)):
        return False
    filled = {name for name, value in data.items() if value is not None}
    if "type" in filled:  # LangChain's block. Without a type, an id is the tool's own.
        filled -= {"id", "index", "extras"}
    return data.get("type", "text") in ("text", "input_text", "output_text") and filled <= _OF_A_TEXT_BLOCK
