"""Runs of `detect` on one log, compared reply by reply with the first."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

from ...core.errors import InputError
from ...core.scores import Scores
from ...data.records import Record
from ...evaluation.base import highlighted
from ...evaluation.figures import bounds, figure
from ...evaluation.groups import GROUP
from ...evaluation.rates import paired_difference, rates
from ...evaluation.results import write_text
from ...reporting.page import rendered
from ...reporting.runs import unlike_settings, well_formed
from ...text.evidence import word_units
from ...text.reasoning import split_reasoning
from .excerpt import excerpt
from .folder import read_run
from .page import cautions

_ROOM = 10_000  # characters of one reply's sources
_KEY = ("id", "turn", "question")
_ABSENT: Record = {"response": "", "spans": None, "skipped": "this run has no such reply"}


@dataclass(frozen=True)
class _Run:
    name: str
    metrics: Record
    records: list[Record]  # in the first run's order
    threshold: float  # the first run's

    @cached_property
    def scores(self) -> list[Scores]:
        """Empty for a reply with no verdict."""
        return [{} if record["spans"] is None else self._scores_of(record) for record in self.records]

    def _scores_of(self, record: Record) -> Scores:
        words = word_units(split_reasoning(record["response"])[1])
        return {"flagged": float(record["support"] < self.threshold), "words": len(words)}


def write_change(folders: Sequence[Path], output: Path, max_examples: int) -> list[str]:
    """Write the page, and return its conclusions."""
    with well_formed(Path(" or ".join(map(str, folders)))):
        first, *others = runs = _read_runs(folders)
        conclusions = [_conclusions(first, run) for run in others]
        changes = [_change(runs, number) for number in range(len(first.records))]
        examples = [_example(runs, number, changes[number]) for number in _chosen(changes, max_examples)]
    page = rendered(
        __package__,
        "change.html",
        log=" and ".join(run.name for run in runs),
        conclusions=conclusions,
        table=list(map(_table_row, runs)),
        examples=examples,
        total=len(changes),
        counts=Counter(changes),
        shown=Counter(example["change"] for example in examples),
    )
    write_text(output, page)
    return list(chain(*conclusions))


def _read_runs(folders: Sequence[Path]) -> list[_Run]:
    metrics, records = read_run(folders[0])
    runs = [first := _Run(str(folders[0]), metrics, records, metrics["threshold"])]
    if len(folders) == 1:
        raise InputError(f"{first.name} is a run of `detect`, which has its own page. Name a second one to compare.")
    for folder in folders[1:]:
        metrics, records = read_run(folder)
        if unlike := unlike_settings([first.metrics, metrics], ("verifier", "sources")):
            raise InputError(
                f"{first.name} and {folder} differ in their {unlike[0]}, so their flags cannot show which has the "
                f"better replies. Run `detect` with the same --{unlike[0]} both times."
            )
        runs.append(_Run(str(folder), metrics, _in_order_of(first, records, folder), first.threshold))
    return runs


def _in_order_of(first: _Run, records: list[Record], folder: Path) -> list[Record]:
    """A few rows may lack a match, as when a log has grown. If most do, the runs are of different logs."""
    wanted, found = _by_key(first.records), _by_key(records)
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


def _conclusions(first: _Run, second: _Run) -> list[str]:
    """The first line has both the gain and what was given up for it."""
    pairs = [(a, b) for a, b in zip(first.scores, second.scores, strict=True) if a and b]
    groups = [record.get(GROUP) for record in second.records]
    if (found := paired_difference(first.scores, second.scores, "flagged", groups)) is None:
        return [f"No reply has a verdict in both {first.name} and {second.name}."]
    difference, (low, high) = found
    verdict = "less" if high < 0 else "more" if low > 0 else "neither clearly more nor clearly less"
    headline = (
        f"{second.name} is flagged {verdict} often than {first.name}: {figure('flagged', difference, signed=True)} "
        f"points (95% interval: {bounds('flagged', (low, high), signed=True)}), over {len(pairs):,} pairs of replies. "
    )
    before, after = (rates(side)["words"] for side in zip(*pairs, strict=True))
    words = paired_difference(first.scores, second.scores, "words", groups)
    if words and words[1][1] < 0:
        headline += (
            f"Its replies are {1 - after / before:.0%} shorter, at {after:.1f} words against {before:.1f}, and a "
            "reply that says less is flagged less."
        )
    else:
        headline += f"Its replies have {after:.1f} words on average, against {before:.1f}."
    before, after = (run.metrics.get("no_claim_share") or 0.0 for run in (first, second))
    if after > before:
        headline += f" Replies that make no claim, and so pass, rose from {before:.1%} to {after:.1%}."
    if lost := sum(map(bool, first.scores)) - len(pairs):
        headline += f" It has no reply or no verdict for {lost:,} of the rows that were checked in {first.name}."
    lines = [headline]
    if second.metrics["threshold"] != first.threshold:
        lines.append(
            f"Both are flagged here at the threshold of {first.name}, {first.threshold:.4g}. "
            f"That of {second.name} was {second.metrics['threshold']:.4g}."
        )
    if left_out := len(first.records) - len(pairs):
        lines.append(f"{left_out:,} rows are left out, since one of the two has no reply or no verdict there.")
    return lines + [f"{run.name}: {caution}" for run in (first, second) for caution in cautions(run.metrics)]


def _table_row(run: _Run) -> list[str]:
    figures = rates(run.scores) | {"no_claim_share": run.metrics.get("no_claim_share")}
    names = ("flagged", "words", "no_claim_share")
    return [run.name, f"{sum(map(bool, run.scores)):,}", *(figure(name, figures.get(name)) for name in names)]


def _change(runs: Sequence[_Run], number: int) -> str:
    """From the first run to any later one."""
    before, *later = (run.scores[number].get("flagged") for run in runs)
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
    if scores := run.scores[number]:
        verdict = f"{'flagged' if scores['flagged'] else 'passed'}, support {record['support']:.2f}"
    else:
        verdict = f"not checked, since {record.get('skipped') or record.get('error')}"
    pieces = highlighted(record["response"], [(claim, "flagged") for claim in claims])
    return {"run": run.name, "verdict": verdict, "pieces": pieces}
