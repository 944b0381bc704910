"""Canonical rows to prompts that fit a token budget. A row keeps only the sources that its prompt shows."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from datasets import Dataset, IterableDataset, concatenate_datasets

from ..core.errors import InputError
from ..core.progress import when_slow
from ..data.conversation import CONVERSATION, Conversation
from ..data.left_out import Unreadable, left_out_lines, usable
from ..data.records import Record
from ..data.wording import Prompt, context_text
from ..migrations import restore
from ..text import control_tokens
from .chat_format import ChatFormat
from .prompt_settings import PromptSettings
from .tool_template import add_tool_calling
from .tools import Toolbox

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

logger = logging.getLogger(__name__)

# Far more than any token holds: spares the tokenizer the bulk of a context that cannot fit.
_MAX_CHARACTERS_PER_TOKEN = 32
_LOST_CONTEXT = "prompts lost context to fit in {} tokens"
_LOST_TURNS = "conversations lost their oldest turns to fit in {} tokens"
_OVER_BUDGET = "rows' `prompt` is over {} tokens, and is not cut"


class PromptTooLong(InputError):
    """It would be over the budget even with no context."""


class PromptBuilder(ChatFormat):
    """Adds the `prompt` column for one model, cutting contexts and the oldest turns of chat logs to fit."""

    limit: int | None = None  # the most tokens of a prompt that vLLM takes
    window: int | None = None  # the model's
    longest = 0  # of the prompts so far
    _budget_setting = "max_prompt_length"
    __setstate__ = restore

    def __init__(
        self,
        settings: PromptSettings,
        tokenizer: "PreTrainedTokenizerBase",
        model_config: "PreTrainedConfig",
        max_completion_length: int | None,
        chat_template_kwargs: Any = None,
    ) -> None:
        super().__init__(tokenizer, chat_template_kwargs)
        self.settings = settings
        self.shows_calls = True  # on the instance, so that a pickle has it
        self.budget = settings.max_prompt_length
        self.saw_own_prompts = False
        self.is_text_only = model_config.get_text_config() is model_config
        self.window = getattr(model_config.get_text_config(), "max_position_embeddings", None)
        if self.budget is None and self.window is not None:
            self.budget = self.window - (max_completion_length or 0)
            if self.budget < 1:
                raise InputError(
                    f"`max_completion_length` ({max_completion_length}) leaves no room for a prompt in the model's "
                    f"window of {self.window} tokens."
                )

    def offer(self, toolbox: Toolbox, others: Sequence[Record] = ()) -> None:
        """Every prompt shows these tools from now on, within its budget."""
        add_tool_calling(self.tokenizer)
        self.tools = [*toolbox.definitions, *others]
        toolbox.control = self.control

    def shows_images(self, row: Mapping[str, Any]) -> bool:
        """Only then does a multimodal model need its processor."""
        turns = [] if isinstance(prompt := row.get("prompt") or "", str) else prompt
        has_parts = any(isinstance(turn["content"], list) for turn in turns)
        return not self.is_text_only and (has_parts or "image" in row or "images" in row)

    def fit_vllm(self, window: int, max_completion_length: int | None, is_served: bool) -> None:
        """An engine shortens a completion that would pass its window. A server refuses the request."""
        room = window - (max_completion_length or 1)
        asked = self.settings.max_prompt_length
        if not is_served:
            room = asked if asked and asked < window else max(room, window // 2)
        if room < 1:
            raise InputError(
                f"`max_completion_length` ({max_completion_length}) leaves no room for a prompt in vLLM's window of "
                f"{window} tokens. Raise `vllm_max_model_length`, or a server's --max-model-len."
            )
        if not asked or room < asked:
            self._budget_setting = "vllm_max_model_length"
        self.budget = min(self.budget or room, room)
        self.limit = room if is_served else window - 1
        if self.longest > self.limit:
            raise PromptTooLong(
                f"A prompt takes {self.longest} tokens, and vLLM's window of {window} leaves it {self.limit}. "
                f"Set `vllm_max_model_length` to {window}, so that contexts are cut to fit."
            )

    def add_prompts(self, rows: Dataset | IterableDataset) -> Dataset | IterableDataset:
        """Each row as the model sees it. One that the model cannot be shown is left out, and counted.

        What is cut from a prompt is cut from the row too, and `context_cut` says that it lost a source.
        """
        if "prompt" in (first := next(iter(rows))):
            self._check_own_prompt(first)
            if "context_cut" in first:  # ours come with that column, maybe from another copy of the tokenizer
                if isinstance(rows, Dataset) and self.shows_calls:
                    for prompt in rows["prompt"]:
                        self.make_room_for_calls(prompt)
                return rows
            self.saw_own_prompts = True
            if self.shows_images(first):
                return rows
        if isinstance(rows, IterableDataset):
            return rows.map(self._streamed_batch, batched=True, batch_size=1, remove_columns=list(first))
        notes = Counter[str]()
        fit = partial(self._shown_columns, notes=notes)
        shown = usable(when_slow(rows, "Building prompts"), fit, "The model can be shown no row.")
        for note, count in notes.items():
            logger.warning(f"{count} of {len(rows)} {note.format(self.budget)}.")
        changed = Dataset.from_list(list(shown.values()), on_mixed_types="use_json")
        rest = rows.remove_columns([name for name in changed.column_names if name in first])
        if not rest.column_names:
            return changed
        rest = rest.select(list(shown)) if len(shown) < len(rows) else rest
        return concatenate_datasets([rest.flatten_indices(keep_in_memory=True), changed], axis=1)

    def _streamed_batch(self, batch: Mapping[str, list[Any]]) -> Record:
        """A batch of one row, or of none if that is left out."""
        row = {name: value for name, (value,) in batch.items()}
        try:
            return {name: [value] for name, value in (row | self._shown_columns(row, Counter())).items()}
        except Unreadable as reason:
            logger.warning(*left_out_lines({str(reason): 1}))
            return {name: [] for name in row}

    def _shown_columns(self, row: Record, notes: Counter[str]) -> Record:
        """The columns that fitting sets. `notes` counts what the user is to be told."""
        if "prompt" not in row:
            columns = self._question_columns(row)
            if columns["context_cut"]:
                notes[_LOST_CONTEXT] += 1
            return columns
        prompt = row["prompt"]
        columns = {name: row.get(name) for name in (CONVERSATION, "context_cut")} if CONVERSATION in row else {}
        if row.get(CONVERSATION) and not isinstance(prompt, str):
            whole = Conversation.of(row)
            fitted, prompt = self.fit(whole)
            lost_source = len(fitted.sources) < len(whole.sources) or bool(row.get("context_cut"))
            columns = {CONVERSATION: fitted.to_json(), "context_cut": lost_source}
            if len(fitted.messages) < len(whole.messages):
                notes[_LOST_TURNS] += 1
        elif not isinstance(prompt, str):
            prompt = self.adapted(self.as_text(prompt, trusted_roles=("system", "assistant")))
        length = self._checked_length(prompt)
        if self.budget and length > self.budget:
            notes[_OVER_BUDGET] += 1
        return columns | {"prompt": prompt}

    def fit(self, conversation: Conversation) -> tuple[Conversation, list[Record]]:
        """Drop the oldest turns until the conversation fits the budget. Returns what is left, and its prompt.

        Raises `Unreadable` if the model cannot be shown even that.
        """
        exchanges = conversation.old_exchanges()

        @cache
        def without_oldest(count: int) -> tuple[Conversation, list[Record], int]:
            rest = conversation.without(set(chain(*exchanges[:count]))) if count else conversation
            prompt = self.adapted(self.as_text(rest.prompt()))
            return rest, prompt, len(self.encode(prompt))

        def fits(count: int) -> bool:
            return self.budget is None or without_oldest(count)[2] <= self.budget

        dropped = 0 if fits(0) else bisect_left(range(len(exchanges)), True, key=fits)
        fitted, prompt, length = without_oldest(dropped)
        if length > (self.limit or max(self.window or length, self.budget or 0)):
            raise Unreadable("its last exchange and its sources are longer than the model's window")
        return fitted, prompt

    def _checked_length(self, prompt: Prompt) -> int:
        """A `prompt` column cannot be cut, so one that is too long must show before it ends a run."""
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

    def _question_columns(self, row: Mapping[str, Any]) -> Record:
        is_logged = bool(row.get(CONVERSATION))
        if is_logged and context_text(row) and "{context" not in (self.settings.prompt_template or "{context}"):
            raise InputError("`prompt_template` has no {context}, so the model would not see the log's sources.")
        try:
            prompt, shown = self.build(row)
        except PromptTooLong:
            if is_logged:
                raise Unreadable(f"its question alone is over `{self._budget_setting}`") from None
            raise
        is_cut = len(shown) < len(context_text(row))
        columns: Record = {"prompt": prompt, "context_cut": is_cut}
        if "context" in row:
            cut = shown if isinstance(row["context"], str) else [shown]
            columns["context"] = cut if is_cut else row["context"]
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

    def _prompt(self, row: Mapping[str, Any], context: str) -> Prompt:
        messages = self.settings.messages(row, context, self.control)
        if not self.has_system_role:
            return [{"role": "user", "content": "\n\n".join(message["content"] for message in messages)}]
        if self.tokenizer.chat_template is None:
            return "\n\n".join(message["content"] for message in messages) + "\nAnswer:"
        return messages
