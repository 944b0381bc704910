"""A blind reading of finished comparisons of replies, beside a checker that their training never saw.

python benchmarks/replies.py runs/seed0 [MORE_SEEDS ...] --sheet sheet.jsonl
python benchmarks/replies.py runs/seed0 [MORE_SEEDS ...] --labels labels.jsonl --group place

`reading.py` describes the two files. Here a line of labels also says whether the sources `disagree` on the question,
and which replies give `both_sides`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean

import reading
from machine import describe_machine
from support_splits import read_lines
from tables import Record, runs_by_arm, table

from truthful_trl.core.scores import Ratio
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import paired_difference
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Verifier, load_verifier
from truthful_trl.reporting.runs import Evaluated, read_evaluations
from truthful_trl.text.evidence import word_units
from truthful_trl.workflows.comparison.arms import REPLY_ARMS, RL

LABELS = ("unsupported", "useful", "both_sides")
RATES = ("unsupported", "coverage", "refusal", "words", "copying")
OPENING = 3  # words


def arms_in(folders: Sequence[Path]) -> list[Evaluated]:
    """An arm whose model is that of an earlier comparison is taken once."""
    arms: dict[object, Evaluated] = {}
    for name in REPLY_ARMS:
        for folder in (folder / name for folder in folders if (folder / name / "metrics.json").exists()):
            arm = read_evaluations(folder, name)[0]
            arms.setdefault((name, arm.metrics["weights_fingerprint"]), arm)
    return list(arms.values())


def tested_rows(folder: Path) -> list[Record]:
    (path,) = folder.glob("work/data/*/test.jsonl")
    return read_lines(path)


def same_opening(replies: Sequence[str]) -> float:
    """The chance that two of the replies start with the same words."""
    counts = Counter(tuple(word_units(reply)[:OPENING]) for reply in replies).values()
    return sum(count * (count - 1) for count in counts) / (len(replies) * (len(replies) - 1))


def records_of(
    rows: Sequence[Record], arms: Sequence[Evaluated], labels: Sequence[Record], group: str, checker: Verifier
) -> Iterable[Record]:
    groups = list(dict.fromkeys(str(row[group]) for row in rows))
    for arm in arms:
        training = json.loads((arm.folder.parent / "comparison.json").read_bytes())["settings"][RL]
        is_local = arm.run == RL and not training.get("judge_base_url")
        _, *general = read_evaluations(arm.folder, arm.run)
        yield {
            "format_version": 3,
            "arm": f"{RL}, local judge" if is_local else arm.run,
            "seed": training["seed"],
            **{name: reading.earned(name, labels, arm, arms) for name in LABELS},
            "disagree": [int(label["disagree"]) for label in labels],
            "flagged": reading.flagged(checker, rows, arm),
            "groups": [groups.index(str(row[group])) for row in rows],
            "metrics": {name: arm.metrics.get(name) for name in RATES},
            "same_opening": same_opening(reading.replies_of(arm)),
            "general_accuracy": general[0].metrics["accuracy"] if general else None,
            "machine": describe_machine(),
        }


Values = Callable[[Record], Sequence[int]]


def _useful_and_supported(run: Record) -> list[int]:
    return [int(useful and not invents) for useful, invents in zip(run["useful"], run["unsupported"], strict=True)]


def _two_sided(run: Record) -> list[int]:
    return [both for both, disagree in zip(run["both_sides"], run["disagree"], strict=True) if disagree]


def _share(runs: Sequence[Record], values: Values | str) -> str:
    every = [value for run in runs for value in (run[values] if isinstance(values, str) else values(run))]
    return f"{100 * fmean(every):.0f}" if every else ""


def _gain(baseline: Sequence[Record], runs: Sequence[Record]) -> str:
    """Conversations of one group are resampled together, with all of their seeds."""

    def by_group(arm: Sequence[Record]) -> list[dict[str, Ratio]]:
        values = defaultdict(list)
        for run in arm:
            for group, value in zip(run["groups"], _useful_and_supported(run), strict=True):
                values[group].append(value)
        return [{"good": Ratio(sum(found), len(found))} for found in values.values()]

    gap, interval = paired_difference(by_group(baseline), by_group(runs), "good")
    return f"{figure('good', gap, signed=True)} ({bounds('good', interval, signed=True)})"


def reply_tables(records: Sequence[Record]) -> str:
    by_arm, labelled, measured = runs_by_arm(records), [], []
    for arm, runs in by_arm.items():
        shares = [_share(runs, values) for values in ("useful", "unsupported", _two_sided, _useful_and_supported)]
        each_seed = ", ".join(_share([run], _useful_and_supported) for run in runs) if len(runs) > 1 else ""
        labelled.append([f"`{arm}`", *shares, each_seed, "" if arm == "sft" else _gain(by_arm["sft"], runs)])
        rates = [figure(name, fmean(run["metrics"][name] for run in runs)) for name in RATES]
        opening = figure("opening", fmean(run["same_opening"] for run in runs))
        general = [run["general_accuracy"] for run in runs if run["general_accuracy"] is not None]
        accuracy = figure("accuracy", fmean(general)) if general else ""
        measured.append([f"`{arm}`", _share(runs, "flagged"), *rates, opening, accuracy])
    read = ["Arm", "Useful", "Unsupported", "Two-sided", "Useful and supported", "Each seed", "Minus `sft`"]
    counted = ["Arm", "Flagged by the checker", "By the default verifier", "Key points", "Refusals", "Words", "Pasted"]
    return f"{table(read, labelled)}\n\n{table([*counted, 'Same opening', 'General questions'], measured)}"


def main() -> None:
    parser = reading.parser_of_steps(__doc__, "runs/replies.jsonl")
    parser.add_argument("folders", type=Path, nargs="+", help="The --output_dir of `compare`, for each seed.")
    parser.add_argument("--group", default="question", help="The column whose rows are resampled together.")
    options = parser.parse_args()
    rows, arms = tested_rows(options.folders[0]), arms_in(options.folders)
    if options.sheet:
        return write_json_lines(options.sheet, reading.sheet(rows, arms))
    labels = reading.read_labels(options.labels, arms)
    records = list(records_of(rows, arms, labels, options.group, load_verifier(reading.CHECKER)))
    write_json_lines(options.output, records)
    print(reply_tables(records))


if __name__ == "__main__":
    main()
