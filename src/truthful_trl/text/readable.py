"""JSON inside a text, indented and with its escapes decoded, for a person to read.

It goes token by token and parses nothing, so that numbers stay as written and JSON that was cut short is read too.
"""

import json
import re

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""  # the second as Python prints it
_START = re.compile(rf'(?:\[\s*){{0,3}}\{{\s*{_STRING}\s*:|\[\s*{_STRING}\s*,\s*["\']|\A\[?\s*{_STRING}\s*\]?\Z')
_TOKEN = re.compile(rf"""{_STRING}|".*|\[\s*\]|\{{\s*\}}|[][{{}},:]|.[^][{{}},:"']*""", re.DOTALL)
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/nrt]""")
_MAX_DEPTH = 20


def readable(text: str, depth: int = 0) -> str:
    parts = []
    position = 0
    while depth < _MAX_DEPTH and (start := _START.search(text, position)):
        parts.append(text[position : start.start()])
        value, position = _value_at(text, start.start(), depth)
        parts.append(value)
    return "".join(parts) + text[position:]


def _value_at(text: str, start: int, outer_depth: int) -> tuple[str, int]:
    """The value as it is shown, and where it ends."""
    parts = []
    depth = outer_depth
    for found in _TOKEN.finditer(text, start):
        token = found[0].strip()
        if token in ("{", "["):
            depth += 1
            parts.append(token + _new_line(depth))
        elif token in ("}", "]"):
            depth -= 1
            parts.append(_new_line(depth) + token)
        elif token == ",":
            parts.append(token + _new_line(depth))
        elif token == ":":
            parts.append(": ")
        elif token.startswith(('"', "'")):  # which may hold JSON in its turn
            parts.append(token[0] + readable(_ESCAPE.sub(_decoded, token[1:]), depth + 1))
        else:
            parts.append(token)
        if depth == outer_depth:
            return "".join(parts), found.end()
    return "".join(parts), len(text)


def _new_line(depth: int) -> str:
    return "\n" + "  " * min(depth, _MAX_DEPTH)


def _decoded(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else json.loads(f'"{escape[0]}"')
