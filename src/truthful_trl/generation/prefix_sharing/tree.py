"""Token sequences merged so that each distinct prefix appears once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Branch:
    """The nodes `start..stop` that one sequence adds, each the child of the one before."""

    start: int
    stop: int
    ancestors: np.ndarray  # the nodes from the root down to the parent of `start`


@dataclass(frozen=True)
class PrefixTree:
    """A trie, flattened depth first: node `k` is an ancestor of `q` (or `q`) when `k <= q < subtree_ends[k]`."""

    tokens: np.ndarray  # (nodes,)
    positions: np.ndarray  # (nodes,) each token's position in its sequences
    subtree_ends: np.ndarray  # (nodes,)
    paths: list[np.ndarray]  # for each input sequence, the node of each of its tokens
    branches: list[Branch]

    @classmethod
    def build(cls, sequences: Sequence[list[int]]) -> "PrefixTree":
        capacity = sum(map(len, sequences))
        tokens, positions, subtree_ends = np.empty((3, capacity), dtype=np.int64)
        path = np.empty(0, dtype=np.int64)
        paths = [path] * len(sequences)
        branches = []
        size = 0
        # In sorted order, a sequence shares its longest known prefix with the sequence just before it.
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            sequence = np.asarray(sequences[index], dtype=np.int64)
            shared = common_prefix_length(tokens[path], sequence)
            start = size
            size = size + len(sequence) - shared
            tokens[start:size] = sequence[shared:]
            positions[start:size] = np.arange(shared, len(sequence))
            if size > start:
                branches.append(Branch(start, size, path[:shared]))
            paths[index] = path = np.concatenate([path[:shared], np.arange(start, size)])
            subtree_ends[path] = size
        return cls(tokens[:size], positions[:size], subtree_ends[:size], paths, branches)


def common_prefix_length(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def left_padded(rows: Sequence[np.ndarray], width: int | None = None) -> np.ndarray:
    """With -1."""
    width = max(map(len, rows)) if width is None else width
    return np.stack([np.pad(row, (width - len(row), 0), constant_values=-1) for row in rows])
