"""A run's folder, read back."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.folders import METRICS_FILE, RECORD_FILE, SAMPLES_FILE
from ..core.registry import method_specs
from ..core.scores import Ratio, Scores
from ..evaluation.groups import GROUP
from ..evaluation.results import OFF_TASK_FOLDER, read_metrics, read_samples, well_formed

_STATE = "trainer_state.json"


@dataclass(frozen=True)
class Evaluated:
    """One run on one data set."""

    run: str
    folder: Path
    data_name: str
    is_off_task: bool
    metrics: dict[str, Any]
    samples: list[dict[str, Any]]
    scores: list[Scores]

    @property
    def groups(self) -> list[str | None]:
        return [sample.get(GROUP) for sample in self.samples]


@dataclass(frozen=True)
class Run:
    name: str
    evaluations: list[Evaluated]
    log_history: list[dict[str, Any]]


def unlike_settings(metrics: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[str]:
    """The settings in which these results differ. A judge is the same at another address."""
    return [name for name in names if len({without_address(str(m.get(name))) for m in metrics}) > 1]


def without_address(description: str) -> str:
    """A judge's, without its server, which is usually private."""
    return re.sub(r" at https?://\S+", "", description)


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """A folder that is no run stands for the runs in it, oldest first."""
    found: list[Path] = []
    for folder in folders:
        inside = [folder] if _run_file(folder) else _runs_in(folder)
        if not inside:
            raise InputError(f"{folder} holds no run: there is no {METRICS_FILE} or {_STATE}.")
        found += [Path(os.path.abspath(path)) for path in inside]
    found = list(dict.fromkeys(found))
    common = Path(os.path.commonpath([path.parent for path in found]))
    return [_read_run(path, str(path.relative_to(common))) for path in found]


def _run_file(folder: Path) -> Path | None:
    """What shows that the folder is a run, and when it finished."""
    files = (_state_file(folder), folder / METRICS_FILE, folder / RECORD_FILE)
    return next((path for path in files if path and path.is_file()), None)


def _runs_in(folder: Path) -> list[Path]:
    finished = {inner: file.stat().st_mtime for inner in folder.iterdir() if (file := _run_file(inner))}
    return sorted(finished, key=finished.__getitem__)


def _state_file(folder: Path) -> Path | None:
    """The finished run's, or the latest checkpoint's."""
    files = [path for path in (folder / _STATE, *folder.glob(f"checkpoint-*/{_STATE}")) if path.is_file()]
    return max(files, key=lambda path: path.stat().st_mtime, default=None)


def result_folders(folder: Path) -> list[Path]:
    places = [folder, *sorted((folder / OFF_TASK_FOLDER).glob("*"))]
    return [place for place in places if (place / METRICS_FILE).is_file()]


def read_evaluations(folder: Path, run: str) -> list[Evaluated]:
    return [read_evaluation(run, place, place != folder) for place in result_folders(folder)]


def _read_run(folder: Path, name: str) -> Run:
    history = []
    if (state := _state_file(folder)) is not None:
        with well_formed(state):
            history = [{**log, "step": int(log["step"])} for log in json.loads(state.read_bytes())["log_history"]]
    return Run(name, read_evaluations(folder, name), history)


def read_evaluation(run: str, folder: Path, is_off_task: bool) -> Evaluated:
    metrics = read_metrics(folder / METRICS_FILE)
    with well_formed(folder / METRICS_FILE):
        if metrics.get("method") not in method_specs():
            raise ValueError("`evaluate` did not write them, or their method is not installed")
        data_name = Path(metrics["data"]["dataset_name"]).name
    samples = read_samples(folder / SAMPLES_FILE, metrics)
    with well_formed(folder / SAMPLES_FILE):
        scores: list[Scores] = [
            {name: Ratio(*value) if isinstance(value, list) else float(value) for name, value in s["scores"].items()}
            for s in samples
        ]
    return Evaluated(run, folder, data_name, is_off_task, metrics, samples, scores)
