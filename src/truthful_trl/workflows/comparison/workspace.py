"""The folder of a comparison: its data, its training stages and its report, whatever the arms are."""

import gc
import json
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
import yaml
from datasets import Dataset

from ...core.errors import InputError, explained
from ...core.folders import earlier_outputs, remove
from ...data.arguments import DataArguments
from ...data.selection import fingerprint
from ...evaluation.figures import cautions
from ...evaluation.results import REPORT_FILE, RESULT_FILES, write_json_lines, write_text
from ...generation.models import weights_fingerprint
from ...reporting.page import Summary, write_report
from ...reporting.runs import Evaluated, read_evaluations
from ...training.output_folder import protect_model
from ...training.resuming import STATE_FILE, is_complete, step_of
from ..flags import check_names, parse
from ..train import train, training_settings
from .arms import PROMPTED
from .progress import DATA, FILE_NAME, Progress
from .stages import EVALUATE, CompareArguments, Flags, Stages
from .verdict import Cost

_WORK = "work"
_ONLY_FOR_RESUMING = ("optimizer*", "scheduler*", "rng_state*", "rollouts_*", "global_step*", "pytorch_model_fsdp*")


@dataclass(frozen=True)
class Compared:
    ship: str | None  # the arm to ship, if any is good enough
    metrics: dict[str, dict[str, Any]]  # each arm's metrics.json, simplest arm first
    costs: dict[str, Cost]
    summary: Summary  # the conclusion in words, and its table
    report: Path


class Workspace:
    def __init__(self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str, stages: Stages) -> None:
        self.args = args
        self.splits = splits
        self.stages = stages
        self.folder = Path(args.output_dir)
        self.work = self.folder / _WORK
        self.costs = {PROMPTED: Cost()}
        self.data = self.work / "data" / data_name
        for name, (method, flags) in stages.items():  # a slip in the last should not wait for the first to end
            kinds = [kind for kind in training_settings(method) if kind is not DataArguments]
            check_names(f"the stage {name}", kinds, flags)
            if args.launcher is None:  # with one, what is valid depends on its processes
                parse(name, kinds, [], **flags, output_dir=str(self.work / name))

    def open(self, arms: Sequence[str], evaluation: Flags) -> None:
        """Continue the comparison in the folder, or start one."""
        self._clear_the_way(arms)
        model = self.args.model_name_or_path
        sources: dict[str, Any] = {name: fingerprint(rows) for name, rows in self.splits.items()}
        settings = {DATA: sources | {"model": model, "weights": weights_fingerprint(model)}, EVALUATE: evaluation}
        self.progress = Progress(self.folder, settings | {name: flags for name, (_, flags) in self.stages.items()})
        remove(self.work / stage for stage in self.progress.changed_stages)
        self.progress.save()
        for name, rows in self.splits.items():
            if not (path := self.data / f"{name}.jsonl").exists() or DATA in self.progress.changed_stages:
                write_json_lines(path, rows)
        print("Questions: " + ", ".join(f"{len(rows):,} for {name}" for name, rows in self.splits.items()) + ".")

    def _clear_the_way(self, arms: Sequence[str]) -> None:
        continues = (self.folder / FILE_NAME).exists() and not self.args.overwrite_output_dir
        patterns = [] if continues else [FILE_NAME, REPORT_FILE, _WORK, *arms]
        stale = earlier_outputs(self.folder, patterns, self.args.overwrite_output_dir)
        if stale and not (self.folder / FILE_NAME).exists():
            raise InputError(f"{stale[0]} is not from a comparison. Choose another --output_dir.")
        protect_model(self.args.model_name_or_path, self.folder, stale)
        remove(sorted(stale, key=lambda path: path.name == FILE_NAME))

    def train(self, stage: str, model: str, data: Path | None = None, **length: Any) -> None:
        """`length` has flags that were not known at the start, which the stage's own override."""
        method, stage_flags = self.stages[stage]
        places = {"model_name_or_path": model, "dataset_name": data or self.data, "output_dir": self.work / stage}
        flags = {name: str(place) for name, place in places.items()} | length | stage_flags
        self.progress.once(stage, lambda: self._train(stage, method, flags))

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

    def checkpoints(self, stage: str) -> list[Path]:
        """The stage's last model, then the earlier ones."""
        trained = self.work / stage
        earlier = [path for path in trained.glob("checkpoint-*") if step_of(path) < last_step(trained)]
        return [trained, *sorted(filter(is_complete, earlier), key=step_of)]

    def adopt(self, arm: str, model: Path, stage: str) -> None:
        """One of the stage's checkpoints becomes the arm's model."""
        copy_model(model, self.folder / arm)
        for name in ("README.md", STATE_FILE):  # the card, and the whole run's curves
            shutil.copy(self.work / stage / name, self.folder / arm)

    def cost(self, stages: Sequence[str]) -> Cost:
        steps = sum(last_step(self.work / stage) for stage in stages if stage in self.stages)
        return Cost(steps, *self.progress.seconds(*stages))

    def report(self, judge: Callable[[Sequence[Evaluated]], tuple[str | None, Summary]]) -> Compared:
        arms = [read_evaluations(self.folder / arm, arm)[0] for arm in self.costs]
        test = fingerprint(self.splits["test"])
        if replaced := next((arm for arm in arms if arm.metrics["data_fingerprint"] != test), None):
            raise InputError(
                f"{replaced.folder} now holds results on other rows. Evaluate it again on {self.data}, with the same "
                "judge."
            )
        chosen, found = judge(arms)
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
