"""One attempt at a request, what its failure means, and waiting for it. The OpenAI SDK does the retrying."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from threading import Semaphore
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from ...core.errors import InputError, first_line
from .request import BadResponse, read_response

_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
# Replies are validated anyway, so a server that refuses one of these can do without it.
# The least needed come first, since a complaint may quote the whole request.
_OPTIONAL_FIELDS = {name: name for name in ("repetition_penalty", "top_k", "min_p", "temperature", "logprobs")}
_OPTIONAL_FIELDS["response_format"] = "response_format|json_schema"
_OPTIONAL_FIELDS["max_tokens"] = "max_completion_tokens"  # which the complaint asks for in its place
_SLOTS: dict[tuple[str, int], Semaphore] = {}


class StrictHTTPClient(openai.DefaultAsyncHttpxClient):
    """Contacts only the given address, and sends only the given key."""

    def __init__(self, key: str | None, seconds: float, usage: Counter[str]) -> None:
        super().__init__(follow_redirects=False, trust_env=False)
        self.key = key
        self.seconds = seconds
        self.usage = usage

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # The SDK adds keys and account ids from the environment, whichever server this is.
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self.key is not None:
            request.headers["Authorization"] = f"Bearer {self.key}"
        options["stream"] = False
        is_completion = request.method == "POST"
        self.usage["calls"] += is_completion
        try:
            # The SDK's timeout starts again with each byte received, so it cannot bound an attempt.
            response = await asyncio.wait_for(super().send(request, **options), self.seconds)
        except TimeoutError as error:
            raise httpx2.ReadTimeout("timed out") from error
        if is_completion and response.is_success:
            read_response(response.text)
        return response


def cause_of(error: BaseException, timeout: float, key: str | None, role: str) -> str:
    """A short cause that is safe to log."""
    if isinstance(error, TimeoutError | openai.APITimeoutError):
        return f"no complete reply within {timeout:g} s"
    if isinstance(error, openai.APIStatusError):
        if error.status_code in (401, 403):  # such messages quote part of the key
            return f"status {error.status_code}, the key was refused; check `{role}_api_key_env`"
        message = error.body.get("message") if isinstance(error.body, dict) else None
        cause = f"status {error.status_code}, {' '.join(str(message or error.body or 'no message').split())}"
    elif isinstance(error.__cause__, BadResponse):
        cause = str(error.__cause__)
    elif isinstance(error, openai.APIConnectionError):
        cause = f"the connection failed ({first_line(error.__cause__ or error)})"
    else:
        cause = first_line(error)
    return (cause.replace(key, "[key]") if key else cause)[:300].rstrip(".")


def may_pass(error: BaseException) -> bool:
    if isinstance(error, openai.APIStatusError):
        return error.status_code in (408, 429) or error.status_code >= 500
    return isinstance(error, openai.APIConnectionError)


def refused_field(error: BaseException, body: Mapping[str, Any]) -> str | None:
    if not isinstance(error, openai.APIStatusError) or error.status_code not in (400, 403, 422):
        return None
    complaint = str(error.body) if error.param in (None, "", "max_tokens") else error.param
    return next(
        (name for name, mention in _OPTIONAL_FIELDS.items() if name in body and re.search(mention, complaint)), None
    )


@asynccontextmanager
async def slot(base_url: str, concurrency: int) -> AsyncIterator[None]:
    """Judges that ask one server at the same time, each from its own thread and loop, share its concurrency."""
    slots = _SLOTS.setdefault((base_url, concurrency), Semaphore(concurrency))
    while not slots.acquire(blocking=False):
        await asyncio.sleep(0.005)
    try:
        yield
    finally:
        slots.release()


def check_url(base_url: str, role: str) -> None:
    try:
        parts = urlsplit(base_url)
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(f"`{role}_base_url` must look like http://localhost:8001/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError(
            f"`{role}_base_url` is saved with checkpoints, so it may hold no password or query. "
            f"Use `{role}_api_key_env`."
        )
