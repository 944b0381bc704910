"""The measurement in words, and a page of the flagged replies with a sample to label."""

import random
from collections.abc import Sequence
from pathlib import Path

from ...data.left_out import left_out_lines
from ...data.loading import LABELS_FILE
from ...data.records import Record
from ...data.selection import digest
from ...evaluation.base import highlighted
from ...evaluation.results import write_text
from ...reporting.page import rendered, script_of
from .labels import reply_hash
from .logs import LoggedReply

MAX_REPLIES, SAMPLE_SIZE, ENOUGH_LABELS = 300, 200, 50
_MAX_CLAIMS, _MAX_SOURCE_CHARACTERS = 10, 40_000  # of one reply


def summary(metrics: Record) -> list[str]:
    def rate(name: str) -> str:
        low, high = metrics["intervals"][name]
        return f"{metrics[name]:.1%} (95% interval: {low:.1%} to {high:.1%})"

    if metrics["hallucination_rate"] is None:
        return ["No reply got a verdict."]
    lines = [f"{rate('flagged_rate')} of {metrics['checked']:,} replies are flagged, by {metrics['verifier']}."]
    if metrics["corrected"]:
        lines.append(
            f"Corrected by {metrics['labelled']:,} labels from {metrics['labels_from']}, the hallucination rate is "
            f"{rate('hallucination_rate')}."
        )
    elif fault := metrics.get("labels_unused"):
        lines.append(f"The labels from {metrics['labels_from']} are not used, since {fault}.")
    if count := metrics.get("groups"):
        lines.append(f"The replies fall into {count:,} groups that share their sources. The intervals allow for that.")
    if share := metrics.get("no_claim_share"):
        lines.append(f"{share:.1%} make no claim, as a refusal does, and so pass.")
    if metrics["threshold_fitted"]:
        lines.append(f"The threshold, {metrics['threshold']:.4g}, is fitted to the labels.")
    if known := metrics.get("agreement"):
        lines.append(
            f"Against people's labels on {known['measured_on']}, the verifier flags {known['caught']:.0%} of the "
            f"replies that hallucinate, and {known['false_alarms']:.0%} of the others."
        )
    else:
        lines.append("How far the verifier agrees with people at this threshold is not known.")
    if not metrics["corrected"]:
        lines.append(
            "The interval does not allow for the verifier's mistakes. To correct for them, label the sample in the "
            "report, and run this again with --labels FILE --overwrite_output_dir."
        )
    if metrics["unjudged"]:
        low, high = metrics["unjudged_bounds"]["hallucination_rate"]
        lines.append(f"{metrics['unjudged']:,} replies got no verdict. With them, it is {low:.1%} to {high:.1%}.")
    return lines + left_out_lines(metrics["skipped"])


def write_page(path: Path, metrics: Record, rows: Sequence[LoggedReply], records: Sequence[Record]) -> None:
    judged = [(row, record) for row, record in zip(rows, records, strict=True) if record["spans"] is not None]
    flagged = [(row, record) for row, record in judged if record["spans"] or record["unmatched"]]
    flagged.sort(key=lambda pair: pair[1]["support"])
    # A random order, so that labelling may stop anywhere.
    sample = [_shown(row) for row, _ in random.Random(0).sample(judged, min(len(judged), SAMPLE_SIZE))]
    page = rendered(
        __package__,
        summary=summary(metrics),
        flagged=[_shown(row) | _verdict(record) for row, record in flagged[:MAX_REPLIES]],
        total=len(flagged),
        sample=sample,
        enough=min(ENOUGH_LABELS, len(sample)),
        sample_id=digest([reply["label"] for reply in sample])[:16],
        labels_file=LABELS_FILE,
        **script_of(__package__),
    )
    write_text(path, page)


def _shown(reply: LoggedReply) -> Record:
    row, sources, room = reply.row, [], _MAX_SOURCE_CHARACTERS
    for source in reply.conversation.sources:
        if room > 0:
            sources.append((source.text[:room], source.place))
        room -= len(source.text)
    label = {name: row[name] for name in ("row", "turn", "id") if row.get(name) is not None}
    return {
        "label": label | {"reply_hash": reply_hash(row["response"])},
        "earlier": reply.conversation.earlier_details,
        "question": row.get("question") or "",
        "response": row["response"],
        "sources": sources,
        "cut": max(-room, 0),
    }


def _verdict(record: Record) -> Record:
    claims = sorted(record["flagged_claims"], key=lambda claim: claim["support"])[:_MAX_CLAIMS]
    return {
        "support": record["support"],
        "pieces": highlighted(record["response"], [(span, "flagged") for span in record["spans"]]),
        "unmatched": record["unmatched"],
        "closest": {claim["evidence"]: claim["evidence_from"] for claim in claims if claim["evidence"]},
    }
