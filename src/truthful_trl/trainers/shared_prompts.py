"""A `GRPOTrainer` that computes each prompt once for its whole group, with the same results."""

import logging
import math
from contextlib import nullcontext
from typing import Any

import torch
from trl import GRPOTrainer
from trl.trainer.utils import permute_sequence_dict, split_tensor_dict

from ..rollouts.prefix_cache import PrefixCache
from ..rollouts.sampling import shared_generation, why_sampling_cannot_share
from .sampling import temporarily
from .tree_forward import TreeForward, why_training_cannot_share

logger = logging.getLogger(__name__)

_ROW_NUMBERS = "row_numbers"


class SharedPromptTrainer(GRPOTrainer):
    """Runs generation and every log-prob pass on a prefix tree, and falls back to TRL where that is not exact."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._shares_scoring = self._shares_sampling = self._keeps_groups_together = False
        self._batch_in_order: dict[str, Any] | None = None
        self._loss_mask: torch.Tensor | None = None  # while a loss is computed
        self._prefixes: PrefixCache | None = None  # while a batch is sampled in several rounds
        if not self.args.share_prompts:
            return
        if reason := why_training_cannot_share(self.model, self.args):
            self._say(f"Prompts are not shared, so steps take as long as TRL's: {reason}.")
            return
        if reason := self._why_no_shared_scoring():
            self._say(f"Prompts are not shared in the training passes: {reason}.")
        else:
            self._shares_scoring = True
            reason = self._why_no_regrouping()
            self._keeps_groups_together = reason is None
            if reason and self.args.steps_per_generation > 1:
                self._say(f"Prompts are shared only within TRL's shuffled micro-batches: {reason}.")
        # vLLM and continuous batching cache prefixes themselves.
        if not (self.use_vllm or self.use_transformers_continuous_batching):
            reason = self._why_no_shared_sampling()
            self._shares_sampling = reason is None
            if reason:
                self._say(f"Prompts are not shared in generation: {reason}.")

    def _say(self, message: str) -> None:
        if self.accelerator.is_main_process:
            logger.warning(message)

    def _why_no_shared_scoring(self) -> str | None:
        if self.aux_loss_enabled:
            return "the router's auxiliary loss counts every copy of a prompt"
        if self.use_vllm and self.vllm_generation.return_sampling_mask:
            return "vLLM's sampling mask gives each row its own normalisation"
        return None

    def _why_no_shared_sampling(self) -> str | None:
        if self.is_fsdp_enabled or self._dist.is_zero3 or self.get_tp_size() > 1:
            return "sharded weights need every rank to decode in step"
        return why_sampling_cannot_share(self.generation_config)

    @property
    def _loss_ties_rows(self) -> bool:
        """Whether a row's loss depends on the other rows of its micro-batch."""
        return self.loss_type == "bnpo" or self.top_entropy_quantile < 1.0 or self._entropy_bonus_enabled

    @property
    def _skips_rows(self) -> bool:
        # TRL's logs of the mismatch with vLLM would count a skipped row as a perfect match, or as a ratio of 0.
        logs_mismatch = self.use_vllm and self.vllm_importance_sampling_correction
        return self.args.skip_zero_advantages and not (self.beta or self._loss_ties_rows or logs_mismatch)

    def _why_no_regrouping(self) -> str | None:
        if self._loss_ties_rows:
            return "the loss normalises over each micro-batch"
        fewer, more = sorted((self.args.steps_per_generation, self.args.gradient_accumulation_steps))
        if more % fewer:
            return "optimizer steps do not line up with generation batches"
        return None

    def _generate_single_turn(self, *args: Any, **kwargs: Any) -> Any:
        model = self.accelerator.unwrap_model(self.model)
        with shared_generation(model, self._prefixes) if self._shares_sampling else nullcontext():
            return super()._generate_single_turn(*args, **kwargs)

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        if self._keeps_groups_together and self.model.training:
            batch[_ROW_NUMBERS] = torch.arange(len(inputs))
            # Not a copy, so that what subclasses change in the batch shows here too.
            self._batch_in_order = batch
        return batch

    def _prepare_inputs(self, generation_batch: Any) -> dict[str, Any]:
        """Undo TRL's shuffle within each optimizer step, so that a group's rows meet in one micro-batch."""
        inputs = super()._prepare_inputs(generation_batch)
        if self._batch_in_order is None:
            return inputs
        batch, self._batch_in_order = self._batch_in_order, None
        micro_batches = self.args.steps_per_generation
        optimizer_steps = max(1, micro_batches // self.args.gradient_accumulation_steps)
        shuffled = torch.cat([micro_batch[_ROW_NUMBERS] for micro_batch in self._buffered_inputs])
        order = shuffled.view(optimizer_steps, -1).sort(dim=1).values.flatten()
        self._buffered_inputs: list[dict[str, Any]] = split_tensor_dict(
            permute_sequence_dict(batch, order), micro_batches
        )
        return self._buffered_inputs[self._step % micro_batches]

    def compute_loss(self, model: torch.nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Score only the tokens that the loss can depend on."""
        if not self._shares_scoring:
            return super().compute_loss(model, inputs, *args, **kwargs)
        inputs = dict(inputs)  # a later iteration uses the batch again
        skips = model.training and self._skips_rows
        if skips:
            has_advantage = inputs["advantages"].view(len(inputs["advantages"]), -1).any(dim=1)
            inputs["completion_mask"] = inputs["completion_mask"] * has_advantage[:, None]
        mask = inputs["completion_mask"] * inputs.get("tool_mask", 1)
        if "old_per_token_logps" in inputs:  # an unscored token's ratio could overflow, and infinity times 0 is NaN
            inputs["old_per_token_logps"] = inputs["old_per_token_logps"] * mask
        with temporarily(self, _loss_mask=mask):
            loss = super().compute_loss(model, inputs, *args, **kwargs)
        if skips and not self.accelerator.gather(mask.sum()).any():
            self._metrics["train"]["entropy"][-1] = math.nan  # TRL would log a mean over no tokens as 0
        return loss

    def _get_per_token_logps_and_entropies(self, model: torch.nn.Module, *args: Any, **kwargs: Any) -> Any:
        forward = TreeForward(model, self._loss_mask) if self._shares_scoring else model
        return super()._get_per_token_logps_and_entropies(forward, *args, **kwargs)
