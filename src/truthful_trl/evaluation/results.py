"""The files that hold results: `metrics.json` with the samples beside it, and rows that were built."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

from datasets import Dataset

from .. import __version__
from ..core.errors import JudgeError, explained, read_versioned
from ..core.folders import METRICS_FILE, RESULT_FILES, SAMPLES_FILE
from ..core.registry import method_spec
from ..core.scores import Ratio, Scores
from ..data.conversation import CONVERSATION
from ..data.records import Record
from ..data.selection import columns_of
from ..data.transcripts import TOOL_RESULTS, evidence_text, has_failed
from ..judges.protocols import Outcome
from ..judges.report import JudgeReport
from ..text.terminal import shortened
from .figures import unjudged_bounds
from .groups import GROUP, group_of
from .rates import extremes, intervals, rates

FORMAT_VERSION = 1
REPORT_FILE = "report.html"
OFF_TASK_FOLDER = "off_task"  # holds a folder of results for each further data set
EVALUATION_OUTPUTS = (*RESULT_FILES, REPORT_FILE, OFF_TASK_FOLDER)
CUT_OFF = "completion_cut_off"  # a column of rows and of samples
FAILURES = "failures.jsonl"
_SAVED = "The results are saved, without those samples."


@dataclass(frozen=True)
class Results:
    """Of `evaluate`, `audit` or `detect`."""

    metrics: dict[str, Any]
    samples: Sequence[Mapping[str, Any]]
    reports: Sequence[JudgeReport] = ()

    @classmethod
    def of(
        cls,
        method: str,
        headline: Sequence[str],
        scores: Sequence[Scores],
        samples: Sequence[Mapping[str, Any]],
        reports: Sequence[JudgeReport] = (),
        with_intervals: bool = True,
        **settings: Any,
    ) -> "Results":
        """A `headline` rate is null where no sample counts toward it, and any other is left out."""
        samples = list(map(unjudged_without_result, samples))
        scores = [{} if _has_failed_tool(sample) else score for score, sample in zip(scores, samples, strict=True)]
        pooled = [{**score, **_tool_scores(sample)} for score, sample in zip(scores, samples, strict=True)]
        counts = {"method": method, "n": len(scores), "unjudged": sum(not sample for sample in scores)}
        metrics = {**counts, **dict.fromkeys(headline), **rates(pooled), **settings}
        weights = settings.get("truthfulness_weights")
        groups = [sample.get(GROUP) for sample in samples]
        metrics["intervals"] = intervals(pooled, weights, groups) if with_intervals else {}
        if counts["unjudged"]:
            bounds = {name: unjudged_bounds(metrics, name) for name in headline}
            metrics["unjudged_bounds"] = {name: ends for name, ends in bounds.items() if ends}
        # With each sample's part in the main rates, runs can later be compared pair by pair.
        compared = (*headline, *method_spec(method).rates)
        is_cut_off = [bool(sample.get(CUT_OFF)) for sample in samples]
        if any(is_cut_off):
            metrics["cut_off"] = sum(is_cut_off)
            metrics["cut_off_bounds"] = _cut_off_bounds(compared, scores, is_cut_off, weights)
        scored = [
            {**sample, "scores": {name: score[name] for name in compared if name in score}}
            for sample, score in zip(samples, scores, strict=True)
        ]
        return cls(metrics, scored, reports)

    def check_judged(self, max_failure_share: float, consequence: str = _SAVED) -> None:
        """Rates over what a failing judge or tool happened to answer are not to be trusted."""
        if (failed := self.metrics.get("tool_failed", 0.0)) > max_failure_share:
            raise JudgeError(
                f"A tool failed on {failed:.1%} of the rows. {consequence} Fix the tool, and run this again with "
                "--overwrite_output_dir."
            )
        for report in self.reports:
            if report.failure_share > max_failure_share:
                raise JudgeError(f"{report.describe_failures()} {consequence}")

    def save(self, folder: Path, **provenance: Any) -> None:
        """Write both files, `metrics.json` last: where it exists, the evaluation is complete."""
        (folder / METRICS_FILE).unlink(missing_ok=True)
        write_json_lines(folder / SAMPLES_FILE, self.samples)
        versions = {"truthful_trl": __version__} | {name: version(name) for name in ("trl", "transformers", "torch")}
        judge: dict[str, Any] = {"judge": None}
        for report in self.reports:
            role = report.role
            judge |= {role: report.judge, f"{role}_usage": report.metrics(), f"{role}_failures": report.failures}
        metrics = {**self.metrics, **judge, **provenance, "versions": versions}
        write_metrics(folder / METRICS_FILE, metrics)


def write_metrics(path: Path, metrics: Record) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, **metrics})


def well_formed(path: Path) -> AbstractContextManager[None]:
    return explained(f"Cannot read the results in {path}")


def read_metrics(path: Path) -> Record:
    with well_formed(path):
        return read_versioned(path, FORMAT_VERSION)


def read_samples(path: Path, metrics: Record) -> list[Record]:
    with well_formed(path):
        samples = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
        if len(samples) != metrics["n"]:
            raise ValueError(f"it has {len(samples)} samples, where {METRICS_FILE} counts {metrics['n']}")
    return samples


def _has_failed_tool(sample: Mapping[str, Any]) -> bool:
    return any(map(has_failed, sample.get(TOOL_RESULTS) or ()))


def unjudged_without_result(sample: Mapping[str, Any]) -> Mapping[str, Any]:
    """As in training, an answer that lacks its tool's result tells nothing of the model."""
    if not _has_failed_tool(sample):
        return sample
    return {**sample, "outcome": Outcome.UNJUDGED, "unjudged": True, "reason": "its tool failed"}


def _tool_scores(sample: Mapping[str, Any]) -> Scores:
    if (results := sample.get(TOOL_RESULTS)) is None:
        return {}
    return {"tool_calls": float(len(results)), "tool_failed": float(_has_failed_tool(sample))}


def _cut_off_bounds(
    names: Iterable[str], scores: Sequence[Scores], is_cut_off: Sequence[bool], weights: Sequence[float] | None
) -> dict[str, list[float]]:
    """Each share if every answer that was cut off had the least score, and the most.

    Such answers stay in the rates, since leaving them out would flatter a model that rambles when it does not know.
    """
    judged = [(score, is_cut) for score, is_cut in zip(scores, is_cut_off, strict=True) if score]
    count = sum(is_cut for _, is_cut in judged)
    found = {}
    for name in names:
        values: list[Any] = [score[name] for score, _ in judged if name in score]
        limits = extremes(name, weights)
        if count and limits and values and not isinstance(values[0], Ratio):  # whose whole could grow too
            finished: list[Any] = [score[name] for score, is_cut in judged if name in score and not is_cut]
            found[name] = [(sum(finished) + count * limit) / (len(finished) + count) for limit in limits]
    return found


class BuiltRows(NamedTuple):
    """Rows that a model wrote or marked, and the failures, which go in a file beside them."""

    path: Path
    rows: list[Record]
    failures: list[Record]

    def save(self) -> Self:
        write_json_lines(self.path.with_name(FAILURES), self.failures)
        write_json_lines(self.path, self.rows)
        return self


def failure_record(number: int, row: Record, reason: str) -> Record:
    return {"row": number, "id": row.get("id"), "question": row["question"], "reason": reason}


def json_line(record: Mapping[str, Any]) -> str:
    """Readable JSON that stays one line for every reader, `str.splitlines` included, and is safe to print."""
    text = json.dumps(record, ensure_ascii=False, default=str)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def with_columns(rows: Dataset, columns: Mapping[str, list[Any]]) -> Dataset:
    """They replace any of the same names."""
    rows = rows.remove_columns([name for name in columns if name in rows.column_names])
    for name, values in columns.items():
        rows = rows.add_column(name, values)
    return rows


def shown_columns(rows: Dataset, *names: str) -> list[dict[str, Any]]:
    """What `samples.jsonl` repeats of each row."""
    of_answers = TOOL_RESULTS, CUT_OFF
    shown = columns_of(rows, "id", *names, "context", CONVERSATION, "context_cut", *of_answers, "source_id", GROUP)
    for row in shown:
        row[GROUP] = group_of(row)
        if row[GROUP] is None:
            del row[GROUP]
        row.pop("source_id", None)
        if context := evidence_text({name: row.pop(name, None) for name in ("context", CONVERSATION)}):
            row["context_excerpt"] = shortened(context, 1000)
    return shown


def write_json(path: Path, value: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, "".join(json_line(record) + "\n" for record in records))


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
