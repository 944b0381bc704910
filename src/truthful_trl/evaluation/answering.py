"""The one way to get answers outside training: from transformers, vLLM or a server, with any tools."""

import json
import logging
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch
from datasets import Dataset

from ..core.calling import code_fingerprint
from ..core.errors import InputError, JudgeError
from ..core.settings import setting
from ..data.conversation import Conversation
from ..data.transcripts import CALL_MARK, holds_call
from ..data.wording import Prompt, context_text, split_tools, with_tools
from ..generation.greedy import GreedyModel, GreedySettings, Prediction, Sampling, Turn
from ..generation.message_forms import arguments_as_text
from ..generation.models import model_parts, one_at_a_time
from ..generation.saved_prompts import read_record
from ..generation.tools import ToolSettings
from ..judges import Failure, LLMClient
from ..judges.server.client import GREEDY_DECODING
from ..judges.server.outage import WAIT
from ..judges.server.request import Request
from ..judges.server.settings import server_setting
from ..migrations import restore
from ..text.confidence import answer_probability
from ..text.normalize import without_surrogates

logger = logging.getLogger(__name__)

_SERVED_BATCH = 256
_RUN_AGAIN = " The same command continues from the answers that arrived."
_SPELLED_SPACES = str.maketrans("Ġ▁Ċ", "  \n")


@dataclass(kw_only=True)
class PolicySettings(ToolSettings, GreedySettings):
    model_name_or_path: str | None = setting(None, "A model or an adapter.")
    policy_base_url: str | None = setting(
        None,
        "An OpenAI-compatible server that answers. With it, --model_name_or_path is optional, and gives "
        "only the tokenizer that cuts contexts and the saved prompt settings.",
    )
    policy_model: str | None = server_setting("model")
    policy_api_key_env: str | None = server_setting("api_key_env")
    policy_concurrency: int = server_setting("concurrency")
    policy_timeout: float = server_setting("timeout", 600.0)
    policy_wait: float = server_setting("wait", WAIT)
    max_tool_calling_iterations: int = setting(8, "The most rounds of calls before an answer.", at_least=1)

    @property
    def names_a_model(self) -> bool:
        return self.model_name_or_path is not None or self.policy_base_url is not None

    @property
    def wants_probability(self) -> bool:
        """Whether the policy gives a `Prediction` with the answer's probability, and not the bare text."""
        return False

    def generation_record(self) -> dict[str, Any]:
        names = "answer_format abstention_text system_prompt prompt_template max_prompt_length max_completion_length"
        return {name: getattr(self, name) for name in (*names.split(), "chat_template_kwargs", "model_revision")}


class Answer(NamedTuple):
    output: Any  # a `Failure`, or else its text or `Prediction`, as the settings want
    tool_results: Sequence[str] = ()
    is_cut_off: bool = False  # by a budget of tokens


@dataclass(frozen=True)
class _AnswerRequest(Request):
    """Unlike a verdict, an answer is taken as it is: cut off, or empty. `user` holds the prompt as JSON."""

    seed: int | None = None  # also keeps samples of one prompt from being sent as one request

    def messages(self) -> list[dict[str, str]]:
        prompt, _ = split_tools(json.loads(self.user))
        if isinstance(prompt, str):
            return [{"role": "user", "content": prompt}]
        return [_without_none(message) for message in arguments_as_text(prompt)]

    def response_format(self) -> dict[str, Any]:
        _, tools = split_tools(json.loads(self.user))
        return _without_none({"seed": self.seed, "tools": tools})

    def read(self, response: dict[str, Any]) -> dict[str, Any]:
        """The fields of a `Turn`."""
        choice = response["choices"][0]
        message = choice["message"]
        text = str(message.get("content") or "")
        reasoning = message.get("reasoning") or message.get("reasoning_content")
        tokens = (choice.get("logprobs") or {}).get("content")
        completion = f"<think>{reasoning}{text and '</think>'}{text}" if reasoning else text
        probability = _served_probability(tokens, text if reasoning else None) if tokens else None
        return {
            "prediction": Prediction(completion, probability),
            "message": {"role": "assistant", "content": text, "tool_calls": message.get("tool_calls")},
            "is_cut_off": choice.get("finish_reason") == "length",
        }


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _as_received(call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"]["arguments"]
    with suppress(ValueError, TypeError):  # else the tool refuses them, and the model is told so
        arguments = json.loads(arguments)
    whole = json.dumps(call | {"function": call["function"] | {"arguments": arguments}}, ensure_ascii=False)
    return json.loads(without_surrogates(whole))


def _served_probability(tokens: list[dict[str, Any]], after_reasoning: str | None) -> float | None:
    """Servers spell a token's spaces in several ways, and may or may not list the reasoning's tokens."""
    if any(token.get("logprob") is None for token in tokens):
        return None
    pieces = [token["token"].translate(_SPELLED_SPACES) for token in tokens]
    text = "".join(pieces)
    starts = list(accumulate(map(len, pieces[:-1]), initial=0))
    if after_reasoning == "":
        return 0.0
    skipped = max(text.rfind(after_reasoning.strip()), 0) if after_reasoning else 0
    logprobs = [float(token["logprob"]) for token in tokens]
    return answer_probability(text[skipped:], [start - skipped for start in starts], logprobs)


class Policy:
    """Builds prompts and answers them. A server with no `local` model has no tokenizer, so no prompt is cut."""

    __setstate__ = restore

    def __init__(
        self, settings: PolicySettings, device: torch.device | None = None, sampling: Sampling | None = None
    ) -> None:
        self.settings = settings
        self.sampling = sampling
        name = settings.model_name_or_path
        self.local = None if name is None else GreedyModel(name, settings, device)
        self.toolbox = settings.toolbox()
        if self.toolbox and self.local:
            self.local.prompts.offer(self.toolbox)
        elif name and (used := (read_record(name, settings.model_revision) or {}).get("tools")):
            logger.warning(f"{name} was trained to call {', '.join(used)}, and is given no `tools`.")
        self.client = None if settings.policy_base_url is None else self._connect()
        if self.local is None and settings.max_prompt_length is not None:
            raise InputError("`max_prompt_length` needs a tokenizer: give --model_name_or_path as well.")
        self.batch_size = _SERVED_BATCH if self.client or settings.use_vllm else settings.per_device_eval_batch_size

    def _connect(self) -> LLMClient:
        settings = self.settings
        extra: dict[str, Any] = {**GREEDY_DECODING, "chat_template_kwargs": settings.chat_template_kwargs or None}
        if settings.wants_probability:
            extra["logprobs"] = True
        if self.sampling:
            extra |= {"top_p": self.sampling.top_p, "top_k": -1, "min_p": 0.0}
        client = LLMClient.from_settings(
            settings,
            "policy",
            deadline=_SERVED_BATCH * settings.policy_timeout,
            max_tokens=settings.max_completion_length,
            temperature=self.sampling.temperature if self.sampling else 0.0,
            extra_body=_without_none(extra),
            cache=False,
        )
        client.check(_AnswerRequest("", json.dumps("How long is a week?")))
        return client

    @property
    def name(self) -> str | None:
        return f"{self.client.model} at {self.client.base_url}" if self.client else self.settings.model_name_or_path

    def identity(self) -> tuple[object, ...]:
        """All that its answers depend on."""
        settings = self.settings.values_of(GreedySettings)
        del settings["per_device_eval_batch_size"]  # which is lowered after running out of memory
        if self.toolbox:
            settings["tools"] = self.toolbox.definitions, self.settings.max_tool_calling_iterations
            settings["code"] = list(map(code_fingerprint, self.toolbox.functions.values()))
        name = self.settings.model_name_or_path
        return self.name, model_parts(name) if name and Path(name).is_dir() else None, settings, self.sampling

    @property
    def budget(self) -> int | None:
        """The most tokens of a prompt."""
        return self.local.prompts.budget if self.local else None

    @one_at_a_time
    def build(self, row: Mapping[str, Any]) -> tuple[Prompt, str]:
        """The row's prompt, and as much of its context as that shows."""
        if self.local is not None:
            return self.local.prompts.build(row)
        context = context_text(row)
        return self.settings.messages(row, context), context

    @one_at_a_time
    def fit(self, conversation: Conversation) -> tuple[Conversation, Prompt]:
        """As much of it as the model is shown, and its messages. Raises `Unreadable` if it cannot be shown."""
        return self.local.prompts.fit(conversation) if self.local else (conversation, conversation.prompt())

    def add_prompts(self, rows: Dataset) -> Dataset:
        if self.local is not None:
            return self.local.prompts.add_prompts(rows)
        if "prompt" in rows.column_names:
            return rows
        return rows.add_column("prompt", [self.build(row)[0] for row in rows])

    def fills_budget(self, text: str) -> bool:
        """Whether a local model's reply was cut off, as far as its text alone shows."""
        tokens = self.local.prompts.tokenizer.tokenize(text) if self.local else ()
        # A parser drops the white space around a reply, which may have been a token.
        return bool(tokens) and len(tokens) >= self.settings.max_completion_length - 1

    def __call__(self, prompts: Sequence[Prompt]) -> list[Any]:
        """For each prompt, a `Failure`, or else its text or `Prediction`, as the settings want."""
        return [answer.output for answer in self.converse(prompts)]

    def converse(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """An `Answer` for each prompt. A model that never stops calling its tools has said nothing."""
        if self.toolbox and any(isinstance(prompt, str) for prompt in prompts):
            raise InputError("Tools need prompts that are messages, and these are plain text.")
        unfinished: dict[int, Any] = dict(enumerate(prompts))
        last: list[Turn | Failure] = [Turn(Prediction(""), {})] * len(prompts)
        results: list[list[str]] = [[] for _ in prompts]
        for rounds_left in range(self.settings.max_tool_calling_iterations, -1, -1):
            asked = unfinished
            unfinished = {}
            for (index, prompt), turn in zip(asked.items(), self._turns(list(asked.values())), strict=True):
                if isinstance(turn, Failure) or not (self.toolbox and turn.message.get("tool_calls")):
                    last[index] = turn
                elif rounds_left:
                    calls = list(map(_as_received, turn.message["tool_calls"]))
                    returned = list(map(self.toolbox.result_of, calls))
                    results[index] += [message["content"] for message in returned]
                    longer = [*prompt, turn.message | {"tool_calls": calls}, *returned]
                    if self._fits(longer):
                        unfinished[index] = longer
                    else:
                        last[index] = Turn(Prediction(""), {}, is_cut_off=True)
            if not unfinished:
                break
        return list(map(self._answer, last, results))

    def _answer(self, turn: Turn | Failure, tool_results: list[str]) -> Answer:
        """A call that nobody will run is kept as text, or it would be taken for an empty reply."""
        if isinstance(turn, Failure):
            return Answer(turn)
        text = turn.prediction.completion
        calls = turn.message.get("tool_calls")
        if calls and not holds_call(text):
            text += CALL_MARK + json.dumps([call["function"] for call in calls], ensure_ascii=False)
        output = Prediction(text, turn.prediction.confidence) if self.settings.wants_probability else text
        return Answer(output, tool_results, turn.is_cut_off)

    @one_at_a_time
    def _fits(self, prompt: list[Any]) -> bool:
        if self.local is None or self.budget is None:
            return True
        room = self.budget + self.settings.max_completion_length
        fits = len(self.local.prompts.encode(prompt)) < room
        if not fits:
            logger.warning(f"With a tool's result, a conversation is over {room} tokens, so it gets no answer.")
        return fits

    def _turns(self, prompts: Sequence[Any]) -> Sequence[Turn | Failure]:
        if self.client is None:
            assert self.local is not None
            return self.local.turns(prompts, self.sampling, self.settings.wants_probability)
        if self.toolbox:
            prompts = [with_tools(prompt, self.toolbox.definitions) for prompt in prompts]
        seeds = [random.getrandbits(31) if self.sampling else None for _ in prompts]
        replies = self.client(
            [_AnswerRequest("", json.dumps(p), seed=seed) for p, seed in zip(prompts, seeds, strict=True)]
        )
        if len(replies) > 1 and all(isinstance(reply, Failure) for reply in replies):
            raise self.error(replies)
        return [reply if isinstance(reply, Failure) else Turn(**reply) for reply in replies]

    def error(self, replies: Sequence[Any], advice: str = _RUN_AGAIN) -> JudgeError:
        causes = [reply.cause for reply in replies if isinstance(reply, Failure)]
        return JudgeError(
            f"The policy ({self.name}) failed on {len(causes)} of {len(replies)} prompts, the first because: "
            f"{causes[0]}.{advice}"
        )
