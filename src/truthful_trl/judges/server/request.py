"""A question for a served model, and the replies that it allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .replies import BadVerdict, read_reasoning, read_text, read_verdict


class Written(Enum):
    """A field that the model writes freely."""

    TEXT = "text"
    TEXTS = "a list of texts"


@dataclass(frozen=True)
class Request:
    """A prompt whose reply must be a JSON object with these fields, each written or one of its allowed values.

    With no fields, the reply is prose, which is returned as the field "text".
    """

    system: str
    user: str
    fields: Mapping[str, Sequence[str] | Written] | None = None
    keeps_reasoning: bool = False  # in prose, between think tags

    def messages(self) -> list[dict[str, str]]:
        turns = {"system": self.system, "user": self.user}
        return [{"role": role, "content": content} for role, content in turns.items() if content]

    def response_format(self) -> dict[str, Any]:
        if self.fields is None:
            return {}
        schema = {
            "type": "object",
            "properties": {name: _schema_of(kind) for name, kind in self.fields.items()},
            "required": list(self.fields),
            "additionalProperties": False,
        }
        named = {"name": "verdict", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def read(self, response: dict[str, Any]) -> dict[str, Any]:
        if self.fields is not None:
            return self.validated(read_verdict(response))
        text, reasoning = read_text(response), read_reasoning(response) if self.keeps_reasoning else ""
        return self.validated({"text": f"<think>\n{reasoning}\n</think>\n\n{text.strip()}" if reasoning else text})

    def validated(self, reply: Mapping[str, Any]) -> dict[str, Any]:
        """Servers may ignore a schema. A remark beside the verdict does no harm, but a verdict too many does."""
        fields = self.fields or {"text": Written.TEXT}
        values = {name: _value_of(reply.get(name), kind) for name, kind in fields.items()}
        choices = [choice for kind in fields.values() if not isinstance(kind, Written) for choice in kind]
        if None in values.values() or any(_value_of(reply[name], choices) for name in reply.keys() - fields.keys()):
            raise BadVerdict("the reply's JSON does not have the fields and values that were asked for")
        return values


def _schema_of(kind: Sequence[str] | Written) -> dict[str, Any]:
    if kind is Written.TEXTS:
        return {"type": "array", "items": {"type": "string"}}
    return {"type": "string"} if isinstance(kind, Written) else {"type": "string", "enum": list(kind)}


def _value_of(value: Any, kind: Sequence[str] | Written) -> Any:
    """The value tidied, or `None` if it is not of this kind."""
    if kind is Written.TEXTS:
        texts = [_value_of(item, Written.TEXT) for item in value] if isinstance(value, list) else [None]
        return None if None in texts else texts
    text = value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""
    if isinstance(kind, Written):
        return text or None
    return text.lower() if text.lower() in kind else None
