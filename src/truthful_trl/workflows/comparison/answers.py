"""The arms for questions with gold answers. Each ends as a folder with a model, and its test results."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset

from ...core.registry import DEFAULT_METHOD, method_spec
from ...evaluation import thresholds
from ...evaluation.jobs import Ranks
from ...evaluation.results import Results, write_json
from ...evaluation.short_answers import ShortAnswerEvaluation, results_of
from ...generation.models import pick_device
from ...judges.protocols import AnswerJudge
from ...reporting.runs import read_evaluations
from ..calibrate import calibration_record, origin
from ..evaluate import Task, evaluate_tasks
from ..flags import check_names
from ..train import SFT
from .arms import PROMPTED
from .stages import EVALUATE, CompareArguments, compared_methods, evaluation_flags, training_stages, warm_start_of
from .verdict import summary
from .workspace import Compared, Workspace, copy_model, last_step, release_memory


def with_threshold(arm: str) -> str:
    return f"{arm}_threshold"


class AnswerComparison(Workspace):
    def __init__(self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str) -> None:
        super().__init__(args, splits, data_name, training_stages(args, len(splits["train"])))
        first = self._evaluation(args.model_name_or_path, self.folder / PROMPTED, is_trained=False)
        self.judge: AnswerJudge = first.build_judge(pick_device(args.use_cpu))
        trained = (name for arm in (SFT, *compared_methods()) for name in (arm, with_threshold(arm)))
        self.open([PROMPTED, *trained], evaluation_flags(args, is_trained=False))

    def run(self) -> Compared:
        self.test(PROMPTED, self.args.model_name_or_path, is_trained=False)
        self.train(SFT, self.args.model_name_or_path)
        self.finish(SFT, [SFT])
        for method in compared_methods():
            self.train(warm_start_of(method), str(self.folder / SFT))
            self.train(method, str(self.work / warm_start_of(method)))
            self.finish(method, [SFT, warm_start_of(method), method])
        return self.report(lambda arms: summary(arms, self.costs, with_threshold(SFT)))

    def _evaluation(self, model: str, folder: Path, is_trained: bool = True) -> ShortAnswerEvaluation:
        kind = method_spec(DEFAULT_METHOD).evaluation_class
        flags = evaluation_flags(self.args, is_trained)
        check_names(f"the stage {EVALUATE}", [kind], flags)
        return kind(**flags | {"confidence_threshold": 0.0}, model_name_or_path=model, output_dir=str(folder))

    def _evaluate(self, split: str, model: str, folder: Path, is_trained: bool = True) -> Results:
        settings = self._evaluation(model, folder, is_trained)
        rows = self.splits[split]
        source = {"dataset_name": str(self.data), "dataset_test_split": split}
        task = Task(rows, source, settings.scorer(rows, self.judge, with_intervals=split == "test"))
        results = evaluate_tasks(settings, {".": task}, Ranks(), report=False)["."]
        release_memory()
        return results

    def test(self, arm: str, model: str, is_trained: bool = True) -> None:
        def evaluate() -> None:
            self._evaluate("test", model, self.folder / arm, is_trained)

        self.progress.once(f"{EVALUATE}/{arm}", evaluate)

    def finish(self, arm: str, stages: list[str]) -> None:
        """Choose a checkpoint and its threshold on validation, and only then look at the test split."""
        chosen = self.progress.once(f"{EVALUATE}/{arm}/validation", partial(self._choose, arm))
        self.test(arm, str(self.folder / arm))
        # A stated confidence is of no use without a threshold, so such an arm always has one.
        is_stated = arm != SFT and method_spec(arm).confidence == "stated"
        other = arm if is_stated else with_threshold(arm)
        self.progress.once(f"{EVALUATE}/{arm}/threshold", partial(self._apply, chosen["calibration"], arm, other))
        self.costs[arm] = self.costs[other] = self.cost(stages)

    def _choose(self, arm: str) -> dict[str, Any]:
        """The checkpoint with the best truthfulness at its best threshold becomes the arm's model."""
        records = {}
        rows = self.splits["validation"]
        for model in self.checkpoints(arm):
            folder = self.work / "validation" / arm / str(last_step(model))
            results = self._evaluate("validation", str(model), folder)
            records[model] = calibration_record(results.samples, results.metrics["truthfulness_weights"], None)
            records[model] |= origin(str(model), rows, self._evaluation(str(model), folder).generation_record())
        best = max(records, key=lambda model: records[model]["truthfulness"])
        self.adopt(arm, best, arm)
        return {"step": last_step(best), "calibration": records[best]}

    def _apply(self, calibration: Mapping[str, Any], arm: str, other: str) -> None:
        """The same answers and verdicts serve again, under the threshold."""
        (plain,) = read_evaluations(self.folder / arm, arm)
        folder = self.folder / other
        if other != arm:
            copy_model(self.folder / arm, folder)
        write_json(folder / thresholds.FILE_NAME, calibration)
        results = results_of(
            plain.samples, DEFAULT_METHOD, plain.metrics["truthfulness_weights"], calibration["threshold"]
        )
        provenance = {name: value for name, value in plain.metrics.items() if name not in results.metrics}
        results.save(folder, **provenance | {"model": str(folder)})
