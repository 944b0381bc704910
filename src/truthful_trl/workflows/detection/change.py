"""Runs of `detect` on one log, compared reply by reply with the first."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product, zip_longest
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...data.conversation import NO_REPLY
from ...data.records import Record
from ...data.selection import sampled_numbers
from ...evaluation.base import highlighted
from ...evaluation.figures import figure
from ...evaluation.groups import GROUP
from ...evaluation.rates import rates
from ...evaluation.results import well_formed
from ...methods.rubric.settings import RubricJudgeSettings
from ...reporting.rendering import write_html
from ...reporting.reply_change import ReplyChange, preference_sentence
from ...reporting.runs import unlike_settings
from ...text.evidence import word_units
from ...text.reasoning import split_reasoning
from ..preference import preferences
from .completeness import NotMeasured, as_row, completeness
from .excerpt import excerpt
from .folder import read_run
from .measurement import cautions

_ROOM = 10_000  # characters of one reply's sources
_KEY = ("id", "turn", "question")
_ABSENT: Record = {"response": "", "spans": None, "skipped": "this run has no such reply"}


@dataclass
class _Run:
    name: str
    metrics: Record
    records: list[Record]  # in the first run's order
    threshold: float  # the first run's
    preference: str | None = None  # a served judge's, in words

    def __post_init__(self) -> None:
        self.scores = list(map(self._scores_of, self.records))

    def _scores_of(self, record: Record) -> dict[str, Any]:
        """Empty for a reply with no verdict."""
        if record["spans"] is None:
            return {}
        words = word_units(split_reasoning(record["response"])[1])
        return {"unsupported": float(record["support"] < self.threshold), "words": len(words)}


def write_change(
    folders: Sequence[Path], output: Path, max_examples: int, judging: RubricJudgeSettings, max_judged: int
) -> list[str]:
    """Write the page, and return its conclusions."""
    with well_formed(Path(" or ".join(map(str, folders)))):
        first, *others = runs = _read_runs(folders)
        changes = [_change(runs, number) for number in range(len(first.records))]
        examples = [_example(runs, number, changes[number]) for number in _chosen(changes, max_examples)]
    how_judged = _judge(runs, judging, max_judged)
    conclusions = [_conclusions(first, run) + how_judged for run in others]
    write_html(
        output,
        __package__,
        "change",
        title=" and ".join(run.name for run in runs),
        conclusions=conclusions,
        figures=list(map(_table_row, runs)),
        examples=examples,
        total=len(changes),
        counts=Counter(changes),
        shown=Counter(example["change"] for example in examples),
    )
    return list(chain(*conclusions))


def _read_runs(folders: Sequence[Path]) -> list[_Run]:
    metrics, records = read_run(folders[0])
    first = _Run(str(folders[0]), metrics, records, metrics["threshold"])
    runs = [first]
    if len(folders) == 1:
        raise InputError(f"{first.name} is a run of `detect`, which has its own page. Name a second one to compare.")
    for folder in folders[1:]:
        metrics, records = read_run(folder)
        if unlike := unlike_settings([first.metrics, metrics], ("verifier", "sources")):
            raise InputError(
                f"{first.name} and {folder} differ in their {unlike[0]}, so their flags cannot show which has the "
                f"better replies. Run `detect` with the same --{unlike[0]} both times."
            )
        run = _Run(str(folder), metrics, _in_order_of(first, records, folder), first.threshold)
        runs.append(run)
        for before, record, scores in zip(first.scores, run.records, run.scores, strict=True):
            if before and record.get("skipped") == NO_REPLY:  # or silence would cost no key point
                scores.update(unsupported=0.0, words=0)
    return runs


def _in_order_of(first: _Run, records: list[Record], folder: Path) -> list[Record]:
    """A few rows may lack a match, as when a log has grown. If most do, the runs are of different logs."""
    wanted = _by_key(first.records)
    found = _by_key(records)
    unpaired = [record for key, record in (wanted | found).items() if (key in wanted) != (key in found)]
    if len(unpaired) > len(wanted.keys() & found.keys()):
        raise InputError(
            f"{first.name} and {folder} are of different rows, so they cannot be compared reply by reply. One of them "
            f"has no match for the other's {_place(unpaired[0])}. Run `detect` on the same conversations both times, "
            "with the same --turns and --max_eval_samples. In another order, each needs an `id` of its own."
        )
    return [found.get(key, _ABSENT) for key in wanted]


def _by_key(records: list[Record]) -> dict[tuple[object, ...], Record]:
    """The row's number counts only where nothing else tells two replies apart."""
    keys = [tuple(map(record.get, _KEY)) for record in records]
    counts = Counter(keys)
    return {key if counts[key] == 1 else (*key, r["row"]): r for key, r in zip(keys, records, strict=True)}


def _judge(runs: Sequence[_Run], judging: RubricJudgeSettings, max_judged: int) -> list[str]:
    """Add what the judge makes of a sample of the replies to the runs, and say if that is less than all."""
    first, *others = runs
    paired = [number for number in range(len(first.records)) if all(run.scores[number] for run in runs)]
    asked = [n for n in paired if first.records[n].get("sources") and first.records[n].get("question")]
    if not (asked and max_judged):
        reason = "--max_judged is 0" if asked else f"{first.name} stored no question with its sources"
        return [f"Key points and refusals were not measured, since {reason}."]
    numbers = [asked[place] for place in sampled_numbers(len(asked), max_judged)]
    rows = [as_row(first.records[number]) for number in numbers]
    replies = [[run.records[number]["response"] for number in numbers] for run in runs]
    try:
        found = completeness(rows * len(runs), list(chain(*replies)), judging)
    except NotMeasured as reason:
        return [f"Key points and refusals were not measured: {reason}."]
    for (run, number), scores in zip(product(runs, numbers), found, strict=True):
        run.scores[number].update(scores)
    if judging.uses_llm_judge:
        groups = [first.records[number].get(GROUP) for number in numbers]
        for run, new_replies in zip(others, replies[1:], strict=True):
            preferred = preferences(judging, rows, replies[0], new_replies)
            run.preference = preference_sentence(first.name, run.name, preferred, groups)
    return _limits_of_judging(runs, numbers, len(paired))


def _limits_of_judging(runs: Sequence[_Run], judged: Sequence[int], pairs: int) -> list[str]:
    first = runs[0]
    limits = []
    if len(judged) < pairs:
        limits.append(f"Key points and refusals are those of {len(judged):,} of the {pairs:,} pairs (--max_judged).")
    if not any("coverage" in scores for scores in first.scores):
        limits.append("Key points were not measured, since the judge finds no answer in any conversation's sources.")
    elif any(len({run.records[n].get("sources") for run in runs} - {None}) > 1 for n in judged):
        limits.append(f"The runs had different sources. The key points of both are from those of {first.name}.")
    return limits


def _conclusions(first: _Run, second: _Run) -> list[str]:
    change = ReplyChange(first.scores, second.scores, [record.get(GROUP) for record in second.records])
    headline = change.headline(first.name, second.name)
    if not change.pairs:
        return [headline]
    before, after = (run.metrics.get("no_claim_share") or 0.0 for run in (first, second))
    if after > before:
        headline += f" Replies that make no claim, and so pass, rose from {before:.1%} to {after:.1%}."
    if lost := sum(map(bool, first.scores)) - change.pairs:
        headline += f" It has no reply or no verdict for {lost:,} of the rows that were checked in {first.name}."
    lines = [headline, second.preference] if second.preference else [headline]
    if second.metrics["threshold"] != first.threshold:
        lines.append(
            f"Both are flagged here at the threshold of {first.name}, {first.threshold:.4g}. "
            f"That of {second.name} was {second.metrics['threshold']:.4g}."
        )
    if left_out := len(first.records) - change.pairs:
        lines.append(f"{left_out:,} rows are left out, since one of the two has no reply or no verdict there.")
    return lines + [f"{run.name}: {caution}" for run in (first, second) for caution in cautions(run.metrics)]


def _table_row(run: _Run) -> list[str]:
    figures = rates(run.scores) | {"no_claim_share": run.metrics.get("no_claim_share")}
    names = ("unsupported", "coverage", "refusal", "words", "no_claim_share")
    return [run.name, f"{sum(map(bool, run.scores)):,}", *(figure(name, figures.get(name)) for name in names)]


def _change(runs: Sequence[_Run], number: int) -> str:
    """From the first run to any later one."""
    before, *later = (run.scores[number].get("unsupported") for run in runs)
    if before is None or all(after in (None, before) for after in later):
        return "unchanged"
    return "better" if before else "worse"


def _chosen(changes: Sequence[str], limit: int) -> list[int]:
    """Replies that got worse and better take turns, and unchanged ones fill any room that is left."""
    kinds = defaultdict(list)
    for number in random.Random(0).sample(range(len(changes)), len(changes)):
        kinds[changes[number]].append(number)
    unchanged = kinds.pop("unchanged", [])
    changed = [number for number in chain(*zip_longest(*kinds.values())) if number is not None]
    return sorted([*changed, *unchanged][:limit])


def _example(runs: Sequence[_Run], number: int, change: str) -> Record:
    records = [run.records[number] for run in runs]
    said = "\n".join(record["response"] for record in records)
    shown_to = defaultdict(list)  # runs mostly share their sources
    for run, record in zip(runs, records, strict=True):
        if "sources" in record:
            shown_to[record["sources"]].append(run.name)
    return {
        "place": _place(records[0]),
        "question": records[0].get("question", ""),
        "change": change,
        "replies": [_reply(run, number) for run in runs],
        "sources": [{"runs": names, "sources": excerpt(entries, said, _ROOM)} for entries, names in shown_to.items()],
    }


def _place(record: Record) -> str:
    parts = {"row": record["row"], "turn": record.get("turn") or record.get("at_turn"), "id": record.get("id")}
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


def _reply(run: _Run, number: int) -> Record:
    record = run.records[number]
    stored = record.get("claim_supports") or record.get("flagged_claims", ())  # all that an earlier release kept
    claims = [claim for claim in stored if claim["support"] < run.threshold]
    if record["spans"] is not None:
        verdict = f"{'flagged' if run.scores[number]['unsupported'] else 'passed'}, support {record['support']:.2f}"
    else:
        verdict = f"not checked, since {record.get('skipped') or record.get('error')}"
    pieces = highlighted(record["response"], [(claim, "flagged") for claim in claims])
    return {"run": run.name, "verdict": verdict, "pieces": pieces}
