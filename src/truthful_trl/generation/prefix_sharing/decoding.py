"""A decoding loop for `generate` that runs the model once for each distinct unfinished sequence."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from peft import PeftModel
from transformers import (
    DynamicCache,
    DynamicLayer,
    GenerationConfig,
    LogitsProcessorList,
    PreTrainedModel,
    StoppingCriteriaList,
)
from transformers.generation.configuration_utils import GenerationMode

from ..merged_lora import merged_adapters
from ..models import language_model
from .attention import cache_places, tree_inputs, without_cudnn_attention
from .caches import PrefixCache
from .dispatch import Call, cache_layers
from .recurrence import is_recurrent
from .streams import Streams, group_prompts, layer_read_by, to_device
from .tree import PrefixTree


def why_sampling_cannot_share(config: GenerationConfig) -> str | None:
    """The reason that these generation settings need transformers' own loop, or `None`."""
    if config.get_generation_mode() not in (GenerationMode.SAMPLE, GenerationMode.GREEDY_SEARCH):
        return f"generation uses {config.get_generation_mode().value}"
    if config.cache_implementation not in (None, "dynamic") or config.prefill_chunk_size or config.use_cache is False:
        return "generation uses a cache setting of its own"
    return None


@contextmanager
def shared_generation(model: PreTrainedModel | PeftModel, prefixes: PrefixCache | None = None) -> Iterator[None]:
    """Make `model.generate` use the shared loop, for callers such as TRL that take no `custom_generate`.

    With `prefixes`, a call does not compute again what the call before it did.
    """
    base = language_model(model)
    earlier_generate = vars(base).get("generate")
    # A recurrent state is kept only at a prompt's end, so no round can start from the middle of an earlier one.
    base.generate = partial(base.generate, custom_generate=partial(_decode, None if is_recurrent(base) else prefixes))
    try:
        yield
    finally:
        del base.generate
        if earlier_generate is not None:
            base.generate = earlier_generate


def _decode(
    prefixes: PrefixCache | None,
    model: PreTrainedModel,
    input_ids: torch.Tensor,
    logits_processor: LogitsProcessorList,
    stopping_criteria: StoppingCriteriaList,
    generation_config: GenerationConfig,
    **model_kwargs: Any,
) -> torch.Tensor:
    """Continue left-padded prompts. With the same seed, the tokens are those that transformers' loop draws."""
    prompt_mask = model_kwargs.get("attention_mask")
    if prompt_mask is None:  # `generate` drops a mask with no padding
        prompt_mask = torch.ones_like(input_ids)
    # The model's batch holds one "stream" for each distinct sequence, and `stream_of` maps rows to streams.
    padded = input_ids.masked_fill(prompt_mask == 0, -1).tolist()
    sequences = [[id_ for id_ in row if id_ >= 0] for row in padded]
    prompts = sorted(set(map(tuple, sequences)))
    prompt_of = np.array([bisect_left(prompts, tuple(ids)) for ids in sequences])
    stream_of = prompt_of.copy()
    rows = np.arange(len(sequences))
    device = input_ids.device
    running = torch.ones(len(rows), dtype=torch.bool, device=device)
    streams_on_device = to_device(stream_of, device)
    with without_cudnn_attention(), merged_adapters(model), ExitStack() as stack:
        if getattr(config := model.config.get_text_config(), "output_router_logits", False):
            stack.enter_context(patch.object(config, "output_router_logits", False))  # its loss reads the mask
        logits, streams, prompt_slots = _prefill(model, list(map(list, prompts)), np.bincount(prompt_of), prefixes)
        while True:
            # Every row is processed and drawn for, finished or not: processors may keep state for each row, and
            # the random numbers then line up with those of transformers' loop.
            scores = logits_processor(input_ids, logits.to(device, torch.float32)[streams_on_device])
            if generation_config.do_sample:
                tokens = torch.multinomial(scores.softmax(dim=-1), num_samples=1).squeeze(1)
            else:
                tokens = scores.argmax(dim=-1)
            tokens = tokens.masked_fill(~running, generation_config.pad_token_id)
            input_ids = torch.cat([input_ids, tokens[:, None]], dim=1)
            running &= ~stopping_criteria(input_ids, None)
            drawn = np.array(tokens.masked_fill(~running, -1).tolist())  # a token's only wait for the device
            before = rows
            rows = np.flatnonzero(drawn >= 0)
            if prefixes is not None and prefixes.expects_more:
                ended = {stream_of[row]: row for row in before[~np.isin(stream_of[before], stream_of[rows])]}
                for stream, row in ended.items():  # without the last token, which was never fed to the model
                    prefixes.add_sequence(sequences[row], prompt_slots[prompt_of[row]], streams.cache, stream)
            if len(rows) == 0:
                return input_ids

            for row in rows:
                sequences[row].append(int(drawn[row]))
            pairs, numbers = np.unique(np.stack([stream_of[rows], drawn[rows]]), axis=1, return_inverse=True)
            if not np.array_equal(pairs[0], np.arange(len(streams))):
                streams.fork(pairs[0])
                stream_of[:] = 0
                stream_of[rows] = numbers.reshape(-1)
                streams_on_device = to_device(stream_of.copy(), device)
            logits = streams.feed(to_device(pairs[1], device))


def _prefill(
    model: PreTrainedModel, prompts: list[list[int]], copies: np.ndarray, prefixes: PrefixCache | None
) -> tuple[torch.Tensor, Streams, list[np.ndarray]]:
    """Compute the sorted prompts' common prefixes once.

    Returns:
        Next-token logits, a stream for each prompt, and the slots of each prompt's tokens in `prefixes`.
    """
    tree = PrefixTree.build(prompts)
    cache = DynamicCache()
    cache.layers = [  # a sliding layer would drop what leaves its window
        DynamicLayer() if isinstance(layer, DynamicLayer) else layer
        for layer in cache_layers(model.config.get_text_config())
    ]
    ends = [path[-1] for path in tree.paths]
    cached = np.zeros(len(tree.tokens), dtype=bool) if prefixes is None else prefixes.take(tree, ends, cache)
    places = cache_places(cached)
    inputs = tree_inputs(tree, model, model.device, cached)
    attend = inputs["attention_mask"].attend
    reads_cache = []

    def attend_and_compare(call: Call) -> torch.Tensor:
        reads_cache.append(layer_read_by(call, cache) is not None)
        return attend(call)

    inputs["attention_mask"].attend = attend_and_compare
    last = torch.as_tensor(places[ends] - cached.sum(), device=model.device)
    logits = model(**inputs, cache=cache, use_cache=True, logits_to_keep=last).logits
    slots = [places[path] for path in tree.paths]
    if prefixes is not None and prefixes.expects_more:
        prefixes.start_round(cache)
    groups = group_prompts(tree.paths, copies.tolist())
    # A model that computes with its cache before it attends, as latent attention does, needs each row's whole.
    if not all(reads_cache) or len(groups) == copies.sum():
        groups = [(len(prompts), 0)]
    return logits[0], Streams(model, cache, slots, groups), slots
