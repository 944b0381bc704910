"""Which parts of a step compute a prompt once for its whole group. Each falls back to TRL where that is not exact."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from transformers import ProcessorMixin
from trl import GRPOTrainer

from ..data.records import Record
from ..generation.prefix_sharing.caches import PrefixCache
from ..generation.prefix_sharing.decoding import shared_generation, why_sampling_cannot_share
from ..generation.prefix_sharing.forward import why_training_cannot_share
from . import trl_seams
from .advantages import trained_tokens
from .vllm_setup import log_mismatch

logger = logging.getLogger(__name__)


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
        with trl_seams.scoring_on_tree(trainer, mask) as passes:
            loss = compute(inputs)
        if skips and trainer.use_vllm and trainer.vllm_importance_sampling_correction:
            gaps = inputs.get("old_per_token_logps", passes[0]) - inputs["sampling_per_token_logps"]
            log_mismatch(trainer, gaps, mask, trl_seams.metrics(trainer))
        if skips and not trainer.accelerator.gather(mask.sum()).any():
            trl_seams.metrics(trainer)["entropy"][-1] = math.nan  # TRL would log a mean over no tokens as 0
        return loss


def _why_no_sampling(trainer: GRPOTrainer) -> str | None:
    if trl_seams.is_sharded(trainer):
        return "sharded weights need every rank to decode in step"
    return why_sampling_cannot_share(trainer.generation_config)


def _loss_ties_rows(trainer: GRPOTrainer) -> bool:
    """Whether a row's loss depends on the other rows of its micro-batch."""
    reads_entropy = trainer.top_entropy_quantile < 1.0 or trl_seams.has_entropy_bonus(trainer)
    return trainer.loss_type == "bnpo" or reads_entropy or trainer.aux_loss_enabled


def _why_no_regrouping(trainer: GRPOTrainer) -> str | None:
    if trainer.aux_loss_enabled:
        return "the router's loss is taken over each micro-batch, unless `router_aux_loss_coef` is 0"
    if _loss_ties_rows(trainer):
        return "the loss normalises over each micro-batch"
    fewer, more = sorted((trainer.args.steps_per_generation, trainer.args.gradient_accumulation_steps))
    return "optimizer steps do not line up with generation batches" if more % fewer else None
