"""The base class of the trainers."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import torch
from accelerate.utils import gather_object
from datasets import Dataset, IterableDataset
from transformers.trainer_utils import EvalLoopOutput
from trl import GRPOConfig, GRPOTrainer

from ..advantages import groups_without_signal
from ..data.canonical import canonical_rows
from ..data.overlap import Overlap, training_data_record
from ..data.prompts import PromptBuilder
from ..data.schemas import schema_of
from ..errors import InputError
from ..evaluation.rates import rates
from ..judges.report import JudgeReport
from ..scores import Scores
from .base_config import TruthfulConfig
from .early_judging import EarlyJudgingMixin
from .monitored import MonitoredTrainer
from .policy import Policy, resume_adapter, tokenizer_and_config
from .publishing import PublishingMixin
from .resuming import RolloutResumingMixin
from .samplers import BalancedRepeatSampler, EpochRepeatSampler
from .sampling import greedy_decoding, temporarily

logger = logging.getLogger(__name__)

Rows: TypeAlias = Dataset | IterableDataset
_REWARD_ARGUMENTS = ("prompts", "completions", "completion_ids")


class TruthfulTrainer(PublishingMixin, RolloutResumingMixin, EarlyJudgingMixin, MonitoredTrainer):
    """`GRPOTrainer` for judged rewards. A method fills in `_build_rewards`.

    A sample for which one of the method's own rewards is `None` leaves its group's baseline and gets no gradient.
    """

    config_class: ClassVar[type[TruthfulConfig]]
    refused_arguments: ClassVar[tuple[str, ...]] = ()  # of `GRPOTrainer`
    _is_trial = False  # a few steps in which the policy does not move

    def _build_rewards(self, args: Any, rows: Rows, opens_reasoning: bool) -> list[Any]:
        """The method's own reward callables, which come before the user's and may have a `weight`.

        After each call, the first holds each sample's `scores` for the evaluation metrics, and its judges' `reports`.
        """
        raise NotImplementedError

    def _canonical_rows(self, dataset: Rows, args: Any, training: bool) -> Rows:
        return canonical_rows(dataset, schema_of(args.method))

    def _balanced_column(self) -> str | None:
        """The column that is to be empty in half of each generation batch."""
        return None

    def _judge_reports(self) -> list[JudgeReport]:
        return self.reward_funcs[0].reports

    def __init__(self, *positional: Any, **named: Any) -> None:
        options = dict(inspect.signature(GRPOTrainer.__init__).bind(self, *positional, **named).arguments)
        del options["self"]
        model = options.pop("model")
        model = str(model) if isinstance(model, Path) else model
        args = options["args"] = self._own_config(options.get("args"), model)

        # Everything that can be refused is, before the weights are loaded.
        if refused := next((name for name in self.refused_arguments if options.get(name)), None):
            raise InputError(f"{type(self).__name__} makes its own rollouts, so it takes no `{refused}`.")
        if options.get("train_dataset") is None:
            raise InputError("`train_dataset` is required.")
        train_rows = self._canonical_rows(options["train_dataset"], args, training=True)
        prompts_per_batch = args.generation_batch_size // args.num_generations
        if isinstance(train_rows, Dataset) and len(train_rows) < prompts_per_batch:
            raise InputError(
                f"The training data has {len(train_rows)} rows, but one generation batch takes {prompts_per_batch}. "
                "Lower `per_device_train_batch_size` or `gradient_accumulation_steps`."
            )
        if args.eval_strategy != "no" and options.get("eval_dataset") is None:
            raise InputError(f"`eval_strategy` is '{args.eval_strategy.value}', but there is no `eval_dataset`.")
        tokenizer, config = tokenizer_and_config(model, options.get("processing_class"), args)
        self._prompts = PromptBuilder(args, tokenizer, config, args.max_completion_length, args.chat_template_kwargs)
        is_text_only = config.get_text_config() is config
        self._reserved_columns = (*_REWARD_ARGUMENTS, *("image", "images") * is_text_only)
        self._training_data = training_data_record(train_rows)
        options["eval_dataset"] = self._evaluation_rows(options.get("eval_dataset"), args, train_rows)
        options["train_dataset"] = train_rows = self._with_prompts(train_rows)
        if options.get("processing_class") is None and is_text_only:
            options["processing_class"] = tokenizer
        opens_reasoning = self._prompts.opens_reasoning(next(iter(train_rows))["prompt"])
        rewards = self._build_rewards(args, train_rows, opens_reasoning)
        self._num_own_rewards = len(rewards)
        weights = _add_rewards(rewards, options, args.reward_weights)

        policy = resume_adapter(model, args, options)
        init_kwargs = args.model_init_kwargs if policy is model else None  # or TRL would say that they were ignored
        with temporarily(args, reward_weights=weights, model_init_kwargs=init_kwargs):
            super().__init__(policy, **options)
        self._eval_scores: list[Scores] = []

    def _own_config(self, args: GRPOConfig | None, model: Policy) -> Any:
        if args is None:
            name = model if isinstance(model, str) else model.name_or_path
            return self.config_class(output_dir=f"{name.rstrip('/').split('/')[-1]}-{self._name}")
        if isinstance(args, self.config_class):
            return args
        if type(args) is not GRPOConfig:
            raise InputError(f"`args` must be a {self.config_class.__name__}; got a {type(args).__name__}.")
        values = {field.name: getattr(args, field.name) for field in fields(args) if field.init}
        # `generation_batch_size` was derived from `steps_per_generation`, and TRL refuses the pair.
        values["generation_batch_size"] = None
        return self.config_class(**values)

    def _evaluation_rows(self, dataset: Any, args: Any, train_rows: Rows | None = None) -> Any:
        if dataset is None or isinstance(dataset, str):
            return dataset
        if isinstance(dataset, dict):
            return {name: self._evaluation_rows(part, args, train_rows) for name, part in dataset.items()}
        rows = self._canonical_rows(dataset, args, training=False)
        if args.process_index == 0 and isinstance(train_rows, Dataset) and isinstance(rows, Dataset):
            Overlap.of(train_rows, rows).warn()
        return self._with_prompts(rows)

    def _with_prompts(self, rows: Rows) -> Rows:
        first = next(iter(rows))
        if reserved := [name for name in self._reserved_columns if name in first]:
            logger.warning(
                f"TRL gives these columns a meaning of its own, so they are left out: {', '.join(reserved)}."
            )
            rows = rows.remove_columns(reserved)
        return self._prompts.add_prompts(rows)

    def _calculate_rewards(self, inputs: list[dict[str, Any]], *args: Any, **kwargs: Any) -> torch.Tensor:
        with _without_trls_missing_reward_warning():
            rewards = super()._calculate_rewards(inputs, *args, **kwargs)  # (samples of all ranks, reward functions)
        self._watch_judges()
        # TRL drops a sample only if all its rewards are missing, and would count the method's as 0.
        rewards[rewards[:, : self._num_own_rewards].isnan().any(dim=1)] = torch.nan
        self._rewards = rewards
        if self.model.training:
            if "context_cut" in inputs[0]:
                for row in inputs:
                    self._log_metric("context_cut", float(row["context_cut"]))
        else:
            scores = self.reward_funcs[0].scores
            # This gather drops the rows that pad the last batch.
            self._eval_scores += self.accelerator.gather_for_metrics(scores, use_gather_object=True)
        return rewards

    def _watch_judges(self) -> None:
        for own_report in self._judge_reports():
            report = JudgeReport.total(gather_object([own_report]), at_once=True)
            self._watch.observe(report, self.model.training)
            for name, value in report.metrics().items():
                self._metrics[self._mode][f"{report.role}/{name}"].append(value)

    @property
    def _mode(self) -> str:
        return "train" if self.model.training else "eval"

    @property
    def _group_size(self) -> int:
        return self.num_generations if self.model.training else self.num_generations_eval

    def _local(self, gathered: Any) -> Any:
        """This rank's part of a value for each sample of all ranks."""
        size = len(gathered) // self.accelerator.num_processes
        return gathered[self.accelerator.process_index * size :][:size]

    def _log_advantages(self, changed: dict[int, float], batch_size: int, share_with_signal: float) -> None:
        """Correct TRL's logs of the latest batch, whose advantages are no longer those that it computed."""
        self._metrics[self._mode]["frac_reward_zero_std"][-1] = 1 - share_with_signal
        self._metrics[self._mode]["groups_with_signal"] = [
            1 - share for share in self._metrics[self._mode]["frac_reward_zero_std"]
        ]
        logged = self._logs["advantages"]
        for index, advantage in changed.items():
            if batch_size - index <= len(logged):
                logged[index - batch_size] = advantage

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        rewards = self._rewards
        unjudged = rewards.isnan().all(dim=1)
        if self.multi_objective_aggregation == "sum_then_normalize":
            totals = (rewards * self.reward_weights.to(rewards.device)).nansum(dim=1)
            rewards = totals.masked_fill(unjudged, torch.nan)[:, None]
        no_signal = groups_without_signal(rewards, self._group_size)
        batch["advantages"] = batch["advantages"].masked_fill(self._local(no_signal), 0.0)
        silent = dict.fromkeys(no_signal.nonzero().flatten().tolist(), 0.0)
        self._log_advantages(silent, len(no_signal), 1 - no_signal.float().mean().item())

        if unjudged.any():
            # A zero advantage is not enough: the KL and entropy terms would still train on the sample.
            batch["completion_mask"] = batch["completion_mask"].masked_fill(self._local(unjudged)[:, None], 0)
            trained = batch["completion_mask"] * batch.get("tool_mask", 1)
            batch["num_items_in_batch"] = self.accelerator.gather(trained.sum()).sum()
        return batch

    def _get_train_sampler(self, dataset: Dataset | None = None) -> EpochRepeatSampler:
        plain = super()._get_train_sampler(dataset)
        if (column := self._balanced_column()) is None:
            return EpochRepeatSampler(plain)
        return BalancedRepeatSampler(plain, list(map(bool, plain.data_source[column])))

    def get_eval_dataloader(self, eval_dataset: Any = None) -> torch.utils.data.DataLoader:
        return super().get_eval_dataloader(self._evaluation_rows(eval_dataset, self.args))

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> EvalLoopOutput:
        """Report what `evaluate` does: greedy answers, pooled over samples where TRL would average over batches."""
        self._eval_scores = []
        with greedy_decoding(self) if self.num_generations_eval == 1 else nullcontext():
            output = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)
        unjudged = sum(not scores for scores in self._eval_scores)
        metrics = {
            **rates(self._eval_scores),
            "unjudged": unjudged,
            "unjudged_share": unjudged / len(self._eval_scores),
        }
        for name, value in metrics.items():
            self._metrics["eval"].pop(name, None)
            output.metrics[f"{metric_key_prefix}_{name}"] = value
        return output


def _add_rewards(own: list[Any], options: dict[str, Any], weights: list[float] | None) -> list[float]:
    """Put the method's rewards before the user's in `options`, and return a weight for each."""
    extra = _as_list(options.get("reward_funcs"))
    options["reward_funcs"] = own + extra
    if options.get("reward_processing_classes") is not None:
        options["reward_processing_classes"] = [None] * len(own) + _as_list(options["reward_processing_classes"])
    weights = [1.0] * len(extra) if weights is None else weights
    if len(weights) == len(own) + len(extra):
        return weights
    if len(weights) != len(extra):
        raise InputError(
            f"`reward_weights` has {len(weights)} entries. Give {len(extra)}, one for each of your `reward_funcs`, or "
            f"{len(own) + len(extra)}, with the method's own first."
        )
    return [getattr(reward, "weight", 1.0) for reward in own] + list(weights)


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


@contextmanager
def _without_trls_missing_reward_warning() -> Iterator[None]:
    """It prints a whole row at every step, where `JudgeWatch` gives the cause once."""

    def keep(record: logging.LogRecord) -> bool:
        return "All reward functions returned None" not in record.getMessage()

    trls_logger = logging.getLogger(GRPOTrainer.__module__)
    trls_logger.addFilter(keep)
    try:
        yield
    finally:
        trls_logger.removeFilter(keep)
