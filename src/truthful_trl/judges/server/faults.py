"""What a failed request means: its cause, whether to try again, and when."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from ...errors import first_line

# Replies are validated anyway, so a server that refuses one of these can do without it.
_OPTIONAL_FIELDS = {"temperature": "temperature", "response_format": "response_format|json_schema"}
_FIRST_BACKOFF_SECONDS = 0.5


def cause_of(error: BaseException, timeout: float, key: str | None, role: str) -> str:
    """A short cause that is safe to log."""
    if isinstance(error, TimeoutError):
        return f"no complete reply within {timeout:g} s"
    if isinstance(error, openai.APIStatusError):
        if error.status_code in (401, 403):  # such messages quote part of the key
            return f"status {error.status_code}, the key was refused; check `{role}_api_key_env`"
        message = error.body.get("message") if isinstance(error.body, dict) else None
        cause = f"status {error.status_code}, {' '.join(str(message or error.body or 'no message').split())}"
    elif isinstance(error, openai.APIConnectionError):
        cause = f"the connection failed ({first_line(error.__cause__ or error)})"
    else:
        cause = first_line(error)
    return (cause.replace(key, "[key]") if key else cause)[:300].rstrip(".")


def refused_field(error: BaseException, body: Mapping[str, Any]) -> str | None:
    if not isinstance(error, openai.APIStatusError) or error.status_code not in (400, 422):
        return None
    complaint = error.param or str(error.body)
    return next(
        (name for name, mention in _OPTIONAL_FIELDS.items() if name in body and re.search(mention, complaint)), None
    )


def pause_before_retry(error: BaseException, attempt: int) -> float | None:
    """Seconds to wait, or `None` if the same request would only fail again."""
    backoff = _FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 4)
    if not isinstance(error, openai.APIStatusError):
        return backoff
    if error.status_code < 500 and error.status_code not in (408, 409, 429):
        return None
    asked = error.response.headers.get("retry-after", "")
    try:
        seconds = (
            float(asked) if re.fullmatch(r"[\d.]+", asked) else parsedate_to_datetime(asked).timestamp() - time.time()
        )
    except ValueError:
        return backoff
    return max(seconds, 0.0) if math.isfinite(seconds) else backoff
