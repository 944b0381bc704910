"""Runs of `detect` on one log, compared reply by reply with the first."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...core.errors import InputError, read_versioned
from ...core.scores import Scores
from ...data.records import Record
from ...evaluation.base import highlighted
from ...evaluation.figures import bounds, figure
from ...evaluation.groups import GROUP
from ...evaluation.rates import paired_difference, rates
from ...evaluation.results import write_text
from ...reporting.page import rendered
from ...reporting.runs import well_formed
from ...text.evidence import word_units
from .steps import DETECTIONS, FORMAT_VERSION, METRICS

_RATES = ("flagged", "words")
_SETTINGS = ("verifier", "threshold", "sources")


@dataclass(frozen=True)
class _Run:
    name: str
    metrics: Record
    records: list[Record]
    scores: list[Scores]  # empty for a reply with no verdict

    @classmethod
    def read(cls, folder: Path) -> Self:
        with well_formed(folder), (folder / DETECTIONS).open(encoding="utf-8") as lines:
            metrics, records = read_versioned(folder / METRICS, FORMAT_VERSION), list(map(json.loads, lines))
            return cls(str(folder), metrics, records, list(map(_scores, records)))

    @property
    def asked(self) -> list[tuple[object, ...]]:
        return [tuple(record.get(name) for name in ("row", "turn", "id", "question")) for record in self.records]


def _scores(record: Record) -> Scores:
    if record["spans"] is None:
        return {}
    return {
        "flagged": float(bool(record["spans"] or record["unmatched"])),
        "words": len(word_units(record["response"])),
    }


def write_change(folders: Sequence[Path], output: Path, max_examples: int) -> list[str]:
    """Write the page, and return its conclusions."""
    first, *others = runs = list(map(_Run.read, folders))
    if not others:
        raise InputError(f"{first.name} is a run of `detect`, which has its own page. Name a second one to compare.")
    if other := next((run for run in others if run.asked != first.asked), None):
        raise InputError(
            f"{first.name} and {other.name} are of different rows, so they cannot be compared reply by reply. Run "
            "`detect` on one log both times, with the same --turns and --max_eval_samples."
        )
    conclusions = [line for run in others for line in _conclusions(first, run)]
    table = [
        [run.name, f"{run.metrics['checked']:,}", *(figure(name, rates(run.scores).get(name)) for name in _RATES)]
        + [figure("no_claim_share", run.metrics.get("no_claim_share"))]
        for run in runs
    ]
    chosen = sorted(random.Random(0).sample(range(len(first.records)), min(len(first.records), max_examples)))
    examples = [(first.records[n], [_pieces(run.records[n]) for run in runs]) for n in chosen]
    write_text(output, rendered(__package__, "change.html", summary=conclusions, table=table, examples=examples))
    return conclusions


def _pieces(record: Record) -> object:
    """The reply with its flagged spans marked, or `None` if it has no verdict."""
    if record["spans"] is None:
        return None
    return highlighted(record["response"], [(span, "flagged") for span in record["spans"]])


def _conclusions(first: _Run, second: _Run) -> list[str]:
    groups = [record.get(GROUP) for record in second.records]
    if (found := paired_difference(first.scores, second.scores, "flagged", groups)) is None:
        return [f"No reply has a verdict in both {first.name} and {second.name}."]
    (difference, (low, high)), pairs = (
        found,
        sum(bool(a and b) for a, b in zip(first.scores, second.scores, strict=True)),
    )
    verdict = "less" if high < 0 else "more" if low > 0 else "neither clearly more nor clearly less"
    lines = [
        f"{second.name} is flagged {verdict} often than {first.name}: {figure('flagged', difference, signed=True)} "
        f"points (95% interval: {bounds('flagged', (low, high), signed=True)}), over {pairs:,} pairs of replies."
    ]
    if left_out := len(first.records) - pairs:
        lines.append(f"{left_out:,} rows are left out, since one of the two has no reply or no verdict there.")
    before, after = (run.metrics.get("no_claim_share") or 0.0 for run in (first, second))
    if after > before:
        lines.append(f"Replies that make no claim, and so pass, rose from {before:.1%} to {after:.1%}.")
    if differing := [name for name in _SETTINGS if first.metrics.get(name) != second.metrics.get(name)]:
        lines.append(f"The runs differ in their {' and '.join(differing)}, so they do not compare like with like.")
    return lines
