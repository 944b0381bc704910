"""Which parts of a step compute a prompt once for its whole group. Each falls back to TRL where that is not exact."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from transformers import ProcessorMixin
from trl import GRPOTrainer
from trl.trainer.utils import permute_sequence_dict, split_tensor_dict

from ..data.records import Record
from ..generation.prefix_sharing.caches import PrefixCache
from ..generation.prefix_sharing.decoding import shared_generation, why_sampling_cannot_share
from ..generation.prefix_sharing.forward import TreeForward, why_training_cannot_share
from . import trl_seams
from .advantages import trained_tokens
from .vllm_setup import log_mismatch

logger = logging.getLogger(__name__)

_ROW_NUMBERS = "row_numbers"


@dataclass
class PromptSharing:
    sampling: bool = False
    scoring: bool = False  # in the training, reference and old-policy passes
    keeps_groups: bool = False  # in one micro-batch
    skips_rows: bool = False  # that have no advantage

    @classmethod
    def plan(cls, trainer: GRPOTrainer) -> "PromptSharing":
        args = trainer.args

        def allowed(reason: str | None, consequence: str, matters: bool = True) -> bool:
            if reason and matters and trainer.accelerator.is_main_process:
                logger.warning(f"Prompts are {consequence}: {reason}.")
            return reason is None

        slow = "not shared, so steps take as long as TRL's"
        reads_images = "the prompts may hold images" if isinstance(trainer.processing_class, ProcessorMixin) else None
        if not (args.share_prompts and allowed(reads_images or why_training_cannot_share(trainer.model, args), slow)):
            return cls()
        keeps_groups = allowed(
            _why_no_regrouping(trainer),
            "shared only within TRL's shuffled micro-batches",
            args.steps_per_generation > 1,
        )
        # vLLM and continuous batching cache prefixes themselves.
        caches = trainer.use_vllm or trainer.use_transformers_continuous_batching
        sampling = not caches and allowed(_why_no_sampling(trainer), "not shared in generation")
        skips_rows = args.skip_zero_advantages and not (trainer.beta or _loss_ties_rows(trainer))
        return cls(sampling, True, keeps_groups, skips_rows)

    @contextmanager
    def in_sampling(self, trainer: GRPOTrainer, prefixes: PrefixCache | None = None) -> Iterator[None]:
        model = trainer.accelerator.unwrap_model(trainer.model)
        with shared_generation(model, prefixes) if self.sampling else nullcontext():
            yield

    def micro_batch(self, trainer: GRPOTrainer, rows: Any) -> Record:
        """TRL's next one, with its shuffle undone within each optimizer step, so that a group's rows meet."""
        if not (self.keeps_groups and trainer.model.training):
            return GRPOTrainer._prepare_inputs(trainer, rows)
        step = trainer._generate_and_score_completions
        batch = {}

        def numbered_step(rows: list[Record]) -> Record:
            batch.update(step(rows) | {_ROW_NUMBERS: torch.arange(len(rows))})
            return batch

        with patch.object(trainer, "_generate_and_score_completions", numbered_step):
            GRPOTrainer._prepare_inputs(trainer, rows)
        micro_batches = trainer.args.steps_per_generation
        if batch:  # else TRL went on with the batch that it had
            optimizer_steps = max(1, micro_batches // trainer.args.gradient_accumulation_steps)
            shuffled = torch.cat([micro_batch[_ROW_NUMBERS] for micro_batch in trainer._buffered_inputs])
            order = shuffled.view(optimizer_steps, -1).sort(dim=1).values.flatten()
            trainer._buffered_inputs = split_tensor_dict(permute_sequence_dict(batch, order), micro_batches)
        return trainer._buffered_inputs[trainer._step % micro_batches]

    def loss(self, trainer: GRPOTrainer, compute: Callable[[Record], Any], inputs: Record, training: bool) -> Any:
        """`compute(inputs)`, scoring only the tokens that the loss can depend on."""
        if not self.scoring:
            return compute(inputs)
        inputs = dict(inputs)  # a later iteration uses the batch again
        if skips := training and self.skips_rows:
            has_advantage = inputs["advantages"].view(len(inputs["advantages"]), -1).any(dim=1)
            inputs["completion_mask"] = inputs["completion_mask"] * has_advantage[:, None]
        mask = trained_tokens(inputs)
        if "old_per_token_logps" in inputs:  # an unscored token's ratio could overflow, and infinity times 0 is NaN
            inputs["old_per_token_logps"] = inputs["old_per_token_logps"] * mask
        with scoring_on_tree(trainer, mask) as passes:
            loss = compute(inputs)
        if skips and trainer.use_vllm and trainer.vllm_importance_sampling_correction:
            gaps = inputs.get("old_per_token_logps", passes[0]) - inputs["sampling_per_token_logps"]
            log_mismatch(trainer, gaps, mask, trl_seams.metrics(trainer))
        if skips and not trainer.accelerator.gather(mask.sum()).any():
            trl_seams.metrics(trainer)["entropy"][-1] = math.nan  # TRL would log a mean over no tokens as 0
        return loss


@contextmanager
def scoring_on_tree(trainer: GRPOTrainer, wanted: torch.Tensor | None = None) -> Iterator[list[torch.Tensor]]:
    """Run TRL's log-prob passes on a prefix tree, where the trainer shares prompts. Yields each pass's log-probs."""
    plain = trainer._get_per_token_logps_and_entropies
    passes = []

    def on_tree(model: torch.nn.Module, *args: Any, **kwargs: Any) -> Any:
        result = plain(TreeForward(model, wanted) if trainer.sharing.scoring else model, *args, **kwargs)
        passes.append(result[0].detach())
        return result

    with patch.object(trainer, "_get_per_token_logps_and_entropies", on_tree):
        yield passes


def _why_no_sampling(trainer: GRPOTrainer) -> str | None:
    if trainer.is_fsdp_enabled or trainer._dist.is_zero3 or trainer.get_tp_size() > 1:
        return "sharded weights need every rank to decode in step"
    return why_sampling_cannot_share(trainer.generation_config)


def _loss_ties_rows(trainer: GRPOTrainer) -> bool:
    """Whether a row's loss depends on the other rows of its micro-batch."""
    reads_entropy = trainer.top_entropy_quantile < 1.0 or trainer._entropy_bonus_enabled
    return trainer.loss_type == "bnpo" or reads_entropy or trainer.aux_loss_enabled


def _why_no_regrouping(trainer: GRPOTrainer) -> str | None:
    if trainer.aux_loss_enabled:
        return "the router's loss is taken over each micro-batch, unless `router_aux_loss_coef` is 0"
    if _loss_ties_rows(trainer):
        return "the loss normalises over each micro-batch"
    fewer, more = sorted((trainer.args.steps_per_generation, trainer.args.gradient_accumulation_steps))
    return "optimizer steps do not line up with generation batches" if more % fewer else None
