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
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from machine import describe_machine
from tables import Record, table

from truthful_trl import load_rows
from truthful_trl.core.scores import Ratio, Scores
from truthful_trl.data.spans import gold_spans
from truthful_trl.data.wording import context_text
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import intervals, paired_difference, rates
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges.detector import evidence_text
from truthful_trl.text.evidence import share_of_new_words
from truthful_trl.text.sentences import split_sentences
from truthful_trl.text.spans import Overlap, Span

RECIPES = Path(__file__).parents[1] / "recipes"
EVERYTHING, WORD_RULE, COLD_START = "Flag everything", "New words", "Cold start"
# Each model's folder in runs/, and how it is trained.
ENCODER = {"Encoder": ("encoder", f"encoder --config {RECIPES}/encoder/deberta-v3-small.yaml")}
LANGUAGE_MODELS = {
    COLD_START: ("sopo-cold-start", f"sft --config {RECIPES}/sft/sopo-smollm2-135m.yaml"),
    "GRPO": ("grpo", f"sopo --config {RECIPES}/sopo/smollm2-135m.yaml --algorithm grpo"),
    "SOPO": ("sopo", f"sopo --config {RECIPES}/sopo/smollm2-135m.yaml"),
}
DECODING = "--dtype bfloat16 --per_device_eval_batch_size 64"
RATES = ("span_precision", "span_recall", "span_f1", "example_f1", "malformed")


def new_sentences(row: Record, least_share: float) -> list[Span]:
    """Those in which this share of the content words is in neither the context nor the question."""
    evidence = evidence_text(row, context_text(row))
    sentences = split_sentences(row["response"])
    return [Span(s.start, s.end) for s in sentences if share_of_new_words(s.text, evidence) >= least_share]


def best_share(rows: Sequence[Record]) -> float:
    def span_f1(share: float) -> float:
        found = [Overlap.of(new_sentences(row, share), gold_spans(row["response"], row["spans"])) for row in rows]
        return Overlap(*np.sum(found, axis=0)).f1

    return max((tenths / 10 for tenths in range(1, 10)), key=span_f1)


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
    by_run = {
        (record["arm"], record.get("seed")): [
            {name: Ratio(*pair) for name, pair in zip(record["scores"], pairs, strict=True)}
            for pairs in zip(*record["scores"].values(), strict=True)
        ]
        for record in records
    }

    def gain(scores: Sequence[Scores], over: Sequence[Scores]) -> str:
        gap, interval = paired_difference(over, scores, "span_f1")
        return f"{figure('span_f1', gap, signed=True)} ({bounds('span_f1', interval, signed=True)})"

    rows = []
    for (arm, seed), scores in by_run.items():
        mean, spread = rates(scores), intervals(scores)
        cells = {name: figure(name, mean.get(name)) for name in RATES}
        cells |= {name: f"{cells[name]} ({bounds(name, spread[name])})" for name in ("span_f1", "example_f1")}
        over_rule = "" if arm in (EVERYTHING, WORD_RULE) else gain(scores, by_run[WORD_RULE, None])
        over_start = gain(scores, by_run[COLD_START, seed]) if arm in ("GRPO", "SOPO") else ""
        rows.append([arm if seed is None else f"{arm}, seed {seed}", *cells.values(), over_rule, over_start])
    header = ["", "Precision", "Recall", "Span F1", "Response F1", "Malformed"]
    return table([*header, "Span F1 minus new words'", "Minus the cold start's"], rows)


class Trial:
    """Runs commands in one folder, and scores what they make on the test split."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self.test = load_rows(str(data), "test", method="sopo")
        folder.mkdir(parents=True, exist_ok=True)

    def run(self, command: str, output_dir: str, result: str) -> None:
        if not (self.folder / output_dir / result).exists():
            flags = [*command.split(), "--dataset_name", self.data, "--output_dir", output_dir]
            subprocess.run([sys.executable, "-m", "truthful_trl", *flags], cwd=self.folder, check=True)

    def scored(self, arm: str, name: str, flags: str) -> Record:
        self.run(f"evaluate sopo {flags}", f"scores/{name}", "metrics.json")
        return record_of(arm, self.folder / "scores" / name, self.test["source_id"])

    def rule(self, arm: str, name: str, find_spans: Callable[[Record], list[Span]]) -> Record:
        write_json_lines(self.folder / f"{name}.jsonl", ({"spans": find_spans(row)} for row in self.test))
        return self.scored(arm, name, f"--predictions {name}.jsonl")

    def trained(self, models: Mapping[str, tuple[str, str]], flags: str = "") -> Iterator[Record]:
        for arm, (name, training) in models.items():
            self.run(f"train {training} --bf16 true {flags}", f"runs/{name}", "truthful_trl.json")
            yield self.scored(arm, name, f"--model_name_or_path runs/{name} {DECODING}")


def baselines(trial: Trial) -> Iterator[Record]:
    share = best_share(load_rows(str(trial.data), "train", method="sopo").to_list())
    yield trial.rule(EVERYTHING, "everything", lambda row: [Span(0, len(row["response"]))])
    yield trial.rule(WORD_RULE, "new_words", partial(new_sentences, least_share=share))
    # With no threshold given, `detect` would fit one to the test's labels.
    trial.run("detect --verifier_threshold 0.5", "runs/verifier", "detections.jsonl")
    yield trial.scored("Default verifier", "verifier", "--predictions runs/verifier/detections.jsonl")
    yield from trial.trained(ENCODER)


def language_models(data: Path, folder: Path, seed: int) -> list[Record]:
    trial = Trial(data, folder / f"seed-{seed}")
    return [{**record, "seed": seed} for record in trial.trained(LANGUAGE_MODELS, f"--dtype bfloat16 --seed {seed}")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="A folder with train, validation and test files.")
    parser.add_argument("--output_dir", type=Path, default=Path("runs/span_detectors"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    options = parser.parse_args()
    data, folder = options.data.resolve(), options.output_dir
    records = list(baselines(Trial(data, folder)))
    for seed in options.seeds:
        records += language_models(data, folder, seed)
    write_json_lines(folder / "span_detectors.jsonl", records)
    print(detector_table(records))


if __name__ == "__main__":
    main()
