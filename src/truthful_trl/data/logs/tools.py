"""The definitions of the tools that an assistant was offered, in the form that chat templates take."""

from collections.abc import Iterator
from typing import Any

from ..records import Record, unquote
from .parts import by_log_key, filled

_COLUMNS = ("tools", "functions", "toolconfig", "tooldefinitions")
_SCHEMAS = ("parameters", "inputschema", "parametersjsonschema")


def offered_tools(fields: Record) -> list[Record]:
    return list(_definitions([unquote(fields.get(name)) for name in _COLUMNS]))


def is_definition(turn: Any) -> bool:
    """Langfuse lists each tool as a turn of the role "tool", which answers no call."""
    if not isinstance(turn, dict) or filled(turn).keys() != {"role", "content"} or turn["role"] != "tool":
        return False
    content = unquote(turn["content"])
    return isinstance(content, dict) and _has_schema(content) and any(_definitions(content))


def _has_schema(value: Any) -> bool:
    """A product has a name and a description too."""
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_has_schema, value))
    is_schema = str(value.get("type")).lower() == "object" and "properties" in value
    return is_schema or value.get("type") == "function" or any(map(_has_schema, value.values()))


def _definitions(value: Any) -> Iterator[Record]:
    """Each provider wraps a definition in its own way. A provider's built-in tool has no schema or description."""
    fields = by_log_key(filled(value)) if isinstance(value, dict) else {}
    if isinstance(fields.get("name"), str) and not fields.keys().isdisjoint((*_SCHEMAS, "description")):
        schemas = (unquote(fields[name]) for name in _SCHEMAS if name in fields)
        schema = next(schemas, {"type": "object", "properties": {}})
        schema = schema["json"] if isinstance(schema, dict) and schema.keys() == {"json"} else schema  # Bedrock
        function = {"name": fields["name"], "description": fields.get("description", ""), "parameters": schema}
        yield {"type": "function", "function": value if _is_openais(value) else function}
    else:
        for item in value if isinstance(value, list) else fields.values():
            yield from _definitions(item)


def _is_openais(definition: Record) -> bool:
    """Such a one stays as it is, since a template prints its keys in their order."""
    return isinstance(definition.get("parameters"), dict) and "type" not in definition
