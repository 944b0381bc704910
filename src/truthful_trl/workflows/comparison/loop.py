"""The loop over a task's arms: train each one's stages, choose on validation, test it and count its cost."""

import gc
import json
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from datasets import Dataset

from ...core.errors import InputError, explained
from ...core.folders import COMPARISON_FILE, RESULT_FILES, earlier_outputs, remove
from ...data.arguments import DataArguments
from ...data.selection import fingerprint
from ...evaluation.figures import cautions
from ...evaluation.results import REPORT_FILE, write_json_lines, write_text
from ...generation.models import weights_fingerprint
from ...reporting.page import Summary, write_report
from ...reporting.runs import Evaluated, read_evaluation
from ...training.output_folder import protect_model
from ...training.resuming import STATE_FILE, is_complete, step_of
from ..flags import check_names, parse
from ..train import train, training_settings
from .arms import Arm
from .progress import DATA, Progress
from .stages import EVALUATE, WORK, CompareArguments, Flags, Stage
from .verdict import Cost

_ONLY_FOR_RESUMING = ("optimizer*", "scheduler*", "rng_state*", "rollouts_*", "global_step*", "pytorch_model_fsdp*")


@dataclass(frozen=True)
class Compared:
    ship: str | None  # the arm to ship, if any is good enough
    metrics: dict[str, dict[str, Any]]  # each arm's metrics.json, simplest arm first
    costs: dict[str, Cost]
    summary: Summary  # the conclusion in words, and its table
    report: Path


class Comparison(ABC):
    """A task gives its tables of arms and stages, and calls `open` once its judges are known to work."""

    def __init__(
        self,
        args: CompareArguments,
        splits: Mapping[str, Dataset],
        data_name: str,
        arms: Mapping[str, Arm],
        stages: Mapping[str, Stage],
    ) -> None:
        self.args = args
        self.splits = splits
        self.arms = arms
        self.stages = stages
        self.folder = Path(args.output_dir)
        self.work = self.folder / WORK
        self.data = self.work / "data" / data_name
        self.costs: dict[str, Cost] = {}
        if unknown := next((name for name in args.stage_flags if name not in (*stages, EVALUATE)), None):
            raise InputError(f"`stages` has no stage {unknown!r}: they are {', '.join(stages)}, {EVALUATE}.")
        for name, stage in stages.items():  # a slip in the last should not wait for the first to end
            kinds = [kind for kind in training_settings(stage.method) if kind is not DataArguments]
            check_names(f"the stage {name}", kinds, stage.flags)
            if args.launcher is None:  # with one, what is valid depends on its processes
                parse(name, kinds, [], **stage.flags, output_dir=str(self.work / name))

    def run(self) -> Compared:
        for name in self.wanted_arms():
            arm = self.arms[name]
            if not all(self.train(stage) for stage in arm.stages):
                print(f"There is no arm {name}: none of the sampled replies gives it anything to learn from.")
                continue
            if arm.stages and arm.is_a_model:
                self.choose(name)
            self.test(name)
            self.costs[name] = self._cost(arm.stages)
        return self._report()

    def wanted_arms(self) -> list[str]:
        return list(self.arms)

    def train(self, stage: str) -> bool:
        """It is false if the stage has nothing to learn from."""
        self.run_stage(stage, self.data)
        return True

    @abstractmethod
    def pick(self, arm: str, models: Sequence[Path]) -> tuple[Path, Any]:
        """The best on validation, and what to record of the choice. The stage's last model comes first."""

    @abstractmethod
    def save_results(self, arm: str) -> None:
        """Those on the test split, in the arm's folder."""

    @abstractmethod
    def conclude(self, arms: Sequence[Evaluated]) -> tuple[str | None, Summary]:
        """The arm to ship, if any is good enough, and why."""

    def open(self, evaluation: Flags) -> None:
        """Continue the comparison in the folder, or start one."""
        self._clear_the_way()
        model = self.args.model_name_or_path
        sources: dict[str, Any] = {name: fingerprint(rows) for name, rows in self.splits.items()}
        settings = {DATA: sources | {"model": model, "weights": weights_fingerprint(model)}, EVALUATE: evaluation}
        self.progress = Progress(self.folder, settings | {name: stage.flags for name, stage in self.stages.items()})
        remove(self.work / stage for stage in self.progress.changed_stages)
        self.progress.save()
        for name, rows in self.splits.items():
            if not (path := self.data / f"{name}.jsonl").exists() or DATA in self.progress.changed_stages:
                write_json_lines(path, rows)
        print("Questions: " + ", ".join(f"{len(rows):,} for {name}" for name, rows in self.splits.items()) + ".")

    def _clear_the_way(self) -> None:
        continues = (self.folder / COMPARISON_FILE).exists() and not self.args.overwrite_output_dir
        patterns = [] if continues else [COMPARISON_FILE, REPORT_FILE, WORK, *self.arms]
        stale = earlier_outputs(self.folder, patterns, self.args.overwrite_output_dir)
        if stale and not (self.folder / COMPARISON_FILE).exists():
            raise InputError(f"{stale[0]} is not from a comparison. Choose another --output_dir.")
        protect_model(self.args.model_name_or_path, self.folder, stale)
        remove(sorted(stale, key=lambda path: path.name == COMPARISON_FILE))

    def run_stage(self, name: str, data: Path, **length: Any) -> None:
        """`length` has flags that were not known at the start, which the stage's own override."""
        stage = self.stages[name]
        model = self.folder / stage.start if stage.start else self.args.model_name_or_path
        places = {"model_name_or_path": str(model), "dataset_name": str(data), "output_dir": str(self.work / name)}
        self.progress.once(name, partial(self._train, name, stage.method, places | length | stage.flags))

    def _train(self, stage: str, method: str, flags: Flags) -> None:
        recipe = self.work / f"{stage}.yaml"  # for a launcher, or a rerun
        write_text(recipe, yaml.safe_dump(flags, sort_keys=False, allow_unicode=True))
        resuming = {"resume_from_checkpoint": "auto", "overwrite_output_dir": True}
        if self.args.launcher is None:
            train(*parse(stage, training_settings(method), [], **flags | resuming))
            return release_memory()
        argv = ["--config", str(recipe), *(f"--{name}={value}" for name, value in resuming.items())]
        with explained(f"The stage {stage} failed", OSError, subprocess.CalledProcessError):
            subprocess.run(
                [*shlex.split(self.args.launcher), "-m", "truthful_trl", "train", method, *argv], check=True
            )

    def choose(self, arm: str) -> Any:
        """A checkpoint of the arm's last stage becomes its model."""
        trained = self.work / self.arms[arm].stages[-1]

        def adopt_the_best() -> Any:
            earlier = [path for path in trained.glob("checkpoint-*") if step_of(path) < last_step(trained)]
            best, record = self.pick(arm, [trained, *sorted(filter(is_complete, earlier), key=step_of)])
            copy_model(best, self.folder / arm)
            for name in ("README.md", STATE_FILE):  # the card, and the whole run's curves
                shutil.copy(trained / name, self.folder / arm)
            return record

        return self.progress.once(f"{EVALUATE}/{arm}/validation", adopt_the_best)

    def test(self, arm: str) -> None:
        self.progress.once(f"{EVALUATE}/{arm}", partial(self.save_results, arm))

    def model(self, arm: str) -> str | None:
        """The one that writes the arm's outputs."""
        arm = self.arms[arm].origin or arm
        if not self.arms[arm].is_a_model:
            return None
        return str(self.folder / arm) if self.arms[arm].stages else self.args.model_name_or_path

    def source(self, split: str) -> dict[str, str]:
        return {"dataset_name": str(self.data), "dataset_test_split": split}

    def results(self, arm: str) -> Evaluated:
        return read_evaluation(arm, self.folder / arm, is_off_task=False)

    def _cost(self, stages: Sequence[str]) -> Cost:
        steps = sum(last_step(self.work / stage) for stage in stages)
        preparation = [work for stage in stages for work in self.stages[stage].preparation]
        return Cost(steps, *self.progress.seconds(*preparation, *stages))

    def _report(self) -> Compared:
        arms = [self.results(arm) for arm in self.costs]
        test = fingerprint(self.splits["test"])
        if replaced := next((arm for arm in arms if arm.metrics["data_fingerprint"] != test), None):
            raise InputError(
                f"{replaced.folder} now holds results on other rows. Evaluate it again on {self.data}, with the same "
                "judge."
            )
        chosen, found = self.conclude(arms)
        notes = [f"{arm.run}: {caution}" for arm in arms for caution in cautions(arm.metrics)]
        found = replace(found, text="\n".join([found.text, *notes]))
        write_report([arm.folder for arm in arms], self.folder / REPORT_FILE, summary=found)
        self.progress.save(ship=chosen, costs={arm: asdict(cost) for arm, cost in self.costs.items()})
        return Compared(chosen, {arm.run: arm.metrics for arm in arms}, self.costs, found, self.folder / REPORT_FILE)


def trainer_state(folder: Path) -> dict[str, Any]:
    return json.loads((folder / STATE_FILE).read_bytes())


def last_step(folder: Path) -> int:
    return trainer_state(folder)["global_step"]


def copy_model(source: Path, folder: Path) -> None:
    left_out = shutil.ignore_patterns("checkpoint-*", ".*", STATE_FILE, *RESULT_FILES, *_ONLY_FOR_RESUMING)
    shutil.copytree(source, folder, ignore=left_out, dirs_exist_ok=True)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
