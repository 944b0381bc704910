"""A layer of the decoding cache that adds a token in place."""

from typing import Any

import torch
from transformers import DynamicLayer

# A row is copied once for this many new tokens.
SPARE_TOKENS = 32


class GrowingLayer(DynamicLayer):
    """`DynamicLayer` copies every row's past to add a token, which after a long prompt costs more than attention."""

    def __init__(self, keys: torch.Tensor, values: torch.Tensor) -> None:
        super().__init__()
        self.lazy_initialization(keys, values)
        self._keep(keys, values, keys.shape[2])

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, new = self.get_seq_length(), key_states.shape[2]
        keys, values = self._stores
        if start + new > keys.shape[2]:
            keys, values = (_with_room(past, new + SPARE_TOKENS) for past in (self.keys, self.values))
        keys[:, :, start : start + new], values[:, :, start : start + new] = key_states, value_states
        self._keep(keys, values, start + new)
        return self.keys, self.values

    def reorder_cache(self, beam_idx: torch.Tensor) -> None:
        keys, values = (store.index_select(0, beam_idx.to(store.device)) for store in self._stores)
        self._keep(keys, values, self.get_seq_length())

    def _keep(self, keys: torch.Tensor, values: torch.Tensor, length: int) -> None:
        self._stores = keys, values
        self.keys: torch.Tensor = keys[:, :, :length]
        self.values: torch.Tensor = values[:, :, :length]


def _with_room(store: torch.Tensor, tokens: int) -> torch.Tensor:
    rows, heads, _, width = store.shape
    return torch.cat([store, store.new_zeros(rows, heads, tokens, width)], dim=2)
