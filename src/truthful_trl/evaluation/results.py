"""The two files that hold an evaluation: `samples.jsonl` and `metrics.json`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import JudgeError
from ..judges.report import JudgeReport

FORMAT_VERSION = 1
RESULT_FILES = ("metrics.json", "samples.jsonl")


@dataclass(frozen=True)
class Results:
    metrics: dict[str, Any]
    samples: Sequence[Mapping[str, Any]]
    report: JudgeReport

    def check_judged(self, max_failure_share: float) -> None:
        """Rates over what a failing judge happened to answer are not to be trusted."""
        if self.report.failure_share > max_failure_share:
            raise JudgeError(f"{self.report.describe_failures()} The results are saved, without those samples.")

    def save(self, folder: Path, **provenance: Any) -> None:
        """Write both files, `metrics.json` last: where it exists, the evaluation is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metrics.json").unlink(missing_ok=True)
        _write(folder / "samples.jsonl", "".join(json_line(sample) + "\n" for sample in self.samples))
        versions = {"truthful_trl": __version__} | {name: version(name) for name in ("trl", "transformers", "torch")}
        judge = {
            "judge": self.report.judge,
            "judge_usage": self.report.metrics(),
            "judge_failures": self.report.failures,
        }
        metrics = {"format_version": FORMAT_VERSION, **self.metrics, **judge, **provenance, "versions": versions}
        _write(folder / "metrics.json", json.dumps(metrics, indent=2, allow_nan=False) + "\n")


def json_line(record: Mapping[str, Any]) -> str:
    """Readable JSON that stays one line for every reader, `str.splitlines` included."""
    text = json.dumps(record, ensure_ascii=False, default=str)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.partial")
    draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    draft.replace(path)
