"""People's verdicts on replies: from a column of the log, or from a file beside it."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...data import spans
from ...data.canonical import canonical_row
from ...data.files import read_records
from ...data.labelled import as_label
from ...data.layouts import as_optional_text, is_blank
from ...data.records import Record, column_key, unquote_list
from ...data.schemas import Column, Schema
from ...data.selection import digest
from .logs import LABEL_NAMES, LOGS

logger = logging.getLogger(__name__)

NO_LABELS = "none"
_PLACES = ("row", "turn", "reply_hash")
_FILE = Schema(
    {name: LOGS.columns[name] for name in ("id", "hallucinated")}
    | {name: Column((name,), as_optional_text) for name in _PLACES}
)
_OF_A_TRACE = {"name", "id", "span_id", "spanid", "trace_id", "traceid", "parent_id", "duration", "duration_ms"}


class Labels(NamedTuple):
    hallucinated: list[bool | None]  # for each reply, where a person looked
    origin: str | None = None


def reply_hash(response: str) -> str:
    """It ties a label to the reply that was read. The letter keeps a spreadsheet from taking it for a number."""
    return f"r{digest(response)[:10]}"


def _has_spans(value: Any, response: str) -> bool:
    marked = spans.within(response, spans.as_spans(value))
    if any(isinstance(span, dict) and _OF_A_TRACE.intersection(map(column_key, span)) for span in unquote_list(value)):
        raise InputError("its spans have names or ids, as those of a trace do")
    return bool(marked)


_MEANINGS: dict[str, tuple[Callable[[Any, str], bool], str]] = {
    "hallucinated": (lambda value, _: bool(value), "true means hallucinated"),
    "supported": (lambda value, _: not value, "false means hallucinated"),
    "label": (lambda value, _: not as_label(value), "false or 0 means hallucinated"),  # as in `audit support`
    **dict.fromkeys(("spans", "labels", "hallucination_labels"), (_has_spans, "any span means hallucinated")),
}


def in_columns(rows: Sequence[Record]) -> Labels:
    columns, names = {column_key(name): name for name in rows[-1]}, json.loads(rows[-1].get(LABEL_NAMES) or "{}")
    for key, (read, meaning) in _MEANINGS.items():
        if key not in columns:
            continue
        name = names.get(key) or columns[key]
        try:
            found = [
                None if is_blank(value := row.get(columns[key])) else read(value, row["response"]) for row in rows
            ]
        except InputError as error:  # logs have such columns for other ends too
            logger.warning(f"The column {name!r} is not taken for verdicts on the replies: {error}.")
            continue
        # Lists that are all empty may as well be a ticket's tags.
        if any(found) or (False in found and read is not _has_spans):
            if column_key(name) != "hallucinated":
                logger.warning(
                    f"The column {name!r} is taken for people's labels, in which {meaning}. If it is something else, "
                    f"pass --labels {NO_LABELS}."
                )
            return Labels(found, f"the column {name!r}")
    return Labels([None] * len(rows))


def in_file(path: Path, rows: Sequence[Record], is_subset: bool) -> Labels:
    """A label finds its reply by the log's id or else by its row's number, and by any turn and hash that it has."""
    places, has_ids = defaultdict(list), any(row.get("id") for row in rows)
    for index, row in enumerate(rows):
        places["row", str(row["row"])].append(index)
        places["id", str(row.get("id"))].append(index)
    found: list[bool | None] = [None] * len(rows)
    labels = [
        (place, canonical_row(place, record, _FILE, {})) for place, record in read_records(path, _FILE.known_names())
    ]
    if not (labels := [(place, label) for place, label in labels if label.get("hallucinated") is not None]):
        raise InputError(f"{path} has no label. Each row needs an `id` or a `row`, and `hallucinated`, true or false.")
    for place, label in labels:
        label |= {name: label[name].removesuffix(".0") for name in ("row", "turn") if label.get(name)}  # from pandas
        if (key := next((name for name in ("id", "row") if label.get(name)), None)) is None:
            raise InputError(f"{place}: a label needs the `id` of its row in the log, or its number as `row`.")
        if not (has_ids or label.get("row")):
            raise InputError(f"{place}: the log has no ids. Name their column with --columns id=NAME, or give `row`.")
        if label.get("turn") and not any("turn" in row for row in rows):
            raise InputError(f"{place}: the label is of one turn among several. Pass --turns all.")
        own = places.get((key, label[key]), [])
        # Ids may repeat, and a spreadsheet may have changed one.
        if (
            len({rows[index]["row"] for index in own}) != 1
            and label.get("row")
            and (own or label.get("reply_hash") or not has_ids)
        ):
            own = places.get(("row", label["row"]), [])
        own = [index for index in own if label.get("turn") in (None, "", str(rows[index].get("turn")))]
        if not own and is_subset:
            continue
        if len(own) != 1:
            turn = f" and the turn {label['turn']}" if label.get("turn") else ""
            advice = "Give its `row`, and with --turns all its `turn`." if own else "Are the labels of this log?"
            raise InputError(f"{place}: {len(own)} replies have the {key} {label[key]!r}{turn}. {advice}")
        if label.get("reply_hash") not in (None, "", reply_hash(rows[own[0]]["response"])):
            raise InputError(f"{place}: the label is of another reply than row {rows[own[0]]['row']} now has.")
        if found[own[0]] not in (None, label["hallucinated"]):
            raise InputError(f"{place}: an earlier line gives this reply the opposite label.")
        found[own[0]] = label["hallucinated"]
    if is_subset and (used := len(found) - found.count(None)) < len(labels):
        logger.warning(f"Only {used:,} of the {len(labels):,} labels are of the rows that --max_eval_samples keeps.")
    return Labels(found, f"the file {path.name}")
