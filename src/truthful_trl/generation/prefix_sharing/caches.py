"""The keys and values of shared decoding, within a round of sampling and between rounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache, DynamicLayer

from .tree import PrefixTree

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
        start = self.get_seq_length()
        new = key_states.shape[2]
        keys, values = self._stores
        if start + new > keys.shape[2]:
            keys, values = (_with_room(past, new + SPARE_TOKENS) for past in (self.keys, self.values))
        keys[:, :, start : start + new] = key_states
        values[:, :, start : start + new] = value_states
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


class PrefixCache:
    """Holds the latest round's sequences, each token in a numbered slot. It is valid until the weights change."""

    def __init__(self) -> None:
        self.expects_more = True  # if not, the next round only takes
        self._sequences: list[list[int]] = []
        self._slots: list[np.ndarray] = []  # of each sequence's tokens
        self._parts: list[list[tuple[torch.Tensor, torch.Tensor]]] = []  # for each layer, (heads, slots, dim) runs
        self._size = 0

    def start_round(self, cache: DynamicCache) -> None:
        """Keep a one-row cache of the round's prompts. Its places are the first slots."""
        self._parts = [[(layer.keys[0], layer.values[0])] for layer in cache.layers]
        self._size = cache.get_seq_length()

    def add_sequence(self, ids: list[int], prompt_slots: np.ndarray, cache: DynamicCache, row: int) -> None:
        """Keep a prompt's continuation, which is the end of a cache's row."""
        new = len(ids) - len(prompt_slots)
        self._sequences.append(ids)
        self._slots.append(np.concatenate([prompt_slots, np.arange(self._size, self._size + new)]))
        self._size += new
        for parts, layer in zip(self._parts, cache.layers if new else (), strict=False):
            parts.append((layer.keys[row, :, -new:].clone(), layer.values[row, :, -new:].clone()))

    def take(self, tree: PrefixTree, needed: Sequence[int], cache: DynamicCache) -> np.ndarray:
        """Move the tree's known nodes, except the `needed`, into an empty cache in order, and forget the rest.

        Returns:
            For each node, whether the cache now holds it.
        """
        inputs = [tree.tokens[path].tolist() for path in tree.paths]
        joint = PrefixTree.build([*inputs, *self._sequences])
        slot_in_joint = np.full(len(joint.tokens), -1)
        slots = np.full(len(tree.tokens), -1)
        for path, known in zip(joint.paths[len(inputs) :], self._slots, strict=True):
            slot_in_joint[path] = known
        for path, joint_path in zip(tree.paths, joint.paths, strict=False):
            slots[path] = slot_in_joint[joint_path]
        slots[needed] = -1
        layers = self._parts
        self._sequences = []
        self._slots = []
        self._parts = []
        self._size = 0
        for number, parts in enumerate(layers if (slots >= 0).any() else ()):
            keys, values = (torch.cat(runs, dim=1) for runs in zip(*parts, strict=True))
            parts.clear()  # so that only one layer is held twice
            index = torch.as_tensor(slots[slots >= 0], device=keys.device)
            cache.update(keys[None, :, index], values[None, :, index], number)
        return slots >= 0
