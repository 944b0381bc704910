"""`inspect`: show how a data set is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from datasets import Dataset

from ..data.prompts import PromptSettings, context_text
from ..data.selection import fingerprint
from ..errors import check_range
from ..evaluation.results import json_line
from ..text.terminal import inert
from .data_arguments import DataArguments
from .parser import parse


@dataclass
class InspectArguments(PromptSettings):
    jsonl: bool = field(default=False, metadata={"help": "Print only the canonical rows, as JSON Lines."})
    held_out: bool = field(default=False, metadata={"help": "Show the rows for evaluation, not those for training."})
    num_examples: int = field(default=2, metadata={"help": "How many rows to show."})

    def __post_init__(self) -> None:
        check_range("num_examples", self.num_examples, at_least=0)


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"inspect {method}", (DataArguments, InspectArguments), argv)
    args.method = method
    args.check_prompt_settings()
    rows = data.test_rows(method) if args.held_out or data.dataset_test_split else data.train_rows(method)
    if args.jsonl:
        for row in rows:
            print(json_line(row))
        return
    _print_summary(method, rows)
    for number, row in enumerate(rows.take(min(args.num_examples, len(rows))), start=1):
        print(inert(f"\nRow {number}" + (f" (id {row['id']})" if row.get("id") else "")))
        prompt = row.get("prompt") or args.messages(row, context_text(row))
        for message in [{"role": "prompt", "content": prompt}] if isinstance(prompt, str) else prompt:
            print(inert(f"  {message['role']}: {message['content']}", limit=600).replace("\n", "\n    "))
        for line in _gold_lines(method, row):
            print(inert(f"  {line}", limit=600))


def _gold_lines(method: str, row: Mapping[str, Any]) -> list[str]:
    if method == "sopo":
        quotes = [row["response"][span["start"] : span["end"]] for span in row["spans"]]
        return [f"spans: {quotes or 'none (clean)'}"]
    if method != "rubric":
        return [f"answers: {row['answers'] or 'none (unanswerable)'}"]
    if not row.get("rubric"):
        return [f"rubric: {'none yet' if row.get('rubric') is None else 'empty (to be declined)'}"]
    return [
        f"{'required' if point['required'] else 'optional'}"
        f"{'' if point.get('weight') is None else format(point['weight'], ' g')}: {point['text']}"
        for point in row["rubric"]
    ]


def _print_summary(method: str, rows: Dataset) -> None:
    column, has, lacks = {
        "sopo": ("spans", "with spans", "clean"),
        "rubric": ("rubric", "with key points", "without"),
    }.get(method, ("answers", "answerable", "unanswerable"))
    count = sum(map(bool, rows[column])) if column in rows.column_names else 0
    print(f"{len(rows):,} rows: {count:,} {has}, {len(rows) - count:,} {lacks}")
    print(inert(f"Columns: {', '.join(rows.column_names)}"))
    lengths = [length for row in rows if (length := len(context_text(row)))]
    sizes = f", median {median(lengths):,.0f} characters, longest {max(lengths):,}" if lengths else ""
    print(f"With a context: {len(lengths):,}{sizes}")
    print(f"Fingerprint: {fingerprint(rows)}")
