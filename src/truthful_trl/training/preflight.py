"""A few real steps that change nothing, and what they say about a run that has not started."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from datasets import Dataset
from transformers import TrainerCallback, TrainerControl, TrainerState

from ..core.registry import AdviceRule
from ..data.logs.rows import as_reply
from ..evaluation.collapse import mean_rates, training_logs
from ..judges.grading import AnswerGrader
from ..judges.protocols import Outcome
from ..text.terminal import escape_terminal
from .trainer import TruthfulTrainer

_MAX_REFUSALS = 200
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
    trainer.is_preflight = True
    trainer.add_callback(_StopAfter(math.ceil(micro_steps / args.gradient_accumulation_steps)))
    trainer.train()
    history = trainer.state.log_history
    rates = mean_rates(training_logs(history))
    steps = trainer.state.global_step
    batches = math.ceil(steps * args.gradient_accumulation_steps / (args.steps_per_generation * args.num_iterations))
    seconds = mean_rates(history)["step_time"]
    # The signals of a served judge are asked for at the same time.
    waits = [value for name, value in rates.items() if name.endswith("/seconds")]
    rates["judging_share"] = max(waits, default=0.0) * batches / (seconds * steps)
    return Trial(batches * groups_per_batch, rates, seconds, trainer.state.max_steps)


# The limits are rules of thumb. A method adds its own rules in its spec.
_RULES = (
    (
        "tools/failure_frequency",
        ">",
        0.1,
        "{:.0%} of calls to tools fail: see the warnings, or run `train sft --tools`.",
    ),
    ("tools/call_frequency", "<", 0.05, "Only {:.0%} of samples call a tool: teach that with `train sft --tools`."),
    ("unjudged_share", ">", 0.05, "The judge fails on {:.0%} of samples: fix it first."),
    ("completions/clipped_ratio", ">", 0.25, "{:.0%} of completions are cut off: raise `max_completion_length`."),
    ("context_cut", ">", 0.1, "{:.0%} of prompts lose context, and perhaps their answer: raise `max_prompt_length`."),
    ("malformed", ">", 0.3, "{:.0%} of outputs do not parse: teach the format first, with `train sft`."),
    (
        "groups_with_signal",
        "<",
        0.2,
        "Only {:.0%} of groups give a gradient: raise `temperature` or `num_generations`, or use data on which the "
        "model is sometimes right.",
    ),
    ("judging_share", ">", 0.5, "Judging takes {:.0%} of a step: raise `judge_concurrency`, or use a faster judge."),
)


def advise(rates: Mapping[str, float], method_rules: Sequence[AdviceRule]) -> list[str]:
    return [
        advice.format(rates[name])
        for name, side, limit, advice in (*_RULES[:-2], *method_rules, *_RULES[-2:])  # causes before their effects
        if name in rates and (rates[name] > limit if side == ">" else rates[name] < limit)
    ]


def misread_refusals(judge: Any, rows: Dataset, abstention_text: str | None) -> list[str]:
    """Advice, if the judge takes the data's own replies to unanswerable questions for answers."""
    if not (callable(judge) and {"completion", "answers"} <= set(rows.column_names)):
        return []
    unanswerable = list(islice((row for row in rows if not row["answers"] and row["completion"]), _MAX_REFUSALS))
    replies = [as_reply(row["completion"]) for row in unanswerable]
    verdicts, _ = AnswerGrader(judge, abstention_text=abstention_text)(unanswerable, replies)
    misread = [
        text for text, verdict in zip(replies, verdicts, strict=True) if verdict.outcome is Outcome.HALLUCINATION
    ]
    if not misread:
        return []
    example = escape_terminal(Counter(misread).most_common(1)[0][0], 200)
    return [
        f"The judge takes {len(misread)} of your {len(replies)} replies to unanswerable questions for answers, "
        f"such as {example!r}. If they are refusals, training would punish them: "
        "set `abstention_text`, or use an LLM judge."
    ]
