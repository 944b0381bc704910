"""`compare`, as a function and for the command."""

from os import PathLike
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.folders import locks_output_dir
from ...core.ranks import has_other_ranks
from ...data.arguments import DataArguments
from ...migrations import as_compared_before
from ..flags import parse
from .answers import AnswerComparison
from .loop import Compared
from .replies import ReplyComparison
from .splits import ComparedData, is_a_bare_log, reply_splits, three_splits
from .stages import CompareArguments


def compare(model_name_or_path: str | PathLike[str] | None = None, **flags: Any) -> Compared:
    """Try RL and the simpler ways on one data set. The same call continues a run that was interrupted.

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
    if has_other_ranks():
        raise InputError("`compare` runs in one process. To train on several GPUs, give it a --launcher.")
    name = Path(data.dataset_name).name.split(".")[0] or "data"
    if args.task == "replies" or (args.task == "auto" and is_a_bare_log(data)):
        continued = None if args.overwrite_output_dir else Path(args.output_dir)
        args = as_compared_before(args, continued)
        general = None
        if args.general_questions:
            general = DataArguments(args.general_questions, max_eval_samples=data.max_eval_samples)
        return ReplyComparison(args, reply_splits(data, continued), name, general).run()
    return AnswerComparison(args, three_splits(data), name).run()
