"""A question for a served model, and the replies that it allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .replies import BadVerdict


@dataclass(frozen=True)
class Request:
    """A prompt whose reply must be a JSON object with exactly these fields, each one of its allowed values."""

    system: str
    user: str
    fields: Mapping[str, Sequence[str]]

    def schema(self) -> dict[str, Any]:
        properties = {name: {"type": "string", "enum": list(values)} for name, values in self.fields.items()}
        return {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }

    def validated(self, reply: Mapping[str, Any]) -> dict[str, str]:
        """Servers may ignore a schema. A remark beside the verdict does no harm, but a verdict too many does."""
        values = {name: value.strip().lower() for name, value in reply.items() if isinstance(value, str)}
        allowed = {value for values in self.fields.values() for value in values}
        if any(values.get(name) not in choices for name, choices in self.fields.items()) or any(
            name not in self.fields and value in allowed for name, value in values.items()
        ):
            raise BadVerdict("the reply's JSON does not have the fields and values that were asked for")
        return {name: values[name] for name in self.fields}
