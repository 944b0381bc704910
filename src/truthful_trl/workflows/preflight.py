"""`preflight`: whether this model, data and judge will give a learning signal."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from trl import ModelConfig

from ..core.registry import method_spec
from ..core.settings import OverwriteSettings, setting
from ..data.arguments import DataArguments
from ..data.leakage import Leakage
from ..training.output_folder import Start, refusals_explained
from ..training.preflight import TRIAL_SETTINGS, Trial, advise, misread_refusals, run_trial
from ..training.progress import sample_lines
from ..training.trl_seams import completion_logs
from .train import build_trainer


@dataclass
class PreflightArguments(OverwriteSettings):
    num_groups: int = setting(16, "Prompts to sample for, in whole generation batches.", at_least=1)
    json: bool = setting(False, "Print the findings as JSON.")


class Findings(NamedTuple):
    trial: Trial
    overlap: Leakage | None  # None if there are no separate evaluation rows
    advice: list[str]
    examples: list[str]


def preflight(args: Any, data: DataArguments, model: ModelConfig, options: PreflightArguments) -> Findings | None:
    """Only the first rank gets the findings."""
    spec = method_spec(args.method)
    start = Start([])
    rows = data.train_rows(spec.schema)
    test_rows = data.separate_test_rows(spec.schema)
    overlap = None if test_rows is None else Leakage.of(rows, test_rows)
    with TemporaryDirectory() as folder, refusals_explained(start), redirect_stdout(sys.stderr):
        vars(args).update(TRIAL_SETTINGS, output_dir=folder)
        trainer = build_trainer(spec.trainer_class, args, model, train_dataset=rows, callbacks=[start])
        trial = run_trial(trainer, options.num_groups)
    if not trainer.accelerator.is_main_process:
        return None
    advice = advise(trial.rates, spec.advice)
    if overlap and (warning := overlap.warning()):
        advice.append(warning)
    advice += misread_refusals(trainer.judge, rows, args.abstention_text)
    advice += trainer.advice_on_rewards()
    return Findings(trial, overlap, advice, sample_lines(completion_logs(trainer), args.num_generations))
