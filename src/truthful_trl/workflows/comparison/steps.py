"""The steps of `compare`. Each arm ends as a folder with a model that is ready to use, and its test results."""

import gc
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import torch
import yaml
from datasets import Dataset

from ...core.errors import InputError, explained
from ...core.folders import earlier_outputs, locks_output_dir, remove
from ...core.registry import DEFAULT_METHOD, method_spec
from ...data.arguments import DataArguments
from ...data.selection import fingerprint
from ...evaluation import thresholds
from ...evaluation.jobs import Ranks
from ...evaluation.results import REPORT_FILE, RESULT_FILES, Results, write_json, write_json_lines, write_text
from ...evaluation.short_answers import ShortAnswerEvaluation, results_of
from ...generation.models import pick_device, weights_fingerprint
from ...judges.protocols import AnswerJudge
from ...reporting.page import Summary, write_report
from ...reporting.runs import read_evaluations
from ...training.output_folder import protect_model
from ...training.resuming import STATE_FILE, is_complete, step_of
from ..calibrate import calibration_record, origin
from ..evaluate import Task, evaluate_tasks
from ..flags import check_names, parse
from ..train import SFT, train, training_settings
from .progress import DATA, FILE_NAME, Progress
from .splits import ComparedData, three_splits
from .stages import EVALUATE, CompareArguments, compared_methods, evaluation_flags, training_stages, warm_start_of
from .verdict import Cost, summary

_PROMPTED, _WORK = "prompted", "work"
_ONLY_FOR_RESUMING = ("optimizer*", "scheduler*", "rng_state*", "rollouts_*", "global_step*", "pytorch_model_fsdp*")


def with_threshold(arm: str) -> str:
    return f"{arm}_threshold"


@dataclass(frozen=True)
class Compared:
    ship: str | None  # the arm to ship, if any is clearly better than always abstaining
    metrics: dict[str, dict[str, Any]]  # each arm's metrics.json, simplest arm first
    costs: dict[str, Cost]
    summary: Summary  # the conclusion in words, and its table
    report: Path


def compare(model_name_or_path: str | PathLike[str] | None = None, **flags: Any) -> Compared:
    """Try prompting, SFT, a threshold and RL on one data set. The same call continues a run that was interrupted.

    ```python
    found = truthful_trl.compare("Qwen/Qwen3-0.6B", dataset_name="questions.jsonl", output_dir="runs/compare")
    found.ship, found.metrics["truthrl"]["truthfulness"]
    ```

    Args:
        model_name_or_path: The model that every arm starts from, unless the recipe in `config` names it.
        **flags: Those of `truthful-trl compare`, such as `dataset_name`, `output_dir`, `config` and `stages`.
    """
    flags |= {"model_name_or_path": model_name_or_path} if model_name_or_path else {}
    return compare_arms(*parse("compare", (CompareArguments, ComparedData), [], **flags))


@locks_output_dir
def compare_arms(args: CompareArguments, data: ComparedData) -> Compared:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("`compare` runs in one process. To train on several GPUs, give it a --launcher.")
    comparison = Comparison(args, three_splits(data), Path(data.dataset_name).name.split(".")[0] or "data")
    comparison.test(_PROMPTED, args.model_name_or_path, is_trained=False)
    comparison.train(SFT, args.model_name_or_path)
    comparison.finish(SFT, [SFT])
    for method in compared_methods():
        comparison.train(warm_start_of(method), str(comparison.folder / SFT))
        comparison.train(method, str(comparison.work / warm_start_of(method)))
        comparison.finish(method, [SFT, warm_start_of(method), method])
    return comparison.report()


class Comparison:
    def __init__(self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str) -> None:
        self.args, self.splits, self.folder = args, splits, Path(args.output_dir)
        self.work, self.costs = self.folder / _WORK, {_PROMPTED: Cost()}
        self.data, self.stages = self.work / "data" / data_name, training_stages(args, len(splits["train"]))
        first = self._evaluation(args.model_name_or_path, self.folder / _PROMPTED, is_trained=False)
        self.judge: AnswerJudge = first.build_judge(pick_device(args.use_cpu))
        for name, (method, flags) in self.stages.items():  # a slip in the last should not wait for the first to end
            check_names(f"the stage {name}", [k for k in training_settings(method) if k is not DataArguments], flags)
        self._clear_the_way()
        sources: dict[str, Any] = {name: fingerprint(rows) for name, rows in splits.items()}
        sources |= {"model": args.model_name_or_path, "weights": weights_fingerprint(args.model_name_or_path)}
        settings = {DATA: sources, EVALUATE: evaluation_flags(args, is_trained=False)}
        self.progress = Progress(self.folder, settings | {name: flags for name, (_, flags) in self.stages.items()})
        remove(self.work / stage for stage in self.progress.changed_stages)
        self.progress.save()
        for name, rows in splits.items():
            write_json_lines(self.data / f"{name}.jsonl", rows)
        print("Questions: " + ", ".join(f"{len(rows):,} for {name}" for name, rows in splits.items()) + ".")

    def _clear_the_way(self) -> None:
        arms = [_PROMPTED, *(name for arm in (SFT, *compared_methods()) for name in (arm, with_threshold(arm)))]
        continues = (self.folder / FILE_NAME).exists() and not self.args.overwrite_output_dir
        patterns = [] if continues else [FILE_NAME, REPORT_FILE, _WORK, *arms]
        stale = earlier_outputs(self.folder, patterns, self.args.overwrite_output_dir)
        if stale and not (self.folder / FILE_NAME).exists():
            raise InputError(f"{stale[0]} is not from a comparison. Choose another --output_dir.")
        protect_model(self.args.model_name_or_path, self.folder, stale)
        remove(sorted(stale, key=lambda path: path.name == FILE_NAME))

    def _evaluation(self, model: str, folder: Path, is_trained: bool = True) -> ShortAnswerEvaluation:
        kind, flags = method_spec(DEFAULT_METHOD).evaluation_class, evaluation_flags(self.args, is_trained)
        check_names(f"the stage {EVALUATE}", [kind], flags)
        return kind(**flags | {"confidence_threshold": 0.0}, model_name_or_path=model, output_dir=str(folder))

    def _evaluate(self, split: str, model: str, folder: Path, is_trained: bool = True) -> Results:
        settings, rows = self._evaluation(model, folder, is_trained), self.splits[split]
        source = {"dataset_name": str(self.data), "dataset_test_split": split}
        task = Task(rows, source, settings.scorer(rows, self.judge, with_intervals=split == "test"))
        results = evaluate_tasks(settings, {".": task}, Ranks(), report=False)["."]
        _release_memory()
        return results

    def test(self, arm: str, model: str, is_trained: bool = True) -> None:
        def evaluate() -> None:
            self._evaluate("test", model, self.folder / arm, is_trained)

        self.progress.once(f"{EVALUATE}/{arm}", evaluate)

    def train(self, stage: str, model: str) -> None:
        self.progress.once(stage, partial(self._train, stage, model))

    def _train(self, stage: str, model: str) -> None:
        (method, flags), recipe = self.stages[stage], self.work / f"{stage}.yaml"
        places = {"model_name_or_path": model, "dataset_name": str(self.data), "output_dir": str(self.work / stage)}
        write_text(
            recipe, yaml.safe_dump(places | flags, sort_keys=False, allow_unicode=True)
        )  # for a launcher, or a rerun
        resuming = {"resume_from_checkpoint": "auto", "overwrite_output_dir": True}
        if self.args.launcher is None:
            train(*parse(stage, training_settings(method), [], **places | flags | resuming))
            return _release_memory()
        argv = ["--config", str(recipe), *(f"--{name}={value}" for name, value in resuming.items())]
        with explained(f"The stage {stage} failed", OSError, subprocess.CalledProcessError):
            subprocess.run(
                [*shlex.split(self.args.launcher), "-m", "truthful_trl", "train", method, *argv], check=True
            )

    def finish(self, arm: str, stages: list[str]) -> None:
        """Choose a checkpoint and its threshold on validation, and only then look at the test split."""
        chosen = self.progress.once(f"{EVALUATE}/{arm}/validation", partial(self._choose, arm))
        self.test(arm, str(self.folder / arm))
        # A stated confidence is of no use without a threshold, so such an arm always has one.
        is_stated = arm != SFT and method_spec(arm).confidence == "stated"
        other = arm if is_stated else with_threshold(arm)
        self.progress.once(f"{EVALUATE}/{arm}/threshold", partial(self._apply, chosen["calibration"], arm, other))
        steps = sum(_last_step(self.work / stage) for stage in stages)
        self.costs[arm] = self.costs[other] = Cost(steps, *self.progress.seconds(*stages))

    def _choose(self, arm: str) -> dict[str, Any]:
        """The checkpoint with the best truthfulness at its best threshold becomes the arm's model."""
        trained = self.work / arm
        earlier = [path for path in trained.glob("checkpoint-*") if step_of(path) < _last_step(trained)]
        records, rows = {}, self.splits["validation"]
        for model in [trained, *sorted(filter(is_complete, earlier), key=step_of)]:
            folder = self.work / "validation" / arm / str(_last_step(model))
            results = self._evaluate("validation", str(model), folder)
            records[model] = calibration_record(results.samples, results.metrics["truthfulness_weights"], None)
            records[model] |= origin(str(model), rows, self._evaluation(str(model), folder).generation_record())
        best = max(records, key=lambda model: records[model]["truthfulness"])
        _copy_model(best, self.folder / arm)
        for name in ("README.md", STATE_FILE):  # the card, and the whole run's curves
            shutil.copy(trained / name, self.folder / arm)
        return {"step": _last_step(best), "calibration": records[best]}

    def _apply(self, calibration: Mapping[str, Any], arm: str, other: str) -> None:
        """The same answers and verdicts serve again, under the threshold."""
        (plain,), folder = read_evaluations(self.folder / arm, arm), self.folder / other
        if other != arm:
            _copy_model(self.folder / arm, folder)
        write_json(folder / thresholds.FILE_NAME, calibration)
        results = results_of(
            plain.samples, DEFAULT_METHOD, plain.metrics["truthfulness_weights"], calibration["threshold"]
        )
        provenance = {name: value for name, value in plain.metrics.items() if name not in results.metrics}
        results.save(folder, **provenance | {"model": str(folder)})

    def report(self) -> Compared:
        arms = [read_evaluations(self.folder / arm, arm)[0] for arm in self.costs]
        test = fingerprint(self.splits["test"])
        if replaced := next((arm for arm in arms if arm.metrics["data_fingerprint"] != test), None):
            raise InputError(
                f"{replaced.folder} now holds results on other rows. Evaluate it again on {self.data}, with the same "
                "judge."
            )
        chosen, found = summary(arms, self.costs, with_threshold(SFT))
        write_report([arm.folder for arm in arms], self.folder / REPORT_FILE, summary=found)
        self.progress.save(ship=chosen, costs={arm: asdict(cost) for arm, cost in self.costs.items()})
        return Compared(chosen, {arm.run: arm.metrics for arm in arms}, self.costs, found, self.folder / REPORT_FILE)


def _last_step(folder: Path) -> int:
    return json.loads((folder / STATE_FILE).read_bytes())["global_step"]


def _copy_model(source: Path, folder: Path) -> None:
    left_out = shutil.ignore_patterns("checkpoint-*", ".*", STATE_FILE, *RESULT_FILES, *_ONLY_FOR_RESUMING)
    shutil.copytree(source, folder, ignore=left_out, dirs_exist_ok=True)


def _release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
