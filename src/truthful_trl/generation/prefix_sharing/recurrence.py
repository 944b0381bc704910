"""Gated delta-rule layers over a prefix tree: each branch starts from the state in which its parent ended."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import PreTrainedModel

from .tree import PrefixTree, left_padded

RECURRENT_MODELS = ("qwen3_next", "qwen3_5_text", "qwen3_5_moe_text")
# The two functions with which such a layer mixes tokens. It hands them every keyword that the model was given.
_CONVOLUTION = "causal_conv1d_forward"
_SCAN = "torch_chunk_gated_delta_rule"
_KEYWORD = "tree_scan"
_CHUNK = 64  # the kernels pad a sequence to a multiple of this


def is_recurrent(model: PreTrainedModel) -> bool:
    return model.config.get_text_config().model_type in RECURRENT_MODELS


def can_scan(model: PreTrainedModel) -> bool:
    """On a few devices a kernel from the Hub replaces the whole layer, and would read the tree as one sequence."""
    if not (is_recurrent(model) and all(hasattr(modeling_of(model), name) for name in (_CONVOLUTION, _SCAN))):
        return False
    layers = [layer for layer in model.modules() if type(layer).__name__.endswith("GatedDeltaNet")]
    forwards = (getattr(layer, "_old_forward", layer.forward) for layer in layers)  # under any hook of accelerate's
    return all(getattr(forward, "__func__", None) is type(layers[0]).forward for forward in forwards)


def modeling_of(model: PreTrainedModel) -> Any:
    return sys.modules[type(model.get_decoder()).__module__]


def scan_inputs(tree: PrefixTree, model: PreTrainedModel) -> dict[str, Any]:
    if not is_recurrent(model):
        return {}
    if not can_scan(model):
        raise RuntimeError("A kernel has replaced this model's recurrent layers. Set `share_prompts=False`.")
    modeling = modeling_of(model)
    for name, on_tree in ((_CONVOLUTION, TreeScan.convolve), (_SCAN, TreeScan.scan)):
        if getattr(plain := getattr(modeling, name), "func", None) is not _dispatch:
            setattr(modeling, name, partial(_dispatch, plain, on_tree))
    return {_KEYWORD: TreeScan(tree)}


def _dispatch(plain: Callable, on_tree: Callable, *args: Any, **kwargs: Any) -> Any:
    scan = kwargs.pop(_KEYWORD, None)
    return plain(*args, **kwargs) if scan is None else on_tree(scan, plain, *args, **kwargs)


class TreeScan:
    """It calls the layer's own kernels. Given a cache, it leaves a row of states there for each sequence."""

    def __init__(self, tree: PrefixTree) -> None:
        self.tree = tree
        self.ends = [int(path[-1]) for path in tree.paths]
        forks = 1 + np.flatnonzero(tree.subtree_ends[1:] != tree.subtree_ends[:-1])
        parents = {
            branch.start: int(branch.ancestors[-1]) if len(branch.ancestors) else -1 for branch in tree.branches
        }
        # Chains of one depth and of similar lengths are scanned together. Each is its parent node and its own nodes.
        depths = {-1: 0}
        batches = defaultdict(list)
        for start, stop in pairwise(sorted({0, *forks.tolist(), *(end + 1 for end in self.ends)})):
            parent = parents.get(start, start - 1)
            depths[stop - 1] = depths[parent] + 1
            batches[depths[parent], ((stop - start - 1) // _CHUNK).bit_length()].append(
                (parent, np.arange(start, stop))
            )
        self.batches = [batches[key] for key in sorted(batches)]

    def convolve(
        self, plain: Callable, conv: torch.nn.Conv1d, inputs: torch.Tensor, cache: Any, layer: int, **options: Any
    ) -> torch.Tensor:
        """Each branch is laid out after the ancestors that its first tokens see."""
        size = conv.kernel_size[0]
        padded = F.pad(inputs, (0, 1))  # so that the node -1 is zeros
        if cache is not None:
            last = _last(self.tree.paths, size)
            cache.update_conv_state(padded[0][:, last].transpose(0, 1), layer, conv_kernel_size=size)
        branches = self.tree.branches
        leads = _last([b.ancestors for b in branches], size)
        nodes = [np.arange(b.start, b.stop) for b in branches]
        laid_out = np.concatenate([part for pair in zip(leads, nodes, strict=True) for part in pair])
        places = np.concatenate([run + size * number for number, run in enumerate(nodes, start=1)])
        return plain(conv, padded[:, :, laid_out], None, layer, **options)[:, :, places]

    def scan(
        self, plain: Callable, *tensors: torch.Tensor, g: torch.Tensor, beta: torch.Tensor, **options: Any
    ) -> tuple[torch.Tensor, torch.Tensor | None]:
        states: dict[int, torch.Tensor] = {}  # after each chain's last node
        outputs = []
        order = []
        for batch in self.batches:
            parents, chains = zip(*batch, strict=True)
            nodes = left_padded(chains)
            is_real = torch.as_tensor(nodes >= 0, device=g.device)[..., None]
            output, final = plain(
                *(tensor[0][nodes] for tensor in tensors),
                g=g[0][nodes] * is_real,  # so padding neither decays the state nor writes to it
                beta=beta[0][nodes] * is_real,
                **options
                | {
                    "initial_state": None if parents[0] < 0 else torch.stack([states[node] for node in parents]),
                    "output_final_state": True,
                },
            )
            states.update(zip(nodes[:, -1].tolist(), final.unbind(), strict=True))
            outputs.append(output.flatten(0, 1))
            order.append(nodes.flatten())
        places = np.argsort(np.concatenate(order))[-len(self.tree.tokens) :]
        last = torch.stack([states[end] for end in self.ends]) if options["output_final_state"] else None
        return torch.cat(outputs)[places][None], last


def _last(paths: Sequence[np.ndarray], count: int) -> np.ndarray:
    return left_padded([path[-count:] for path in paths], count)
