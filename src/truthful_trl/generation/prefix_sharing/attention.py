"""Attention over a prefix tree, each token attending to its ancestors alone."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import CausalBias, CausalVariant
from transformers import PreTrainedModel

from .dispatch import Call, StandInMask
from .recurrence import scan_inputs
from .tree import PrefixTree

# A sliding window needs a mask, which is built for this many queries at a time.
WINDOW_QUERIES = 1024
_SINK_WIDTH = 8  # flash kernels take heads whose size is a multiple of this
_CPU_KERNEL_TAKES_FEWER_KEY_HEADS = torch.__version__ >= "2.13"  # as far as we have tested


def tree_inputs(
    tree: PrefixTree, model: PreTrainedModel, device: torch.device, cached: np.ndarray | None = None
) -> dict[str, Any]:
    """Arguments for a model's forward pass over the tree, as one row, without the nodes that are marked `cached`."""
    cached = np.zeros(len(tree.tokens), dtype=bool) if cached is None else cached
    return {
        "input_ids": torch.as_tensor(tree.tokens[~cached], device=device)[None],
        "position_ids": torch.as_tensor(tree.positions[~cached], device=device)[None],
        "attention_mask": StandInMask.of(model, TreeAttention(tree, cached, device)),
        **scan_inputs(tree, model),
    }


def cache_places(cached: np.ndarray) -> np.ndarray:
    """Where each node's key is after such a pass: the cached nodes come first."""
    return np.where(cached, cached.cumsum(), cached.sum() + (~cached).cumsum()) - 1


def without_cudnn_attention() -> AbstractContextManager:
    """cuDNN builds and keeps a graph for each input shape, and a tree's shapes never repeat."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


class _Segment(NamedTuple):
    """A chain of nodes with no fork inside, and the queries of its subtree, which are all that see it."""

    keys: slice
    queries: slice
    is_causal: bool  # whether the first queries are the chain's own


class TreeAttention:
    """It builds no mask and repeats no key heads, except that a sliding window shorter than the tree needs a mask."""

    def __init__(self, tree: PrefixTree, cached: np.ndarray, device: torch.device) -> None:
        self.tree = tree
        self.cached = cached
        self.device = device
        self.places = cache_places(cached)
        self.depth = tree.positions.max() + 1
        self._runs = self._new_runs()
        # Made here, since selective checkpointing allows no new tensor subclass inside a layer.
        shapes = {(size, len(places) + sinks) for size, places in self._runs for sinks in (0, 1)}
        self._lower_right = {shape: _lower_right(*shape) for shape in shapes}

    def __call__(self, call: Call) -> torch.Tensor:
        states = [call.query, call.key, call.value]
        kind = call.query.device.type
        if torch.is_autocast_enabled(kind):  # which does not reach these kernels; RoPE leaves keys in fp32
            states = [state.to(torch.get_autocast_dtype(kind)) for state in states]
        window = call.window if call.window and call.window < self.depth else None
        options = {"scale": call.scale, "dropout_p": call.dropout}
        if call.sinks is not None:
            with without_cudnn_attention():
                output = self._by_branch(_with_sink(states, call.sinks / call.scale), window, True, **options)
            return output[..., :-_SINK_WIDTH]
        fits_cpu_kernel = _CPU_KERNEL_TAKES_FEWER_KEY_HEADS and call.key.size(-1) == call.value.size(-1)
        if kind == "cpu" and fits_cpu_kernel and not (window or call.dropout):
            return _BySegment.apply(*states, self._segments, call.scale)
        with without_cudnn_attention():
            return self._by_branch(states, window, False, **options)

    @cached_property
    def _segments(self) -> list[_Segment]:
        ends = self.tree.subtree_ends
        cached = self.cached
        starts = 1 + np.flatnonzero((ends[1:] != ends[:-1]) | (cached[1:] != cached[:-1]))
        new_before = np.concatenate([[0], (~cached).cumsum()])
        return [
            _Segment(slice(self.places[a], self.places[a] + b - a), slice(first, last), not cached[a])
            for a, b in pairwise([0, *starts, len(ends)])
            if (first := new_before[a]) < (last := new_before[ends[a]])
        ]

    def _new_runs(self) -> list[tuple[int, torch.Tensor]]:
        """For each run of new nodes in a branch, its length, and the places of the keys from the root to its end."""
        runs = []
        for branch in self.tree.branches:
            path = self.places[np.concatenate([branch.ancestors, np.arange(branch.start, branch.stop)])]
            edges = np.flatnonzero(np.diff(~self.cached[branch.start : branch.stop], prepend=False, append=False))
            for start, stop in edges.reshape(-1, 2).tolist():
                runs.append((stop - start, torch.as_tensor(path[: len(branch.ancestors) + stop], device=self.device)))
        return runs

    def _blocks(self, window: int | None) -> Iterator[tuple[int, torch.Tensor]]:
        for size, places in self._runs:
            step = WINDOW_QUERIES if window else size
            for start in range(len(places) - size, len(places), step):
                stop = min(start + step, len(places))
                yield stop - start, places[max(start + 1 - window, 0) if window else 0 : stop]

    def _by_branch(
        self, inputs: list[torch.Tensor], window: int | None, has_sink: bool, **options: Any
    ) -> torch.Tensor:
        """A branch's queries are the last of its path's keys, which is the causal form that flash kernels compute."""
        query, key, value = inputs
        blocks = list(self._blocks(window))
        outputs = []
        for (size, places), queries in zip(blocks, query.split([size for size, _ in blocks], dim=2), strict=True):
            past = len(places) - size
            slides = window is not None and (past > 0 or size > window)
            if window and slides:
                mask = queries.new_ones(size, len(places), dtype=torch.bool).tril(past).triu(past - window + 1)
                mask = F.pad(mask, (int(has_sink), 0), value=True)
            else:
                mask = self._lower_right[size, len(places) + has_sink] if past or has_sink else None
            seen = F.pad(places + 1, (1, 0)) if has_sink else places
            keys, values = (states.index_select(2, seen.to(states.device)) for states in (key, value))
            # On a GPU only the flash kernel takes fewer key heads, and it takes neither fp32 nor a mask.
            if keys.is_cuda and (slides or not _has_flash(keys, values)):
                keys, values = (s.repeat_interleave(query.size(1) // s.size(1), dim=1) for s in (keys, values))
            options |= {"is_causal": mask is None, "enable_gqa": keys.size(1) < query.size(1)}
            outputs.append(F.scaled_dot_product_attention(queries, keys, values, mask, **options))
        return torch.cat(outputs, dim=2)


def _with_sink(states: list[torch.Tensor], sinks: torch.Tensor) -> list[torch.Tensor]:
    """The sink as a first key, so that any kernel computes it. Only that key reads the queries' new dimension."""
    query, key, value = states
    scores = F.pad(sinks.to(query.dtype)[None, :, None, None], (_SINK_WIDTH - 1, 0)).expand(*query.shape[:-1], -1)
    key, value = (F.pad(tensor, (0, _SINK_WIDTH, 1, 0)) for tensor in (key, value))
    key[:, :, 0, -1] = 1
    return [torch.cat([query, scores], dim=-1), key, value]


def _lower_right(queries: int, keys: int) -> CausalBias:
    """As `causal_lower_right`, which allocates an unused tensor of that size on the host."""
    bias = torch.empty(0).as_subclass(CausalBias)
    CausalBias.__init__(bias, CausalVariant.LOWER_RIGHT, queries, keys)
    return bias


def _has_flash(keys: torch.Tensor, values: torch.Tensor) -> bool:
    parameters = torch.backends.cuda.SDPAParams(keys, keys, values, None, 0.0, False, False)
    return torch.backends.cuda.can_use_flash_attention(parameters)


class _BySegment(torch.autograd.Function):
    """PyTorch's CPU flash kernel has no lower-right form. So each segment is a pass, merged by its log-sum-exp.

    Given the merged output and log-sum-exp, the kernel's backward pass gives that segment's share of the gradients.
    """

    @staticmethod
    def forward(
        ctx: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, segments: list[_Segment], scale: float
    ) -> torch.Tensor:
        exact = torch.promote_types(query.dtype, torch.float32)
        output = torch.zeros_like(query, dtype=exact)
        log_sum = torch.full(query.shape[:-1], -torch.inf, dtype=exact)
        for keys, queries, is_causal in segments:
            part, part_log_sum = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
                query[:, :, queries], key[:, :, keys], value[:, :, keys], is_causal=is_causal, scale=scale
            )
            merged = torch.logaddexp(log_sum[:, :, queries], part_log_sum)
            output[:, :, queries].lerp_(part.to(exact), (part_log_sum - merged).exp()[..., None])
            log_sum[:, :, queries] = merged
        output = output.to(query.dtype)
        ctx.save_for_backward(query, key, value, output, log_sum)
        ctx.segments = segments
        ctx.scale = scale
        return output

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        query, key, value, output, log_sum = ctx.saved_tensors
        of_query = torch.zeros_like(query, dtype=log_sum.dtype)
        of_key = torch.zeros_like(key)
        of_value = torch.zeros_like(value)
        for keys, queries, is_causal in ctx.segments:
            part, of_key[:, :, keys], of_value[:, :, keys] = (
                torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward(
                    *(states[:, :, queries] for states in (gradient, query)),
                    *(states[:, :, keys] for states in (key, value)),
                    *(states[:, :, queries] for states in (output, log_sum)),
                    dropout_p=0.0,
                    is_causal=is_causal,
                    scale=ctx.scale,
                )
            )
            of_query[:, :, queries] += part
        return of_query.to(query.dtype), of_key, of_value, None, None
