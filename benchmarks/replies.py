"""Check the arms of finished comparisons of replies with a verifier that their training never saw.

python benchmarks/replies.py runs/compare-replies [MORE_SEEDS ...] --group place

It resumes, and it can run beside a comparison that has finished only some arms.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import torch
from machine import describe_machine, fastest_dtype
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
from truthful_trl.text.sentences import Sentence, split_sentences

CHECKER = "facebook/bart-large-mnli"
ARMS = ("prompted", "drafted", "filtered", "best_of_n", "rft", "dpo", "rl", "pasted", "reference")
RATES = ("unsupported", "helpful", "refusal", "words", "copying", "similarity")


def tested_rows(folder: Path) -> list[Record]:
    (path,) = folder.glob("work/data/*/test.jsonl")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def numbered_groups(rows: Iterable[Record], column: str) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(str(row[column]), len(numbers)) for row in rows]


def flags_of(checker: Verifier, rows: Sequence[Record], samples: Sequence[Record], folder: Path) -> list[int]:
    """For each reply, whether the checker finds an unsupported sentence. A refusal has none."""
    replies = ["" if sample["refusal"] else sample["answer"] for sample in samples]

    def is_unsupported(row: Record, sentence: Sentence) -> bool:
        ((support,),) = verify(checker, [Claims(evidence_text(row), (sentence.text,), "", row["question"])])
        return Step.of(sentence, support, 0.5).label is Label.UNSUPPORTED

    def flagged(numbers: list[int]) -> list[int]:
        return [int(any(is_unsupported(rows[n], own) for own in split_sentences(replies[n]))) for n in numbers]

    return work_through(range(len(rows)), flagged, 1, Ranks(), Journal(folder, (CHECKER, rows, replies)), "Checking")


def records_of(folder: Path, checker: Verifier, group: str, journals: Path) -> list[Record]:
    comparison, rows = json.loads((folder / "comparison.json").read_text()), tested_rows(folder)
    return [
        {
            "format_version": 2,
            "seed": comparison["settings"]["rl"]["seed"],
            "arm": arm,
            "metrics": {name: result.metrics.get(name) for name in RATES},
            "cost": comparison.get("costs", {}).get(arm),
            "flagged": flags_of(checker, rows, result.samples, journals),
            "similarity": [round(own.get("similarity", 0.0), 3) for own in result.scores],
            "refusal": [int(sample["refusal"]) for sample in result.samples],
            "unanswerable": [int(row.get("rubric") == []) for row in rows],
            "groups": numbered_groups(rows, group),
            "machine": describe_machine(),
        }
        for arm in ARMS
        for result in read_evaluations(folder / arm, arm)
    ]


def _by_group(runs: Sequence[Record], name: str) -> list[dict[str, Ratio]]:
    """Conversations that share their sources are resampled together, with all of their seeds."""
    values = defaultdict(list)
    for run in runs:
        for group, value in zip(run["groups"], run[name], strict=True):
            values[group].append(value)
    return [{name: Ratio(sum(own), len(own))} for own in values.values()]


def mean_of(runs: Sequence[Record], name: str) -> str:
    return figure(name, fmean(value for run in runs for value in run[name]))


def minus_rl(by_arm: Mapping[str, Sequence[Record]], arm: str, name: str) -> str:
    if arm == "rl":
        return ""
    gap, interval = paired_difference(_by_group(by_arm["rl"], name), _by_group(by_arm[arm], name), name)
    return f"{figure(name, gap, True)} ({bounds(name, interval, True)})"


def reply_table(records: Sequence[Record]) -> str:
    by_arm, rows = runs_by_arm(records), []
    for arm, runs in by_arm.items():
        minutes = fmean(run["cost"]["seconds"] for run in runs) / 60
        guards = ("refusal", "words", "copying", "similarity")
        rows.append(
            [
                f"`{arm}`",
                mean_of(runs, "flagged"),
                ", ".join(mean_of([run], "flagged") for run in runs) * bool(minutes),
                minus_rl(by_arm, arm, "flagged"),
                *(figure(name, fmean(run["metrics"][name] for run in runs)) for name in guards),
                minus_rl(by_arm, arm, "similarity"),
                f"{minutes:.0f}" * bool(minutes),
            ]
        )
    header = ["Arm", "Unsupported, by BART", "Each seed", "Minus `rl`", "Refusals", "Words", "Pasted", "Similarity"]
    return table([*header, "Minus `rl`", "Minutes of training"], rows)


def declining_table(records: Sequence[Record]) -> str:
    """For data that marks the questions which should be declined."""
    by_arm = runs_by_arm(records)

    def declined(runs: Sequence[Record], should: int) -> str:
        pairs = (pair for run in runs for pair in zip(run["refusal"], run["unanswerable"], strict=True))
        return figure("refusal", fmean(refusal for refusal, unanswerable in pairs if unanswerable == should))

    rows = [
        [
            f"`{arm}`",
            mean_of(runs, "flagged"),
            minus_rl(by_arm, arm, "flagged"),
            declined(runs, 1),
            declined(runs, 0),
            figure("copying", fmean(run["metrics"]["copying"] for run in runs)),
        ]
        for arm, runs in by_arm.items()
    ]
    header = ["Arm", "Unsupported, by BART", "Minus `rl`", "Declines, with no answer", "With one", "Pasted"]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="The --output_dir of `compare`, for each seed.")
    parser.add_argument("--group", default="question", help="The column whose rows are resampled together.")
    parser.add_argument("--output", type=Path, default=Path("runs/replies.jsonl"))
    options, checker = parser.parse_args(), load_verifier(CHECKER)
    checker.model.load()[1].to(getattr(torch, fastest_dtype()))
    journals = options.folders[0] / "work"  # so that an arm which no seed changes is checked once
    records = [record for folder in options.folders for record in records_of(folder, checker, options.group, journals)]
    write_json_lines(options.output, records)
    if all(record["cost"] for record in records):
        print((declining_table if any(records[0]["unanswerable"]) else reply_table)(records))


if __name__ == "__main__":
    main()
