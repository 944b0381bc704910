"""`compare` on T-REx's closed-book questions, for several seeds.

python benchmarks/trex.py FOLDER_WITH_THE_SPLITS

It resumes, and processes with different --seeds may run side by side.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from machine import describe_machine
from tables import Record, runs_by_arm, table

from truthful_trl.evaluation.calibration import METRICS
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import intervals, paired_difference
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.reporting.runs import read_evaluations

RECIPE = Path(__file__).parents[1] / "recipes/compare/smollm2-135m.yaml"
BASELINE, RATE = "sft_threshold", "truthfulness"
RATES = ("accuracy", "abstention", "hallucination")
SIGNS = {1: "+", 0: "0", -1: "-"}


def records_of(folder: Path) -> list[Record]:
    comparison, records = json.loads((folder / "comparison.json").read_text()), []
    for arm, cost in comparison.get("costs", {}).items():
        (result,) = read_evaluations(folder / arm, arm)
        records.append(
            {
                "format_version": 1,
                "seed": comparison["settings"]["sft"]["seed"],
                "arm": arm,
                "is_shipped": arm == comparison["ship"],
                "metrics": {name: result.metrics[name] for name in (RATE, *RATES, *METRICS, "confidence_threshold")},
                "cost": cost,
                "outcomes": "".join(SIGNS[scores[RATE]] for scores in result.scores),
                "machine": describe_machine(),
            }
        )
    return records


def _by_question(runs: Sequence[Record]) -> list[dict[str, float]]:
    """The seeds share their test questions, so a question is resampled with all of its seeds."""
    values = {sign: value for value, sign in SIGNS.items()}
    return [{RATE: fmean(map(values.get, signs))} for signs in zip(*(run["outcomes"] for run in runs), strict=True)]


def comparison_tables(records: Sequence[Record]) -> str:
    by_arm, rows, confidences = runs_by_arm(records), [], []
    for arm, runs in by_arm.items():
        mean = {name: fmean(run["metrics"][name] for run in runs) for name in (RATE, *RATES, *METRICS)}
        scores = _by_question(runs)
        gap, interval = paired_difference(_by_question(by_arm[BASELINE]), scores, RATE)
        rows.append(
            [
                f"`{arm}`",
                *(figure(name, mean[name]) for name in RATES),
                f"**{figure(RATE, mean[RATE])}** ({bounds(RATE, intervals(scores)[RATE])})",
                ", ".join(figure(RATE, run["metrics"][RATE]) for run in runs),
                f"{figure(RATE, gap)} ({bounds(RATE, interval)})" * (arm != BASELINE),
                f"{fmean(run['cost']['seconds'] for run in runs) / 60:.0f}",
            ]
        )
        if not arm.endswith("_threshold"):
            confidences.append([f"`{arm}`", *(figure(name, mean[name]) for name in METRICS)])
    header = [
        "Arm",
        "Right",
        "Abstains",
        "Wrong",
        "Truthfulness",
        "Each seed",
        f"Minus `{BASELINE}`",
        "Minutes of training",
    ]
    return f"{table(header, rows)}\n\n{table(['Confidence of', 'AUROC', 'ECE', 'Brier', 'AURC'], confidences)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="A folder with train, validation and test files.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--output_dir", type=Path, default=Path("runs/trex"))
    options = parser.parse_args()
    for seed in options.seeds:
        flags = ["--config", RECIPE, "--dataset_name", options.data, "--seed", str(seed)]
        command = [sys.executable, "-m", "truthful_trl", "compare", *flags]
        subprocess.run([*command, "--output_dir", options.output_dir / f"seed-{seed}"], check=True)
    records = [record for folder in sorted(options.output_dir.glob("seed-*")) for record in records_of(folder)]
    write_json_lines(options.output_dir / "trex.jsonl", records)
    print(comparison_tables(records))


if __name__ == "__main__":
    main()
