"""Ask an OpenAI-compatible server for a batch of verdicts, within a deadline."""

import asyncio
import logging
import os
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import openai

from ...core.calling import in_background
from ...core.errors import InputError, JudgeError
from ...core.settings import check_settings, documented
from ...migrations import restore
from ..protocols import Failure
from .cache import VerdictCache, default_cache_dir, request_key
from .connection import StrictHTTPClient, cause_of, check_url, may_pass, refused_field, slot
from .outage import Outage
from .request import BadVerdict, Request, read_response
from .settings import Server

logger = logging.getLogger(__name__)
T = TypeVar("T")

USAGE_COUNTS = ("calls", "prompt_tokens", "cached_tokens", "completion_tokens", "cache_hits")
# vLLM fills in what a request leaves out from the model's generation_config.json. With sampling masks on, it refuses
# a temperature of 0.
GREEDY_DECODING = {"repetition_penalty": 1.0, "top_k": 1}
_BUDGET = "max_completion_tokens"
_POLL_SECONDS = 2.0
_TRIES_WHILE_UP = 2


@dataclass(frozen=True)
class _Unusable(Failure):
    """The server works, and its model gave no verdict."""


@documented
class LLMClient(Server):
    """A connection to one model on one server. It holds the name of the key's environment variable, never the key.

    No address but `base_url` is contacted: no proxy, and no redirect.

    Args:
        cache: Whether verdicts are kept on disk, in `cache_dir`.
        role: What messages call the model, and the prefix of the settings that they name.
        trusts_cached_check: Whether `check` may take a pass from the cache, so that a rerun makes no call at all.
    """

    __setstate__ = restore
    _has_given_up = False  # on an outage that has not ended, so that later batches do not wait for it again

    def __init__(
        self,
        base_url: str,
        model: str | None = None,
        *,
        cache: bool = True,
        cache_dir: str | Path | None = None,
        role: str = "judge",
        trusts_cached_check: bool = False,
        **settings: Any,
    ) -> None:
        check_url(base_url, role)
        super().__init__(base_url.rstrip("/"), model, **settings)
        check_settings(self)
        if self.api_key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", self.api_key_env):
            raise InputError(f"`{role}_api_key_env` takes the name of an environment variable, not the key itself.")
        self.role = role
        self.trusts_cached_check = trusts_cached_check
        self.settings = {_BUDGET: self.max_tokens, "temperature": self.temperature, **(self.extra_body or {})}
        self.cache = VerdictCache(cache_dir or default_cache_dir()) if cache else None
        self._refused_fields: set[str] = set()
        self._usage: Counter[str] = Counter()

    @classmethod
    def from_settings(cls, settings: object, role: str, **options: Any) -> Self:
        """The client that the `{role}_*` settings describe. `options` add to them, or override them."""
        names = [declared.name for declared in fields(Server)]
        given = {name: getattr(settings, f"{role}_{name}") for name in names if hasattr(settings, f"{role}_{name}")}
        return cls(role=role, **given | options)

    @property
    def description(self) -> str:
        return f"llm: {self.model} at {self.base_url}" if self.model else f"llm at {self.base_url}"

    def take_usage(self) -> dict[str, int]:
        """Calls, tokens and cache hits since this was last called."""
        return {name: self._usage.pop(name, 0) for name in USAGE_COUNTS}

    def check(
        self, *probes: Request, find_fault: Callable[[list[Any]], str | None] = lambda replies: None
    ) -> str | None:
        """Raises `JudgeError` unless the server is up and takes this key, model and request.

        Returns what `find_fault` says is wrong with the probes' replies. Such a model may be mended under the same
        name, so its fault is never taken from the cache, and none of its verdicts are kept there.
        """
        self._has_given_up = False
        is_listed = self._find_model()
        # A cached reply would not show that an unlisted model is still served.
        replies = self._ask(probes, use_cache=is_listed and self.trusts_cached_check)
        if self._usage["cache_hits"] and find_fault(replies):
            replies = self._ask(probes, use_cache=False)
        self.take_usage()
        failures = [reply for reply in replies if isinstance(reply, Failure)]
        if fatal := [failure for failure in failures if not isinstance(failure, _Unusable)]:
            raise JudgeError(f"The {self.role} ({self.description}) cannot be used: {fatal[0].cause}.")
        if failures:
            logger.warning(
                f"The {self.role} ({self.description}) failed on an easy first request: {failures[0].cause}."
            )
        if fault := find_fault(replies):
            self.cache = None
        return fault

    def __call__(self, requests: Sequence[Request]) -> list[dict[str, Any] | Failure]:
        """A validated reply or a `Failure` for each request. Identical requests are sent once."""
        if requests and self.model is None:
            self._find_model()
        return self._ask(requests, use_cache=True)

    def _ask(self, requests: Sequence[Request], use_cache: bool) -> list[dict[str, Any] | Failure]:
        keys = [request_key([self.base_url, self._body(request), request.keeps_reasoning]) for request in requests]
        distinct = dict(zip(keys, requests, strict=True))
        replies: dict[str, dict[str, Any] | Failure] = {}
        for key, request in distinct.items():
            if use_cache and (cached := self._cached(key, request)):
                replies[key] = cached
        self._usage["cache_hits"] += len(replies)
        replies |= self._ask_in_rounds({key: request for key, request in distinct.items() if key not in replies})
        late = Outage(f"no reply within the batch's deadline of {self.deadline:g} s")
        return [replies.get(key, late) for key in keys]

    @property
    def _may_wait(self) -> bool:
        return bool(self.wait) and not self._has_given_up

    def _ask_in_rounds(self, requests: dict[str, Request]) -> dict[str, Any]:
        """The replies that come in time, by key. After an outage, what failed is asked again."""
        end = time.monotonic() + self.deadline + self.wait
        working = 0.0  # seconds since the last outage
        pending = list(requests)
        failed_while_up: Counter[str] = Counter()
        replies: dict[str, Any] = {}
        while pending and (seconds := min(self.deadline - working, end - time.monotonic())) > 0:
            started = time.monotonic()
            replies |= self._connected(partial(self._send_all, {key: requests[key] for key in pending}, seconds))
            working += time.monotonic() - started
            failed = [key for key in pending if isinstance(replies.get(key), Outage)]
            pending = [key for key in pending if key not in replies]
            if not (failed or pending):
                self._has_given_up = False
            elif self._may_wait:
                if self._outlasted_outage(self.probe, min(end, time.monotonic() + self.wait)):
                    working = 0.0
                else:  # the server has just come back, or these requests are what it fails on
                    failed_while_up.update(failed)
                again = [key for key in failed if failed_while_up[key] < _TRIES_WHILE_UP and self._may_wait]
                pending += again
                replies = {key: reply for key, reply in replies.items() if key not in again}
        return replies

    def _outlasted_outage(self, attempt: Callable[[], object], end: float) -> bool:
        """Tries until the server is up. False if it was up at once, or is still down at `end`."""
        if not isinstance(result := attempt(), Outage):
            return False
        name = f"The {self.role} ({self.description})"
        logger.warning(
            f"{name} is down or loading: {result.cause}. Waiting up to {end - time.monotonic():.0f} s for it."
        )
        while time.monotonic() < end:
            time.sleep(min(_POLL_SECONDS, self.wait / 10))
            if not isinstance(attempt(), Outage):
                logger.warning(f"{name} is up.")
                return True
        self._has_given_up = True
        return False

    async def _send_all(self, requests: dict[str, Request], seconds: float, server: openai.AsyncOpenAI) -> Any:
        """The replies that come in time."""
        replies = {}
        waiting = iter(requests)

        async def work() -> None:
            for key in waiting:  # the workers share it, so each takes the next request as soon as it is free
                async with slot(self.base_url, self.concurrency):
                    replies[key] = reply = await self._send(server, requests[key])
                if self.cache and not isinstance(reply, Failure):
                    self.cache.put(key, reply)
                if isinstance(reply, Outage) and self._may_wait:  # the rest might only fail one by one
                    return

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):  # after Ctrl-C, `wait_for` would leave a traceback to print
                await asyncio.gather(*(work() for _ in range(self.concurrency)))
        return replies

    def probe(self) -> object:
        """The least that shows whether the server is up, never from the cache. A `Failure` if it is not."""
        body = self._sent(Request("", "Say yes."), self._refused_fields)
        body |= {name: 16 for name in (_BUDGET, "max_tokens") if name in body}

        async def send(server: openai.AsyncOpenAI) -> object:
            try:
                return await server.post("/chat/completions", body=body, cast_to=str, options={"max_retries": 0})
            except openai.APIError as error:
                return self._failure(error)

        return self._connected(send)

    def _cached(self, key: str, request: Request) -> dict[str, Any] | None:
        entry = self.cache.get(key) if self.cache else None
        try:
            return request.validated(entry) if entry else None
        except BadVerdict:
            return None

    def _body(self, request: Request) -> dict[str, Any]:
        """What a verdict is cached under, whichever fields the server turns out to take."""
        body = {"model": self.model, "messages": request.messages(), **request.response_format(), **self.settings}
        # The verdicts on a long answer's sentences must fit, or it could never be judged.
        budget = body[_BUDGET] or self.max_tokens
        return body | {_BUDGET: budget + 16 * max(len(request.fields or ()) - 32, 0)}

    def _sent(self, request: Request, refused: Collection[str]) -> dict[str, Any]:
        """Most servers read `max_tokens`, and some nothing else. OpenAI's reasoning models refuse it."""
        body = self._body(request)
        left_out = {*refused, *(name for name, value in self.settings.items() if value is None)}
        if "max_tokens" not in left_out and (_BUDGET in left_out or _BUDGET not in (self.extra_body or ())):
            body.setdefault("max_tokens", body.pop(_BUDGET))
        return {name: value for name, value in body.items() if name not in left_out}

    async def _send(self, server: openai.AsyncOpenAI, request: Request) -> dict[str, Any] | Failure:
        """The SDK retries faults that may pass. This loop only leaves out a field that the server refuses."""
        left_out = set(self._refused_fields)
        while True:
            body = self._sent(request, left_out)
            try:
                response = read_response(await server.post("/chat/completions", body=body, cast_to=str))
                break
            except openai.APIError as error:
                if (refused := refused_field(error, body)) is None:
                    return self._failure(error)
                left_out.add(refused)
        # Only now is it sure: an error may name a field just because it quotes the prompt.
        for name in left_out - self._refused_fields - {"max_tokens"}:
            logger.warning(f"The {self.role}'s server refuses `{name}`, so requests go without it.")
        self._refused_fields |= left_out
        self._count_tokens(response.get("usage"))
        try:
            return request.read(response)
        except BadVerdict as error:
            return _Unusable(str(error).format(role=self.role))

    def _failure(self, error: BaseException) -> Failure:
        return (Outage if may_pass(error) else Failure)(self._cause(error))

    def _cause(self, error: BaseException) -> str:
        return cause_of(error, self.timeout, self._key(), self.role)

    def _count_tokens(self, usage: Any) -> None:
        for name in ("prompt_tokens", "completion_tokens"):
            if isinstance(usage, dict) and isinstance(usage.get(name), int):
                self._usage[name] += usage[name]
        match usage:
            case {"prompt_tokens_details": {"cached_tokens": int(cached)}}:  # by the server's prefix cache
                self._usage["cached_tokens"] += cached

    def _find_model(self) -> bool:
        """Whether the server lists the model. With none given, this picks the server's only one."""
        listing: Any = None
        is_reached = False

        async def list_models(server: openai.AsyncOpenAI) -> Any:
            async with asyncio.timeout(self.deadline):
                return await server.get("/models", cast_to=object, options={"max_retries": 0})

        def attempt() -> Any:
            nonlocal listing, is_reached
            try:
                listing = self._connected(list_models)
                is_reached = True
            except (openai.APIError, TimeoutError, ValueError) as error:
                is_reached = isinstance(error, openai.APIStatusError | ValueError)  # not every server has a list
                is_loading = getattr(error, "status_code", None) in (502, 503, 504)
                listing = (Outage if is_loading or not is_reached else Failure)(self._cause(error))
            return listing

        if self.wait:
            self._outlasted_outage(attempt, time.monotonic() + self.wait)
        else:
            attempt()
        problem = listing.cause if isinstance(listing, Failure) else "its answer is no list of models"
        if not is_reached:
            raise JudgeError(f"The {self.role} ({self.description}) cannot be used: {problem}.")
        entries = listing.get("data") if isinstance(listing, dict) else None
        names = []
        if isinstance(entries, list):
            names = [str(entry.get("id")) for entry in entries if isinstance(entry, dict)]
        if self.model is None:
            if len(names) != 1:
                found = f"it has {', '.join(names[:10])}" if names else problem
                raise JudgeError(f"Set `{self.role}_model` to a model of the server at {self.base_url}: {found}.")
            self.model = names[0]
        return self.model in names

    def _connected(self, action: Callable[[openai.AsyncOpenAI], Awaitable[T]]) -> T:
        """Run `action` with a new client on a new event loop: a client cannot outlive its loop."""
        http = StrictHTTPClient(self._key(), self.timeout, self._usage)

        async def run() -> T:
            async with openai.AsyncOpenAI(
                base_url=self.base_url, api_key="none", max_retries=self.retries, timeout=None, http_client=http
            ) as server:
                return await action(server)

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return asyncio.run(run())
        return in_background(partial(asyncio.run, run())).result()  # a notebook already runs a loop in this thread

    def _key(self) -> str | None:
        if self.api_key_env is None:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise InputError(
                f"The environment variable that `{self.role}_api_key_env` names is not set, or holds no key."
            )
        return key


@dataclass(eq=False)
class ServedJudge:
    """A judge, verifier or teacher that asks an `LLMClient`."""

    client: LLMClient

    @property
    def description(self) -> str:
        return self.client.description

    def _ask(self, requests: Iterable[Request], read: Callable[[dict[str, Any]], T]) -> list[T | Failure]:
        return [reply if isinstance(reply, Failure) else read(reply) for reply in self.client(list(requests))]


def is_served(judge: object) -> bool:
    """Any other judge may be unsafe in a thread, and a local one would only compete for the device."""
    return isinstance(getattr(judge, "client", None), LLMClient)
