"""The prompt settings that are saved beside a model, so that it is later asked as it was trained."""

from typing import Any

from ..core.errors import InputError, explained, read_versioned
from ..core.folders import RECORD_FILE
from .models import model_file
from .prompt_settings import PromptSettings

FORMAT_VERSION = 1
WORDING = ("answer_format", "abstention_text", "system_prompt", "prompt_template", "chat_template_kwargs")
_NAMES = (*WORDING, "max_prompt_length", "max_completion_length")
_TYPES = {"chat_template_kwargs": dict, "max_prompt_length": int, "max_completion_length": int}


def prompt_record(settings: Any) -> dict[str, Any]:
    prompts = {name: getattr(settings, name, None) for name in _NAMES}  # an encoder has none
    return {"format_version": FORMAT_VERSION, "method": settings.method, "prompt_settings": prompts}


def read_record(model: str, revision: str | None = None) -> dict[str, Any] | None:
    """`None` for a model that we did not train."""
    path = model_file(model, RECORD_FILE, revision)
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


def without_own_words(record: dict[str, Any]) -> dict[str, Any]:
    """A model's or a threshold's record, for the Hub. The wording of a refusal stays, since the weights say it."""
    prompts = dict(record.get("prompt_settings") or {})
    withheld = [name for name in ("system_prompt", "prompt_template") if prompts.get(name)]
    options = (prompts.get("chat_template_kwargs") or {}).values()
    if any(isinstance(value, str | list | dict) for value in options):
        withheld.append("chat_template_kwargs")
    if not withheld:
        return record
    prompts |= dict.fromkeys(withheld)
    return record | {"prompt_settings": prompts, "withheld": [*record.get("withheld", ()), *withheld]}


def method_record(model: str, settings: PromptSettings, revision: str | None = None) -> dict[str, Any]:
    """Nothing, for a model that we did not train for these settings' method."""
    record = read_record(model, revision)
    applies = record and settings.is_own_method(record["method"]) and not record.get("is_encoder")
    return record if record and applies else {}


def saved_prompt_settings(model: str, settings: PromptSettings, revision: str | None = None) -> dict[str, Any]:
    """How to ask the model. Whatever a push left out must be in `settings`."""
    record = method_record(model, settings, revision)
    if lacking := [f"`{name}`" for name in record.get("withheld", ()) if getattr(settings, name) is None]:
        raise InputError(
            f"{model} was pushed without the {' and '.join(lacking)} that it was trained with. Pass that here, or "
            "push it with --hub_include_prompt."
        )
    return record.get("prompt_settings", {})
