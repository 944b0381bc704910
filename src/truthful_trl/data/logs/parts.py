"""What converters turn a message's content into."""

import re
from functools import lru_cache
from typing import Any, NamedTuple, Self

from ..records import Record, column_key, unquote

ATTACHMENT = "it has an attachment that cannot be read"
HIDDEN_RESULT = "the log lacks what a tool returned"
BROKEN_JSON = "its messages are JSON that is broken or cut short"
STREAMED = "its response is a stream of pieces"
REDACTED = "the log hides or shortens a part of it"
UNKNOWN_RESPONSE = "its response is in an unknown shape"
STORED_ELSEWHERE = "part of the conversation is stored with the provider"


class Call(NamedTuple):
    name: str | None
    arguments: Any = None
    id: str | None = None

    @classmethod
    def of(cls, block: Record, default_name: str | None = None) -> Self:
        """Every provider's call has these three fields, under its own names."""
        fields = {name: value for name, value in block.items() if value is not None}
        name = first_value(fields, "toolName", "name")
        arguments = first_value(fields, "arguments", "args", "input")
        id_ = first_value(fields, "toolCallId", "toolUseId", "call_id", "id")
        return cls(default_name if name is None else name, arguments, id_)


class Result(NamedTuple):
    data: Any
    id: str | None = None
    name: str | None = None


class Document(NamedTuple):
    text: str


Parts = list[str | Call | Result | Document]
NAMED_SOURCE = Document("")  # a link or a title, whose text the row must hold elsewhere
# A provider that runs one of these logs at most the addresses of what it read.
WEB_TOOL = re.compile(r"(?:web|google)_?search|url_?context", re.IGNORECASE)


def said(role: str, *parts: Any) -> Record:
    return {"role": role, "content": list(parts)}


def titled(title: Any, text: str) -> str:
    return f"{title}: {text}" if title else text


def filled(value: Any) -> Any:
    """SDKs and Parquet write every field that is not set as null."""
    return {name: item for name, item in value.items() if item is not None} if isinstance(value, dict) else value


def is_attachment(block: Any) -> bool:
    """For a block of a tool's result, where a mere `type` may be the tool's own data."""
    match filled(block):
        case {"type": "image" | "document", "source": {"type": "base64" | "url" | "file"}}:
            return True
        case {"type": "image_url", "image_url": _} | {"type": "input_image" | "input_file"}:
            return True
        case {"type": "image" | "audio" | "video" | "file", **rest}:
            return bool(rest.keys() & {"data", "base64"} and rest.keys() & {"mimeType", "mime_type", "mediaType"})
    return False


@lru_cache(maxsize=1024)
def log_key(name: str) -> str:
    """One spelling for `actualOutput`, `actual_output` and `Actual Output`."""
    return column_key(name).replace("_", "")


def by_log_key(record: Record) -> Record:
    return {log_key(name): value for name, value in record.items()}


def first_value(record: Record, *names: str) -> Any:
    """The value of the first of these fields that is there, else `None`."""
    return next((record[name] for name in names if name in record), None)


def parts_in(value: Any) -> Any:
    """Parts that were saved as JSON text. A text that is any other JSON stays text."""
    match parsed := unquote(value):
        case {"parts": list()}:
            return parsed
        case [dict(), *_] if all(
            isinstance(part, dict) and ("type" in part or part.keys() == {"text"}) for part in parsed
        ):
            return parsed if any(part.get("type", "text") == "text" for part in parsed) else value
    return value
