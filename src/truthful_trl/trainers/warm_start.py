"""The supervised warm start, on TRL's `SFTTrainer`."""

from dataclasses import dataclass, field
from typing import Any

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from ..data.canonical import canonical_rows
from ..data.prompts import PromptBuilder, PromptSettings
from ..data.targets import supervised_pairs
from ..errors import InputError, check_range, json_object
from .base_config import prepare_training_arguments
from .policy import resume_adapter, tokenizer_and_config
from .tree_forward import TreeForward, why_training_cannot_share


@dataclass
class WarmStartConfig(PromptSettings, SFTConfig):
    abstention_rate: float = field(
        default=0.3,
        metadata={
            "help": "The share of gold answers, picked at random, replaced by an abstention. Reinforcement learning "
            "needs a model that sometimes abstains. 0 is plain supervised training on the gold answers."
        },
    )
    use_unanswerable: bool = field(
        default=False,
        metadata={"help": "Also train on unanswerable rows, with an abstention as the target, not leave them out."},
    )
    max_completion_length: int = field(
        default=512, metadata={"help": "The room that the default `max_prompt_length` leaves for the answer."}
    )
    max_length: int | None = field(
        default=None, metadata={"help": "Not used, since it would cut off answers: set `max_prompt_length`."}
    )
    chat_template_kwargs: dict | str | None = field(default=None, metadata={"help": "JSON for the chat template."})
    share_prompts: bool = field(
        default=True, metadata={"help": "Compute what a batch's prompts have in common once, where that is exact."}
    )

    def __post_init__(self) -> None:
        prepare_training_arguments(self)
        self.check_prompt_settings()
        self.chat_template_kwargs = json_object("chat_template_kwargs", self.chat_template_kwargs)
        check_range("abstention_rate", self.abstention_rate, at_least=0, at_most=1)
        check_range("max_completion_length", self.max_completion_length, at_least=1)
        if self.max_length is not None and not self.packing:
            raise InputError("`max_length` would cut off answers. Set `max_prompt_length`, which cuts contexts.")
        super().__post_init__()


class WarmStartTrainer(SFTTrainer):
    """Trains on canonical rows, with the prompts that `TruthRLTrainer` and `evaluate` build from the same settings."""

    def __init__(
        self,
        model: str,
        args: WarmStartConfig,
        train_dataset: Dataset,
        eval_dataset: Dataset | None = None,
        **options: Any,
    ) -> None:
        tokenizer, config = tokenizer_and_config(model, None, args)
        template_kwargs = json_object("chat_template_kwargs", args.chat_template_kwargs)
        prompts = PromptBuilder(args, tokenizer, config, args.max_completion_length, template_kwargs)

        def to_pairs(dataset: Dataset) -> Dataset:
            rows = prompts.add_prompts(canonical_rows(dataset))
            boxed = args.answer_format == "boxed"
            pairs = supervised_pairs(rows, args.abstention_rate, args.use_unanswerable, boxed, args.seed)
            return (
                pairs.add_column("chat_template_kwargs", [template_kwargs] * len(pairs)) if template_kwargs else pairs
            )

        options.update(
            train_dataset=to_pairs(train_dataset),
            eval_dataset=None if eval_dataset is None else to_pairs(eval_dataset),
        )
        super().__init__(resume_adapter(model, args, options), args, processing_class=tokenizer, **options)
        # Packed or split sequences, label smoothing and router losses all need the model's own layout.
        plain = not (
            self.padding_free
            or args.packing
            or args.parallelism_config
            or self.label_smoother
            or self.aux_loss_enabled
        )
        self._shares_prompts = args.share_prompts and plain and why_training_cannot_share(self.model, args) is None

    def compute_loss(
        self, model: torch.nn.Module, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        forward = TreeForward(model) if self._shares_prompts and not return_outputs else model
        return super().compute_loss(forward, inputs, return_outputs, **kwargs)
