"""Lists that were saved as text: JSON, or what Python and NumPy print."""

import ast
import io
import json
import re
import tokenize
import warnings
from contextlib import suppress
from typing import Any

from ..text.normalize import plain_quotes
from .records import parse_json

_FAULTS = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, tokenize.TokenError)
_MAX_PRINTED_CHARACTERS = 2_000_000  # Python's parser needs hundreds of bytes for each token


def unquote_list(value: Any) -> Any:
    """A list that was saved as text, as that list. Anything else, unchanged."""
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
