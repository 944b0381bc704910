"""Faster linear layers on an x86 CPU in fp32, where they take most of a step's time. No weight is changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from peft.tuners import lora

# Short answers end before merging would pay.
MERGE_AFTER_TOKENS = 16
# In a smaller layer, the extra calls cost more than they save.
MIN_WIDTH = 128


def _product(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    """PyTorch multiplies fp32 with MKL, which on AMD's processors is slower than its other library, oneDNN."""

    @staticmethod
    def forward(ctx: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        ctx.save_for_backward(inputs if weight.requires_grad else None, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (inputs, weight), (for_inputs, for_weight, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        rows = gradient.reshape(-1, len(weight))
        return (
            _product(gradient, weight.T) if for_inputs else None,
            rows.T @ inputs.reshape(len(rows), -1) if for_weight else None,
            rows.sum(dim=0) if for_bias else None,
        )


def _linear(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    if torch.is_autocast_enabled("cpu") or inputs.dtype != weight.dtype or not inputs.numel():
        return torch.nn.functional.linear(inputs, weight, bias)
    return _Linear.apply(inputs, weight, bias) if torch.is_grad_enabled() else _product(inputs, weight, bias)


def _is_plain(layer: Any) -> bool:
    """Not on a GPU, where merged copies cost scarce memory, nor in half precision, where an update rounds away."""
    if type(layer) is not torch.nn.Linear or type(layer.weight) is not torch.nn.Parameter:
        return False
    is_whole = layer.weight.shape == (layer.out_features, layer.in_features) and not hasattr(layer, "_hf_hook")
    return is_whole and layer.weight.is_cpu and layer.weight.dtype == torch.float32 and _has_onednn()


def _has_onednn() -> bool:
    is_built = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    return is_built and bool(torch.backends.mkldnn.enabled)


@contextmanager
def _replaced(forwards: dict[torch.nn.Module, Callable]) -> Iterator[None]:
    for layer, forward in forwards.items():
        layer.forward = forward
    try:
        yield
    finally:
        for layer in forwards:
            del layer.forward


@contextmanager
def fast_linears(*models: Any) -> Iterator[None]:
    """With activation checkpointing, the backward pass must run inside it too."""
    layers = [layer for model in models if model is not None for layer in filter(_is_plain, model.modules())]
    wide = [layer for layer in layers if min(layer.weight.shape) >= MIN_WIDTH and "forward" not in vars(layer)]
    with _replaced({layer: partial(_linear, layer.weight, layer.bias) for layer in wide}):
        yield


@contextmanager
def merged_adapters(model: Any) -> Iterator[None]:
    """For sampling, where an adapter's small products cost as much as the layer's own."""
    forwards: dict[torch.nn.Module, Callable] = {}
    for layer in filter(_can_merge, model.modules()):
        merged = sum(map(layer.get_delta_weight, layer.active_adapters), layer.weight)
        forwards[layer] = partial(_linear, torch.ops.mkldnn._reorder_linear_weight(merged), layer.bias)
    with _replaced(forwards):
        yield


def _can_merge(layer: Any) -> bool:
    if type(layer) is not lora.Linear or not _is_plain(layer.base_layer) or torch.is_autocast_enabled("cpu"):
        return False
    is_special = layer.disable_adapters or layer.merged or layer.lora_variant or any(layer.lora_bias.values())
    drops = any(module.training for module in layer.lora_dropout.values() if isinstance(module, torch.nn.Dropout))
    is_own = "forward" not in vars(layer) and all(name in layer.lora_A for name in layer.active_adapters)
    return is_own and not (is_special or drops)
