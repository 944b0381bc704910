"""The files of a run of `detect`, in a folder that may hold other commands' results too."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...core.errors import InputError, read_versioned
from ...core.folders import DETECTED_SOURCES, DETECTIONS, METRICS_FILE, SPARE_METRICS
from ...data.records import Record
from ...evaluation.results import (
    FORMAT_VERSION,
    REPORT_FILE,
    Results,
    json_line,
    read_metrics,
    read_samples,
    well_formed,
    write_json_lines,
    write_metrics,
    write_text,
)
from .excerpt import Entry, sources_of
from .labels import Labels
from .logs import LoggedReply
from .page import write_page

_EARLIER_TURNS = 4  # which show `report` what a question refers to
_SPARE_PAGE = f"detect_{REPORT_FILE}"  # for when the usual name is taken
_HEADING = b"<h1>What the sources do not support"  # which no other page has, since pages escape what they quote


def write_run(folder: Path, results: Results, replies: Sequence[LoggedReply], labels: Labels) -> list[Path]:
    """The detections come last and mark the run as finished, so that one that fails here can be run again."""
    metrics_path, page_path = (folder / name for name in _free_names(folder))
    (folder / DETECTIONS).unlink(missing_ok=True)
    write_page(page_path, results, replies, labels)
    write_metrics(metrics_path, results.metrics)  # which keeps the files after it from being read as logs
    _write_sources(folder / DETECTED_SOURCES, replies)
    write_json_lines(folder / DETECTIONS, results.samples)
    return [folder / DETECTIONS, metrics_path, page_path, folder / DETECTED_SOURCES]


def _free_names(folder: Path) -> tuple[str, str]:
    """For the metrics and the page."""
    page = folder / REPORT_FILE
    is_page_taken = page.exists() and _HEADING not in page.read_bytes()
    if _has_our_metrics(folder):
        return METRICS_FILE, _SPARE_PAGE if is_page_taken else REPORT_FILE
    if is_page_taken or (folder / METRICS_FILE).exists() or (folder / SPARE_METRICS).exists():
        return SPARE_METRICS, _SPARE_PAGE
    return METRICS_FILE, REPORT_FILE


def _has_our_metrics(folder: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        return json.loads((folder / METRICS_FILE).read_bytes()).get("method") == "detect"
    return False


def _write_sources(path: Path, replies: Sequence[LoggedReply]) -> None:
    """Replies share their sources, so each distinct one is stored once, and named by its number."""
    numbers: dict[Entry, int] = {}
    of_replies = []
    for reply in replies:
        conversation = reply.conversation
        used = [numbers.setdefault(entry, len(numbers)) for entry in sources_of(conversation)]
        earlier = [Entry(said.role, "", said.text) for said in conversation.earlier_turns[-_EARLIER_TURNS:]]
        turns = [numbers.setdefault(entry, len(numbers)) for entry in earlier]
        of_replies.append({"turn": reply.turn, "sources": used, "earlier_turns": turns})
    sources = [entry._asdict() for entry in numbers]
    write_text(path, json_line({"format_version": FORMAT_VERSION, "sources": sources, "replies": of_replies}))


def is_detection(folder: Path) -> bool:
    """Whether it holds a run of `detect`, and no evaluation."""
    return _has_our_metrics(folder) or ((folder / SPARE_METRICS).exists() and not (folder / METRICS_FILE).exists())


def read_run(folder: Path) -> tuple[Record, list[Record]]:
    """Its metrics and its records. A record has its `sources`, `earlier_turns` and `at_turn`, if they were stored."""
    if not (folder / DETECTIONS).exists():
        raise InputError(
            f"{folder} holds no finished run of `detect`, which can be compared only with other runs of `detect`."
        )
    metrics = read_metrics(folder / (METRICS_FILE if _has_our_metrics(folder) else SPARE_METRICS))
    records = read_samples(folder / DETECTIONS, metrics)
    if (folder / DETECTED_SOURCES).exists():
        with well_formed(folder):
            stored = read_versioned(folder / DETECTED_SOURCES, FORMAT_VERSION)
            entries = [Entry(**source) for source in stored["sources"]]
            for record, reply in zip(records, stored["replies"], strict=True):
                record["sources"] = tuple(entries[number] for number in reply["sources"])
                record["earlier_turns"] = [entries[number] for number in reply.get("earlier_turns", ())]
                record["at_turn"] = reply["turn"]  # `turn` itself is only in runs over all turns
    return metrics, records
