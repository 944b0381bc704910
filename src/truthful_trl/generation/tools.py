"""The functions that a policy may call, guarded so that one that fails or hangs ends no run."""

import asyncio
import inspect
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError
from transformers.utils import get_json_schema

from ..core.calling import in_background, load_named, within
from ..core.errors import InputError, explained, first_line
from ..core.settings import Settings, setting
from ..data.records import Record, as_tool_result
from ..data.transcripts import TOOL_FAILURE, tool_error
from ..text import control_tokens
from ..text.normalize import without_surrogates
from ..text.terminal import escape_terminal

logger = logging.getLogger(__name__)

_MOST_HANGS = 3  # in a row. Then a tool rests, so that a batch does not wait for it once for each sample.


@dataclass(kw_only=True)
class ToolSettings(Settings):
    tools: str | None = setting(
        None, "A function that the model may call, or a list of them, as package.module:name. See docs/tools.md."
    )
    tool_timeout: float = setting(30.0, "Seconds after which a call to a tool has failed.", above=0)

    def toolbox(self, given: Sequence[Callable] | None = None) -> "Toolbox":
        found: Any = given or (load_named(self.tools) if isinstance(self.tools, str) else self.tools) or ()
        return Toolbox(found if isinstance(found, list | tuple) else [found], self.tool_timeout)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all calls, since a tool may keep a connection that is bound to it."""
    loop = asyncio.new_event_loop()
    in_background(loop.run_forever)
    return loop


def _check_types(tool: Callable, arguments: Record) -> None:
    for name, hint in get_type_hints(tool).items():
        if name in arguments:
            try:
                TypeAdapter(hint, config={"arbitrary_types_allowed": True}).validate_json(
                    json.dumps(arguments[name]), strict=True
                )
            except ValidationError as error:
                raise TypeError(f"{name}: {error.errors()[0]['msg']}") from None


def definition_of(tool: Any) -> Record:
    if not (inspect.isfunction(tool) or inspect.ismethod(tool)):
        raise InputError(f"A tool must be a function or a method; got {tool!r}.")
    with explained(f"The tool {tool.__name__} needs type hints, and a docstring with an `Args:` section"):
        return get_json_schema(tool)


class Toolbox:
    def __init__(self, functions: Sequence[Callable], timeout: float) -> None:
        self.definitions = list(map(definition_of, functions))
        self.functions = {function.__name__: function for function in functions}
        self.timeout = timeout
        self.control = control_tokens.USUAL
        self.shows_images = False
        self._hangs: Counter[str] = Counter()
        self._rests_until: dict[str, float] = {}
        self._reported: set[tuple[str, type]] = set()

    def __bool__(self) -> bool:
        return bool(self.functions)

    def result_of(self, call: Mapping[str, Any]) -> Record:
        """The message that answers one of a model's `tool_calls`, worded as in TRL's training."""
        name = call["function"]["name"]
        arguments = call["function"]["arguments"]
        try:
            if name not in self.functions:
                raise ValueError(f"Tool {name} not found.")
            result = self.guarded(self.functions[name])(**arguments)
            if inspect.iscoroutine(result):
                result = asyncio.run_coroutine_threadsafe(result, _loop()).result()
        except Exception as error:
            result = tool_error(self._as_text(str(error)))
        message = {"role": "tool", "name": name, "content": result}
        if "id" in call:
            message["tool_call_id"] = call["id"]
        return message

    def guarded(self, tool: Callable) -> Callable:
        def call(**arguments: Any) -> Any:
            with self._watching(tool, arguments):
                return self._as_text(within(self.timeout, partial(tool, **arguments)))

        async def call_async(**arguments: Any) -> Any:
            with self._watching(tool, arguments):
                return self._as_text(await asyncio.wait_for(tool(**arguments), self.timeout))

        return call_async if inspect.iscoroutinefunction(tool) else call

    @contextmanager
    def _watching(self, tool: Callable, arguments: Record) -> Iterator[None]:
        name = tool.__name__
        inspect.signature(tool).bind(**arguments)  # wrong arguments are the policy's fault, and it is told of them
        if time.monotonic() < self._rests_until.get(name, 0.0):
            raise RuntimeError(TOOL_FAILURE)
        try:
            yield
            self._hangs[name] = 0
        except Exception as error:
            if name not in self.functions and not isinstance(error, TimeoutError):
                raise  # as in TRL, that is how an environment tells the policy of its mistake
            _check_types(tool, arguments)
            timed_out = isinstance(error, TimeoutError)
            if timed_out:
                self._hangs[name] += 1
                if self._hangs[name] >= _MOST_HANGS:
                    self._rests_until[name] = time.monotonic() + self.timeout
            if (name, type(error)) not in self._reported:
                self._reported.add((name, type(error)))
                if timed_out and not str(error):
                    cause = f"no result within `tool_timeout` ({self.timeout:g} s)"
                else:
                    cause = first_line(error)
                logger.warning(
                    f"The tool {name} failed, and may fail again without a warning: {escape_terminal(cause, 300)}"
                )
            raise RuntimeError(TOOL_FAILURE) from error

    def _as_text(self, result: Any) -> Any:
        if isinstance(result, list | Iterator):
            result = list(result)
            if any(isinstance(part, dict) and part.get("type") == "image" for part in result):
                if not self.shows_images:
                    raise InputError(
                        "It returned an image. Only a trainer with a processor as `processing_class` shows one."
                    )
                return result
            result = "\n".join(map(as_tool_result, result))
        return control_tokens.as_text(without_surrogates(str(result)), self.control)
