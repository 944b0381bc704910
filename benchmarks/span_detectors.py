"""Every kind of span detector on the held-out sources of RAGTruth's QA task.

python benchmarks/support_splits.py DATA SPLITS
python benchmarks/span_detectors.py SPLITS/detector

It skips what it has finished. It computes in bf16, which is slow on a CPU with no instructions for it.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from machine import describe_machine
from tables import Record, table

from truthful_trl import load_rows
from truthful_trl.core.scores import Ratio
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import intervals, paired_difference, rates
from truthful_trl.evaluation.results import write_json_lines

RECIPES = Path(__file__).parents[1] / "recipes"
BASELINE, COLD_START = "Flag everything", "Cold start"
# Each model's folder in runs/, and how it is trained.
MODELS = {
    "Encoder": ("encoder", f"encoder --config {RECIPES}/encoder/deberta-v3-small.yaml"),
    COLD_START: ("sopo-cold-start", f"sft --config {RECIPES}/sft/sopo-smollm2-135m.yaml"),
    "GRPO": ("grpo", f"sopo --config {RECIPES}/sopo/smollm2-135m.yaml --algorithm grpo"),
    "SOPO": ("sopo", f"sopo --config {RECIPES}/sopo/smollm2-135m.yaml"),
}
DECODING = "--dtype bfloat16 --max_completion_length 160 --per_device_eval_batch_size 24"
RATES = ("span_precision", "span_recall", "span_f1", "example_f1", "malformed")


def record_of(arm: str, folder: Path, sources: Sequence[str]) -> Record:
    """A source's responses share their passages, so they are summed, and resampled together."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(RATES), 2), int))
    with (folder / "samples.jsonl").open(encoding="utf-8") as lines:
        for source, sample in zip(sources, map(json.loads, lines), strict=True):
            scores = [sample["scores"][name] for name in RATES]
            sums[source] += [score if isinstance(score, list) else [int(score), 1] for score in scores]
    scores = dict(zip(RATES, np.stack(list(sums.values()), axis=1).tolist(), strict=True))
    return {"format_version": 1, "arm": arm, "n": len(sources), "scores": scores, "machine": describe_machine()}


def detector_table(records: Sequence[Record]) -> str:
    by_arm = {
        record["arm"]: [
            {name: Ratio(*pair) for name, pair in zip(record["scores"], pairs, strict=True)}
            for pairs in zip(*record["scores"].values(), strict=True)
        ]
        for record in records
    }

    def gain(arm: str, over: str) -> str:
        gap, interval = paired_difference(by_arm[over], by_arm[arm], "span_f1")
        return f"{figure('span_f1', gap, signed=True)} ({bounds('span_f1', interval, signed=True)})"

    rows = []
    for arm, scores in by_arm.items():
        mean, spread = rates(scores), intervals(scores)
        cells = {name: figure(name, mean.get(name)) for name in RATES}
        cells |= {name: f"{cells[name]} ({bounds(name, spread[name])})" for name in ("span_f1", "example_f1")}
        gains = [gain(arm, BASELINE) * (arm != BASELINE), gain(arm, COLD_START) if arm in ("GRPO", "SOPO") else ""]
        rows.append([arm, *cells.values(), *gains])
    header = ["", "Precision", "Recall", "Span F1", "Response F1", "Malformed"]
    return table([*header, "Span F1 minus flagging everything", "Minus the cold start"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="A folder with train, validation and test files.")
    parser.add_argument("--output_dir", type=Path, default=Path("runs/span_detectors"))
    options = parser.parse_args()
    data, out = options.data.resolve(), options.output_dir
    test = load_rows(str(data), "test", method="sopo")

    def run(command: str, folder: str, result: str) -> None:
        if not (out / folder / result).exists():
            flags = [*command.split(), "--dataset_name", data, "--output_dir", folder]
            subprocess.run([sys.executable, "-m", "truthful_trl", *flags], cwd=out, check=True)

    def scored(arm: str, name: str, flags: str) -> Record:
        run(f"evaluate sopo {flags}", f"scores/{name}", "metrics.json")
        return record_of(arm, out / "scores" / name, test["source_id"])

    write_json_lines(out / "everything.jsonl", ({"spans": [[0, len(text)]]} for text in test["response"]))
    # With no threshold given, `detect` would fit one to the test's labels.
    run("detect --verifier_threshold 0.5", "runs/verifier", "detections.jsonl")
    records = [
        scored(BASELINE, "everything", "--predictions everything.jsonl"),
        scored("Default verifier", "verifier", "--predictions runs/verifier/detections.jsonl"),
    ]
    for arm, (name, training) in MODELS.items():
        run(f"train {training} --bf16 true", f"runs/{name}", "truthful_trl.json")
        records.append(scored(arm, name, f"--model_name_or_path runs/{name} {DECODING}"))
    write_json_lines(out / "span_detectors.jsonl", records)
    print(detector_table(records))


if __name__ == "__main__":
    main()
