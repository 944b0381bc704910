"""A few real steps that change nothing, to see what a run would get."""

import math
from dataclasses import dataclass
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from ..evaluation.collapse import mean_rates, training_logs
from .base import TruthfulTrainer

# Nothing is learnt, saved or sent anywhere.
TRIAL_SETTINGS = {
    "learning_rate": 0.0,
    "lr_scheduler_type": "constant",
    "lr_scheduler_kwargs": None,
    "logging_strategy": "steps",
    "logging_steps": 1,
    "eval_strategy": "no",
    "eval_on_start": False,
    "save_strategy": "no",
    "load_best_model_at_end": False,
    "report_to": [],
    "push_to_hub": False,
    "log_completions": False,
    "on_collapse": "ignore",
    "show_samples_steps": 0,
    "disable_tqdm": True,
    "judge_cache": False,  # which would hide the judge's speed
}


@dataclass(frozen=True)
class Trial:
    groups: int
    rates: dict[str, float]
    seconds_per_step: float
    planned_steps: int


class _StopAfter(TrainerCallback):
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        control.should_training_stop |= state.global_step >= self.steps


def run_trial(trainer: TruthfulTrainer, groups: int) -> Trial:
    """The trainer has `TRIAL_SETTINGS`. It takes whole generation batches, so it may sample more than `groups`."""
    args = trainer.args
    groups_per_batch = args.generation_batch_size // args.num_generations
    micro_steps = math.ceil(groups / groups_per_batch) * args.steps_per_generation * args.num_iterations
    trainer._is_trial = True
    trainer.add_callback(_StopAfter(math.ceil(micro_steps / args.gradient_accumulation_steps)))
    trainer.train()
    history = trainer.state.log_history
    rates, steps = mean_rates(training_logs(history)), trainer.state.global_step
    batches = math.ceil(steps * args.gradient_accumulation_steps / (args.steps_per_generation * args.num_iterations))
    seconds = mean_rates(history)["step_time"]
    # The signals of a served judge are asked for at the same time.
    waits = [value for name, value in rates.items() if name.endswith("/seconds")]
    rates["judging_share"] = max(waits, default=0.0) * batches / (seconds * steps)
    return Trial(batches * groups_per_batch, rates, seconds, trainer.state.max_steps)
