"""`preflight`: whether this model, data and judge will give a learning signal."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from datetime import timedelta
from tempfile import TemporaryDirectory
from typing import Any

from trl import ModelConfig

from ..data.leakage import Leakage
from ..evaluation.figures import figure, with_unit
from ..registry import method_spec
from ..settings import OverwriteSettings, setting
from ..training.preflight import TRIAL_SETTINGS, Trial, advise, misread_refusals, run_trial
from ..training.progress import sample_lines
from ..training.trl_seams import completion_logs
from .console import print_table
from .data_arguments import DataArguments
from .parser import parse
from .train import Start, build_trainer, ranks_released, refusals_explained

_SHARED_RATES = ("malformed", "groups_with_signal", "completions/clipped_ratio", "context_cut", "unjudged_share")


@dataclass
class PreflightArguments(OverwriteSettings):
    num_groups: int = setting(16, "Prompts to sample for, in whole generation batches.", at_least=1)
    json: bool = setting(False, "Print the findings as JSON.")


@ranks_released()
def run(method: str, argv: list[str]) -> None:
    spec = method_spec(method)
    kinds = (DataArguments, spec.trainer_class.config_class, ModelConfig, PreflightArguments)
    data, args, model, own = parse(f"preflight {method}", kinds, argv, method)
    rows, test_rows = data.train_rows(method), data.separate_test_rows(method)
    overlap = None if test_rows is None else Leakage.of(rows, test_rows)
    start = Start([])
    with TemporaryDirectory() as folder, refusals_explained(start), redirect_stdout(sys.stderr):
        vars(args).update(TRIAL_SETTINGS, output_dir=folder)
        trainer = build_trainer(spec.trainer_class, args, model, train_dataset=rows, callbacks=[start])
        trial = run_trial(trainer, own.num_groups)
    if not trainer.accelerator.is_main_process:
        return
    advice = advise(trial.rates, spec.advice) + ([warning] if overlap and (warning := overlap.warning()) else [])
    advice += misread_refusals(trainer.judge, rows, args.abstention_text)
    if own.json:
        findings = {"format_version": 1, **asdict(trial), "overlap": overlap and asdict(overlap), "advice": advice}
        return print(json.dumps(findings, indent=2))
    print("\n".join(sample_lines(completion_logs(trainer), args.num_generations)))
    _print_findings(trial, overlap, trainer)
    print("\nAdvice:", *(f"- {line}" for line in advice or ["No problem was found: train."]), sep="\n")


def _print_findings(trial: Trial, overlap: Leakage | None, trainer: Any) -> None:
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
