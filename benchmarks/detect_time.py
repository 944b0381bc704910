"""How long `detect` takes in fp32, beside one pass of ModernBERT-base and, if given, another version of this package.

python benchmarks/detect_time.py DATA --earlier OTHER_CHECKOUT --output benchmarks/results/detect_time.jsonl

DATA holds qa_feedback/ and dstc11/. Each arm runs in a process of its own, and start-up is not timed.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from machine import describe_machine
from support_splits import read_lines
from tables import Record, table
from transformers import AutoModelForTokenClassification, AutoTokenizer

from truthful_trl.evaluation.results import write_json_lines

ENCODER, GROUP = "answerdotai/ModernBERT-base", 8
# Only the command line, which every version has. The clock starts when the first batch does.
_TIMED = """
import sys, time, torch
torch.cpu._is_avx512_bf16_supported = lambda: False
import truthful_trl.evaluation.jobs as jobs
work_through = jobs.work_through
def timed(*args, **options):
    start, found = time.perf_counter(), work_through(*args, **options)
    print("seconds", time.perf_counter() - start)
    return found
jobs.work_through = timed
from truthful_trl.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def logs(path: Path, count: int) -> list[Record]:
    """Two models' answers to each question."""
    return [
        {
            "context": "\n\n".join(f"{title}: {' '.join(sentences)}" for title, *sentences in row["passages"]),
            "question": row["question"],
            "response": row[f"prediction {number}"],
        }
        for row in json.loads(path.read_text(encoding="utf-8"))[: count // 2]
        for number in (1, 2)
    ]


def groups(path: Path, count: int) -> list[Record]:
    """Eight people's replies from the same reviews, as a trainer has eight samples."""
    by_context = defaultdict(list)
    for row in read_lines(path):
        by_context[tuple(row["context"])].append(row)
    return [
        {"context": rows[0]["context"], "question": rows[0]["messages"][-1]["content"], "response": row["reference"]}
        for rows in [rows for rows in by_context.values() if len(rows) >= GROUP][: count // GROUP]
        for row in rows[:GROUP]
    ]


def seconds(data: Path, flags: list[object], checkout: Path | None) -> float:
    environment = os.environ | ({"PYTHONPATH": str(checkout / "src")} if checkout else {})
    command = [sys.executable, "-c", _TIMED, "detect", "--dataset_name", data, "--use_cpu", "true", *flags]
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, env=environment)
    return float(output.stdout.split()[1])


def time_table(records: Sequence[Record]) -> str:
    arms = list(records[0]["seconds"])
    rows = [
        [own["job"], f"{own['n']:,}", *(f"{own['seconds'][arm] / own['n']:.2f}" for arm in arms)] for own in records
    ]
    return table(["Seconds for each reply", "Replies", *arms], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replies", type=int, default=80, help="In each of the two jobs.")
    parser.add_argument("--earlier", type=Path, help="A checkout of another version.")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()
    jobs = {
        "QA-Feedback, two replies to each source": logs(args.data / "qa_feedback/dev_feedback.json", args.replies),
        "DSTC11, groups of eight": groups(args.data / "dstc11/train.jsonl", args.replies),
    }
    records = []
    with TemporaryDirectory() as folder:
        for kind in (AutoTokenizer, AutoModelForTokenClassification):  # an untrained head takes as long
            kind.from_pretrained(ENCODER).save_pretrained(folder)
        arms = {"Default verifier": ([], None), "ModernBERT-base": (["--model_name_or_path", folder], None)}
        arms |= {f"Version {args.earlier.name}": ([], args.earlier)} if args.earlier else {}
        for job, rows in jobs.items():
            write_json_lines(data := Path(folder, "logs.jsonl"), rows)
            times = {arm: seconds(data, *how) for arm, how in arms.items()}
            records.append({"job": job, "n": len(rows), "seconds": times, "machine": describe_machine()})
            print(records[-1], flush=True)
    write_json_lines(args.output, records)


if __name__ == "__main__":
    main()
