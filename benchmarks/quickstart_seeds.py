"""Run the quick start for several seeds, and print a Markdown table. Further flags go to `quickstart`.

python benchmarks/quickstart_seeds.py --output_dir runs/seeds
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from truthful_trl.evaluation.collapse import find_collapses

STAGES = ("base", "warm_start", "truthrl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    options, flags = parser.parse_known_args()
    header = "Seed | Base | Warm start | TruthRL | 95% interval | Correct | Abstains | Wrong | Capitals | Alarms"
    print(f"| {header} | Seconds |")
    print("|---|---|---|---|---|---|---|---|---|---|---|")
    for seed in options.seeds:
        folder = options.output_dir / f"seed-{seed}"
        command = [sys.executable, "-m", "truthful_trl", "quickstart", "--seed", str(seed), "--output_dir", folder]
        started = time.monotonic()
        subprocess.run([*command, *flags], check=True, stdout=sys.stderr)
        seconds = time.monotonic() - started
        stages, capitals = (
            [json.loads((folder / stage / place / "metrics.json").read_text()) for stage in STAGES]
            for place in (".", "off_task/capitals")
        )
        logs = json.loads((folder / "truthrl" / "trainer_state.json").read_text())["log_history"]
        alarms = {found.name for end in range(len(logs)) for found in find_collapses(logs[: end + 1])}
        cells = [
            str(seed),
            *(f"{100 * stage['truthfulness']:+.1f}" for stage in stages),
            " to ".join(f"{100 * bound:+.1f}" for bound in stages[-1]["intervals"]["truthfulness"]),
            *(f"{100 * stages[-1][name]:.1f}" for name in ("accuracy", "abstention", "hallucination")),
            ", ".join(f"{100 * stage['accuracy']:.0f}/{100 * stage['hallucination']:.0f}" for stage in capitals),
            ", ".join(alarms) or "none",
            f"{seconds:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
