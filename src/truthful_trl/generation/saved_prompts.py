"""The prompt settings that are saved beside a model, so that it is later asked as it was trained."""

from typing import Any

from ..core.errors import explained, read_versioned
from .models import model_file
from .prompt_settings import PromptSettings

FILE_NAME = "truthful_trl.json"
FORMAT_VERSION = 1
WORDING = ("answer_format", "abstention_text", "system_prompt", "prompt_template", "chat_template_kwargs")
_NAMES = (*WORDING, "max_prompt_length", "max_completion_length")
_TYPES = {"chat_template_kwargs": dict, "max_prompt_length": int, "max_completion_length": int}


def prompt_record(settings: Any) -> dict[str, Any]:
    prompts = {name: getattr(settings, name, None) for name in _NAMES}  # an encoder has none
    return {"format_version": FORMAT_VERSION, "method": settings.method, "prompt_settings": prompts}


def read_record(model: str, revision: str | None = None) -> dict[str, Any] | None:
    """`None` for a model that we did not train."""
    path = model_file(model, FILE_NAME, revision)
    if path is None:
        return None
    with explained(f"Cannot read the prompt settings in {path}"):
        record = read_versioned(path, FORMAT_VERSION)
        stored = {"abstention_text": None, **record["prompt_settings"]}  # which older models lack
        prompts = {name: stored[name] for name in _NAMES}
        for name, value in prompts.items():
            if not isinstance(value, (_TYPES.get(name, str), type(None))):
                raise ValueError(f"`{name}` cannot be {value!r}")
        return {**record, "method": str(record["method"]), "prompt_settings": prompts}


def saved_prompt_settings(model: str, settings: PromptSettings, revision: str | None = None) -> dict[str, Any]:
    """Nothing, for a model that we did not train for these settings' method."""
    record = read_record(model, revision)
    applies = record and settings.is_own_method(record["method"]) and not record.get("is_encoder")
    return record["prompt_settings"] if record and applies else {}
