"""A decoding loop for `generate` that runs the model once for each distinct unfinished sequence."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from peft import PeftModel
from transformers import DynamicCache, GenerationConfig, LogitsProcessorList, PreTrainedModel, StoppingCriteriaList
from transformers.generation.configuration_utils import GenerationMode

from ..models import language_model
from .attention import cache_places, tree_inputs, without_cudnn_attention
from .caches import GrowingLayer, PrefixCache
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
    own_generate = vars(base).get("generate")
    base.generate = partial(base.generate, custom_generate=partial(_decode, prefixes))
    try:
        yield
    finally:
        del base.generate
        if own_generate is not None:
            base.generate = own_generate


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
    # The model's batch holds one "stream" for each distinct sequence: `stream_of` maps rows to streams, and
    # `leaders` names one row for each stream.
    stream_of, leaders = _distinct_rows(input_ids.masked_fill(prompt_mask == 0, -1))
    mask = prompt_mask[leaders]
    running = torch.ones(len(input_ids), dtype=torch.bool, device=input_ids.device)
    with without_cudnn_attention():
        logits, cache, prompt_slots = _prefill(model, input_ids[leaders], mask, prefixes)
        prompt_of = stream_of
        while True:
            # Every row is processed and drawn for, finished or not: processors may keep state for each row, and
            # the random numbers then line up with those of transformers' loop.
            scores = logits_processor(input_ids, logits.to(input_ids.device, torch.float32)[stream_of])
            if generation_config.do_sample:
                tokens = torch.multinomial(scores.softmax(dim=-1), num_samples=1).squeeze(1)
            else:
                tokens = scores.argmax(dim=-1)
            tokens = tokens.masked_fill(~running, generation_config.pad_token_id)
            input_ids = torch.cat([input_ids, tokens[:, None]], dim=1)
            running &= ~stopping_criteria(input_ids, None)
            rows = running.nonzero().squeeze(1)
            if prefixes is not None and prefixes.expects_more:
                ended = torch.ones_like(leaders, dtype=torch.bool).index_fill_(0, stream_of[rows], False)
                for stream in ended.nonzero().flatten().tolist():
                    row = leaders[stream]
                    # The last token was drawn, and never fed to the model.
                    ids = input_ids[row, :-1][mask[stream].bool()].tolist()
                    prefixes.add_sequence(ids, prompt_slots[prompt_of[row]], cache, stream)
            if len(rows) == 0:
                return input_ids

            streams, first_rows = _distinct_rows(torch.stack([stream_of[rows], tokens[rows]], dim=1))
            leaders = rows[first_rows]
            parents = stream_of[leaders]
            stream_of = torch.zeros_like(stream_of).index_put_((rows,), streams)
            if not torch.equal(parents, torch.arange(len(mask), device=parents.device)):
                cache.reorder_cache(parents)
            mask = F.pad(mask[parents], (0, 1), value=1)
            logits = model(
                input_ids=tokens[leaders, None],
                attention_mask=mask,
                position_ids=mask.sum(dim=1, keepdim=True) - 1,
                cache=cache,
                use_cache=True,
            ).logits[:, -1]


def _distinct_rows(matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's number among the distinct rows, and the first row to have each number."""
    distinct, numbers = torch.unique(matrix, dim=0, return_inverse=True)
    rows = torch.arange(len(matrix), device=matrix.device)
    return numbers, rows.new_zeros(len(distinct)).scatter_reduce_(0, numbers, rows, "amin", include_self=False)


def _prefill(
    model: PreTrainedModel, input_ids: torch.Tensor, mask: torch.Tensor, prefixes: PrefixCache | None
) -> tuple[torch.Tensor, DynamicCache, list[np.ndarray]]:
    """Compute the prompts' common prefixes once.

    Returns:
        Next-token logits, a left-padded cache, and the slots of each prompt's tokens in `prefixes`.
    """
    prompts = [ids[real].tolist() for ids, real in zip(input_ids.cpu(), mask.bool().cpu(), strict=True)]
    tree, cache = PrefixTree.build(prompts), DynamicCache(config=model.config)
    ends = [path[-1] for path in tree.paths]
    cached = np.zeros(len(tree.tokens), dtype=bool) if prefixes is None else prefixes.take(tree, ends, cache)
    places = cache_places(cached)
    last = torch.as_tensor(places[ends] - cached.sum(), device=input_ids.device)
    logits = model(**tree_inputs(tree, model.device, cached), cache=cache, use_cache=True, logits_to_keep=last).logits
    slots = [places[path] for path in tree.paths]
    if prefixes is not None and prefixes.expects_more:
        prefixes.start_round(cache)
    padded = torch.zeros_like(input_ids)  # padding borrows the first place, which the mask hides
    padded[mask.bool()] = torch.as_tensor(np.concatenate(slots), device=padded.device)
    for number, layer in enumerate(cache.layers):
        index = padded.to(layer.keys.device)
        keys, values = (states[0][:, index].transpose(0, 1) for states in (layer.keys, layer.values))
        cache.layers[number] = GrowingLayer(keys, values)
    return logits[0], cache, slots
