"""Have a transformers model call an attention of ours, with no change to the model."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface, DynamicCache, DynamicLayer, PreTrainedModel
from transformers.cache_utils import DynamicSlidingWindowLayer

_CANNOT_SHARE = "This model {}, so its prompts cannot be shared. Set `share_prompts=False`."
# These tell their attention function the window that their masks and caches have. Some others do not.
SLIDING_MODELS = (
    "mistral ministral mixtral qwen2 qwen3 qwen3_moe phi3 gemma3_text olmo3 starcoder2 cohere2 exaone4".split()
)


class Call(NamedTuple):
    """One layer's attention. The tensors are `(rows, heads, tokens, head_dim)`, and keys may have fewer heads."""

    layer: int | None
    query: torch.Tensor
    key: torch.Tensor
    value: torch.Tensor
    scale: float
    dropout: float
    window: int | None  # a token sees this many, itself included


def why_model_cannot_share(model: PreTrainedModel) -> str | None:
    """The reason that a prefix tree would change this model's results, or `None` if it is exact."""
    config = model.config
    if config.get_text_config() is not config:
        return "the model also takes images or audio"
    if config._attn_implementation != "sdpa" and "flash" not in config._attn_implementation:
        return f"the model uses `{config._attn_implementation}` attention, and sharing needs `sdpa` or flash attention"
    # The cache that transformers would build tells what kinds of layer the model has.
    kinds = {type(layer) for layer in DynamicCache(config=config).layers}
    if kinds - {DynamicLayer, DynamicSlidingWindowLayer} or "chunked_attention" in (
        getattr(config, "layer_types", None) or ()
    ):
        return "the model has chunked, recurrent or hybrid layers"
    if DynamicSlidingWindowLayer in kinds and config.model_type not in SLIDING_MODELS:
        return "the model has a sliding window of a kind that we have not tested"
    if getattr(config, "use_bidirectional_attention", False):
        return "the model is not causal"
    if not (model.is_backend_compatible() and model._supports_sdpa) or getattr(config, "attn_logit_softcapping", None):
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
        name = model.config._attn_implementation
        if getattr(registered := AttentionInterface()[name], "func", None) is not _dispatch:
            AttentionInterface.register(name, partial(_dispatch, registered))
        mask = torch.ones(1, 1, 1, 1, dtype=torch.bool).as_subclass(cls)
        mask.attend = attend
        return mask

    @classmethod
    def __torch_function__(cls, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if func is torch.Tensor.to and isinstance(args[0], cls):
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
    if args or any(kwargs.get(name) is not None for name in ("softcap", "s_aux", "position_bias", "indices")):
        raise RuntimeError(_CANNOT_SHARE.format("changes its attention scores"))
    scale, dropout = kwargs.get("scaling") or query.size(-1) ** -0.5, kwargs.get("dropout", 0.0)
    call = Call(getattr(module, "layer_idx", None), query, key, value, scale, dropout, kwargs.get("sliding_window"))
    return attention_mask.attend(call).transpose(1, 2).contiguous(), None
