"""The unfinished sequences of a round of sampling. A group of them holds its common prefix's keys and values once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import DynamicCache, DynamicLayer, PreTrainedModel

from .caches import GrowingLayer
from .dispatch import Call, StandInMask
from .tree import common_prefix_length, left_padded


def group_prompts(paths: Sequence[np.ndarray], copies: Sequence[int]) -> list[tuple[int, int]]:
    """Sorted prompts as runs, each as its number of prompts and the length of the prefix that it holds once.

    A prompt joins the run before it where that saves memory, given that each of its `copies` holds the rest.
    """
    groups: list[tuple[int, int]] = []
    rows = 0
    for index, (path, count) in enumerate(zip(paths, copies, strict=True)):
        size, shared = groups[-1] if groups else (0, 0)
        common = min(shared, common_prefix_length(paths[index - 1], path))
        if (rows - 1) * (shared - common) + count * (len(path) - common) < len(path):
            groups[-1] = (size + 1, common)
            rows = rows + count
        else:
            groups.append((1, len(path)))
            rows = count
    return groups


def to_device(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """Without waiting for the device."""
    return torch.from_numpy(np.ascontiguousarray(values)).to(device, non_blocking=True)


def layer_read_by(call: Call, cache: DynamicCache) -> int | None:
    """The layer of the cache that a call attends to as it is. That may be an earlier layer than the call's own."""
    for number, layer in enumerate(cache.layers):
        if isinstance(layer, DynamicLayer) and call.key is layer.keys and call.value is layer.values:
            return number
    return None


class Streams:
    """Takes over a one-row cache, in which `slots` are the places of each prompt's tokens."""

    def __init__(
        self, model: PreTrainedModel, cache: DynamicCache, slots: list[np.ndarray], groups: list[tuple[int, int]]
    ) -> None:
        self.model = model
        self.cache = cache
        sizes, lengths = np.array(groups).T
        self.group_of = np.repeat(np.arange(len(groups)), sizes)
        cuts = lengths[self.group_of]
        leaders = sizes.cumsum() - 1
        shared = left_padded([slots[leader][:length] for leader, length in zip(leaders, lengths, strict=True)])
        rest = left_padded([row[cut:] for row, cut in zip(slots, cuts, strict=True)])
        self.groups = len(groups)
        self.is_shared = bool(lengths.any())
        self.shared: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
        for number, layer in enumerate(cache.layers):
            if not isinstance(layer, DynamicLayer):  # a recurrent one, which already has a row for each prompt
                continue
            keys, values = (  # padding borrows the last place, which the mask hides
                [
                    states[0][:, to_device(index, states.device)].transpose(0, 1).contiguous()
                    for index in (shared, rest)
                ]
                for states in (layer.keys, layer.values)
            )
            self.shared[number] = keys[0].float(), values[0]  # in half precision, large scores lose too much
            cache.layers[number] = GrowingLayer(keys[1], values[1])
        positions = [
            left_padded([np.arange(cut) for cut in cuts]),
            left_padded([np.arange(cut, len(row)) for row, cut in zip(slots, cuts, strict=True)]),
        ]
        self.positions = to_device(np.concatenate(positions, axis=1), model.device)  # of each stream's keys, or -1
        self.next_position = to_device(np.array(list(map(len, slots)))[:, None], model.device)
        self.mask = StandInMask.of(model, self._attend)
        self._biases: dict[Any, torch.Tensor] = {}
        self._seat()

    def __len__(self) -> int:
        return len(self.group_of)

    def fork(self, parents: np.ndarray) -> None:
        """Replace the streams by these, in order. One may be named twice, or not at all."""
        index = to_device(parents, self.model.device)
        self.cache.reorder_cache(index)
        self.positions = self.positions[index]
        self.next_position = self.next_position[index]
        self.group_of = self.group_of[parents]
        running = np.unique(self.group_of)
        if 2 * len(running) <= self.groups:  # seldom, since it copies what is left
            for number, (keys, values) in self.shared.items():
                index = to_device(running, keys.device)
                self.shared[number] = keys[index], values[index]
            self.groups = len(running)
            self.group_of = np.searchsorted(running, self.group_of)
        self._seat()

    def feed(self, tokens: torch.Tensor) -> torch.Tensor:
        """Give each stream a token, and get the logits of its next."""
        self.positions = torch.cat([self.positions, self.next_position], dim=1)
        self._biases = {}
        inputs = {"input_ids": tokens[:, None], "position_ids": self.next_position, "attention_mask": self.mask}
        logits = self.model(**inputs, cache=self.cache, use_cache=True).logits[:, -1]
        self.next_position = self.next_position + 1
        return logits

    def _seat(self) -> None:
        """Pad groups to one size for a batched matmul. A seat is a stream's row in the padded batch."""
        groups = self.groups
        width = np.bincount(self.group_of).max()
        seat_of = self.group_of * width + np.arange(len(self)) - np.searchsorted(self.group_of, self.group_of)
        stream_in = np.zeros(groups * width, dtype=np.int64)
        stream_in[seat_of] = np.arange(len(self))
        is_full = len(self) == len(stream_in)
        self._seats = None if is_full else [to_device(index, self.model.device) for index in (stream_in, seat_of)]

    def _times_shared(self, states: torch.Tensor, shared: torch.Tensor) -> torch.Tensor:
        """`(streams, key heads, queries, n)`, each times its group's `(key heads, n, m)`."""
        seated = states if self._seats is None else states[self._seats[0].to(states.device)]
        grouped = seated.unflatten(0, (len(shared), -1)).transpose(1, 2).flatten(2, 3)
        product = (grouped @ shared).unflatten(2, (-1, states.size(2))).transpose(1, 2).flatten(0, 1)
        return product if self._seats is None else product[self._seats[1].to(states.device)]

    def _bias(self, call: Call) -> torch.Tensor:
        if (key := (call.window, call.query.device)) not in self._biases:
            first = (self.next_position - call.window + 1).clamp(min=0) if call.window else 0
            bias = torch.where(self.positions >= first, 0.0, -torch.inf)
            self._biases[key] = bias[:, None, None].to(call.query.device)
        return self._biases[key]

    def _attend(self, call: Call) -> torch.Tensor:
        query = call.query.reshape(len(self), call.key.size(1), -1, call.query.size(-1))  # by key head
        if not self.is_shared and call.sinks is None:
            output = F.scaled_dot_product_attention(
                query, call.key, call.value, self._bias(call).to(query.dtype), call.dropout, scale=call.scale
            )
        else:
            with torch.autocast(query.device.type, enabled=False):  # which would copy the shared states
                output = self._attend_in_parts(query.float() * call.scale, call)
        return output.reshape(len(self), -1, 1, output.size(-1))

    def _attend_in_parts(self, query: torch.Tensor, call: Call) -> torch.Tensor:
        layer = layer_read_by(call, self.cache)
        assert layer is not None
        keys, values = self.shared[layer]
        scores = torch.cat([self._times_shared(query, keys.mT), query @ call.key.float().mT], dim=-1)
        scores = scores + self._bias(call)
        if call.sinks is not None:
            scores = torch.cat([scores, call.sinks.view(*query.shape[1:3], 1).expand(len(self), -1, -1, -1)], dim=-1)
        weights = F.dropout(scores.softmax(dim=-1), call.dropout).to(values.dtype)
        on_shared, on_rest = weights[..., : self.positions.size(1)].split([keys.size(2), call.key.size(2)], dim=-1)
        return self._times_shared(on_shared, values) + on_rest @ call.value
