"""Rerun a paper's central comparison in miniature, or the study on SQuAD 2.0, and print its tables.

python benchmarks/replicate.py truthrl

A second call resumes where the first stopped. After a change to the code, remove the output folder first.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
import transformers
from machine import describe_machine, fastest_dtype
from studies import STUDIES
from studies.study import Run, Study
from tables import study_tables

from truthful_trl.evaluation.collapse import mean_rates
from truthful_trl.evaluation.results import write_json_lines


def records(study: Study, run: Run, only: list[str] | None) -> Iterator[dict[str, Any]]:
    paired = sorted({claim.metric for claim in study.claims if not claim.metric.startswith("train/")})
    for arm, train in study.arms(run):
        if only and arm not in only:
            continue
        print(f"Seed {run.seed}: {arm}", flush=True)
        model = train()
        results, logs = study.evaluate(run, model), model.training.get("logs", [])
        metrics = results.metrics | {f"train/{name}": value for name, value in mean_rates(logs).items()}
        curves = {name: [log.get(name) for log in logs] for name in study.curves if any(name in log for log in logs)}
        yield {
            "format_version": 1,
            "arm": arm,
            "seed": run.seed,
            "split": run.split,
            "n": metrics["n"],
            "metrics": {name: metrics.get(name) for name in study.metrics},
            "intervals": {name: bounds for name, bounds in metrics["intervals"].items() if name in study.metrics},
            "curves": {name: [value and round(value, 3) for value in values] for name, values in curves.items()},
            "scores": {name: [sample["scores"].get(name, (0, 0)) for sample in results.samples] for name in paired},
            "first_completions": [sample["completion"] for sample in results.samples[:3]],
            "model": run.base,
            "settings": model.training.get("settings"),
            "training_seconds": model.training.get("seconds"),
            "machine": describe_machine(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--output_dir", type=Path, default=Path("runs/studies"))
    parser.add_argument("--seeds", type=int, nargs="+")
    parser.add_argument("--arms", nargs="+", help="Only these rows of the table.")
    parser.add_argument("--split", choices=["test", "validation"], default="test", help="Tune on 'validation'.")
    parser.add_argument("--set", type=json.loads, default={}, help="JSON: settings for the reinforcement arms.")
    parser.add_argument("--model")
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default=fastest_dtype())
    parser.add_argument("--max_rows", type=int, help="Of supervised training and evaluation, for a quick trial.")
    parser.add_argument("--dataset_name", help="For squad: SQuAD 2.0's dev-v2.0.json.")
    options = parser.parse_args()
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    study = STUDIES[options.study]
    folder, base = options.output_dir / options.study, options.model or study.base
    done = []
    for seed in options.seeds or study.seeds:
        run = Run(
            base, seed, options.split, folder, options.dtype, options.set, options.max_rows, options.dataset_name
        )
        done += records(study, run, options.arms)
    write_json_lines(path := folder / f"{options.split}.jsonl", done)
    print(f"\n{study_tables(study, done)}\n\nThe raw results are in {path}.")


if __name__ == "__main__":
    main()
