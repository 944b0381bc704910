"""The base class of the methods' trainers. Its methods stand in the order in which a row meets them."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, ClassVar
from unittest.mock import patch

import torch
from accelerate.utils import gather_object
from datasets import Dataset, IterableDataset
from peft import PeftConfig, PeftModel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import Sampler
from transformers import BitsAndBytesConfig, PreTrainedModel, PreTrainedTokenizerBase, ProcessorMixin, TrainerCallback
from transformers.trainer_utils import EvalLoopOutput, PredictionOutput
from trl import GRPOConfig, GRPOTrainer
from trl.trainer.grpo_trainer import EnvironmentFactory, RewardFunc, RolloutFunc
from trl.trainer.utils import RepeatSampler

from ..core.errors import InputError
from ..core.registry import method_spec
from ..core.scores import Scores
from ..data.canonical import canonical_rows
from ..data.leakage import Leakage, count_trained_on
from ..data.logs.rows import without_logged_calls
from ..data.records import Record
from ..data.targets import without_lost_answers
from ..data.transcripts import Transcript
from ..data.wording import split_tools
from ..evaluation.collapse import mean_rates
from ..evaluation.figures import unjudged_bounds
from ..evaluation.rates import rates
from ..generation.alignment import Decoder
from ..generation.rollouts import Rollout
from ..judges import AnswerJudge, KeyPointJudge, RubricJudge, Teacher, Verifier
from ..judges.report import JudgeReport
from ..judges.server.client import is_served
from . import trl_seams
from .advantages import ScoredBatch, log_advantages, trained_tokens
from .alarms import Alarms
from .arguments import add_rewards, as_config, grpo_arguments
from .checkpoints import CheckpointHooks
from .config import TruthfulConfig
from .model_setup import all_training_data, environment_tools, handing_over, prompt_builder, with_saved_wording
from .progress import SamplePrinter, show_compact_progress
from .publishing import refuse_public_logs
from .reward import Grades
from .rows import Rows, check_batch_is_filled, in_known_languages, know_language, with_prompts
from .run_settings import ROLES
from .samplers import Balance, BalancedRepeatSampler, SetSamplerEpoch
from .scoring import Scoring
from .sharing import PromptSharing
from .vllm_setup import check_backend, engine_dtype


class TruthfulTrainer(CheckpointHooks, GRPOTrainer):
    """`GRPOTrainer` for judged rewards. It takes the same arguments, and a judge for each of a method's `roles`.

    A method fills in `_build_rewards`, and may replace `roll_out` and `assign_advantages`. A sample for which one of
    the method's own rewards is `None` leaves its group's baseline and gets no gradient.
    """

    config_class: ClassVar[type[TruthfulConfig]]
    roles: ClassVar[tuple[str, ...]] = ROLES
    main_rates: ClassVar[tuple[str, ...]] = ("reward",)  # on the progress line
    balance: ClassVar[Balance | None] = None
    __signature__: ClassVar[inspect.Signature]
    judge: Any = None
    verifier: Any = None
    teacher: Any = None
    _predictions: list[str] | None = None
    evaluates_trained_rows = False  # whose scores go on no card
    is_preflight = False  # a few steps in which the policy does not move

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Have `help()` show only the judges that a method takes."""
        super().__init_subclass__(**kwargs)
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        refused = set(ROLES) - set(cls.roles)
        cls.__signature__ = inspect.Signature([parameter for parameter in parameters if parameter.name not in refused])

    def __init__(
        self,
        model: str | PreTrainedModel | PeftModel,
        reward_funcs: RewardFunc | list[RewardFunc] | None = None,
        args: TruthfulConfig | GRPOConfig | None = None,
        train_dataset: Dataset | IterableDataset | None = None,
        eval_dataset: Dataset | IterableDataset | dict[str, Dataset | IterableDataset] | None = None,
        processing_class: PreTrainedTokenizerBase | ProcessorMixin | None = None,
        reward_processing_classes: PreTrainedTokenizerBase | list[PreTrainedTokenizerBase] | None = None,
        callbacks: list[TrainerCallback] | None = None,
        optimizers: tuple[Optimizer | None, LRScheduler | None] = (None, None),
        quantization_config: BitsAndBytesConfig | None = None,
        peft_config: PeftConfig | None = None,
        tools: list[Callable] | None = None,
        rollout_func: RolloutFunc | None = None,
        environment_factory: EnvironmentFactory | dict[str, EnvironmentFactory] | None = None,
        *,
        judge: AnswerJudge | RubricJudge | KeyPointJudge | None = None,
        verifier: Verifier | None = None,
        teacher: Teacher | None = None,
    ) -> None:
        options = grpo_arguments(locals())
        self._keep_judges(judge=judge, verifier=verifier, teacher=teacher)
        model = str(model) if isinstance(model, Path) else model
        config = as_config(self.config_class, args, model, self._name)

        # Validate everything before the weights are loaded.
        refuse_public_logs(config)
        self.toolbox = config.toolbox(tools)
        options["tools"] = list(self.toolbox.functions.values()) or None
        rolls_out = type(self).roll_out is not TruthfulTrainer.roll_out
        given = [name for name in ("rollout_func", "tools", "environment_factory") if options[name]]
        self.calls_tools = bool(given)
        if rolls_out and given:
            raise InputError(f"{type(self).__name__} makes its own rollouts, so it takes no `{given[0]}`.")
        if train_dataset is None:
            raise InputError("`train_dataset` is required.")
        rows = self._canonical_rows(train_dataset, config, training=True)
        check_batch_is_filled(rows, config)
        if config.eval_strategy != "no" and eval_dataset is None:
            raise InputError(f"`eval_strategy` is '{config.eval_strategy.value}', but there is no `eval_dataset`.")
        config = options["args"] = with_saved_wording(model, config)
        self.prompts = prompt_builder(model, processing_class, config)
        if self.toolbox or environment_factory:
            self.prompts.offer(self.toolbox, environment_tools(environment_factory))
        self.decoder = Decoder(self.prompts.tokenizer)
        self.training_data = all_training_data(rows, model, config)
        options["eval_dataset"] = self._evaluation_rows(eval_dataset, config, rows)
        rows = with_prompts(rows, self.prompts)
        # A tool may find what the context has lost.
        if method_spec(config.method).data_format.gold_column == "answers" and not self.calls_tools:
            rows = without_lost_answers(rows)
        if processing_class is None and not self.prompts.shows_images(next(iter(rows))):
            options["processing_class"] = self.prompts.tokenizer
        rewards = self._build_rewards(config, rows, self.prompts.opens_reasoning(next(iter(rows))["prompt"]))
        if self._reads_only_english():
            rows = in_known_languages(rows, self._can_judge)
        options["train_dataset"] = rows
        if self.balance and getattr(config, self.balance.setting):
            self.balance.check(rows)
        check_batch_is_filled(rows, config)
        self.num_own_rewards = len(rewards)
        weights = add_rewards(rewards, options, config.reward_weights)

        with (
            handing_over(model, config, options, self.prompts) as policy,
            engine_dtype(policy, config),
            patch.object(config, "reward_weights", weights),
        ):
            super().__init__(**options | {"model": policy})
        self.vllm_window = config.vllm_max_model_length
        if self.use_vllm:
            check_backend(self, rolls_out)

        self.sharing = PromptSharing.plan(self)
        self.alarms = Alarms(config)
        self.num_completions_to_print = 0  # `SamplePrinter` prints TRL's table, with escape sequences made harmless
        if config.compact_logs:
            show_compact_progress(self, (*self.main_rates, "tools/call_frequency", "groups_with_signal"))
        for callback in (self.alarms, SamplePrinter(trl_seams.completion_logs(self)), SetSamplerEpoch()):
            self.add_callback(callback)
        self._eval_scores: list[Scores] = []

    def _keep_judges(self, **given: Any) -> None:
        for role, judge in given.items():
            if judge is None:
                continue
            if role not in self.roles:
                raise TypeError(f"{type(self).__name__} takes no `{role}`.")
            setattr(self, role, judge)

    # Before the first step

    def _canonical_rows(self, dataset: Rows, args: Any, training: bool) -> Rows:
        return without_logged_calls(canonical_rows(dataset, method_spec(args.method).schema))

    def _build_rewards(self, args: Any, rows: Rows, opens_reasoning: bool) -> list[Any]:
        """The method's own `Reward`s, which come before the user's and may have a `weight`. The first one grades."""
        raise NotImplementedError

    def _reads_only_english(self) -> bool:
        return any(getattr(judge, "reads_only_english", False) for judge in (self.judge, self.verifier))

    def _can_judge(self, row: Record) -> bool:
        return know_language(self.judge, self.verifier, row)

    def advice_on_rewards(self) -> list[str]:
        """What `preflight` should say of this method's rewards on the training rows."""
        return []

    def _get_train_sampler(self, dataset: Dataset | None = None) -> Sampler:
        plain = super()._get_train_sampler(dataset)
        if self.balance and getattr(self.args, self.balance.setting):
            return BalancedRepeatSampler(plain, list(map(bool, plain.data_source[self.balance.column])))
        return plain

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        output = super().train(resume_from_checkpoint, *args, **kwargs)
        self.alarms.raise_if_stopped(self)
        return output

    # One step

    def _prepare_inputs(self, generation_batch: Any) -> Record:
        return self.sharing.micro_batch(self, generation_batch)

    def _generate_and_score_completions(self, inputs: list[Record]) -> Record:
        """One step, from a generation batch's rows to what TRL's loss reads. Evaluation takes the same path."""
        rows = self.prepare_rows(inputs)
        batch = Scoring(self, rows, self.roll_out(rows)).run()  # which calls `grade`
        self._record_verdicts(batch)
        tensors = batch.tensors
        if batch.unjudged.any():
            # A zero advantage is not enough: the KL and entropy terms would still train on the sample.
            tensors["completion_mask"] = tensors["completion_mask"].masked_fill(
                batch.local(batch.unjudged)[:, None], 0
            )
            tensors["num_items_in_batch"] = self.accelerator.gather(trained_tokens(tensors).sum()).sum()
        tensors["advantages"] = self.assign_advantages(batch)
        log_advantages(self, batch)
        return tensors

    def prepare_rows(self, rows: list[Record]) -> list[Record]:
        """A method may add columns that its rewards read."""
        return rows

    def roll_out(self, rows: list[Record]) -> list[Rollout] | None:
        """A finished rollout for each row, or `None` to have TRL sample. What lies between its turns are hints."""
        return None

    def _tokenize_prompts(self, prompts: list[Any]) -> Any:
        """TRL shows every prompt the trainer's own tools. A chat log has its own for each conversation."""
        is_processed = isinstance(self.processing_class, ProcessorMixin)
        if self.calls_tools or is_processed and not any(split_tools(prompt)[1] for prompt in prompts):
            return super()._tokenize_prompts(prompts)
        return list(map(self.prompts.encode, prompts)), None

    def grade(self, rows: list[Record], transcripts: list[Transcript]) -> Grades:
        return self.reward_funcs[0].grade(rows, transcripts)

    def _judges_early(self) -> bool:
        """Served judges can be asked while TRL runs its reference and old-policy passes, if it has any."""
        judges = [judge for judge in (self.judge, self.verifier) if judge is not None]
        steps_per_batch = self.args.steps_per_generation * self.num_iterations
        has_passes = self.beta != 0 or self.args.gradient_accumulation_steps % steps_per_batch != 0
        return has_passes and bool(judges) and all(map(is_served, judges))

    def _record_verdicts(self, batch: ScoredBatch) -> None:
        for local_report in batch.grades.reports:
            report = JudgeReport.total(gather_object([local_report]), at_once=True)
            self.alarms.observe(report, self.model.training)
            for name, value in report.metrics().items():
                trl_seams.metrics(self)[f"{report.role}/{name}"].append(value)
        if self.model.training:
            self.log_means(("context_cut", row["context_cut"]) for row in batch.rows if "context_cut" in row)
        else:
            self._keep_for_evaluation(batch)

    def log_means(self, values: Iterable[tuple[str, float]]) -> None:
        """Log each name's mean over all ranks. Every rank calls it together, with any number of values or none."""
        for name, mean in mean_rates(gather_object([{name: value} for name, value in values])).items():
            trl_seams.metrics(self)[name].append(mean)

    def assign_advantages(self, batch: ScoredBatch) -> torch.Tensor:
        """`(rows,)` or `(rows, tokens)`. The default is GRPO's, made exactly 0 in a group with equal rewards."""
        rewards = batch.totals[:, None] if self.multi_objective_aggregation == "sum_then_normalize" else batch.rewards
        return batch.tensors["advantages"].masked_fill(batch.without_signal(rewards), 0.0)

    def compute_loss(self, model: torch.nn.Module, inputs: Record, *args: Any, **kwargs: Any) -> Any:
        if inputs["advantages"].dim() == 2:  # TRL trims each micro-batch's padding, but not that of its advantages
            inputs["advantages"] = inputs["advantages"][:, : inputs["completion_ids"].size(1)]
        plain = super().compute_loss
        return self.sharing.loss(self, lambda kept: plain(model, kept, *args, **kwargs), inputs, model.training)

    # Evaluation

    def get_eval_dataloader(self, eval_dataset: Any = None) -> torch.utils.data.DataLoader:
        return super().get_eval_dataloader(self._evaluation_rows(eval_dataset, self.args))

    def _evaluation_rows(self, dataset: Any, args: Any, train_rows: Rows | None = None) -> Any:
        if dataset is None or isinstance(dataset, str):
            return dataset
        if isinstance(dataset, dict):
            return {name: self._evaluation_rows(part, args, train_rows) for name, part in dataset.items()}
        rows = self._canonical_rows(dataset, args, training=False)
        if args.process_index == 0 and isinstance(train_rows, Dataset) and isinstance(rows, Dataset):
            Leakage.of(train_rows, rows).warn()
        if isinstance(rows, Dataset) and count_trained_on(rows, self.training_data):
            self.evaluates_trained_rows = True
        return with_prompts(rows, self.prompts)

    def evaluation_loop(self, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> EvalLoopOutput:
        """Report what `evaluate` does: greedy answers, pooled over samples where TRL would average over batches."""
        self._eval_scores = []
        with trl_seams.greedy_decoding(self) if self.num_generations_eval == 1 else nullcontext():
            output = super().evaluation_loop(*args, metric_key_prefix=metric_key_prefix, **kwargs)
        unjudged = sum(not scores for scores in self._eval_scores)
        metrics = {
            **rates(self._eval_scores),
            "unjudged": unjudged,
            "unjudged_share": unjudged / len(self._eval_scores),
        }
        main = method_spec(self.args.method).rates[0]
        weights = getattr(self.args, "truthfulness_weights", None)
        if bounds := unjudged_bounds(metrics | {"truthfulness_weights": weights}, main):
            metrics |= {f"{main}_least": bounds[0], f"{main}_most": bounds[1]}
        for name, value in metrics.items():
            trl_seams.metrics(self, "eval").pop(name, None)
            output.metrics[f"{metric_key_prefix}_{name}"] = value
        return output

    def _keep_for_evaluation(self, batch: ScoredBatch) -> None:
        gather = partial(self.accelerator.gather_for_metrics, use_gather_object=True)  # without the rows that pad
        self._eval_scores += gather(list(batch.grades.scores))
        if self._predictions is not None:
            masked = zip(batch.tensors["completion_ids"], batch.tensors["completion_mask"].bool(), strict=True)
            self._predictions += gather([self.decoder.text(ids[mask].tolist()) for ids, mask in masked])

    def predict(
        self, test_dataset: Rows, ignore_keys: Any = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """As `evaluate`, but it logs nothing, and its `predictions` are the completions in the rows' order."""
        completions: list[str] = []
        in_order = partial(RepeatSampler, mini_repeat_count=self.num_generations_eval, shuffle=False)
        with patch.multiple(self, _predictions=completions, _get_eval_sampler=in_order):
            output = super().predict(self._evaluation_rows(test_dataset, self.args), ignore_keys, metric_key_prefix)
        trl_seams.metrics(self, "eval").clear()  # or the next evaluation would log them as its own
        return PredictionOutput(completions, None, output.metrics)


def paper(title: str, arxiv_id: str, key: str, first_author: str) -> dict[str, str]:
    """A trainer's `_paper`, which TRL cites on the model card."""
    entries = [f"title = {{{{{title}}}}}", f"author = {{{first_author} and others}}", f"year = 20{arxiv_id[:2]}"]
    lines = "".join(f"    {entry},\n" for entry in (*entries, f"eprint = {{arXiv:{arxiv_id}}}"))
    return {"title": title, "id": arxiv_id, "citation": f"@article{{{key},\n{lines}}}"}
