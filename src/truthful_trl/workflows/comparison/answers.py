"""The arms for questions with gold answers. Each ends as a folder with a model, and its test results."""

from collections.abc import Mapping, Sequence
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
from ...reporting.page import Summary
from ...reporting.runs import Evaluated
from ..calibrate import calibration_record, origin
from ..evaluate import Task, evaluate_tasks
from ..flags import check_names
from .arms import PROMPTED, SFT_THRESHOLD, answer_arms
from .loop import Comparison, copy_model, last_step, release_memory
from .stages import EVALUATE, CompareArguments, answer_flags, answer_stages
from .verdict import summary


class AnswerComparison(Comparison):
    def __init__(self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str) -> None:
        super().__init__(args, splits, data_name, answer_arms(), answer_stages(args, len(splits["train"])))
        first = self._settings(PROMPTED, args.model_name_or_path, self.folder / PROMPTED)
        self.judge = first.build_judge(pick_device(args.use_cpu))
        self.open(answer_flags(args, is_trained=False))

    def pick(self, arm: str, models: Sequence[Path]) -> tuple[Path, dict[str, Any]]:
        """The one with the best truthfulness at its best threshold."""
        records = {}
        for model in models:
            settings = self._settings(arm, str(model), self.work / "validation" / arm / str(last_step(model)))
            results = self._evaluate("validation", settings)
            records[model] = calibration_record(results.samples, results.metrics["truthfulness_weights"], None)
            records[model] |= origin(str(model), self.splits["validation"], settings.generation_record())
        best = max(records, key=lambda model: records[model]["truthfulness"])
        return best, {"step": last_step(best), "calibration": records[best]}

    def test(self, arm: str) -> None:
        plain = self.arms[arm].origin or arm
        super().test(plain)
        if self.arms[arm].has_threshold:
            self.progress.once(f"{EVALUATE}/{plain}/threshold", partial(self._apply_threshold, plain, arm))

    def save_results(self, arm: str) -> None:
        self._evaluate("test", self._settings(arm, str(self.model(arm)), self.folder / arm))

    def conclude(self, arms: Sequence[Evaluated]) -> tuple[str | None, Summary]:
        return summary(arms, self.costs, SFT_THRESHOLD)

    def _settings(self, arm: str, model: str, folder: Path) -> ShortAnswerEvaluation:
        kind = method_spec(DEFAULT_METHOD).evaluation_class
        flags = answer_flags(self.args, is_trained=arm != PROMPTED)
        check_names(f"the stage {EVALUATE}", [kind], flags)
        return kind(**flags | {"confidence_threshold": 0.0}, model_name_or_path=model, output_dir=str(folder))

    def _evaluate(self, split: str, settings: ShortAnswerEvaluation) -> Results:
        rows = self.splits[split]
        task = Task(rows, self.source(split), settings.scorer(rows, self.judge, with_intervals=split == "test"))
        results = evaluate_tasks(settings, {".": task}, Ranks(), report=False)["."]
        release_memory()
        return results

    def _apply_threshold(self, plain: str, arm: str) -> None:
        """The same answers and verdicts serve again."""
        calibration = self.choose(plain)["calibration"]
        before = self.results(plain)
        folder = self.folder / arm
        if arm != plain:
            copy_model(self.folder / plain, folder)
        write_json(folder / thresholds.FILE_NAME, calibration)
        weights = before.metrics["truthfulness_weights"]
        results = results_of(before.samples, DEFAULT_METHOD, weights, calibration["threshold"])
        provenance = {name: value for name, value in before.metrics.items() if name not in results.metrics}
        results.save(folder, **provenance | {"model": str(folder)})
