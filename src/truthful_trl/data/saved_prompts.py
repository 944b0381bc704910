"""The prompt settings that are saved beside a model, so that it is later asked as it was trained."""

import json
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from ..errors import InputError
from ..models import loading

FILE_NAME = "truthful_trl.json"
FORMAT_VERSION = 1
WORDING = ("answer_format", "system_prompt", "prompt_template", "chat_template_kwargs")
_NAMES = (*WORDING, "max_prompt_length", "max_completion_length")


def prompt_record(settings: Any) -> dict[str, Any]:
    prompts = {name: getattr(settings, name) for name in _NAMES}
    return {"format_version": FORMAT_VERSION, "method": settings.method, "prompt_settings": prompts}


def saved_prompt_settings(model: str, method: str, revision: str | None = None) -> dict[str, Any]:
    """Nothing, for a model that we did not train for this method."""
    with loading(model):
        path = cached_file(model, FILE_NAME, revision=revision, _raise_exceptions_for_missing_entries=False)
    if path is None:
        return {}
    try:
        record = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        if record["format_version"] > FORMAT_VERSION:
            raise ValueError("it needs a newer truthful_trl")
        return {name: record["prompt_settings"][name] for name in _NAMES} if record["method"] == method else {}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read the prompt settings in {path}: {error!r}.") from error
