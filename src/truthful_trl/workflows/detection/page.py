"""A page of the flagged replies, with a sample to label."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...data.listing import LABELS_FILE
from ...data.records import Record
from ...data.selection import digest
from ...evaluation.base import highlighted
from ...evaluation.results import Results
from ...reporting.rendering import write_html
from ...text.readable import readable
from .excerpt import excerpt, sources_of, turns_of
from .labels import Labels, label_key
from .logs import LoggedReply
from .measurement import summary

MAX_REPLIES = 300
SAMPLE_SIZE = 200
ENOUGH_LABELS = 50
_MAX_CLAIMS = 10  # of one reply
_ROOM_TO_BROWSE = 40_000  # characters of one reply's sources; its turns get half as many
_ROOM_TO_LABEL = 100_000


def write_page(path: Path, results: Results, replies: Sequence[LoggedReply], labels: Labels) -> None:
    records = results.samples
    judged = [n for n, record in enumerate(records) if record["spans"] is not None]
    flagged = [n for n in judged if records[n]["spans"] or records[n]["unmatched"]]
    flagged.sort(key=lambda n: records[n]["support"])
    # A random order, so that labelling may stop anywhere. As a hash, it stays when rows are added to the log.
    hashes = list(_distinct_names((reply.row.get("id"), reply.row["response"]) for reply in replies))
    sample = sorted(judged, key=lambda n: hashes[n])[:SAMPLE_SIZE]
    labelled = {n for n, label in enumerate(labels.hallucinated) if label is not None}
    others = sorted(labelled.difference(sample))
    lines = {n: label_key(replies[n]) | {"hallucinated": labels.hallucinated[n]} for n in (*sample, *others)}
    stored_as = _distinct_names(tuple(map(lines[n].get, ("id", "reply_hash", "sources_hash"))) for n in sample)
    log, labels_file = _names(results.metrics)
    write_html(
        path,
        __package__,
        "page",
        title=log,
        summary=summary(results.metrics),
        flagged=[_shown(replies[n], _ROOM_TO_BROWSE) | _verdict(records[n]) for n in flagged[:MAX_REPLIES]],
        total=len(flagged),
        sample=[
            _shown(replies[n], _ROOM_TO_LABEL) | {"label": lines[n], "stored_as": name}
            for n, name in zip(sample, stored_as, strict=True)
        ],
        other_labels=[*(lines[n] for n in others), *labels.of_other_rows],
        enough=min(ENOUGH_LABELS, len(sample)),
        labels_file=labels_file,
    )


def _distinct_names(values: Iterable[Hashable]) -> Iterator[str]:
    """A hash of each value, and of how often it came before."""
    seen = Counter[Hashable]()
    for value in values:
        yield digest([value, seen[value]])[:16]
        seen[value] += 1


def _names(metrics: Record) -> tuple[str, str]:
    """What the page calls the log, and the file that it saves. Logs often differ only in their folder."""
    if metrics["dataset_name"] is None:
        return "the given rows", LABELS_FILE
    path = Path(metrics["dataset_name"])
    file = Path(LABELS_FILE)
    anew = ", answered anew" if metrics["answered_by"] else ""
    words = "_".join(re.findall(r"[\w-]+", f"{path.parent.name} {path.stem}{anew}"))
    return f"{Path(path.parent.name, path.name)}{anew}", f"{file.stem}_{words[-50:]}{file.suffix}"


def _shown(reply: LoggedReply, room: int) -> Record:
    row = reply.row
    conversation = reply.conversation
    place = f"Row {row['row']}"
    if not conversation.is_flat:
        place += f", turn {reply.turn}"
    if row.get("id"):
        place += f", id {row['id']}"
    return {
        "place": place,
        "response": row["response"],
        "turns": excerpt(turns_of(conversation), row["response"], room // 2),
        "sources": excerpt(sources_of(conversation), row["response"], room),
    }


def _verdict(record: Mapping[str, Any]) -> Record:
    claims = sorted(record["flagged_claims"], key=lambda claim: claim["support"])[:_MAX_CLAIMS]
    return {
        "support": record["support"],
        "pieces": highlighted(record["response"], [(span, "flagged") for span in record["spans"]]),
        "unmatched": record["unmatched"],
        "closest": {readable(claim["evidence"]): claim["evidence_from"] for claim in claims if claim["evidence"]},
    }
