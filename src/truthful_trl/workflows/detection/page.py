"""The measurement in words, and a page of the flagged claims."""

from collections.abc import Sequence
from pathlib import Path

from ...data.conversation import left_out_lines
from ...data.records import Record
from ...evaluation.base import highlighted
from ...evaluation.results import write_text
from ...reporting.page import rendered

MAX_CLAIMS = 2000


def summary(metrics: Record) -> list[str]:
    def rate(name: str) -> str:
        low, high = metrics["intervals"][name]
        return f"{metrics[name]:.1%} (95% interval: {low:.1%} to {high:.1%})"

    if metrics["hallucination_rate"] is None:
        return ["No reply got a verdict."]
    lines = [f"{rate('flagged_rate')} of {metrics['checked']:,} replies are flagged, by {metrics['verifier']}."]
    if share := metrics.get("no_claim_share"):
        lines.append(f"{share:.1%} make no claim, as a refusal does, and so pass.")
    if metrics["threshold_fitted"]:
        lines.append(f"The threshold, {metrics['threshold']:.4g}, is fitted to the labels.")
    if metrics["corrected"]:
        lines.append(
            f"Corrected by {metrics['labelled']:,} labels, the hallucination rate is {rate('hallucination_rate')}."
        )
    if known := metrics.get("agreement"):
        lines.append(
            f"Against people's labels on {known['measured_on']}, it flags {known['caught']:.0%} of the replies that "
            f"hallucinate, and {known['false_alarms']:.0%} of the others."
        )
    else:
        lines.append("How far it agrees with people at this threshold is not known.")
    if not metrics["corrected"]:
        lines.append(
            "The interval does not allow for its mistakes. To correct for them, add `hallucinated`, true or false, to "
            "about 50 rows picked at random, and run this again with --overwrite_output_dir."
        )
    if metrics["unjudged"]:
        low, high = metrics["unjudged_bounds"]["hallucination_rate"]
        lines.append(
            f"{metrics['unjudged']:,} replies got no verdict. With them, the rate is {low:.1%} to {high:.1%}."
        )
    return lines + left_out_lines(metrics["skipped"])


def write_page(path: Path, metrics: Record, records: Sequence[Record]) -> None:
    claims = [(claim, record) for record in records for claim in record.get("flagged_claims", ())]
    claims.sort(key=lambda entry: (entry[0]["support"], -len(entry[0]["text"])))
    shown = [
        {**claim, "record": record, "pieces": highlighted(record["response"], [(claim, "flagged")])}
        for claim, record in claims[:MAX_CLAIMS]
    ]
    write_text(path, rendered(__package__, summary=summary(metrics), claims=shown, total=len(claims)))
