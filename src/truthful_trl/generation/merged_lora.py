"""For sampling on a CPU, where an adapter's small products cost as much as the layer's own. No weight is changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from peft.tuners import lora

from .models import is_x86

_TYPICAL_ROWS = 8


@contextmanager
def merged_adapters(model: Any) -> Iterator[None]:
    layers = list(filter(_can_merge, model.modules()))
    head = model.get_output_embeddings()
    try:
        for layer in layers:
            merged = sum(map(layer.get_delta_weight, layer.active_adapters), layer.weight)
            layer.forward = _linear(merged, layer.bias)
        if layers and _is_plain(head) and "forward" not in vars(head):
            layers.append(head)
            head.forward = _linear(head.weight, head.bias)
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)


def _linear(weight: torch.Tensor, bias: torch.Tensor | None) -> Callable[[torch.Tensor], torch.Tensor]:
    """On x86, a product with a few rows spends much of its time rearranging the weight, so that is done once."""
    if not is_x86():
        return partial(torch.nn.functional.linear, weight=weight, bias=bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
    return lambda hidden: torch.ops.mkldnn._linear_pointwise(hidden, packed, bias, "none", [], "")


def _is_plain(layer: Any) -> bool:
    """Not on a GPU, where merged copies cost scarce memory, nor in half precision, where an update rounds away."""
    if type(layer) is not torch.nn.Linear or type(layer.weight) is not torch.nn.Parameter:
        return False
    is_whole = layer.weight.shape == (layer.out_features, layer.in_features) and not hasattr(layer, "_hf_hook")
    return is_whole and layer.weight.is_cpu and layer.weight.dtype == torch.float32


def _can_merge(layer: Any) -> bool:
    if type(layer) is not lora.Linear or not _is_plain(layer.base_layer) or torch.is_autocast_enabled("cpu"):
        return False
    is_special = layer.disable_adapters or layer.merged or layer.lora_variant or any(layer.lora_bias.values())
    dropouts = (module for module in layer.lora_dropout.values() if isinstance(module, torch.nn.Dropout))
    drops = any(dropout.training and dropout.p > 0 for dropout in dropouts)
    is_usual = "forward" not in vars(layer) and all(name in layer.lora_A for name in layer.active_adapters)
    return is_usual and not (is_special or drops)
