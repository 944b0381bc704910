"""TRL's fused-head forward pass, run on a prefix tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from accelerate.utils import extract_model_from_parallel
from peft import PeftModel
from transformers import TrainingArguments
from transformers.models.mixtral.modeling_mixtral import load_balancing_loss_func
from trl.trainer.utils import FusedCausalLMOutput

from ..models import language_model
from .attention import tree_inputs
from .dispatch import why_model_cannot_share
from .tree import PrefixTree

_IGNORED = -100


def why_training_cannot_share(model: torch.nn.Module, args: TrainingArguments) -> str | None:
    if args.torch_compile:
        return "`torch_compile` needs shapes that repeat"
    if isinstance(model, PeftModel):
        adapter = model.active_peft_config
        if (
            adapter.is_prompt_learning
            or adapter.is_adaption_prompt
            or getattr(adapter, "alora_invocation_tokens", None)
        ):
            return "the adapter depends on each row's layout"
    return why_model_cannot_share(language_model(model))


@dataclass(frozen=True)
class TreeForward:
    """Stands in for a model in the call `model(input_ids=, attention_mask=, labels=, fused_lm_head=True)`.

    It makes exactly one call to the model, whatever the batch holds, so that sharded ranks stay in step.
    """

    model: torch.nn.Module
    wanted: torch.Tensor | None = None  # for each row's last tokens, whether to score them; the others get 0

    def __call__(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        labels: torch.Tensor,
        support_ids: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> FusedCausalLMOutput:
        if self.wanted is not None:
            labels = labels.masked_fill(F.pad(self.wanted, (labels.size(1) - self.wanted.size(1), 0)) == 0, _IGNORED)
        scored = labels[:, 1:] != _IGNORED  # (rows, length - 1), as the fused head reports
        model = language_model(extract_model_from_parallel(self.model))
        config = model.config.get_text_config()
        routers = list[torch.Tensor]()
        routes = kwargs.get("output_router_logits", getattr(config, "output_router_logits", False))
        ids, real, targets = (rows.cpu().numpy() for rows in (input_ids, attention_mask.bool(), labels))
        tree, predictions = _pack(ids, real, targets, routes)
        # The head sees a node once for each token that follows it, and never sees a prompt's inner tokens.
        distinct, inverse = np.unique(predictions, axis=0, return_inverse=True)
        if support_ids is not None and scored.any():  # vLLM's candidates for one prefix may differ between rows
            distinct = predictions
            inverse = np.arange(len(predictions))
            kwargs["support_ids"] = support_ids[:, 1:][scored][None]
        nodes, next_tokens = torch.as_tensor(distinct.T, device=input_ids.device)

        def select_nodes(module: torch.nn.Module, args: tuple, output: Any) -> None:
            hidden = output.last_hidden_state
            output.last_hidden_state = hidden.index_select(1, nodes.to(hidden.device))
            if routes:  # TRL would count each node once
                routers.extend(output.router_logits or ())
                output.router_logits = ()

        with model.base_model.register_forward_hook(select_nodes):
            outputs = self.model(
                **tree_inputs(tree, model, input_ids.device), shift_labels=next_tokens[None], **kwargs
            )

        device = outputs.log_probs.device
        index = torch.as_tensor(inverse.reshape(-1), device=device)
        scored = scored.to(device)
        unpacked = {
            name: values.new_zeros(scored.shape).masked_scatter(scored, values[0, index])
            for name in ("log_probs", "entropy", "is_top1", "mean_logits", "log_sum_sq_probs")
            if (values := getattr(outputs, name)) is not None
        }
        aux_loss = outputs.aux_loss
        if routers:  # the mask is a weight for each token: here, the number of rows that pass through its node
            copies = torch.as_tensor(np.bincount(np.concatenate(tree.paths)))[None]
            aux_loss = load_balancing_loss_func(
                tuple(routers), routers[0].size(-1), config.num_experts_per_tok, copies
            )
        return FusedCausalLMOutput(**unpacked, label_mask=scored, aux_loss=aux_loss)


def _pack(
    input_ids: np.ndarray, real: np.ndarray, labels: np.ndarray, keeps_all: bool
) -> tuple[PrefixTree, np.ndarray]:
    """The rows' prefix tree, and a `(node, next token)` pair for each scored token, in row-major order.

    Without `keeps_all`, the tree lacks the tokens on which no scored one depends.
    """
    rows = []
    for ids, keep, targets in zip(input_ids, real, labels, strict=True):
        targets = targets[keep][1:]
        if len(places := np.flatnonzero(targets != _IGNORED)) or keeps_all:
            rows.append((ids[keep][: None if keeps_all else places[-1] + 1].tolist(), places, targets[places]))
    if not any(len(places) for _, places, _ in rows):
        # Nothing to score, but the other ranks wait for this one's forward and backward pass.
        tree = PrefixTree.build([ids for ids, _, _ in rows] or [input_ids[0, :1].tolist()])
        return tree, np.zeros((1, 2), dtype=np.int64)
    tree = PrefixTree.build([ids for ids, _, _ in rows])
    pairs = [
        np.stack([path[places], targets], axis=1) for path, (_, places, targets) in zip(tree.paths, rows, strict=True)
    ]
    return tree, np.concatenate(pairs)
