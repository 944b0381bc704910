"""`detect`: find the hallucinated spans of a response, or of a file of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from ...cli.data_arguments import column_names
from ...cli.output import earlier_outputs
from ...cli.parser import parse
from ...data.loading import read_rows
from ...data.schemas import RESPONSES
from ...data.selection import subsample
from ...errors import InputError, JudgeError
from ...evaluation.jobs import Journal, Ranks, work_through
from ...evaluation.results import json_line, write_json_lines
from ...generation.greedy import GreedySettings
from ...judges import Failure, LLMClient
from ...judges.detector import SpanDetector
from ...judges.server.client import GREEDY_DECODING
from ...models import weights_fingerprint
from ...settings import OverwriteSettings, setting
from ...text.quotes import Detection
from ...text.terminal import inert
from .evaluate import detection_record
from .reward import QuoteSettings

_OUTPUT = "detections.jsonl"
_SERVED_BATCH = 128  # for a server's deadline
_NO_PART_OF_THE_JOB = ("per_device_eval_batch_size", "overwrite_output_dir", "jsonl")


@dataclass(kw_only=True)
class DetectArguments(QuoteSettings, GreedySettings, OverwriteSettings):
    method = "sopo"

    model_name_or_path: str | None = setting(None, "A trained detector or its adapter.")
    detector_base_url: str | None = setting(None, "Or an OpenAI-compatible server with one.")
    detector_model: str | None = setting(None, "Its name there, if there are several.")
    detector_api_key_env: str | None = setting(None, "The variable that holds the key.")
    detector_max_tokens: int = setting(4096, "A served detector's budget for a reply.")
    context: str | None = setting(None, "The text that should support the response.")
    response: str | None = setting(None, "The text to check.")
    question: str = setting("", "What the response answers.")
    dataset_name: str | None = setting(None, "Or rows with `context` and `response`.")
    dataset_config: str | None = setting(None, "The Hub data set's configuration.")
    dataset_test_split: str | None = setting(None, "The split to read.")
    columns: list[str] | None = setting(None, "Your own column names: response=Antwort")
    max_eval_samples: int | None = setting(None, "Check a fixed random subset.", at_least=1)
    jsonl: bool = setting(False, "Print JSON Lines, not highlighted text.")
    output_dir: str | None = setting(None, f"Also write {_OUTPUT} there.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_greedy_settings(self.model_name_or_path)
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
        model = self.model_name_or_path or LLMClient.from_settings(
            self, "detector", cache=False, extra_body=GREEDY_DECODING
        )
        settings = self.values_of(GreedySettings)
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
