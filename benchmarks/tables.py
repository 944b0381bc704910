"""Raw results to Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean, stdev
from typing import Any

from scipy import stats
from studies.study import Claim, Study

from truthful_trl.core.scores import Ratio
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import paired_difference

Record = Mapping[str, Any]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def speed_table(records: Sequence[Record]) -> str:
    header = [
        "Prompt x group x completion",
        "Steps",
        "Stock, s",
        "Ours, s",
        "Speed-up",
        "Step by step",
        "Ours: sampling, judging, training (%)",
        "Stock, GB",
        "Ours, GB",
    ]
    return table(header, map(_speed_row, records))


def _speed_row(record: Record) -> list[str]:
    prompt, group, completion = (record[name] for name in ("prompt_tokens", "group_size", "completion_tokens"))
    stock, ours = record["stock"], record["ours"]
    seconds = [fmean(trainer["seconds"]) for trainer in (stock, ours)]
    ratios = [theirs / own for theirs, own in zip(stock["seconds"], ours["seconds"], strict=True)]
    split = f" ({stock['micro_batch']} rows)" if stock["micro_batch"] < group else ""
    variant = record.get("variant", "plain")
    notes = [f"`{variant}`"] * (variant != "plain") + [f"{record.get('layers')} layers"] * bool(record.get("layers"))
    notes += [f"`{record[name]}`" for name in ("family", "conversations") if record.get(name)]
    ends = (0, ours["parts"]["sampling"], ours["parts"]["sampling_and_judging"], sum(ours["seconds"]))
    return [
        ", ".join([f"{prompt:,} x {group} x {completion}", *notes]),
        str(len(ratios)),
        *(f"{value:.1f}" for value in seconds),
        f"**{seconds[0] / seconds[1]:.2f}**" if len(ratios) > 1 else f"about {seconds[0] / seconds[1]:.0f}",
        f"{min(ratios):.2f} to {max(ratios):.2f}" if len(ratios) > 1 else "",
        ", ".join(f"{100 * (end - start) / ends[-1]:.0f}" for start, end in pairwise(ends)),
        f"{stock['peak_gb']:.1f}{split}",
        f"{ours['peak_gb']:.1f}",
    ]


def margin(values: Sequence[float]) -> float:
    """Half of Student's 95% interval for the mean. Each seed has its own test rows, so it covers their noise too."""
    return stats.t.ppf(0.975, len(values) - 1) * stdev(values) / len(values) ** 0.5


def runs_by_arm(records: Iterable[Record]) -> dict[str, list[Record]]:
    by_arm: dict[str, list[Record]] = {}
    for record in records:
        by_arm.setdefault(record["arm"], []).append(record)
    return by_arm


def study_tables(study: Study, records: Sequence[Record]) -> str:
    by_arm = runs_by_arm(records)
    rows = [[arm, *(_cell(name, runs) for name in study.metrics)] for arm, runs in by_arm.items()]
    claims = [_claim(study, claim, by_arm) for claim in study.claims if {claim.higher, claim.lower} <= by_arm.keys()]
    tables = [table(["", *study.metrics.values()], rows)]
    if claims:
        tables.append(table(["Expected to be above 0", "Each seed", "Mean", "95% interval", "Significant"], claims))
    return "\n\n".join(tables)


def _cell(name: str, runs: Sequence[Record]) -> str:
    values = [run["metrics"][name] for run in runs]
    if None in values:
        return ""
    if len(values) > 1:
        return f"{figure(name, fmean(values))} ± {figure(name, margin(values)).lstrip('+')}"
    interval = runs[0]["intervals"].get(name)
    return figure(name, values[0]) + (f" ({bounds(name, interval)})" if interval else "")


def _claim(study: Study, claim: Claim, by_arm: Mapping[str, Sequence[Record]]) -> list[str]:
    name, pairs = claim.metric, list(zip(by_arm[claim.higher], by_arm[claim.lower], strict=True))
    gaps = [higher["metrics"][name] - lower["metrics"][name] for higher, lower in pairs]
    # The wider of the two: three seeds may agree by chance on a gap that is within the examples' noise.
    intervals = [*filter(None, [_over_seeds(gaps), _over_examples(name, pairs)])]
    interval = [min(low for low, _ in intervals), max(high for _, high in intervals)] if intervals else None
    return [
        f"{study.metrics[name]}: {claim.higher} minus {claim.lower}",
        ", ".join(figure(name, gap, signed=True) for gap in gaps),
        figure(name, fmean(gaps), signed=True),
        bounds(name, interval, signed=True),
        _verdict(interval),
    ]


def _verdict(interval: Sequence[float] | None) -> str:
    if interval is None:
        return ""
    if interval[0] > 0:
        return "**Yes**"
    return "Reversed" if interval[1] < 0 else "No"


def _over_seeds(gaps: Sequence[float]) -> list[float] | None:
    return [fmean(gaps) - margin(gaps), fmean(gaps) + margin(gaps)] if len(gaps) > 1 else None


def _over_examples(name: str, pairs: Sequence[tuple[Record, Record]]) -> list[float] | None:
    higher, lower = (
        [{name: Ratio(*s) if isinstance(s, list | tuple) else s} for run in runs for s in run["scores"].get(name, ())]
        for runs in zip(*pairs, strict=True)
    )
    difference = paired_difference(lower, higher, name)
    return difference[1] if difference else None
