"""`evaluate`: score a model, or a file of predictions."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..core.folders import earlier_outputs, locks_output_dir, remove
from ..core.registry import method_spec
from ..core.settings import REQUIRED, setting
from ..data.arguments import DataArguments
from ..data.selection import fingerprint
from ..evaluation.base import Evaluation, Scorer, model_record, rows_trained_on
from ..evaluation.jobs import Ranks
from ..evaluation.results import EVALUATION_OUTPUTS, OFF_TASK_FOLDER, REPORT_FILE, Results
from ..generation.models import weights_fingerprint
from ..migrations import as_trained_on
from ..reporting.card import add_results
from ..reporting.page import write_report

logger = logging.getLogger(__name__)


@dataclass
class DataSets(DataArguments):
    dataset_name: list[str] = setting(  # type: ignore[assignment]
        REQUIRED,
        "A Hub id, a file or a folder. Any further ones are off-task sets, to which only --max_eval_samples applies.",
    )

    def each(self) -> dict[str, DataArguments]:
        """By the folder of its results, within the output folder."""
        first, *others = [self.dataset_name] if isinstance(self.dataset_name, str) else self.dataset_name
        sets = {".": replace(DataArguments(**vars(self)), dataset_name=first)}
        for number, name in enumerate(others, start=1):
            label = re.sub(r"[^\w-]+", "_", Path(name).name.split(".")[0]) or "data"
            folder = f"{OFF_TASK_FOLDER}/{label}"
            sets[f"{folder}-{number}" if folder in sets else folder] = DataArguments(
                name, max_eval_samples=self.max_eval_samples
            )
        return sets


@dataclass(frozen=True)
class Task:
    rows: Dataset
    source: Mapping[str, Any]  # where the rows came from
    scorer: Scorer | None  # only the first rank judges


@locks_output_dir
def evaluate(args: Evaluation, data: DataSets, method: str) -> dict[str, Results]:
    """Each data set's results, by the name of their folder. Only the first rank gets any."""
    folder = Path(args.output_dir)
    sets = data.each()
    earlier_outputs(folder, EVALUATION_OUTPUTS, args.overwrite_output_dir)
    if args.predictions is not None and len(sets) > 1:
        raise InputError("--predictions belong to one data set. Score each set in a run of its own.")
    ranks = Ranks(args.use_cpu)
    schema = method_spec(method).schema
    if data.holdout_fraction:
        sets["."] = as_trained_on(sets["."], schema, model_record(args))
    tasks = {}
    for name, source in sets.items():
        rows, scorer_for = (source.test_rows(schema), args.scorer) if name == "." else args.off_task(source)
        tasks[name] = Task(rows, vars(source), scorer_for(rows) if ranks.index == 0 else None)
    return evaluate_tasks(args, tasks, ranks)


def evaluate_tasks(
    args: Evaluation, tasks: Mapping[str, Task], ranks: Ranks, report: bool = True
) -> dict[str, Results]:
    """Score each task, and save its results in the folder of its name. Only the first rank gets any."""
    folder = Path(args.output_dir)
    trained_on = {name: _trained_on(args, task.rows) for name, task in tasks.items() if task.scorer}
    policy = args.policy(ranks.device) if args.names_a_model else None
    answered = {name: args.answer(policy, task.rows, ranks) for name, task in tasks.items()}
    if not ranks.release():
        return {}
    results = {name: task.scorer(*answered[name][:2]) for name, task in tasks.items() if task.scorer}
    # When the folder's own answers are judged again, its off-task results are still those of the same model.
    is_same_model = args.predictions is not None and Path(args.predictions).resolve().parent == folder.resolve()
    remove([folder / REPORT_FILE])
    if not is_same_model:
        remove([folder / OFF_TASK_FOLDER])
    weights = weights_fingerprint(args.model_name_or_path)
    for name, task in tasks.items():
        if trained_on[name]:
            results[name].metrics["trained_on"] = trained_on[name]
        results[name].save(
            folder / name,
            model=policy and policy.name,
            weights_fingerprint=weights,
            predictions=args.predictions,
            data_fingerprint=fingerprint(task.rows),
            data=task.source,
            **({"generation": args.generation_record()} if policy else {}),
        )
    if report:
        write_report([folder], folder / REPORT_FILE)
    for result in results.values():
        args.check_judged(result)
        for judged in result.reports:
            if judged.failures:
                logger.warning(judged.describe_failures())
    if weights is not None and args.policy_base_url is None:
        with suppress(InputError):  # the model's folder may hold other commands' results
            add_results(Path(str(args.model_name_or_path)), folder)
    for _, _, journal in answered.values():
        if journal:
            journal.remove()
    return results


def _trained_on(args: Evaluation, rows: Dataset) -> int:
    """Count the rows that the model was trained on. It warns at once, since answering may take hours."""
    if count := rows_trained_on(args, rows):
        logger.warning(
            f"The model was trained on at least {count:,} of these {len(rows):,} rows, so its scores will be "
            "inflated. If training had a --holdout_fraction, give the same here."
        )
    return count
