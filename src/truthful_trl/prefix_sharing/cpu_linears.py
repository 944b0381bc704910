"""Faster linear layers for sampling on a CPU, where they take most of a token's time. No weight is changed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from peft.tuners import lora

# Short answers end before merging would pay.
MERGE_AFTER_TOKENS = 16
_FEW_ROWS = 32


def _linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    """For a few rows, MKL is up to twice as fast with the weight as the left factor."""
    rows = inputs.reshape(-1, inputs.size(-1))
    if len(rows) > _FEW_ROWS:
        return torch.nn.functional.linear(inputs, weight, bias)
    outputs = (weight @ rows.T).T.contiguous().view(*inputs.shape[:-1], -1)
    return outputs if bias is None else outputs + bias


def _is_plain(layer: Any) -> bool:
    """Not on a GPU, where merged copies cost scarce memory, nor in half precision, where an update rounds away."""
    is_exact = type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32
    return is_exact and not (torch.is_autocast_enabled("cpu") or hasattr(layer, "_hf_hook"))


@contextmanager
def few_row_products(model: Any) -> Iterator[None]:
    with ExitStack() as patches:
        for layer in filter(_is_plain, model.modules()):
            # In a small layer, the extra calls cost more than they save.
            if min(layer.weight.shape) >= 128 and "forward" not in vars(layer):
                patches.enter_context(patch.object(layer, "forward", partial(_linear, layer.weight, layer.bias)))
        yield


@contextmanager
def merged_adapters(model: Any) -> Iterator[None]:
    with ExitStack() as patches:
        for layer in filter(_can_merge, model.modules()):
            merged = sum(map(layer.get_delta_weight, layer.active_adapters), layer.weight)
            patches.enter_context(patch.object(layer, "forward", partial(_linear, merged, layer.bias)))
        yield


def _can_merge(layer: Any) -> bool:
    if type(layer) is not lora.Linear or not _is_plain(layer.base_layer):
        return False
    is_special = layer.disable_adapters or layer.merged or layer.lora_variant or any(layer.lora_bias.values())
    drops = any(module.training for module in layer.lora_dropout.values() if isinstance(module, torch.nn.Dropout))
    return not (is_special or drops) and all(name in layer.lora_A for name in layer.active_adapters)
