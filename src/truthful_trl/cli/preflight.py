"""`preflight`: whether this model, data and judge will give a learning signal."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from tempfile import TemporaryDirectory
from typing import Any

from trl import ModelConfig

from ..data.overlap import Overlap
from ..errors import check_range
from ..evaluation.advice import advise
from ..evaluation.figures import figure, with_unit
from ..trainers.methods import METHODS
from ..trainers.progress import sample_lines
from ..trainers.trial import TRIAL_SETTINGS, Trial, run_trial
from .console import print_table
from .data_arguments import DataArguments
from .output import OverwriteArguments
from .parser import parse
from .ranks import ranks_released
from .training import Start, build_trainer, refusals_explained

_SHARED_RATES = ("malformed", "groups_with_signal", "completions/clipped_ratio", "context_cut", "unjudged_share")


@dataclass
class PreflightArguments(OverwriteArguments):
    num_groups: int = field(default=16, metadata={"help": "Prompts to sample for, in whole generation batches."})
    json: bool = field(default=False, metadata={"help": "Print the findings as JSON."})

    def __post_init__(self) -> None:
        check_range("num_groups", self.num_groups, at_least=1)


def run(method: str, argv: list[str]) -> None:
    with ranks_released():
        _preflight(method, argv)


def _preflight(method: str, argv: list[str]) -> None:
    config_class, trainer_class = METHODS[method]
    kinds = (DataArguments, config_class, ModelConfig, PreflightArguments)
    data, args, model, own = parse(f"preflight {method}", kinds, argv)
    rows, test_rows = data.train_rows(method), data.separate_test_rows(method)
    overlap = None if test_rows is None else Overlap.of(rows, test_rows)
    start = Start([])
    with TemporaryDirectory() as folder, refusals_explained(start), redirect_stdout(sys.stderr):
        vars(args).update(TRIAL_SETTINGS, output_dir=folder)
        trainer = build_trainer(trainer_class, args, model, train_dataset=rows, callbacks=[start])
        trial = run_trial(trainer, own.num_groups)
    if not trainer.accelerator.is_main_process:
        return
    advice = advise(trial.rates) + ([warning] if overlap and (warning := overlap.warning()) else [])
    if own.json:
        findings = {"format_version": 1, **asdict(trial), "overlap": overlap and asdict(overlap), "advice": advice}
        return print(json.dumps(findings, indent=2))
    print("\n".join(sample_lines(trainer._logs, args.num_generations)))
    _print_findings(trial, overlap, trainer)
    print("\nAdvice:", *(f"- {line}" for line in advice or ["Nothing stands in the way: train."]), sep="\n")


def _print_findings(trial: Trial, overlap: Overlap | None, trainer: Any) -> None:
    names = [name for name in (*trainer.main_rates, "answerable/accuracy", *_SHARED_RATES) if name in trial.rates]
    rows = [(with_unit(name), figure(name, trial.rates[name])) for name in names]
    print_table(f"{trial.groups} groups of {trainer.num_generations}", ("Rate", "Value"), rows)
    for role in ("judge", "verifier", "teacher"):
        if asked := trial.rates.get(f"{role}/asked"):
            print(f"The {role} takes {trial.rates[f'{role}/seconds']:.1f} s for the {asked:.0f} samples of a batch.")
    total = timedelta(seconds=round(trial.seconds_per_step * trial.planned_steps))
    print(f"A step takes {trial.seconds_per_step:.1f} s, so {trial.planned_steps:,} steps take about {total}.")
    if overlap is None:
        print("There are no separate evaluation rows: set --holdout_fraction to get some.")
    elif not overlap.warning():
        print(f"The {overlap.rows:,} evaluation rows do not overlap with the training rows.")
