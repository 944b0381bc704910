"""The supervised warm start, on TRL's `SFTTrainer`."""

import logging
from dataclasses import dataclass, field
from typing import Any

import torch
from datasets import Dataset, concatenate_datasets
from trl import SFTConfig, SFTTrainer

from ..builders.replay import own_answers
from ..builders.traces import teacher_traces
from ..data.canonical import canonical_rows
from ..data.overlap import training_data_record
from ..data.prompts import PromptBuilder, PromptSettings
from ..data.schemas import METHODS, schema_of
from ..data.selection import balanced_subsample
from ..data.targets import (
    Targets,
    answer_targets,
    good_traces,
    knowledge_targets,
    long_answer_targets,
    reasoning_targets,
    span_targets,
    supervised_pairs,
)
from ..errors import InputError, check_choice, check_range, json_object
from ..judges.settings import TeacherSettings
from .base_config import WithoutHubToken, prepare_training_arguments
from .policy import resume_adapter, tokenizer_and_config
from .publishing import PublishingMixin
from .resuming import ResumingMixin
from .tree_forward import TreeForward, why_training_cannot_share

logger = logging.getLogger(__name__)


@dataclass
class WarmStartConfig(WithoutHubToken, TeacherSettings, PromptSettings, SFTConfig):
    method: str = field(
        default="auto",
        metadata={
            "help": "The method to prepare for, whose prompts and output format are used. 'auto' is 'sopo' for span "
            "data, 'rubric' for rubrics, and else 'truthrl'."
        },
    )
    baseline: str | None = field(
        default=None,
        metadata={
            "help": "For truthrl, a supervised baseline in place of the warm start: 'sft' (gold answers), 'r_tuning' "
            "(an abstention where `probe` found no correct sample) or 'rft' (the same, on the model's own samples)."
        },
    )
    min_trace_f1: float = field(
        default=0.8,
        metadata={"help": "For sopo: the least F1 of a trace, from the teacher or a `trace` column, that is kept."},
    )
    balance_classes: bool = field(
        default=False, metadata={"help": "For sopo: keep as many clean responses as ones with spans."}
    )
    abstention_rate: float = field(
        default=0.3,
        metadata={
            "help": "For truthrl: the share of gold answers, picked at random, replaced by an abstention. "
            "Reinforcement learning needs a model that sometimes abstains. 0 trains on the gold answers alone."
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
        check_choice("method", self.method, ("auto", *METHODS))
        if self.baseline is not None:
            check_choice("baseline", self.baseline, ("sft", "r_tuning", "rft"))
        check_range("min_trace_f1", self.min_trace_f1, at_least=0, at_most=1)
        self.check_judge_settings()
        self.chat_template_kwargs = json_object("chat_template_kwargs", self.chat_template_kwargs)
        check_range("abstention_rate", self.abstention_rate, at_least=0, at_most=1)
        check_range("max_completion_length", self.max_completion_length, at_least=1)
        if self.max_length is not None and not self.packing:
            raise InputError("`max_length` would cut off answers. Set `max_prompt_length`, which cuts contexts.")
        super().__post_init__()


class WarmStartTrainer(PublishingMixin, ResumingMixin, SFTTrainer):
    """Trains on canonical rows, with the prompts that the method's trainer builds from the same settings.

    The questions of `replay_dataset` are mixed in, with the starting model's own answers as their targets.
    """

    def __init__(
        self,
        model: str,
        args: WarmStartConfig,
        train_dataset: Dataset,
        eval_dataset: Dataset | None = None,
        replay_dataset: Dataset | None = None,
        **options: Any,
    ) -> None:
        args.method = "truthrl" if args.method == "auto" else args.method
        args.check_prompt_settings()
        if args.method != "sopo" and (args.teacher_base_url or args.balance_classes):
            raise InputError(f"`teacher_base_url` and `balance_classes` are for span data, not for {args.method}.")
        if args.method == "sopo" and replay_dataset is not None:
            raise InputError("Replay is for models that answer questions, not for a detector.")
        if args.method != "truthrl" and args.baseline is not None:
            raise InputError(f"`baseline` is for truthrl, not for {args.method}.")
        tokenizer, config = tokenizer_and_config(model, None, args)
        template_kwargs = json_object("chat_template_kwargs", args.chat_template_kwargs)
        self._prompts = prompts = PromptBuilder(args, tokenizer, config, args.max_completion_length, template_kwargs)

        train_dataset = canonical_rows(train_dataset, schema_of(args.method))
        self._training_data = training_data_record(train_dataset)

        def to_pairs(rows: Dataset, replay: Dataset | None = None) -> Dataset:
            rows = prompts.add_prompts(balanced_subsample(rows, None, "spans") if args.balance_classes else rows)
            pairs = supervised_pairs(rows, *_targets(rows, args))
            if replay is not None:
                rows = prompts.add_prompts(replay)
                replayed = supervised_pairs(rows, own_answers(model, rows, args), "an answer to replay")
                pairs = concatenate_datasets([pairs, replayed])
            return (
                pairs.add_column("chat_template_kwargs", [template_kwargs] * len(pairs)) if template_kwargs else pairs
            )

        options.update(
            train_dataset=to_pairs(train_dataset, replay_dataset),
            eval_dataset=None
            if eval_dataset is None
            else to_pairs(canonical_rows(eval_dataset, schema_of(args.method))),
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


def _targets(rows: Dataset, args: WarmStartConfig) -> tuple[Targets, str]:
    """Each row's target, and what a row without one lacks."""
    if args.method == "rubric":
        return long_answer_targets(rows), "an `answer` or a `reference`"
    if args.method == "sopo":
        if args.teacher_base_url is not None:
            traces = teacher_traces(rows, args.build_teacher_client(), args.judge_max_failure_share)
        elif "trace" in rows.column_names:
            traces = list(rows["trace"])
        else:
            return span_targets(rows), "spans"
        kept = good_traces(rows, traces, args.min_trace_f1)
        logger.warning(f"{len(kept) - kept.count(None)} of {len(rows)} traces reach an F1 of {args.min_trace_f1:g}.")
        return kept, f"a trace with an F1 of {args.min_trace_f1:g} or more"
    if args.method == "faithrl":
        answers = answer_targets(rows, 0.0, args.use_unanswerable, args.answer_format != "plain", args.seed)
        return reasoning_targets(rows, answers), "a gold answer"
    boxed = args.answer_format == "boxed"
    if args.baseline == "sft":
        return answer_targets(rows, 0.0, True, boxed, args.seed), "a gold answer"
    if args.baseline is not None:
        return knowledge_targets(rows, args.baseline == "rft", boxed), "a mark"
    return answer_targets(rows, args.abstention_rate, args.use_unanswerable, boxed, args.seed), "a gold answer"
