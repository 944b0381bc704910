"""Run a causal language model on a prefix tree, each token attending to its ancestors alone."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import DynamicCache, DynamicLayer, PreTrainedModel

from .tree import Branch, PrefixTree

# Short branches attend together, up to this many tokens a call.
BLOCK_TOKENS = 256


def why_model_cannot_share(model: PreTrainedModel) -> str | None:
    """The reason that a prefix tree would change this model's results, or `None` if it is exact."""
    config = model.config
    if config.get_text_config() is not config:
        return "the model also takes images or audio"
    if config._attn_implementation != "sdpa":
        return f"the model uses `{config._attn_implementation}` attention, and sharing needs `sdpa`"
    # The cache that transformers would build tells what kinds of layer the model has.
    if any(type(layer) is not DynamicLayer for layer in DynamicCache(config=config).layers):
        return "the model has sliding-window, recurrent or hybrid layers"
    if not model.is_backend_compatible():
        return "the model has an attention of its own"
    rope_type = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    if rope_type in (None, "dynamic", "longrope") or getattr(config, "attn_temperature_tuning", False):
        return "the model's position encoding depends on a batch's padding"
    return None


def tree_inputs(
    tree: PrefixTree, device: torch.device, cached: np.ndarray | None = None
) -> dict[str, torch.Tensor | None]:
    """Arguments for a model's forward pass over the tree, as one row, without the nodes that are marked `cached`."""
    cached = np.zeros(len(tree.tokens), dtype=bool) if cached is None else cached
    # A chain needs no mask if all of it is new, or only its end. transformers reshapes a lone query under a mask.
    is_plain = len(tree.branches) <= 1 and (not cached.any() or cached[:-1].all())
    return {
        "input_ids": torch.as_tensor(tree.tokens[~cached], device=device)[None],
        "position_ids": torch.as_tensor(tree.positions[~cached], device=device)[None],
        "attention_mask": None if is_plain else TreeMask.of(tree, device, cached),
    }


def cache_places(cached: np.ndarray) -> np.ndarray:
    """Where each node's key is after such a pass: the cached nodes come first."""
    return np.where(cached, cached.cumsum(), cached.sum() + (~cached).cumsum()) - 1


def without_cudnn_attention() -> AbstractContextManager:
    """cuDNN builds and keeps a graph for each input shape, and a tree's shapes never repeat."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


@dataclass(frozen=True)
class _Block:
    size: int  # consecutive queries
    keys: torch.Tensor  # the places of what they may see: their first branch's ancestors, then their branches
    visible: torch.Tensor | None  # (size, keys), or None when plain causal attention over the keys will do


class TreeMask(torch.Tensor):
    """A stand-in for a `(1, 1, nodes, nodes)` mask that is never built.

    transformers hands a 4D mask untouched to `scaled_dot_product_attention`, where this class takes over, as
    `torch.nn.attention.bias.CausalBias` does. The model needs no patch, and checkpointed layers get the same mask
    when they are recomputed. Memory grows with the tree's size times its depth, not with the square of its size.
    """

    blocks: list[_Block]

    @classmethod
    def of(cls, tree: PrefixTree, device: torch.device, cached: np.ndarray) -> "TreeMask":
        mask = torch.ones(1, 1, 1, 1, dtype=torch.bool, device=device).as_subclass(cls)
        places = cache_places(cached)
        blocks = [_block(tree, branches, cached, places, device) for branches in _bundle(tree.branches)]
        mask.blocks = [block for block in blocks if block.size]
        return mask

    @classmethod
    def __torch_function__(cls, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if func is F.scaled_dot_product_attention:
            return _attend(*args, **(kwargs or {}))
        if func is torch.Tensor.to and isinstance(args[0], cls):
            return args[0]  # `_attend` moves the blocks
        with torch._C.DisableTorchFunctionSubclass():
            result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            raise RuntimeError(
                "This model computes with its attention mask, so its prompts cannot be shared. "
                "Set `share_prompts=False`."
            )
        return result


def _bundle(branches: list[Branch]) -> Iterator[list[Branch]]:
    bundle: list[Branch] = []
    for branch in branches:
        if bundle and branch.stop - bundle[0].start > BLOCK_TOKENS:
            yield bundle
            bundle = []
        bundle.append(branch)
    yield bundle


def _block(
    tree: PrefixTree, branches: list[Branch], cached: np.ndarray, places: np.ndarray, device: torch.device
) -> _Block:
    # Depth-first order makes the first node's ancestors include every earlier ancestor of the other nodes.
    own = np.arange(branches[0].start, branches[-1].stop)
    nodes, queries = np.concatenate([branches[0].ancestors, own]), own[~cached[own]]
    keys = torch.as_tensor(places[nodes], device=device)
    if len(branches) == 1 and len(nodes) <= 2 * len(queries) and queries[0] == nodes[-len(queries)]:
        return _Block(len(queries), keys, None)
    node, end, query = (torch.as_tensor(a, device=device) for a in (nodes, tree.subtree_ends[nodes], queries[:, None]))
    return _Block(len(queries), keys, (node <= query) & (query < end))


def _gather(states: torch.Tensor, blocks: list[_Block]) -> Iterable[torch.Tensor]:
    """What each block sees of the keys or values."""
    places = [block.keys.to(states.device) for block in blocks]
    sizes = list(map(len, places))
    # Each gather's backward pass fills a gradient for the whole tree, so one serves all blocks if it is small.
    if sum(sizes) <= 2 * states.shape[2]:
        return states.index_select(2, torch.cat(places)).split(sizes, dim=2)
    return (states.index_select(2, nodes) for nodes in places)


def _attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: TreeMask,
    is_causal: bool = False,
    **kwargs: Any,
) -> torch.Tensor:
    """Attention over `(1, heads, nodes, head_dim)` tensors, a block at a time."""
    outputs = []
    queries = query.split([block.size for block in attn_mask.blocks], dim=2)
    seen = (_gather(states, attn_mask.blocks) for states in (key, value))
    with without_cudnn_attention():
        for block, block_query, keys, values in zip(attn_mask.blocks, queries, *seen, strict=True):
            if block.visible is None:
                # A few idle queries for the ancestors buy the mask-free causal kernel.
                padded = F.pad(block_query, (0, 0, len(block.keys) - block.size, 0))
                output = F.scaled_dot_product_attention(padded, keys, values, is_causal=True, **kwargs)
                outputs.append(output[:, :, -block.size :])
            else:
                visible = block.visible.to(key.device)
                outputs.append(F.scaled_dot_product_attention(block_query, keys, values, visible, **kwargs))
    return torch.cat(outputs, dim=2)
