"""Have a transformers model call an attention of ours, with no change to the model."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface, DynamicCache, DynamicLayer, PreTrainedConfig, PreTrainedModel
from transformers.cache_utils import DynamicSlidingWindowLayer, LinearAttentionLayer

from .recurrence import can_scan, modeling_of

_CANNOT_SHARE = "This model {}, so its prompts cannot be shared. Set `share_prompts=False`."
# These tell their attention function the window that their masks and caches have. Some others do not.
SLIDING_MODELS = (
    "mistral ministral mixtral qwen2 qwen3 qwen3_moe phi3 gemma3_text gemma4_text gpt_oss olmo3 starcoder2 cohere2 "
    "exaone4"
).split()
# Given text alone, these hand the mask and the positions on to their language model.
WRAPPERS = ("gemma3", "gemma4", "qwen3_5", "qwen3_5_moe")
SINK_MODELS = ("gpt_oss",)  # transformers has no `sdpa` for them, so `eager` is no choice of the user's


class Call(NamedTuple):
    """One layer's attention. The tensors are `(rows, heads, tokens, head_dim)`, and keys may have fewer heads."""

    query: torch.Tensor
    key: torch.Tensor
    value: torch.Tensor
    scale: float
    dropout: float
    window: int | None  # a token sees this many, itself included
    sinks: torch.Tensor | None = None  # for each head, the score of a key that every token sees and whose value is 0


def cache_layers(config: PreTrainedConfig) -> list[Any]:
    """Without the last layers of a model in which they read earlier layers' keys."""
    count = config.num_hidden_layers - (getattr(config, "num_kv_shared_layers", None) or 0)
    return DynamicCache(config=config).layers[:count]


def why_model_cannot_share(model: PreTrainedModel) -> str | None:
    """The reason that a prefix tree would change this model's results, or `None` if it is exact."""
    config = model.config.get_text_config()
    if config is not model.config and model.config.model_type not in WRAPPERS:
        return "the model takes images or audio in a way that we have not tested"
    name = config._attn_implementation
    has_sinks = config.model_type in SINK_MODELS
    if name != ("eager" if has_sinks else "sdpa") and "flash" not in name:
        return f"the model uses `{name}` attention, and sharing needs `sdpa` or flash attention"
    # The cache that transformers would build tells what kinds of layer the model has.
    kinds = set(map(type, cache_layers(config)))
    known: set[type] = {DynamicLayer, DynamicSlidingWindowLayer}
    if can_scan(model):
        known.add(LinearAttentionLayer)
    if kinds - known or "chunked_attention" in (getattr(config, "layer_types", None) or ()):
        return "the model has chunked, recurrent or hybrid layers of a kind that we have not tested"
    if DynamicSlidingWindowLayer in kinds and config.model_type not in SLIDING_MODELS:
        return "the model has a sliding window of a kind that we have not tested"
    if getattr(config, "use_bidirectional_attention", None) not in (None, False, "vision"):
        return "the model is not causal"
    is_usual = (model.is_backend_compatible() or can_scan(model)) and (model._supports_sdpa or has_sinks)
    if not is_usual or getattr(config, "attn_logit_softcapping", None):
        return "the model has an attention of its own"
    ropes = getattr(config, "rope_parameters", None) or {}
    ropes = [rope for rope in ropes.values() if isinstance(rope, dict)] or [ropes]  # one for each kind of layer
    is_relative = all(rope.get("rope_type") not in (None, "dynamic", "longrope") for rope in ropes)
    if not is_relative or getattr(config, "attn_temperature_tuning", False):
        return "the model's position encoding depends on a batch's padding"
    return None


class StandInMask(torch.Tensor):
    """Passed as a model's `attention_mask`, it has `attend` compute each layer's attention.

    transformers hands a 4D mask untouched to the attention function, in a checkpointed layer's second pass too.
    """

    attend: Callable[[Call], torch.Tensor]

    @classmethod
    def of(cls, model: PreTrainedModel, attend: Callable[[Call], torch.Tensor]) -> "StandInMask":
        name = model.config.get_text_config()._attn_implementation
        modeling = modeling_of(model)
        if name == "eager":  # which is in no registry
            if getattr(modeling.eager_attention_forward, "func", None) is not _dispatch:
                modeling.eager_attention_forward = partial(_dispatch, modeling.eager_attention_forward)
        elif getattr(registered := AttentionInterface()[name], "func", None) is not _dispatch:
            AttentionInterface.register(name, partial(_dispatch, registered))
        mask = torch.ones(1, 1, 1, 1, dtype=torch.bool).as_subclass(cls)
        mask.attend = attend
        return mask

    @classmethod
    def __torch_function__(cls, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if func in (torch.Tensor.to, torch.Tensor.__getitem__) and isinstance(args[0], cls):
            return args[0]
        with torch._C.DisableTorchFunctionSubclass():
            result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            raise RuntimeError(_CANNOT_SHARE.format("computes with its attention mask"))
        return result


def _dispatch(
    registered: Callable,
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any = None,
    *args: Any,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    """With any other mask, this is the function that was registered before."""
    if not isinstance(attention_mask, StandInMask):
        return registered(module, query, key, value, attention_mask, *args, **kwargs)
    if args or any(kwargs.get(name) is not None for name in ("softcap", "position_bias", "indices")):
        raise RuntimeError(_CANNOT_SHARE.format("changes its attention scores"))
    scale = kwargs.get("scaling") or query.size(-1) ** -0.5
    dropout = kwargs.get("dropout", 0.0)
    call = Call(query, key, value, scale, dropout, kwargs.get("sliding_window"), kwargs.get("s_aux"))
    return attention_mask.attend(call).transpose(1, 2).contiguous(), None
