"""Completions from a saved model, outside any trainer. They are greedy unless asked otherwise."""

import copy
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList
from trl.chat_template_utils import parse_response
from trl.trainer.utils import pad

from ..core.settings import setting
from ..data.records import Record
from ..data.transcripts import CALL_MARK, holds_call
from ..data.wording import Prompt, uses_tools
from ..migrations import was_shown_calls
from ..text.confidence import answer_probability
from ..text.reasoning import completion_text, with_closed_reasoning
from .alignment import Decoder
from .models import language_model, load_model, load_tokenizer_and_config, one_at_a_time, pick_device, unsharded
from .prefix_sharing.decoding import shared_generation
from .prefix_sharing.dispatch import why_model_cannot_share
from .prompt_builder import PromptBuilder
from .prompt_settings import PromptSettings
from .saved_prompts import read_record, saved_prompt_settings
from .stops import stop_tokens, with_stops
from .vllm_engine import Generated, VLLMEngine


@dataclass(kw_only=True)
class GreedySettings(PromptSettings):
    """A prompt setting that is left unset is the one that the model was trained with."""

    answer_format: str = setting(  # None only until `check_greedy_settings`
        cast(str, None), "The form of an answer, as in training. The default is the model's, or 'auto'."
    )
    max_completion_length: int = setting(
        cast(int, None),
        "The most tokens that an answer may take. The default is 512, or the model's if larger.",
        at_least=1,
    )
    per_device_eval_batch_size: int = setting(16, "Prompts answered at once.", at_least=1)
    chat_template_kwargs: dict | str | None = setting(None, "JSON for the chat template.", is_json=True)
    model_revision: str | None = setting(None, "A branch, tag or commit of the model.")
    dtype: str | None = field(
        default=None,
        metadata={
            "help": "The default is float32 on a CPU, and the checkpoint's own elsewhere.",
            "choices": ["auto", "bfloat16", "float16", "float32"],
        },
    )
    attn_implementation: str | None = setting(None, "As in transformers.")
    trust_remote_code: bool = setting(False, "Run the model repository's own code.")
    use_cpu: bool = setting(False, "Use the CPU even if there is an accelerator.")
    share_prompts: bool = setting(True, "Compute what prompts have in common once.")
    use_vllm: bool = setting(False, "Generate with vLLM, in one process.")
    vllm_tensor_parallel_size: int = setting(1, "The GPUs that vLLM uses.", at_least=1)
    vllm_gpu_memory_utilization: float = setting(0.8, "vLLM's share of each GPU.", above=0, at_most=1)

    def check_greedy_settings(self, model: str | None) -> None:
        saved = saved_prompt_settings(model, self, self.model_revision) if model else {}
        saved["max_completion_length"] = max(saved.get("max_completion_length") or 0, 512)
        for name, value in {"answer_format": "auto", **saved}.items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        self.check_prompt_settings()

    def dtype_on(self, device: torch.device) -> str:
        return self.dtype or ("float32" if device.type == "cpu" else "auto")


class Sampling(NamedTuple):
    temperature: float
    top_p: float


class Prediction(NamedTuple):
    completion: str
    confidence: float | None = None


class Turn(NamedTuple):
    prediction: Prediction
    message: Record  # as it was parsed, with any `tool_calls`
    is_cut_off: bool = False


class _BestLogprobs(LogitsProcessor):
    """Notes the log-probability of each greedy token. `output_logits` would keep the whole vocabulary's."""

    def __init__(self) -> None:
        self.steps: list[torch.Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        self.steps.append(scores.amax(dim=-1) - scores.logsumexp(dim=-1))
        return scores


class GreedyModel:
    """Its weights load on first use, so that the prompts are checked before."""

    def __init__(self, name: str, settings: GreedySettings, device: str | torch.device | None = None) -> None:
        self.name = name
        self.settings = settings
        self.device = device
        tokenizer, config = load_tokenizer_and_config(name, settings.model_revision, settings.trust_remote_code)
        window = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
        if settings.max_prompt_length is not None and settings.max_prompt_length < window:
            settings.max_completion_length = min(settings.max_completion_length, window - settings.max_prompt_length)
        self.prompts = PromptBuilder(
            settings, tokenizer, config, settings.max_completion_length, settings.chat_template_kwargs
        )
        self.prompts.shows_calls = was_shown_calls(read_record(name, settings.model_revision))
        if settings.use_vllm and self.prompts.budget is not None:
            self.prompts.limit = self.prompts.budget + settings.max_completion_length - 1
        self._model: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": None}

    def _load(self) -> Any:
        if self._model is None and self.settings.use_vllm:
            self._model = VLLMEngine(self.name, self.settings)
        if self._model is None:
            device = torch.device(self.device or pick_device(self.settings.use_cpu))
            # As a verifier, it must not shift the policy's samples.
            with torch.random.fork_rng(devices=[]), unsharded():
                self._model = load_model(
                    self.name,
                    revision=self.settings.model_revision,
                    trust_remote_code=self.settings.trust_remote_code,
                    attn_implementation=self.settings.attn_implementation,
                    dtype=self.settings.dtype_on(device),
                    device_map="auto" if device.type == "cuda" and self.device is None else {"": device},
                ).eval()
        return self._model

    def complete(self, prompts: Sequence[Prompt], sampling: Sampling | None = None) -> list[str]:
        """One completion for each prompt, in order. Where the prompt opens the reasoning, it starts with `<think>`."""
        return [turn.prediction.completion for turn in self.turns(prompts, sampling, with_confidence=False)]

    @one_at_a_time
    @torch.no_grad()
    def turns(self, prompts: Sequence[Prompt], sampling: Sampling | None, with_confidence: bool) -> list[Turn]:
        if not prompts:
            return []
        encoded = list(map(self.prompts.encode, prompts))
        decoder = Decoder(self.prompts.tokenizer)
        stops = self._stop_tokens(conversational=not isinstance(prompts[0], str))
        generate = self._load().generate if self.settings.use_vllm else self._generate
        generated = generate(encoded, stops, sampling, with_confidence and not sampling)
        tokenizer = self.prompts.tokenizer
        turns = []
        for prompt, prompt_ids, (ids, logprobs) in zip(prompts, encoded, generated, strict=True):
            parses = getattr(tokenizer, "response_template", None) and not isinstance(prompt, str)  # as TRL would
            message = parse_response(tokenizer, ids, prompt_ids, self.prompts.tools) if parses else {}
            text = decoder.text(ids)
            if parses:
                text = completion_text([with_closed_reasoning(message, text)])
            if not self.prompts.tools and uses_tools(prompt) and self.prompts.is_call(ids) and not holds_call(text):
                text = CALL_MARK + decoder.text(ids).removeprefix(CALL_MARK)  # or the call would read as a reply
            opening = "<think>" if self.prompts.opens_reasoning(prompt) else ""
            confidence = None
            if logprobs is not None:
                aligned = decoder.align(ids)
                starts = [len(opening) + start for start in aligned.starts]
                confidence = answer_probability(opening + aligned.text, starts, logprobs)
            prediction = Prediction(text if text.startswith("<think>") else opening + text, confidence)
            is_cut_off = len(ids) >= self.settings.max_completion_length and ids[-1] not in stops
            turns.append(Turn(prediction, message, is_cut_off))
        return turns

    def _generate(
        self, encoded: list[list[int]], stops: list[int], sampling: Sampling | None, with_logprobs: bool
    ) -> list[Generated]:
        model = self._load()
        config = self._generation_config(stops, sampling)
        shares = self.settings.share_prompts and why_model_cannot_share(language_model(model)) is None
        # Sorting puts questions on the same passage in one batch, where the passage is computed once.
        order = sorted(range(len(encoded)), key=encoded.__getitem__)
        completions = [Generated([], None)] * len(encoded)
        size = self.settings.per_device_eval_batch_size
        with shared_generation(model) if shares else nullcontext():
            for start in range(0, len(order), size):
                indices = order[start : start + size]
                best = _BestLogprobs()
                batch = [torch.tensor(encoded[index], device=model.device) for index in indices]
                ids = pad(batch, padding_value=config.pad_token_id, padding_side="left")
                output = model.generate(
                    input_ids=ids,
                    attention_mask=pad([torch.ones_like(row) for row in batch], padding_value=0, padding_side="left"),
                    generation_config=copy.deepcopy(config),
                    logits_processor=LogitsProcessorList([best] if with_logprobs else []),
                    synced_gpus=False,
                )
                logprobs = torch.stack(best.steps, dim=1).tolist() if with_logprobs else None
                for row, new in enumerate(output[:, ids.size(1) :].tolist()):
                    end = next((n + 1 for n, id_ in enumerate(new) if id_ in config.eos_token_id), len(new))
                    completions[indices[row]] = Generated(new[:end], logprobs and logprobs[row][:end])
        return completions

    def _stop_tokens(self, conversational: bool) -> list[int]:
        tokenizer = self.prompts.tokenizer
        declared = None if self.settings.use_vllm else self._load().generation_config.eos_token_id  # vLLM adds them
        return with_stops(stop_tokens(tokenizer) if conversational else tokenizer.eos_token_id, declared)

    def _generation_config(self, stops: list[int], sampling: Sampling | None) -> Any:
        tokenizer = self.prompts.tokenizer
        # The model's own generation config may carry a repetition penalty, which training does not use.
        return GenerationConfig(
            max_new_tokens=self.settings.max_completion_length,
            **({"do_sample": True, "top_k": 0, **sampling._asdict()} if sampling else {"do_sample": False}),
            num_beams=1,
            repetition_penalty=1.0,
            eos_token_id=stops,
            pad_token_id=stops[0] if tokenizer.pad_token_id is None else tokenizer.pad_token_id,
        )
