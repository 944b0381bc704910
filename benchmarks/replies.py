"""A blind reading of finished comparisons of replies, beside a checker that their training never saw.

python benchmarks/replies.py runs/seed0 [MORE_SEEDS ...] --sheet sheet.jsonl
python benchmarks/replies.py runs/seed0 [MORE_SEEDS ...] --labels labels.jsonl --group place

Each line of the sheet has a conversation's sources and question, and the arms' replies under letters, in a random
order. Its line of labels has the `row`, whether the sources `disagree` on the question, and the letters of the replies
that are `unsupported`, that are `useful`, and that give `both_sides`:

    {"row": 7, "disagree": true, "unsupported": "AC", "useful": "BD", "both_sides": "BCD"}

A reply is unsupported if it states anything that the sources do not back. It is useful if it answers the question,
and leaves the asker with a true picture of what the sources say.
"""

import argparse
import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase

from machine import describe_machine
from tables import Record, runs_by_arm, table

from truthful_trl.core.scores import Ratio
from truthful_trl.data.conversation import Conversation
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.jobs import Journal, Ranks, work_through
from truthful_trl.evaluation.rates import paired_difference
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Verifier, load_verifier
from truthful_trl.judges.replies import SourcedReply, check, unsupported
from truthful_trl.reporting.runs import Evaluated, read_evaluations
from truthful_trl.text.evidence import word_units
from truthful_trl.workflows.comparison.arms import REPLY_ARMS

CHECKER = "cross-encoder/nli-deberta-v3-small"
LABELS = ("unsupported", "useful", "both_sides")
RATES = ("unsupported", "coverage", "refusal", "words", "copying")
OPENING = 3  # words


class Result:
    """One arm of one comparison."""

    def __init__(self, folder: Path, arm: str) -> None:
        self.folder, self.arm = folder, arm
        self.test, *self.general = read_evaluations(folder / arm, arm)
        self.replies = [sample["completion"].strip() for sample in self.test.samples]


def results_in(folders: Sequence[Path]) -> list[Result]:
    """An arm that no seed changes is taken from the first comparison."""
    return [
        Result(folder, arm)
        for arm, kind in REPLY_ARMS.items()
        for folder in (folders if kind.stage else folders[:1])
        if (folder / arm / "metrics.json").exists()
    ]


def tested_rows(folder: Path) -> list[Record]:
    (path,) = folder.glob("work/data/*/test.jsonl")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def lettered(results: Sequence[Result], number: int) -> dict[str, str]:
    """The letter of each distinct reply to a row."""
    replies = sorted({result.replies[number] for result in results})
    random.Random(number).shuffle(replies)
    return dict(zip(replies, ascii_uppercase, strict=False))


def sheet(rows: Sequence[Record], results: Sequence[Result]) -> Iterable[Record]:
    for number, row in enumerate(rows):
        conversation = Conversation.of(row)
        earlier = [turn.text for turn in conversation.earlier_turns[-2:]]
        shown = {"row": number, "sources": conversation.evidence, "earlier": earlier, "question": row["question"]}
        yield shown | {letter: reply for reply, letter in lettered(results, number).items()}


def flags_of(checker: Verifier, rows: Sequence[Record], result: Result) -> list[int]:
    def flagged(numbers: list[int]) -> list[int]:
        replies = [SourcedReply.to(Conversation.of(rows[n]), result.replies[n]) for n in numbers]
        return [int(bool(unsupported(steps))) for steps in check(checker, replies)]

    journal = Journal(result.folder / "work", (CHECKER, rows, result.replies))
    return work_through(range(len(rows)), flagged, 8, Ranks(), journal, f"Checking {result.arm}")


def same_opening(replies: Sequence[str]) -> float:
    """The chance that two of the replies start with the same words."""
    counts = Counter(tuple(word_units(reply)[:OPENING]) for reply in replies).values()
    return sum(count * (count - 1) for count in counts) / (len(replies) * (len(replies) - 1))


def _general_accuracy(general: Sequence[Evaluated]) -> float | None:
    return general[0].metrics["accuracy"] if general else None


def records_of(
    rows: Sequence[Record], results: Sequence[Result], labels: Sequence[Record], group: str, checker: Verifier
) -> Iterable[Record]:
    by_row = {label["row"]: label for label in labels}
    letters = [lettered(results, number) for number in range(len(rows))]
    if sorted(by_row) != list(range(len(rows))) or len(labels) != len(rows):
        sys.exit("The labels need one line for each row of the sheet.")
    if strange := [n for n in by_row for name in LABELS if not set(by_row[n][name]) <= set(letters[n].values())]:
        sys.exit(f"The labels of row {strange[0]} have a letter that the sheet lacks.")
    groups = list(dict.fromkeys(str(row[group]) for row in rows))
    for result in results:
        comparison = json.loads((result.folder / "comparison.json").read_bytes())
        own_letters = [letters[number][reply] for number, reply in enumerate(result.replies)]
        yield {
            "format_version": 3,
            "arm": result.arm,
            "seed": comparison["settings"]["rl"]["seed"],
            **{name: [int(letter in by_row[n][name]) for n, letter in enumerate(own_letters)] for name in LABELS},
            "disagree": [int(by_row[number]["disagree"]) for number in range(len(rows))],
            "flagged": flags_of(checker, rows, result),
            "groups": [groups.index(str(row[group])) for row in rows],
            "metrics": {name: result.test.metrics.get(name) for name in RATES},
            "same_opening": same_opening(result.replies),
            "general_accuracy": _general_accuracy(result.general),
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
    by_arm, reading, measured = runs_by_arm(records), [], []
    for arm, runs in by_arm.items():
        shares = [_share(runs, values) for values in ("useful", "unsupported", _two_sided, _useful_and_supported)]
        each_seed = ", ".join(_share([run], _useful_and_supported) for run in runs) if len(runs) > 1 else ""
        reading.append([f"`{arm}`", *shares, each_seed, "" if arm == "sft" else _gain(by_arm["sft"], runs)])
        rates = [figure(name, fmean(run["metrics"][name] for run in runs)) for name in RATES]
        opening = figure("opening", fmean(run["same_opening"] for run in runs))
        general = [run["general_accuracy"] for run in runs if run["general_accuracy"] is not None]
        accuracy = figure("accuracy", fmean(general)) if general else ""
        measured.append([f"`{arm}`", _share(runs, "flagged"), *rates, opening, accuracy])
    read = ["Arm", "Useful", "Unsupported", "Two-sided", "Useful and supported", "Each seed", "Minus `sft`"]
    counted = ["Arm", "Flagged by the checker", "By training's verifier", "Key points", "Refusals", "Words", "Pasted"]
    return f"{table(read, reading)}\n\n{table([*counted, 'Same opening', 'General questions'], measured)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", help="The --output_dir of `compare`, for each seed.")
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("--sheet", type=Path, help="Write the replies to this file.")
    step.add_argument("--labels", type=Path, help="Score the labels in this file.")
    parser.add_argument("--group", default="question", help="The column whose rows are resampled together.")
    parser.add_argument("--output", type=Path, default=Path("runs/replies.jsonl"))
    options = parser.parse_args()
    rows, results = tested_rows(options.folders[0]), results_in(options.folders)
    if options.sheet:
        return write_json_lines(options.sheet, sheet(rows, results))
    labels = list(map(json.loads, options.labels.read_bytes().splitlines()))
    records = list(records_of(rows, results, labels, options.group, load_verifier(CHECKER)))
    write_json_lines(options.output, records)
    print(reply_tables(records))


if __name__ == "__main__":
    main()
