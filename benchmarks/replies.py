"""Check the arms of finished comparisons of replies with a verifier that their training never saw.

python benchmarks/replies.py runs/compare-replies [MORE_SEEDS ...] --group place

It resumes, and it can run beside a comparison that has finished only some arms.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from machine import describe_machine
from tables import Record, runs_by_arm, table

from truthful_trl.core.scores import Ratio
from truthful_trl.data.transcripts import evidence_text
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.jobs import Journal, Ranks, work_through
from truthful_trl.evaluation.rates import paired_difference
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Verifier, load_verifier
from truthful_trl.judges.protocols import Claims, Label, Step, verify
from truthful_trl.reporting.runs import read_evaluations
from truthful_trl.text.sentences import split_sentences

CHECKER = "facebook/bart-large-mnli"
ARMS = ("prompted", "filtered", "best_of_n", "rft", "dpo", "rl", "pasted", "reference")
RATES = ("unsupported", "helpful", "refusal", "words", "copying", "similarity")


def flags_of(checker: Verifier, rows: Sequence[Record], samples: Sequence[Record], folder: Path) -> str:
    """For each reply, whether the checker finds an unsupported sentence. A refusal has none."""
    replies = ["" if sample["refusal"] else sample["answer"] for sample in samples]

    def flagged(numbers: list[int]) -> list[bool]:
        (number,), threshold = numbers, 0.5
        sentences = split_sentences(replies[number])
        claims = Claims(evidence_text(rows[number]), tuple(s.text for s in sentences), "", rows[number]["question"])
        found = verify(checker, [claims])[0] if sentences else []
        return [
            any(Step.of(*pair, threshold).label is Label.UNSUPPORTED for pair in zip(sentences, found, strict=True))
        ]

    journal = Journal(folder / "work", (CHECKER, replies))
    return "".join(str(int(flag)) for flag in work_through(range(len(rows)), flagged, 1, Ranks(), journal, "Checking"))


def records_of(folder: Path, checker: Verifier, group: str) -> list[Record]:
    comparison, (test,) = json.loads((folder / "comparison.json").read_text()), folder.glob("work/data/*/test.jsonl")
    rows = [json.loads(line) for line in test.read_bytes().splitlines()]
    numbers: dict[str, int] = {}
    return [
        {
            "format_version": 1,
            "seed": comparison["settings"]["rl"]["seed"],
            "arm": arm,
            "metrics": {name: result.metrics[name] for name in RATES},
            "cost": comparison.get("costs", {}).get(arm),
            "flagged": flags_of(checker, rows, result.samples, folder),
            "groups": [numbers.setdefault(str(row[group]), len(numbers)) for row in rows],
            "machine": describe_machine(),
        }
        for arm in ARMS
        for result in read_evaluations(folder / arm, arm)
    ]


def _by_group(runs: Sequence[Record]) -> list[dict[str, Ratio]]:
    """Conversations that share their sources are resampled together, with all of their seeds."""
    flags = defaultdict(list)
    for run in runs:
        for group, flag in zip(run["groups"], run["flagged"], strict=True):
            flags[group].append(int(flag))
    return [{"flagged": Ratio(sum(own), len(own))} for own in flags.values()]


def reply_table(records: Sequence[Record]) -> str:
    by_arm, rows = runs_by_arm(records), []
    for arm, runs in by_arm.items():
        gap, interval = paired_difference(_by_group(by_arm["rl"]), _by_group(runs), "flagged")
        minutes = fmean(run["cost"]["seconds"] for run in runs) / 60
        rows.append(
            [
                f"`{arm}`",
                figure("flagged", fmean(int(flag) for run in runs for flag in run["flagged"])),
                f"{figure('flagged', gap, True)} ({bounds('flagged', interval, True)})" * (arm != "rl"),
                *(figure(name, fmean(run["metrics"][name] for run in runs)) for name in RATES),
                f"{minutes:.0f}" * bool(minutes),
            ]
        )
    header = ["Arm", "Unsupported, by BART", "Minus `rl`", "Unsupported, by our verifier", "Helpful", "Refusals"]
    return table([*header, "Words", "Pasted", "Similarity", "Minutes of training"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="The --output_dir of `compare`, for each seed.")
    parser.add_argument("--group", default="context", help="The column whose rows are resampled together.")
    parser.add_argument("--output", type=Path, default=Path("runs/replies.jsonl"))
    options, checker = parser.parse_args(), load_verifier(CHECKER)
    records = [record for folder in options.folders for record in records_of(folder, checker, options.group)]
    write_json_lines(options.output, records)
    if all(record["cost"] for record in records):
        print(reply_table(records))


if __name__ == "__main__":
    main()
