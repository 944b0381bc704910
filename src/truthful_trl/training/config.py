"""The settings that every method shares."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import TrainingArguments
from trl import GRPOConfig

from ..core.errors import InputError
from ..core.settings import check_choice, check_range, setting
from ..evaluation.collapse import PATIENCE
from ..evaluation.figures import lower_is_better
from ..generation.prompt_settings import PromptSettings
from ..generation.tools import ToolSettings
from ..judges.server.outage import WAIT
from ..judges.settings import JudgeSettings

DTYPE_OF_MIXED_PRECISION = {"bf16": "bfloat16", "fp16": "float16"}
# TRL looks at these only in the middle of the first step.
_CHOICES = {
    "loss_type": ("grpo", "dapo", "dr_grpo", "bnpo", "cispo", "sapo", "luspo", "vespo"),
    "scale_rewards": ("group", "batch", "none"),
    "importance_sampling_level": ("token", "sequence"),
    "multi_objective_aggregation": ("sum_then_normalize", "normalize_then_sum"),
    "vllm_mode": ("colocate", "server"),
    "vllm_importance_sampling_mode": ("token_truncate", "token_mask", "sequence_truncate", "sequence_mask"),
}
_UNSEEN_BY_THE_TRAINER = (
    "temperature top_p top_k min_p repetition_penalty presence_penalty frequency_penalty logit_bias".split()
)


def prepare_training_arguments(args: TrainingArguments) -> None:
    """Fall back to the CPU where there is no accelerator, and refuse numbers that no trainer can use."""
    if not torch.accelerator.is_available():
        args.use_cpu = True
    if args.use_cpu and args.bf16 is None:
        args.bf16 = False  # most CPUs emulate it, several times slower than fp32
    if args.hub_private_repo is None:  # as in a config of TRL's
        args.hub_private_repo = True
    if getattr(args, "trackio_static_space_id", False) is None:
        args.trackio_static_space_id = False  # or a push would also publish the logs, completions included
    for name in ("per_device_train_batch_size", "per_device_eval_batch_size", "gradient_accumulation_steps"):
        check_range(name, getattr(args, name), at_least=1)
    check_range("learning_rate", args.learning_rate, at_least=0)
    check_range("weight_decay", args.weight_decay, at_least=0)
    check_range("seed", args.seed, at_least=0, below=2**32)
    if args.max_steps <= 0:
        check_range("num_train_epochs", args.num_train_epochs, above=0)
        if args.max_steps != -1:
            raise InputError(f"`max_steps` must be at least 1, or -1 to train by epochs; got {args.max_steps}.")


@dataclass
class HubSettings:
    """Keeps a run private: what it pushes, and the token in its pickled `training_args.bin`."""

    hub_private_repo: bool | None = setting(True, "Upload only to private places; false makes new ones public.")
    hub_include_prompt: bool = setting(False, "Also push your system prompt, prompt template and template options.")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "hub_token": None}


@dataclass
class TruthfulConfig(HubSettings, ToolSettings, JudgeSettings, PromptSettings, GRPOConfig):
    """The settings that every method adds to [`~trl.GRPOConfig`]. All are checked before any model is loaded."""

    share_prompts: bool = setting(
        True, "Compute each prompt once for its whole group, wherever that gives the same results."
    )
    skip_zero_advantages: bool = setting(
        True, "Leave rows with no gradient out of the training pass, and so out of the logged entropy."
    )
    on_collapse: str = setting(
        "warn",
        "On a collapse, such as always abstaining: 'warn', 'stop' with a checkpoint, or 'ignore'.",
        choices=("warn", "stop", "ignore"),
    )
    collapse_patience: int = setting(PATIENCE, "The steps over which a collapse must show.", at_least=1)
    compact_logs: bool = setting(True, "Print the method's main rates, not every log. Trackers get them all.")
    show_samples_steps: int = setting(
        10, "Print two completions with their verdicts every this many steps; 0 for never.", at_least=0
    )
    vllm_importance_sampling_mode: str = setting(
        "token_truncate",
        "How the mismatch with vLLM is corrected. TRL's 'sequence_mask' shrinks long completions' gradients.",
    )
    logging_steps: float = setting(1, "Log every this many optimizer steps.")
    num_generations_eval: int | None = setting(
        1, "Completions for each evaluation prompt. One is decoded greedily; several are sampled.", at_least=1
    )

    def connection_settings(self) -> dict[str, Any]:
        # Training will need the server, and a step may wait for it twice while the other ranks wait for this one.
        wait = max(min(self.judge_wait, self.ddp_timeout / 2 - self.judge_deadline - 2 * self.judge_timeout), 0)
        return super().connection_settings() | {"trusts_cached_check": False, "wait": wait}

    @property
    def main_metric(self) -> str:
        """What picks the best checkpoint, unless `metric_for_best_model` is set."""
        return "reward"

    def _default_best_metric(self) -> None:
        """transformers' default is the loss, which in GRPO says nothing of quality."""
        wants_best = self.load_best_model_at_end or self.save_strategy == "best"
        metric: str | None = self.metric_for_best_model  # type: ignore[has-type]
        if metric is None and (wants_best or self.lr_scheduler_type == "reduce_lr_on_plateau"):
            self.metric_for_best_model = metric = self.main_metric
        is_a_loss = metric and metric.endswith(lower_is_better(self.method))
        if self.greater_is_better is None and is_a_loss:  # type: ignore[has-type]
            self.greater_is_better = False

    def __post_init__(self) -> None:
        prepare_training_arguments(self)
        self._default_best_metric()
        self.check_prompt_settings()
        for name in ("max_completion_length", "num_iterations", "steps_per_generation", "generation_batch_size"):
            check_range(name, getattr(self, name), at_least=1)
        for name in ("beta", "epsilon", "epsilon_high", "top_k"):
            check_range(name, getattr(self, name), at_least=0)
        check_range("num_generations", self.num_generations, at_least=2)
        check_range("temperature", self.temperature, above=0)
        check_range("repetition_penalty", self.repetition_penalty, above=0)
        check_range("top_p", self.top_p, above=0, at_most=1)
        check_range("min_p", self.min_p, at_least=0, at_most=1)
        check_range("top_entropy_quantile", self.top_entropy_quantile, at_least=0, at_most=1)
        if self.remove_unused_columns:
            raise InputError("`remove_unused_columns` must be false: the rewards read the data set's columns.")
        super().__post_init__()
        for name, choices in _CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        # A step may wait for its judge twice, while the other ranks wait for it.
        has_server = self.judge_base_url or getattr(self, "teacher_base_url", None)
        if has_server and self.judge_deadline > self.ddp_timeout / 4:
            raise InputError(
                f"`judge_deadline` ({self.judge_deadline:g} s) must be at most a quarter of `ddp_timeout` "
                f"({self.ddp_timeout} s), so that a stalled judge cannot time out the other ranks."
            )
        if has_server and self.judge_wait not in (WAIT, self.connection_settings()["wait"]):
            raise InputError(
                f"`judge_wait` can be at most {self.connection_settings()['wait']:g} s, or the other ranks could time "
                f"out. To wait longer, raise `ddp_timeout` ({self.ddp_timeout} s)."
            )

    def check_multi_round_settings(self, replaces_advantages: bool) -> None:
        if replaces_advantages and self.multi_objective_aggregation == "normalize_then_sum":
            raise InputError(
                "`multi_objective_aggregation='normalize_then_sum'` standardises whole completions, but this method "
                "standardises tokens. Use 'sum_then_normalize'."
            )
        if self.max_completion_length is None:
            raise InputError("`max_completion_length` cannot be None: it is the budget of each round.")
        extra = self.generation_kwargs or {}
        if limit := next((name for name in ("max_tokens", "max_new_tokens") if name in extra), None):
            raise InputError(
                f"`{limit}` in `generation_kwargs` would hide each round's budget. Use `max_completion_length`."
            )
        unseen = [name for name in _UNSEEN_BY_THE_TRAINER if name in extra]
        if unseen and self.use_vllm and self.vllm_importance_sampling_correction:
            raise InputError(
                f"`{unseen[0]}` in `generation_kwargs` changes vLLM's log-probs and not the trainer's, "
                "which biases the importance ratio."
            )
