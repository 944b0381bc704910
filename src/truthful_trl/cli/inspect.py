"""`inspect`: show how a data set is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from datasets import Dataset

from ..core.registry import method_spec
from ..core.settings import setting
from ..data.arguments import DataArguments
from ..data.conversation import CONVERSATION, Conversation
from ..data.records import Record
from ..data.schemas import DataFormat
from ..data.selection import fingerprint
from ..data.transcripts import evidence_text
from ..data.wording import context_text
from ..evaluation.results import json_line
from ..generation.prompt_settings import PromptSettings
from ..text.terminal import escape_terminal
from ..workflows.flags import parse


@dataclass
class InspectArguments(PromptSettings):
    jsonl: bool = setting(False, "Print only the canonical rows, as JSON Lines.")
    held_out: bool = setting(False, "Show the rows for evaluation, not those for training.")
    num_examples: int = setting(2, "How many rows to show.", at_least=0)


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"inspect {method}", (DataArguments, InspectArguments), argv, method)
    args.method = method
    data_format = method_spec(method).data_format
    args.check_prompt_settings()
    is_held_out = args.held_out or data.dataset_test_split
    rows = data.test_rows(data_format.schema) if is_held_out else data.train_rows(data_format.schema)
    if args.jsonl:
        for row in rows:
            print(json_line(row))
        return
    _print_summary(data_format, rows)
    for number, row in enumerate(rows.take(min(args.num_examples, len(rows))), start=1):
        print(escape_terminal(f"\nRow {number}" + (f" (id {row['id']})" if row.get("id") else "")))
        prompt = row.get("prompt") or args.messages(row, context_text(row))
        messages: Sequence[Record] = [{"role": "prompt", "content": prompt}] if isinstance(prompt, str) else prompt
        for message in messages:
            calls = (f"calls {call['function']['name']}" for call in message.get("tool_calls") or ())
            _show(message["role"], " ".join(filter(None, (message["content"], *calls))))
        if row.get(CONVERSATION):
            _show("logged reply", Conversation.of(row).reply_text or "none")
            _show("checked against", evidence_text(row) or "nothing")
        for line in data_format.gold_lines(row):
            print(escape_terminal(f"  {line}", limit=600))


def _show(label: str, text: str) -> None:
    print(escape_terminal(f"  {label}: {text}", limit=600).replace("\n", "\n    "))


def _print_summary(data_format: DataFormat, rows: Dataset) -> None:
    column = data_format.gold_column
    has, lacks = data_format.kinds
    count = sum(map(bool, rows[column])) if column in rows.column_names else 0
    print(f"{len(rows):,} rows: {count:,} {has}, {len(rows) - count:,} {lacks}")
    print(escape_terminal(f"Columns: {', '.join(rows.column_names)}"))
    lengths = [length for row in rows if (length := len(evidence_text(row)))]
    sizes = f", median {median(lengths):,.0f} characters, longest {max(lengths):,}" if lengths else ""
    print(f"With a context: {len(lengths):,}{sizes}")
    print(f"Fingerprint: {fingerprint(rows)}")
