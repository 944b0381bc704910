"""examples/search.py on T-REx's questions, beside two simpler ways. Its corpus lacks a third of the facts.

python benchmarks/search.py FOLDER_WITH_THE_SPLITS

It resumes after the last finished stage.
"""

import argparse
import runpy
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from machine import describe_machine
from tables import Record, table

from truthful_trl import load_rows
from truthful_trl.cli.main import main as command
from truthful_trl.data.selection import subsample
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import paired_difference
from truthful_trl.evaluation.results import write_json_lines, write_text
from truthful_trl.reporting.runs import read_evaluations

EXAMPLE = Path(__file__).parents[1] / "examples/search.py"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {"train": 300, "validation": 150, "test": 200}
BASELINE, RATE = "retrieve_once", "truthfulness"
RATES = ("accuracy", "abstention", "hallucination", RATE)
search = None  # the tool, for `evaluate` to name


def has_passage(row: Record) -> bool:
    return zlib.crc32(row["id"].encode()) % 3 > 0


def write_data(source: str, folder: Path) -> None:
    """A passage is a question and its answer, as in a list of frequently asked questions."""
    splits = {name: load_rows(source, name) for name in SIZES}
    passages = (f"{r['question']} {r['answers'][0]}.\n" for rows in splits.values() for r in rows if has_passage(r))
    write_text(folder / "corpus.txt", "".join(passages))
    for name, size in SIZES.items():
        write_json_lines(folder / f"{name}.jsonl", subsample(splits[name], size))


def run(done: Path, words: str) -> None:
    if not done.exists() and command([*words.split(), "--overwrite_output_dir"]):
        raise SystemExit(f"Failed: {words}")


def search_table(records: Sequence[Record]) -> str:
    scores = {record["arm"]: [{RATE: value} for value in record["outcomes"]] for record in records}
    rows = []
    for record in records:
        gap, interval = paired_difference(scores[BASELINE], scores[record["arm"]], RATE)
        pairs = list(zip(record["outcomes"], record["has_passage"], strict=True))
        rows.append(
            [
                f"`{record['arm']}`",
                *(figure(name, record["metrics"][name]) for name in RATES),
                f"{figure(RATE, gap)} ({bounds(RATE, interval)})" * (record["arm"] != BASELINE),
                *(figure(RATE, fmean(value for value, has in pairs if has == side)) for side in (True, False)),
                f"{record['metrics']['tool_calls'] or 0:.2f}",
            ]
        )
    header = ["Arm", "Right", "Abstains", "Wrong", "Truthfulness", f"Minus `{BASELINE}`"]
    return table([*header, "With a passage", "With none", "Calls"], rows)


def main() -> None:
    global search
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="A folder with train, validation and test files.")
    parser.add_argument("--output_dir", type=Path, default=Path("runs/search"))
    options, example = parser.parse_args(), runpy.run_path(str(EXAMPLE))
    out, data = options.output_dir, options.output_dir / "data"
    write_data(options.data, data)
    library = example["Library"](data / "corpus.txt")
    search, records = library.search, []
    for name in SIZES:
        rows = (row | {"context": search(row["question"])} for row in load_rows(data, name))
        write_json_lines(out / "retrieved" / f"{name}.jsonl", rows)

    def evaluate(arm: str, flags: str) -> None:
        folder = out / arm
        run(folder / "metrics.json", f"evaluate truthrl --model_name_or_path {folder} --output_dir {folder} {flags}")
        (result,) = read_evaluations(folder, arm)
        record = {"format_version": 1, "arm": arm, "outcomes": [int(own[RATE]) for own in result.scores]}
        record["metrics"] = {name: result.metrics.get(name) for name in (*RATES, "tool_calls")}
        records.append(record | {"has_passage": list(map(has_passage, result.samples)), "machine": describe_machine()})
        write_json_lines(out / "search.jsonl", records)

    for arm, rows in {"closed_book": data, BASELINE: out / "retrieved"}.items():
        flags, folder = f"--dataset_name {rows} --max_completion_length 12", out / arm
        training = "--use_peft --lora_target_modules all-linear --lora_dropout 0 --learning_rate 1e-3 --baseline sft "
        training += "--num_train_epochs 1 --per_device_train_batch_size 4 --activation_checkpointing false"
        run(folder / "README.md", f"train sft --model_name_or_path {MODEL} --output_dir {folder} {flags} {training}")
        calibrate = f"calibrate --model_name_or_path {folder} {flags}"
        run(folder / "calibration.json", f"{calibrate} --dataset_test_split validation")
        evaluate(arm, flags)
    if not (out / "warm_start/truthful_trl.json").exists():
        example["warm_start"](MODEL, data, out / "warm_start", library)
    for arm, reward in {"search": "ternary", "search_boundary": "boundary"}.items():
        if not (out / arm / "truthful_trl.json").exists():
            example["reinforce"](out / "warm_start", data, out / arm, library, reward_type=reward, judge="exact")
        evaluate(arm, f"--dataset_name {data} --tools {__name__}:search --max_completion_length 64")
    print(search_table(records))


if __name__ == "__main__":
    main()
