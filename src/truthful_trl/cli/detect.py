"""`detect`: find the hallucinated spans of a response, or of a file of them."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from ..data.loading import read_rows
from ..data.schemas import RESPONSES
from ..data.selection import subsample
from ..errors import InputError, JudgeError, check_range
from ..evaluation.results import json_line, write_json_lines
from ..evaluation.resumable import Journal, Ranks, work_through
from ..evaluation.sopo import detection_record
from ..judges import Failure, LLMClient
from ..judges.detector import SpanDetector
from ..models import weights_fingerprint
from ..rewards.sopo import QuoteSettings
from ..rollouts.greedy import GreedySettings
from ..text.quotes import Detection
from ..text.terminal import inert
from .data_arguments import column_names
from .output import OverwriteArguments, earlier_outputs
from .parser import parse

_OUTPUT = "detections.jsonl"
_SERVED_BATCH = 128  # for a server's deadline
_NO_PART_OF_THE_JOB = ("per_device_eval_batch_size", "overwrite_output_dir", "jsonl")


@dataclass(kw_only=True)
class DetectArguments(QuoteSettings, GreedySettings, OverwriteArguments):
    method = "sopo"

    model_name_or_path: str | None = field(default=None, metadata={"help": "A trained detector or its adapter."})
    detector_base_url: str | None = field(default=None, metadata={"help": "Or an OpenAI-compatible server with one."})
    detector_model: str | None = field(default=None, metadata={"help": "Its name there, if there are several."})
    detector_api_key_env: str | None = field(default=None, metadata={"help": "The variable that holds the key."})
    detector_max_tokens: int = field(default=4096, metadata={"help": "A served detector's budget for a reply."})
    context: str | None = field(default=None, metadata={"help": "The text that should support the response."})
    response: str | None = field(default=None, metadata={"help": "The text to check."})
    question: str = field(default="", metadata={"help": "What the response answers."})
    dataset_name: str | None = field(default=None, metadata={"help": "Or rows with `context` and `response`."})
    dataset_config: str | None = field(default=None, metadata={"help": "The Hub data set's configuration."})
    dataset_test_split: str | None = field(default=None, metadata={"help": "The split to read."})
    columns: list[str] | None = field(default=None, metadata={"help": "Your own column names: response=Antwort"})
    max_eval_samples: int | None = field(default=None, metadata={"help": "Check a fixed random subset."})
    jsonl: bool = field(default=False, metadata={"help": "Print JSON Lines, not highlighted text."})
    output_dir: str | None = field(default=None, metadata={"help": f"Also write {_OUTPUT} there."})

    def __post_init__(self) -> None:
        self.check_greedy_settings(self.model_name_or_path)
        self.check_quote_settings()
        check_range("max_eval_samples", self.max_eval_samples, at_least=1)
        if (self.model_name_or_path is None) == (self.detector_base_url is None):
            raise InputError("Give either --model_name_or_path or --detector_base_url.")
        given = [self.context is not None, self.response is not None]
        if any(given) if self.dataset_name else not all(given):
            raise InputError("Give either --context and --response, or --dataset_name.")

    def rows(self) -> list[dict[str, Any]]:
        if self.dataset_name is None:
            return [{"context": self.context, "response": self.response, "question": self.question}]
        source = (self.dataset_name, self.dataset_test_split, self.dataset_config, column_names(self.columns))
        return subsample(read_rows(RESPONSES, *source, held_out=True), self.max_eval_samples).to_list()

    def detector(self, device: Any) -> SpanDetector:
        model = self.model_name_or_path or LLMClient(
            str(self.detector_base_url),
            self.detector_model,
            api_key_env=self.detector_api_key_env,
            max_tokens=self.detector_max_tokens,
            cache=False,
            role="detector",
        )
        settings = {setting.name: getattr(self, setting.name) for setting in fields(GreedySettings)}
        return SpanDetector(model, device=device, fuzzy_threshold=self.fuzzy_threshold, **settings)


def run(argv: list[str]) -> None:
    (args,) = parse("detect", (DetectArguments,), argv)
    if args.output_dir is not None:
        earlier_outputs(Path(args.output_dir), [_OUTPUT], args.overwrite_output_dir)
    ranks = Ranks(args.use_cpu)
    rows, detector = args.rows(), args.detector(ranks.device)
    job = (weights_fingerprint(args.model_name_or_path), {**vars(args), **dict.fromkeys(_NO_PART_OF_THE_JOB)}, rows)
    journal = None if args.output_dir is None else Journal(Path(args.output_dir), job)

    def complete(indices: list[int]) -> list[str | Failure]:
        found = detector.detect_all(rows[index] for index in indices)
        return [d.completion if d.completion or d.spans is not None else Failure(str(d.error)) for d in found]

    size = _SERVED_BATCH if detector.client or args.use_vllm else args.per_device_eval_batch_size
    completions = work_through(range(len(rows)), complete, size, ranks, journal, "Detecting")
    if not ranks.release():
        return
    records = []
    for row, completion in zip(rows, completions, strict=True):
        detection = detector.read(completion, row["response"])
        shown = {name: row[name] for name in ("id", "response") if name in row}
        records.append({**shown, **detection_record(detection, row["response"])})
        if args.jsonl:
            print(json_line(records[-1]))
        else:
            _show(row.get("id") or str(len(records)), row["response"], detection)
    if journal is not None:
        write_json_lines(journal.path.with_name(_OUTPUT), records)
        if not any(isinstance(completion, Failure) for completion in completions):
            journal.remove()
    if errors := [record["error"] for record in records if record["malformed"]]:
        raise JudgeError(f"No verdict for {len(errors)} of {len(rows)} responses, the first because {errors[0]}.")


def _show(name: str, response: str, detection: Detection) -> None:
    if detection.spans is None:
        print(inert(f"{name}: no verdict: {detection.error}\n  The detector wrote: {detection.completion!r}\n", 600))
        return
    count = len(detection.spans) + len(detection.unmatched)
    print(inert(f"{name}: {'clean' if detection.is_clean else f'{count} flagged'}"))
    text = Text(inert(response))  # which keeps every offset
    for start, end in detection.spans:
        text.stylize("bold reverse red", start, end)
    Console(soft_wrap=True).print(text)
    for start, end in detection.spans:
        print(inert(f"  {start}-{end}: {response[start:end]}"))
    for quote in detection.unmatched:
        print(inert(f"  not in the response: {quote}"))
    print()
