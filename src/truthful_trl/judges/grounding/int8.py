"""A linear layer in 8-bit integers, which an x86 processor multiplies twice as fast as floats."""

import torch
from torch import Tensor, nn

from ...generation.models import is_x86

_LARGEST_INPUT = 127
_ZERO = 128  # inputs are unsigned
_LARGEST_WEIGHT = 80  # AVX2 adds products in pairs, in 16 bits, which the whole range would often overflow
_LEAST_SPREAD = 1.0


def has_int8(device: torch.device) -> bool:
    return device.type == "cpu" and is_x86()


class Int8Matrix:
    """Each token is scaled on its own, so that its rounding does not depend on the rest of its batch."""

    def __init__(self, weight: Tensor) -> None:
        self._scales = weight.abs().amax(dim=1) / _LARGEST_WEIGHT
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.contiguous(), None)

    def times(self, hidden: Tensor) -> Tensor:
        scales = hidden.abs().amax(dim=-1, keepdim=True).clamp(min=1e-30) / _LARGEST_INPUT
        rounded = (hidden / scales).add_(_ZERO + 0.5).to(torch.uint8)
        weight = self._packed, self._scales, self._zeros
        as_floats: tuple = 1.0, 0, torch.float32, "none", [], ""
        return torch.ops.onednn.qlinear_pointwise(rounded, 1.0, _ZERO, *weight, None, *as_floats).mul_(scales)


class Int8Linear(nn.Module):
    """A few of DeBERTa's channels dwarf the rest, so inputs are centred and evened out first, as in SmoothQuant."""

    def __init__(self, linear: nn.Linear, typical_inputs: Tensor) -> None:
        super().__init__()
        centre = typical_inputs.mean(dim=0)
        spread = (typical_inputs - centre).abs().amax(dim=0).clamp(min=_LEAST_SPREAD)
        self._factors = (linear.weight.abs().amax(dim=0) / spread).sqrt()
        self._shifts = -centre * self._factors
        self._matrix = Int8Matrix(linear.weight / self._factors)
        self._bias = linear(centre)

    def forward(self, hidden: Tensor) -> Tensor:
        return self._matrix.times(torch.addcmul(self._shifts, hidden, self._factors)).add_(self._bias)
