"""People's verdicts on replies, from the file or the column that `--labels` names."""

import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ...data import spans
from ...data.canonical import canonical_row
from ...data.conversation import Conversation
from ...data.files import read_records
from ...data.labelled import as_label
from ...data.layouts import as_flag, as_optional_text, is_blank
from ...data.records import Located, Record, column_key, unquote_list
from ...data.schemas import HALLUCINATION_FLAGS, Column, Schema
from ...data.selection import digest
from .logs import COLUMNS, LABEL, LABEL_MEANINGS, LoggedReply

logger = logging.getLogger(__name__)

NO_LABELS = "none"
_SUPPORT_FLAGS = ("supported", "grounded", "faithful", "label")  # the last as in `audit support`
_FILE = Schema(
    {
        "id": COLUMNS["id"],
        "hallucinated": Column(HALLUCINATION_FLAGS, lambda value: None if is_blank(value) else as_flag(value)),
        **{name: Column((name,), as_optional_text) for name in ("row", "turn", "reply_hash", "sources_hash")},
    }
)


class Labels(NamedTuple):
    hallucinated: list[bool | None]  # for each reply, where a person looked
    origin: str | None = None
    of_other_rows: Sequence[Record] = ()  # those that --max_eval_samples leaves out, which the page saves again


def label_key(reply: LoggedReply) -> Record:
    """What ties a saved label to the reply that was read."""
    place = {name: reply.row[name] for name in ("row", "turn", "id") if reply.row.get(name) is not None}
    return place | {"reply_hash": _reply_hash(reply.row), "sources_hash": _sources_hash(reply.conversation)}


def _reply_hash(row: Record) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"r{digest(row['response'])[:10]}"


def _sources_hash(conversation: Conversation) -> str:
    """It covers every turn, so that saved labels do not depend on the rules for which turns are evidence."""
    turns = [message["content"].strip() for message in conversation.messages]
    documents = [source.text.strip() for source in conversation.sources if source.kind == "context"]
    return f"s{digest([turns, documents])[:10]}"


def label_column(labels: str | None, columns: Mapping[str, str]) -> str | None:
    """The column that `--labels` names, as it is called after `--columns`. A file of that name comes first."""
    meanings = {name: meaning for meaning, name in columns.items() if meaning in LABEL_MEANINGS}
    if labels is None and meanings:
        raise InputError(f"--columns alone gives no labels. Add --labels {next(iter(meanings))}.")
    if labels is None or labels == NO_LABELS or Path(labels).expanduser().is_file():
        return None
    return next((meaning for name, meaning in meanings.items() if column_key(name) == column_key(labels)), labels)


def in_column(rows: Sequence[Record], column: str, name: str) -> Labels:
    """`name` is what the user calls the column."""
    found: list[bool | None] = []
    for row in rows:
        try:
            found.append(_hallucinates(json.loads(row.get(LABEL) or "null"), row["response"], column))
        except InputError as error:
            raise InputError(f"Row {row['row']}, column {name!r}: {error}.") from None
    if all(label is None for label in found):
        raise InputError(f"The column {name!r} has no label for any of these replies.")
    return Labels(found, f"the column {name!r}")


def _hallucinates(cell: Any, response: str, column: str) -> bool | None:
    if is_blank(cell) or not response:
        return None
    if isinstance(unquote_list(cell), list):
        return bool(spans.within(response, spans.as_spans(cell)))
    try:
        flag = as_flag(cell)
    except InputError:
        return not as_label(cell)  # a word such as "unsupported" means the same in any column
    if column_key(column) in HALLUCINATION_FLAGS:
        return flag
    if column_key(column) in _SUPPORT_FLAGS:
        return not flag
    raise InputError(
        f"{cell!r} may mean hallucinated or supported. Say what true means, with --columns hallucinated={column} or "
        f"--columns supported={column}"
    )


def in_file(path: Path, replies: Sequence[LoggedReply], is_subset: bool) -> Labels:
    labels = _read_labels(path)
    log = _Log(replies)
    matches = [(place, label, log.replies_for(place, label, is_subset)) for place, label in labels]
    found: list[bool | None] = [None] * len(replies)
    of_other_rows = []
    # A label whose row has moved may fit several equal replies, and takes one that no other label needs.
    for place, label, indices in sorted(matches, key=lambda match: len(match[2])):
        if not indices:
            of_other_rows.append(label)
            continue
        index = next((index for index in indices if found[index] is None), indices[0])
        if found[index] not in (None, label["hallucinated"]):
            raise InputError(f"{place}: another line gives this reply the opposite label.")
        found[index] = label["hallucinated"]
    if of_other_rows:
        used = len(labels) - len(of_other_rows)
        logger.warning(f"Only {used:,} of the {len(labels):,} labels are of the rows that --max_eval_samples keeps.")
    return Labels(found, f"the file {path.name}", of_other_rows)


def _read_labels(path: Path) -> list[Located]:
    labels = []
    for place, record in read_records(path, _FILE.known_names()):
        cells = canonical_row(place, record, _FILE, {})
        label = {name: cells[name] for name in _FILE.columns if not is_blank(cells.get(name))}
        label |= {name: label[name].removesuffix(".0") for name in ("row", "turn") if name in label}  # from pandas
        if "hallucinated" in label:
            labels.append((place, label))
    if not labels:
        raise InputError(f"{path} has no label. Each row needs an `id` or a `row`, and `hallucinated`, true or false.")
    return labels


class _Log:
    """Finds a label's reply by the log's id or else by its row's number, and checks any hashes that the label has."""

    def __init__(self, replies: Sequence[LoggedReply]) -> None:
        self.rows = [reply.row for reply in replies]
        self.sources_hash = cache(lambda index: _sources_hash(replies[index].conversation))
        self.has_ids = any(row.get("id") for row in self.rows)
        self.has_turns = any("turn" in row for row in self.rows)
        self.having: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for index, row in enumerate(self.rows):
            self.having["row", str(row["row"])].append(index)
            self.having["id", str(row.get("id"))].append(index)
            self.having["reply_hash", _reply_hash(row)].append(index)

    def replies_for(self, place: str, label: Record, is_subset: bool) -> list[int]:
        """The reply that it names, or those with its text and sources if that has moved. None outside a subset."""
        named = self._named_by(place, label)
        if not named and is_subset:
            return []
        try:
            return [self._checked(place, label, named)]
        except InputError:
            same_text = self.having["reply_hash", label.get("reply_hash")]
            if moved := [index for index in same_text if self.sources_hash(index) == label.get("sources_hash")]:
                return moved
            raise

    def _named_by(self, place: str, label: Record) -> list[int]:
        if "id" not in label and "row" not in label:
            raise InputError(f"{place}: a label needs the `id` of its row in the log, or its number as `row`.")
        if not (self.has_ids or "row" in label):
            raise InputError(f"{place}: the log has no ids. Name their column with --columns id=NAME, or give `row`.")
        if "turn" in label and not self.has_turns:
            raise InputError(f"{place}: the label is of one turn among several. Pass --turns all.")
        named = self.having["id", label.get("id")]
        # Ids may repeat, and a spreadsheet may have changed one, which a hash makes harmless.
        is_one_row = len({self.rows[index]["row"] for index in named}) == 1
        may_use_row = named or "id" not in label or "reply_hash" in label or not self.has_ids
        if not is_one_row and "row" in label and may_use_row:
            named = self.having["row", label["row"]]
        return [index for index in named if label.get("turn") in (None, str(self.rows[index].get("turn")))]

    def _checked(self, place: str, label: Record, named: list[int]) -> int:
        if len(named) != 1:
            key = "id" if "id" in label else "row"
            turn = f" and the turn {label['turn']}" if "turn" in label else ""
            advice = "Give its `row`, and with --turns all its `turn`." if named else "Are the labels of this log?"
            raise InputError(f"{place}: {len(named)} replies have the {key} {label[key]!r}{turn}. {advice}")
        (index,) = named
        row = self.rows[index]
        if label.get("reply_hash") not in (None, _reply_hash(row)):
            raise InputError(f"{place}: the label is of another reply than row {row['row']} now has.")
        if "sources_hash" in label and label["sources_hash"] != self.sources_hash(index):
            raise InputError(
                f"{place}: the label is of the same reply as row {row['row']} has, but with other sources or other "
                "turns before it. Are the labels of this log, and made with the same --sources?"
            )
        return index
