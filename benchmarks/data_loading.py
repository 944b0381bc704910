"""Time and memory of `load_rows` at 10,000 and 100,000 rows, each in a process of its own.

python benchmarks/data_loading.py
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from truthful_trl import load_rows
from truthful_trl.data.demo import demo_rows

WRITERS = {
    "csv": lambda table, path: table.assign(answers=table.answers.map(json.dumps)).to_csv(path, index=False),
    "xlsx": lambda table, path: table.assign(answers=table.answers.map(json.dumps)).to_excel(path, index=False),
    "json": lambda table, path: table.to_json(path, orient="records"),
    "jsonl.gz": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path),
}


def measure(path: str) -> None:
    def peak() -> int:
        # Unlike `ru_maxrss`, this does not start from the parent's peak.
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    before, started = peak(), time.process_time()
    load_rows(path)
    print(f"{time.process_time() - started:.1f} s, {(peak() - before) / 1024:.0f} MB")


def main() -> None:
    tables = [pd.DataFrame(demo_rows("train", size, 0)) for size in (10_000, 100_000)]
    print("| Format | 10,000 rows | 100,000 rows |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in WRITERS.items():
            path, cells = Path(folder, f"rows.{suffix}"), []
            for table in tables:
                write(table, path)
                cells.append(subprocess.check_output([sys.executable, __file__, path], text=True).strip())
            print(f"| {suffix} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
