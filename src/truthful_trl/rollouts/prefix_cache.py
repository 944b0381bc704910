"""Keys and values that one round of sampling leaves for the next."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import DynamicCache

from .prefix_tree import PrefixTree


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
        """Move the tree's known nodes, but for the `needed`, into an empty cache in order, and forget the rest.

        Returns:
            For each node, whether the cache now holds it.
        """
        inputs = [tree.tokens[path].tolist() for path in tree.paths]
        joint = PrefixTree.build([*inputs, *self._sequences])
        slot_in_joint, slots = np.full(len(joint.tokens), -1), np.full(len(tree.tokens), -1)
        for path, known in zip(joint.paths[len(inputs) :], self._slots, strict=True):
            slot_in_joint[path] = known
        for path, joint_path in zip(tree.paths, joint.paths, strict=False):
            slots[path] = slot_in_joint[joint_path]
        slots[needed] = -1
        layers, self._sequences, self._slots, self._parts, self._size = self._parts, [], [], [], 0
        for number, parts in enumerate(layers if (slots >= 0).any() else ()):
            keys, values = (torch.cat(runs, dim=1) for runs in zip(*parts, strict=True))
            parts.clear()  # so that only one layer is held twice
            index = torch.as_tensor(slots[slots >= 0], device=keys.device)
            cache.update(keys[None, :, index], values[None, :, index], number)
        return slots >= 0
