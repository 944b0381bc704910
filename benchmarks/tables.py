"""Raw results to Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from scipy import stats
from studies.study import Claim, Study

from truthful_trl.evaluation.figures import COUNTS

Record = Mapping[str, Any]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def speed_table(records: Sequence[Record]) -> str:
    header = ["Prompt x group x completion", "Stock, s", "Ours, s", "Speed-up", "Token limit", "Stock, GB", "Ours, GB"]
    return table(header, map(_speed_row, records))


def _speed_row(record: Record) -> list[str]:
    prompt, group, completion = (record[name] for name in ("prompt_tokens", "group_size", "completion_tokens"))
    stock, ours = record["stock"], record["ours"]
    seconds = [fmean(trainer["seconds"]) for trainer in (stock, ours)]
    split = f" ({stock['micro_batch']} rows)" if stock["micro_batch"] < group else ""
    return [
        f"{prompt:,} x {group} x {completion}",
        *(f"{value:.1f}" for value in seconds),
        f"**{seconds[0] / seconds[1]:.2f}**",
        f"{group * (prompt + completion) / (prompt + group * completion):.1f}",
        f"{stock['peak_gb']:.1f}{split}",
        f"{ours['peak_gb']:.1f}",
    ]


def margin(values: Sequence[float]) -> float:
    """Half of Student's 95% interval for the mean. Each seed has its own test rows, so it covers their noise too."""
    return stats.t.ppf(0.975, len(values) - 1) * stdev(values) / len(values) ** 0.5


def study_tables(study: Study, records: Sequence[Record]) -> str:
    by_arm: dict[str, list[Record]] = {}
    for record in records:
        by_arm.setdefault(record["arm"], []).append(record)
    rows = [[arm, *(_cell(name, runs) for name in study.metrics)] for arm, runs in by_arm.items()]
    claims = [_claim(study, claim, by_arm) for claim in study.claims if {claim.higher, claim.lower} <= by_arm.keys()]
    tables = [table(["", *study.metrics.values()], rows)]
    if claims:
        tables.append(table(["Expected to be above 0", "Each seed", "Mean", "95% interval", "Reproduced"], claims))
    return "\n\n".join(tables)


def _values(name: str, runs: Sequence[Record]) -> list[float]:
    scale = 1 if name in COUNTS else 100
    return [scale * run["metrics"][name] for run in runs if run["metrics"][name] is not None]


def _cell(name: str, runs: Sequence[Record]) -> str:
    values = _values(name, runs)
    if len(values) > 1:
        return f"{fmean(values):.1f} ± {margin(values):.1f}"
    return f"{values[0]:.1f}" if values else ""


def _claim(study: Study, claim: Claim, by_arm: Mapping[str, Sequence[Record]]) -> list[str]:
    higher, lower = (_values(claim.metric, by_arm[arm]) for arm in (claim.higher, claim.lower))
    gaps = [first - second for first, second in zip(higher, lower, strict=True)]
    mean, interval, verdict = fmean(gaps), "", ""
    if len(gaps) > 1:
        interval = f"{mean - margin(gaps):+.1f} to {mean + margin(gaps):+.1f}"
        verdict = "**Yes**" if mean > margin(gaps) else "In sign only" if min(gaps) > 0 else "No"
    title = f"{study.metrics[claim.metric]}: {claim.higher} less {claim.lower}"
    return [title, ", ".join(f"{gap:+.1f}" for gap in gaps), f"{mean:+.1f}", interval, verdict]
