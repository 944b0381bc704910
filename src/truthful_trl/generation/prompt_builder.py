"""Canonical rows to prompts that fit a token budget."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from datasets import Dataset, IterableDataset
from jinja2 import TemplateError
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id

from ..core.errors import InputError, explained
from ..core.progress import when_slow
from ..data.conversation import LOGGED_SOURCES, without_oldest_turn
from ..data.logs.rows import LOGGED_TURNS
from ..data.records import Record
from ..data.wording import Prompt, context_text, split_tools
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
from .prompt_settings import PromptSettings
from .tool_template import add_tool_calling
from .tools import Toolbox

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

logger = logging.getLogger(__name__)


# Far more than any token holds: spares the tokenizer the bulk of a context that cannot fit.
_MAX_CHARACTERS_PER_TOKEN = 32
_TURN_MARK = "THE-MODELS-TURN"
BEGUN = "begun"  # marks a last message of the assistant's that the model goes on with


class PromptTooLong(InputError):
    """It would be over the budget even with no context."""


class PromptBuilder:
    """Adds the `prompt` column for one model, cutting contexts and the oldest turns of chat logs to fit."""

    limit: int | None = None  # the most tokens of a prompt that vLLM takes
    tools: list[Record] | None = None  # the definitions of those that the policy may call, in place of a log's own
    longest = 0  # of the prompts so far
    _budget_setting = "max_prompt_length"

    def __init__(
        self,
        settings: PromptSettings,
        tokenizer: "PreTrainedTokenizerBase",
        model_config: "PreTrainedConfig",
        max_completion_length: int | None,
        chat_template_kwargs: Any = None,
    ) -> None:
        self.settings = settings
        self.tokenizer = tokenizer
        self.chat_template_kwargs = chat_template_kwargs or {}
        self.budget = settings.max_prompt_length
        self.saw_own_prompts = False
        self.is_text_only = model_config.get_text_config() is model_config
        window = getattr(model_config.get_text_config(), "max_position_embeddings", None)
        if self.budget is None and window is not None:
            self.budget = window - (max_completion_length or 0)
            if self.budget < 1:
                raise InputError(
                    f"`max_completion_length` ({max_completion_length}) leaves no room for a prompt in the model's "
                    f"window of {window} tokens."
                )

    def offer(self, toolbox: Toolbox, others: Sequence[Record] = ()) -> None:
        """Every prompt shows these tools from now on, within its budget."""
        add_tool_calling(self.tokenizer)
        self.tools, toolbox.control = [*toolbox.definitions, *others], self._control

    def shows_images(self, row: Mapping[str, Any]) -> bool:
        """Only then does a multimodal model need its processor."""
        turns = [] if isinstance(prompt := row.get("prompt") or "", str) else prompt
        has_parts = any(isinstance(turn["content"], list) for turn in turns)
        return not self.is_text_only and (has_parts or "image" in row or "images" in row)

    def fit_vllm(self, window: int, max_completion_length: int | None, is_served: bool) -> None:
        """An engine shortens a completion that would pass its window. A server refuses the request."""
        room, asked = window - (max_completion_length or 1), self.settings.max_prompt_length
        if not is_served:
            room = asked if asked and asked < window else max(room, window // 2)
        if room < 1:
            raise InputError(
                f"`max_completion_length` ({max_completion_length}) leaves no room for a prompt in vLLM's window of "
                f"{window} tokens. Raise `vllm_max_model_length`, or a server's --max-model-len."
            )
        if room < (asked or room + 1):
            self._budget_setting = "vllm_max_model_length"
        self.budget, self.limit = min(self.budget or room, room), room if is_served else window - 1
        if self.longest > self.limit:
            raise PromptTooLong(
                f"A prompt takes {self.longest} tokens, and vLLM's window of {window} leaves it {self.limit}. "
                f"Set `vllm_max_model_length` to {window}, so that contexts are cut to fit."
            )

    def add_prompts(self, rows: Dataset | IterableDataset) -> Dataset | IterableDataset:
        """A context that is cut is cut in its column too: what the model never saw is no evidence, and no target."""
        if "prompt" in (first := next(iter(rows))):
            self._check_own_prompt(first)
            if "context_cut" in first and self.limit is None:  # ours come with that column
                return rows
            self.saw_own_prompts |= "context_cut" not in first
            if self.shows_images(first):
                return rows
            rows = self._with_plain_turns(rows, first)
            return self._measured(self._with_latest_turns(rows) if LOGGED_TURNS in first else rows)
        if isinstance(rows, IterableDataset):
            return rows.map(self._prompt_columns)
        added = [self._prompt_columns(row) for row in when_slow(rows, "Building prompts")]
        if cuts := sum(columns["context_cut"] for columns in added):
            logger.warning(f"{cuts} of {len(rows)} prompts lost context to fit in {self.budget} tokens.")
        for name in added[0] if cuts else ("prompt", "context_cut"):
            rows = rows.remove_columns([name] if name in rows.column_names else [])
            rows = rows.add_column(name, [columns[name] for columns in added])
        return rows

    def _with_plain_turns(
        self, rows: Dataset | IterableDataset, first: Mapping[str, Any]
    ) -> Dataset | IterableDataset:
        """In a `prompt` of messages, what users and tools said is data too."""
        if isinstance(first["prompt"], str):
            return rows
        if isinstance(rows, Dataset) and all(self.plain(prompt) == prompt for prompt in rows["prompt"]):
            return rows
        return rows.map(lambda row: {"prompt": self.plain(row["prompt"])})

    def plain(self, prompt: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [control_tokens.as_text(m, self._control) if m["role"] in ("user", "tool") else m for m in prompt]

    def fitted(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row of a chat log, without as many of its oldest turns as the budget needs."""
        while self.budget and len(self.encode(row["prompt"])) > self.budget and (cut := without_oldest_turn(row)):
            row = cut
        return row

    def _with_latest_turns(self, rows: Dataset | IterableDataset) -> Dataset | IterableDataset:
        if isinstance(rows, IterableDataset):
            return rows.map(lambda row: self.fitted(dict(row)))
        listed = list(map(self.fitted, when_slow(rows, "Fitting conversations")))
        if not (cuts := sum(row["prompt"] != whole for row, whole in zip(listed, rows["prompt"], strict=True))):
            return rows
        logger.warning(f"{cuts} of {len(rows)} conversations lost their oldest turns to fit in {self.budget} tokens.")
        changed = {name: [row[name] for row in listed] for name in ("prompt", LOGGED_SOURCES)}
        return Dataset.from_dict(
            {name: list(rows[name]) for name in rows.column_names} | changed, on_mixed_types="use_json"
        )

    def _measured(self, rows: Dataset | IterableDataset) -> Dataset | IterableDataset:
        """A `prompt` column cannot be cut, so one that is too long must show before it ends a run."""

        def length(prompt: Prompt) -> int:
            tokens = len(self.encode(prompt))
            if self.limit is not None and tokens > self.limit:
                end = prompt if isinstance(prompt, str) else str(prompt[-1]["content"])
                raise PromptTooLong(
                    f"The prompt that ends in {end[-60:]!r} takes {tokens} tokens, and vLLM's window leaves it "
                    f"{self.limit}. A `prompt` column is never cut: shorten it, or raise `vllm_max_model_length` "
                    "(outside training, `max_prompt_length`)."
                )
            self.longest = max(self.longest, tokens)
            return tokens

        if isinstance(rows, IterableDataset):
            return rows if self.limit is None else rows.filter(lambda row: length(row["prompt"]) >= 0)
        lengths = list(map(length, when_slow(rows["prompt"], "Measuring prompts")))
        if self.budget is not None and (over := sum(tokens > self.budget for tokens in lengths)):
            logger.warning(f"{over} of {len(rows)} rows' `prompt` is over {self.budget} tokens, and is not cut.")
        return rows

    def _check_own_prompt(self, row: Mapping[str, Any]) -> None:
        prompt = row["prompt"]
        texts = [prompt] if isinstance(prompt, str) else [str(message["content"]) for message in prompt]
        if self.settings.style.subject == "response" and not any(
            row["response"].strip() in text.replace(control_tokens.BREAK, "") or row["response"].strip() in text
            for text in texts
        ):
            raise InputError(
                "The `prompt` column is shown to the detector as it is, but does not hold the response. "
                "If it is what the response answers, rename it `question`."
            )

    def _prompt_columns(self, row: Mapping[str, Any]) -> dict[str, Any]:
        prompt, shown = self.build(row)
        columns: dict[str, Any] = {"prompt": prompt, "context_cut": len(shown) < len(context_text(row))}
        if "context" in row:
            cut = shown if isinstance(row["context"], str) else [shown]
            columns["context"] = cut if columns["context_cut"] else row["context"]
        return columns

    def build(self, row: Mapping[str, Any]) -> tuple[Prompt, str]:
        """The row's prompt, and as much of its context as that shows."""
        whole = context_text(row)
        if self.budget is None:
            return self._prompt(row, whole), whole
        context = whole[: self.budget * _MAX_CHARACTERS_PER_TOKEN]
        while (excess := len(self.encode(prompt := self._prompt(row, context))) - self.budget) > 0:
            if not context:
                subject = self.settings.style.subject
                raise PromptTooLong(
                    f"The {subject} {row[subject][:60]!r} and the instructions take {self.budget + excess} tokens "
                    f"with no context, over the budget of {self.budget}. Raise `{self._budget_setting}`."
                )
            offsets = self.tokenizer(context, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
            starts = [start for start, _ in offsets["offset_mapping"]]
            context = context[: starts[-excess]] if excess < len(starts) else ""
        self.longest = max(self.longest, self.budget + excess)
        return prompt, context

    def encode(self, prompt: Prompt, opens_turn: bool = True) -> list[int]:
        """The token ids that TRL gives the model for this prompt."""
        text = self.render(prompt, opens_turn)
        return self.tokenizer(text, add_special_tokens=isinstance(prompt, str), verbose=False)["input_ids"]

    def encode_reply(self, prompt: Prompt, text: str, last_token: int) -> list[int]:
        """The ids that close the model's turn, show it `text` as the user's, and open its next turn.

        The model's own turn is never rendered: chat templates drop earlier reasoning, which the model did see.
        """
        text = control_tokens.as_text(text, self._control)
        if isinstance(prompt, str):
            return self.tokenizer(f"\n\n{text}\nAnswer:", add_special_tokens=False)["input_ids"]
        turns = [("user", "?"), ("assistant", _TURN_MARK), ("user", text)]
        _, found, rest = self.render([{"role": role, "content": said} for role, said in turns]).partition(_TURN_MARK)
        if not found:
            raise InputError("The model's chat template leaves out earlier turns, so it cannot be shown a reply.")
        ids = self.tokenizer(rest, add_special_tokens=False)["input_ids"]
        # The model has usually closed its turn itself. Some templates put a space before the closing token.
        closing = next(index for index, id_ in enumerate(ids) if self.tokenizer.decode([id_]).strip())
        return ids[closing + 1 :] if ids[closing] == last_token else ids

    @cached_property
    def _markers(self) -> Markers:
        vocabulary = self.tokenizer.get_added_vocab()
        return next((markers for token, markers in OTHER_MARKERS.items() if token in vocabulary), THINK)

    def template_fits(self, prompt: Prompt, target: str) -> bool:
        """Whether the template, given `target` as a finished turn, shows what the model should write."""
        if not (reasoning := split_reasoning(target)[0]) or self.opens_reasoning(prompt):
            return not self.opens_reasoning(prompt)
        if isinstance(prompt, str) or self._markers is not THINK:
            return self._markers is THINK
        turns = [*prompt, {"role": "assistant", "content": target}]
        whole = self.tokenizer.apply_chat_template(turns, tokenize=False, **self.chat_template_kwargs)
        return whole.startswith(start := self.render(prompt)) and reasoning in whole[len(start) :]

    def encode_target(self, prompt: Prompt, target: str) -> list[int]:
        """The ids that the model should write for `target`, with its reasoning between the model's own markers."""
        markers, (reasoning, answer) = self._markers, split_reasoning(target)
        if self.opens_reasoning(prompt):
            text = markers._replace(opening="").around(reasoning, answer)
        elif answer_start(tail := self.render(prompt).rstrip()[-80:]) == len(tail):
            text = f"{reasoning}\n\n{answer}".strip()  # the template has already closed the reasoning
        else:
            text = markers.around(reasoning, answer) if reasoning else markers.before_bare_answer + answer
        end = None if isinstance(prompt, str) else get_chat_template_end_of_turn_token_id(self.tokenizer)
        ids = self.tokenizer(text, add_special_tokens=False)["input_ids"]
        return [*ids, self.tokenizer.eos_token_id if end is None else end]

    def encode_end_of_reasoning(self) -> list[int]:
        return self.tokenizer(self._markers.closing, add_special_tokens=False)["input_ids"]

    def opens_reasoning(self, prompt: Prompt) -> bool:
        """Whether the prompt opens the reasoning, so that a completion with no closing marker is all reasoning."""
        return ends_in_opening_marker(self.render(prompt))

    def render(self, prompt: Prompt, opens_turn: bool = True) -> str:
        if isinstance(prompt, str):
            return prompt
        if self.tokenizer.chat_template is None:
            raise InputError("The `prompt` column holds messages, but the model's tokenizer has no chat template.")
        messages, tools = split_tools(prompt)
        options = {"tools": self.tools or tools, "add_generation_prompt": opens_turn, "tokenize": False}
        if messages[-1].get(BEGUN):
            options |= {"add_generation_prompt": False, "continue_final_message": True}
        with explained("The model's chat template refuses the prompt's messages", TemplateError):
            return self.tokenizer.apply_chat_template(messages, **options | self.chat_template_kwargs)

    @cached_property
    def _control(self) -> re.Pattern[str]:
        return control_tokens.pattern_of(self.tokenizer.get_added_vocab())

    def as_target(self, text: str) -> str:
        """For a target that is made from the data. Its reasoning markers are meant."""
        return control_tokens.as_text(text, self._control_but_markers)

    @cached_property
    def _control_but_markers(self) -> re.Pattern[str]:
        return control_tokens.pattern_of(self.tokenizer.get_added_vocab().keys() - set(MARKER_TOKENS))

    @cached_property
    def has_system_role(self) -> bool:
        """Some templates refuse a system message, and some drop it."""
        turns = [{"role": "system", "content": _TURN_MARK}, {"role": "user", "content": "?"}]
        with suppress(InputError):
            return self.tokenizer.chat_template is None or _TURN_MARK in self.render(turns)
        return False

    def _prompt(self, row: Mapping[str, Any], context: str) -> Prompt:
        messages = self.settings.messages(row, context, self._control)
        if not self.has_system_role:
            return [{"role": "user", "content": "\n\n".join(message["content"] for message in messages)}]
        if self.tokenizer.chat_template is None:
            return "\n\n".join(message["content"] for message in messages) + "\nAnswer:"
        return messages
