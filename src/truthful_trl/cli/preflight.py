"""`preflight`: whether this model, data and judge will give a learning signal."""

import json
from dataclasses import asdict
from datetime import timedelta

from trl import ModelConfig

from ..core.registry import method_spec
from ..data.arguments import DataArguments
from ..evaluation.figures import figure, with_unit
from ..evaluation.jobs import ranks_released
from ..training.run_settings import ROLES
from ..workflows.flags import parse
from ..workflows.preflight import PreflightArguments, preflight
from .console import print_table

_SHARED_RATES = (
    "tools/call_frequency",
    "tools/failure_frequency",
    "malformed",
    "groups_with_signal",
    "completions/clipped_ratio",
    "context_cut",
    "unjudged_share",
)


@ranks_released()
def run(method: str, argv: list[str]) -> None:
    trainer_class = method_spec(method).trainer_class
    kinds = (trainer_class.config_class, DataArguments, ModelConfig, PreflightArguments)
    args, data, model, options = parse(f"preflight {method}", kinds, argv, method)
    if (findings := preflight(args, data, model, options)) is None:
        return
    trial, overlap, advice, examples = findings
    if options.json:
        record = {"format_version": 1, **asdict(trial), "overlap": overlap and asdict(overlap), "advice": advice}
        return print(json.dumps(record, indent=2))
    print("\n".join(examples))
    names = [
        name for name in (*trainer_class.main_rates, "answerable/accuracy", *_SHARED_RATES) if name in trial.rates
    ]
    rows = [(with_unit(name), figure(name, trial.rates[name])) for name in names]
    print_table(f"{trial.groups} groups of {args.num_generations}", ("Rate", "Value"), rows)
    for role in ROLES:
        if asked := trial.rates.get(f"{role}/asked"):
            print(f"The {role} takes {trial.rates[f'{role}/seconds']:.1f} s for the {asked:.0f} samples of a batch.")
    total = timedelta(seconds=round(trial.seconds_per_step * trial.planned_steps))
    print(f"A step takes {trial.seconds_per_step:.1f} s, so {trial.planned_steps:,} steps take about {total}.")
    if overlap is None:
        print("There are no separate evaluation rows: set --holdout_fraction to get some.")
    elif not overlap.warning():
        print(f"The {overlap.rows:,} evaluation rows do not overlap with the training rows.")
    print("\nAdvice:", *(f"- {line}" for line in advice or ["No problem was found: train."]), sep="\n")
