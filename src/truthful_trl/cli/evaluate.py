"""`evaluate`: score a model, or a file of predictions."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..data.prompts import PromptSettings
from ..data.selection import fingerprint
from ..evaluation.results import RESULT_FILES, Results
from ..rollouts.greedy import GreedyModel
from .console import print_rates
from .data_arguments import DataArguments
from .evaluations import EVALUATIONS, Evaluation, Scorer
from .output import earlier_outputs
from .parser import parse


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"evaluate {method}", (DataArguments, EVALUATIONS[method]), argv)
    earlier_outputs(Path(args.output_dir), RESULT_FILES, args.overwrite_output_dir)
    rows = data.test_rows(method)
    # Under `accelerate launch`, one process does the work, so that the files are written once.
    if int(os.environ.get("RANK", 0)):
        return
    metrics = evaluate(args, rows, args.scorer(rows), data=vars(data)).metrics
    print_rates(f"{metrics['n']:,} examples", metrics, args.shown_metrics(metrics))
    print(f"Wrote {' and '.join(RESULT_FILES)} to {args.output_dir}.")


def evaluate(args: Evaluation, rows: Dataset, scorer: Scorer, **provenance: Any) -> Results:
    """Score the rows, and save the results."""
    results = score(args, rows, scorer)
    if args.predictions is None:
        settings = [field.name for field in fields(PromptSettings)]
        settings += ["max_completion_length", "chat_template_kwargs", "model_revision"]
        provenance["generation"] = {name: getattr(args, name) for name in settings}
    results.save(
        Path(args.output_dir),
        model=args.model_name_or_path,
        predictions=args.predictions,
        data_fingerprint=fingerprint(rows),
        **provenance,
    )
    args.check_judged(results)
    return results


def score(args: Evaluation, rows: Dataset, scorer: Scorer) -> Results:
    """Answer the rows, or read their answers, and judge them."""
    if args.model_name_or_path is None:
        return scorer(rows, args.read_predictions(rows), False)
    model = GreedyModel(args.model_name_or_path, args)
    rows = model.prompts.add_prompts(rows)
    return scorer(rows, model.complete(list(rows["prompt"])), model.prompts.opens_reasoning(rows[0]["prompt"]))
