"""How one model's chat template and tokenizer write prompts, replies and calls."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError

from ..core.errors import InputError, explained
from ..data.conversation import with_system_text
from ..data.left_out import Unreadable
from ..data.records import Record
from ..data.transcripts import holds_call
from ..data.wording import WEIGHT, Prompt, split_tools, uses_tools, with_tools
from ..text import control_tokens
from ..text.reasoning import (
    MARKER_TOKENS,
    OTHER_MARKERS,
    THINK,
    Markers,
    answer_start,
    ends_in_opening_marker,
    split_reasoning,
)
from .message_forms import Messages, forms_of
from .stops import end_of_turn
from .tool_template import add_place_for_calls

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_MARK = "THE-MODELS-TURN"
_MARKS = re.compile(rf"{_MARK}-\w+-")
_ASKED = {"role": "user", "content": "?"}
_TAG = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\]")


class ChatFormat:
    tools: list[Record] | None = None  # the definitions of those that the policy may call, in place of a log's own
    shows_calls = True  # whether a log's calls and definitions must be shown too, and not only its sources
    _has_room_for_calls = False

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", chat_template_kwargs: Any = None) -> None:
        self.tokenizer = tokenizer
        self.chat_template_kwargs = chat_template_kwargs or {}

    def render(self, prompt: Prompt, opens_turn: bool = True) -> str:
        if isinstance(prompt, str):
            return prompt
        if self.tokenizer.chat_template is None:
            raise InputError("The `prompt` column holds messages, but the model's tokenizer has no chat template.")
        messages, tools = split_tools(prompt)
        options = {"tools": self.tools or tools, "add_generation_prompt": opens_turn, "tokenize": False}
        if self._wants_parts:
            messages = [message | {"content": _as_parts(message["content"])} for message in messages]
        with explained("The model's chat template refuses the prompt's messages"):
            return self.tokenizer.apply_chat_template(messages, **options | self.chat_template_kwargs)

    @cached_property
    def _wants_parts(self) -> bool:
        """Some templates of multimodal models show no text unless it is in a list of parts."""

        def shows(content: Any) -> bool:
            with suppress(TemplateError, TypeError):
                return _MARK in self.tokenizer.apply_chat_template([_ASKED | {"content": content}], tokenize=False)
            return False

        return not shows(_MARK) and shows(_as_parts(_MARK))

    def encode(self, prompt: Prompt) -> list[int]:
        return self.ids_of(self.render(prompt), adds_start=self._lacks_start(prompt))

    def ids_of(self, text: str, adds_start: bool = False) -> list[int]:
        return self.tokenizer(text, add_special_tokens=adds_start, verbose=False)["input_ids"]

    def _lacks_start(self, prompt: Prompt) -> bool:
        """A template writes the first token itself, and so has one that rendered a text beforehand."""
        start = self.tokenizer.bos_token
        return isinstance(prompt, str) and not (start and prompt.startswith(start))

    @cached_property
    def control(self) -> re.Pattern[str]:
        return control_tokens.pattern_of(self.tokenizer.get_added_vocab())

    @cached_property
    def _control_but_markers(self) -> re.Pattern[str]:
        return control_tokens.pattern_of(self.tokenizer.get_added_vocab().keys() - set(MARKER_TOKENS))

    def as_target(self, text: str) -> str:
        """For the assistant's text from the data. Its reasoning markers are meant."""
        return control_tokens.as_text(text, self._control_but_markers)

    def as_text(self, prompt: Messages, trusted_roles: Sequence[str] = ()) -> Messages:
        """Any control token that the turns or the tools' definitions spell stays text."""

        def escaped(message: Record) -> Record:
            if message["role"] in trusted_roles:
                return message
            said = {"content": self.as_target(message["content"])} if message["role"] == "assistant" else {}
            return control_tokens.as_text(message, self.control) | said

        messages, tools = split_tools(prompt, keeps_weights=True)
        return with_tools(list(map(escaped, messages)), control_tokens.as_text(tools, self.control))

    def adapted(self, prompt: Messages, opens_turn: bool = True) -> Messages:
        """The first form of these messages that the template shows whole. Raises `Unreadable` if there is none."""
        messages, tools = split_tools(prompt, keeps_weights=True)
        if self.tokenizer.chat_template is None:
            self.render(messages)  # which says so
        if not self.shows_calls:
            with suppress(Unreadable):
                return self._first_whole_form(messages, tools, opens_turn)
        self.make_room_for_calls(prompt)
        if tools and not self.tools and not self._shows_definitions:
            definitions = json.dumps([tool["function"] for tool in tools], ensure_ascii=False)
            messages = with_system_text(messages, f"You may call these tools: {definitions}")
            tools = None
        return self._first_whole_form(messages, tools, opens_turn)

    def _first_whole_form(self, messages: Messages, tools: Sequence[Record] | None, opens_turn: bool) -> Messages:
        reason = "the chat template refuses its messages"
        for form in forms_of(messages):
            marked, marks = _marked(form, self.shows_calls)
            with suppress(InputError):
                if marks <= set(_MARKS.findall(self.render(with_tools(marked, tools), opens_turn))):
                    return with_tools(form, tools)
                reason = "the chat template drops part of it"
        raise Unreadable(reason)

    def make_room_for_calls(self, prompt: Prompt) -> None:
        """Extends a template that has no place for this prompt's calls."""
        if not self._has_room_for_calls and uses_tools(prompt):
            add_place_for_calls(self.tokenizer)
            self._has_room_for_calls = True

    def _shows(self, probe: Messages) -> bool:
        with suppress(InputError):
            return _MARK in self.render(probe)
        return False

    @cached_property
    def _shows_definitions(self) -> bool:
        function = {"name": "find", "description": _MARK, "parameters": {"type": "object", "properties": {}}}
        return self._shows(with_tools([_ASKED], [{"type": "function", "function": function}]))

    @cached_property
    def has_system_role(self) -> bool:
        """Some templates refuse a system message, and some drop it."""
        return self.tokenizer.chat_template is None or self._shows([{"role": "system", "content": _MARK}, _ASKED])

    @cached_property
    def _markers(self) -> Markers:
        vocabulary = self.tokenizer.get_added_vocab()
        return next((markers for token, markers in OTHER_MARKERS.items() if token in vocabulary), THINK)

    def opens_reasoning(self, prompt: Prompt) -> bool:
        """Whether the prompt opens the reasoning, so that a completion with no closing marker is all reasoning."""
        return ends_in_opening_marker(self.render(prompt))

    def encode_end_of_reasoning(self) -> list[int]:
        return self.ids_of(self._markers.closing)

    def encode_target(self, prompt: Prompt, target: str | Record) -> list[int]:
        """The ids that the model should write after the prompt, for a text or for a message with calls."""
        start = self.render(prompt)
        if isinstance(target, str):
            written = self._finished_turn(prompt, start, target) or self._written_out(prompt, start, target)
        else:
            written = self._call_turn(prompt, start, target)
        # A text's first token may depend on what stands before it.
        before = self.ids_of(start[-80:])
        whole = self.ids_of(start[-80:] + written)
        return whole[len(before) :] if whole[: len(before)] == before else self.ids_of(written)

    def _finished_turn(self, prompt: Prompt, start: str, target: str) -> str | None:
        """The template's own wording, if that continues the prompt and keeps the whole target."""
        reasoning, answer = split_reasoning(target)
        if isinstance(prompt, str) or ends_in_opening_marker(start) or (reasoning and self._markers is not THINK):
            return None
        with suppress(InputError):
            whole = self.render([*prompt, {"role": "assistant", "content": target}], opens_turn=False)
            turn = whole[len(start) :]
            if whole.startswith(start) and reasoning in turn and answer in turn and not turn.rstrip().endswith(answer):
                return turn
        return None

    def _written_out(self, prompt: Prompt, start: str, target: str) -> str:
        """With its reasoning between the model's own markers."""
        reasoning, answer = split_reasoning(target)
        tail = start.rstrip()[-80:]
        if ends_in_opening_marker(start):
            text = self._markers._replace(opening="").around(reasoning, answer)
        elif answer_start(tail) == len(tail):
            text = f"{reasoning}\n\n{answer}".strip()  # the template has already closed the reasoning
        elif reasoning:
            text = self._markers.around(reasoning, answer)
        else:
            text = self._markers.before_bare_answer + answer
        if not isinstance(prompt, str):
            return text + end_of_turn(self.tokenizer)
        gap = "" if start[-1:].isspace() or ends_in_opening_marker(start) else " "
        return gap + text.removesuffix(self.tokenizer.eos_token) + self.tokenizer.eos_token

    def _call_turn(self, prompt: Prompt, start: str, message: Record) -> str:
        if isinstance(prompt, str):
            raise Unreadable("its reply is a call, and its prompt is plain text")
        call = control_tokens.as_text({name: message[name] for name in ("role", "tool_calls")}, self.control)
        _, *turns = self.adapted([_ASKED, call | {"content": ""}], opens_turn=False)
        if len(turns) > 1:
            raise Unreadable("the chat template takes only one call in a turn")
        with suppress(InputError):
            if (whole := self.render([*prompt, *turns], opens_turn=False)).startswith(start):
                return whole[len(start) :]
        closing = self._markers.closing if ends_in_opening_marker(start) else ""
        return closing + self._call_text(turns[0])

    @cached_property
    def _text_turn(self) -> str:
        return self.render([_ASKED, {"role": "assistant", "content": _MARK}], opens_turn=False)

    def _call_text(self, message: Record) -> str:
        """A turn of calls, from where it parts from a turn of text."""
        called = self.render([_ASKED, message | {"content": ""}], opens_turn=False)
        shared = len(commonprefix([self._text_turn, called]))
        split = (token.start() for token in self.control.finditer(called) if token.start() < shared < token.end())
        return called[next(split, shared) :].rstrip()

    def call_mask(self, prompt: Prompt) -> list[int]:
        """For each token of the prompt, whether it is part of a call that the assistant made."""
        calls = [] if isinstance(prompt, str) else [message for message in prompt if message.get("tool_calls")]
        if not calls:
            return [0] * len(self.encode(prompt))
        text = self.render(prompt)
        in_call = bytearray(len(text))
        end = 0
        for message in calls:
            start, end = self._place_of_call(message, text, end)
            if WEIGHT not in message:
                in_call[start:end] = b"\1" * (end - start)
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return [int(start < end and all(in_call[start:end])) for start, end in encoded["offset_mapping"]]

    def _place_of_call(self, message: Record, text: str, after: int) -> tuple[int, int]:
        """Templates begin and end a call by what stands around it, but write its name and arguments alike."""
        alone = self._call_text(message)
        name_at = max(alone.find(message["tool_calls"][0]["function"]["name"]), 0)
        ending = len(commonprefix([alone[::-1], self._text_turn.rstrip()[::-1]]))
        if (found := text.find(alone[name_at : len(alone) - ending], after)) < 0:
            return after, after
        before = commonprefix([alone[:name_at][::-1], text[max(found - name_at, 0) : found][::-1]])
        return found - len(before), found + len(commonprefix([alone[name_at:], text[found : found + len(alone)]]))

    def is_call(self, ids: Sequence[int]) -> bool:
        """Whether the model has begun a call, in the usual form or in its template's own."""
        text = self.tokenizer.decode(ids, skip_special_tokens=False)
        answer = text[answer_start(text) or 0 :]
        return holds_call(answer) or any(sign in answer for sign in self._signs_of_a_call)

    @cached_property
    def _signs_of_a_call(self) -> set[str]:
        """The tags that the template writes only in a call, and any words that it writes before the tool's name."""
        name = _MARK.lower()
        call = {"id": "call00001", "type": "function", "function": {"name": name, "arguments": {}}}
        for *_, turn in forms_of([_ASKED, {"role": "assistant", "content": "", "tool_calls": [call]}]):
            with suppress(InputError):
                if name in (written := self._call_text(turn)):
                    opening = written.partition(name)[0].strip()
                    signs = {*_TAG.findall(written), *([] if opening.startswith("{") else [opening])}
                    return {sign for sign in signs if sign not in self._text_turn and sign not in MARKER_TOKENS}
        return set()

    def encode_reply(self, prompt: Prompt, text: str, last_token: int) -> list[int]:
        """The ids that close the model's turn, show it `text` as the user's, and open its next turn.

        The model's own turn is never rendered: chat templates drop earlier reasoning, which the model did see.
        """
        text = control_tokens.as_text(text, self.control)
        if isinstance(prompt, str):
            return self.ids_of(f"\n\n{text}\nAnswer:")
        turns = [_ASKED, {"role": "assistant", "content": _MARK}, {"role": "user", "content": text}]
        _, found, rest = self.render(turns).partition(_MARK)
        if not found:
            raise InputError("The model's chat template leaves out earlier turns, so it cannot be shown a reply.")
        ids = self.ids_of(rest)
        # The model has usually closed its turn itself. Some templates put a space before the closing token.
        closing = next(index for index, id_ in enumerate(ids) if self.tokenizer.decode([id_]).strip())
        return ids[closing + 1 :] if ids[closing] == last_token else ids


def _as_parts(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _marked(messages: Messages, marks_calls: bool) -> tuple[Messages, set[str]]:
    """The messages with a mark on each text and call, and those marks, which no escaping by a template changes.

    A template may rightly drop the assistant's earlier reasoning, and what it said beside a call.
    """
    marks: set[str] = set()

    def mark() -> str:
        marks.add(new := f"{_MARK}-{len(marks)}-")
        return new

    marked = []
    for message in messages:
        if calls := message.get("tool_calls"):
            if marks_calls:
                calls = [call | {"function": call["function"] | {"name": mark()}} for call in calls]
            marked.append(message | {"tool_calls": calls})
        elif isinstance(message["content"], str):
            opening = "" if message["role"] == "assistant" else mark()
            marked.append(message | {"content": opening + message["content"] + mark()})
        else:
            marked.append(message)
    return marked, marks
