"""`detect`: measure how often the replies in a log hallucinate, and show where."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from ..core.errors import JudgeError
from ..data.records import Record
from ..evaluation.results import json_line
from ..text.terminal import escape_terminal
from ..workflows.detection.measurement import summary
from ..workflows.detection.steps import DetectArguments, check_replies
from ..workflows.flags import parse

_SHOWN_ROWS = 10


def run(argv: list[str]) -> None:
    (args,) = parse("detect", (DetectArguments,), argv)
    found, is_first_rank = check_replies(args)
    if not is_first_rank:
        return
    if args.jsonl:
        print(*map(json_line, found.rows), sep="\n")
    else:
        for record in found.rows[: _SHOWN_ROWS if args.output_dir else None]:
            turn = f", turn {record['turn']}" if "turn" in record else ""
            _show(f"{record.get('id') or record['row']}{turn}", record)
        if args.dataset_name is not None:
            print(escape_terminal("\n".join(summary(found.metrics))))
        if found.files:
            *others, last = (path.name for path in found.files)
            print(f"Wrote {', '.join(others)} and {last} to {Path(args.output_dir)}.")
    if errors := [record["error"] for record in found.rows if record["malformed"]]:
        raise JudgeError(
            f"No verdict for {len(errors)} of {len(found.rows)} responses, the first because {errors[0]}."
        )


def _show(name: str, record: Record) -> None:
    if "skipped" in record:
        return print(escape_terminal(f"{name}: left out, since {record['skipped']}\n"))
    if record["malformed"]:
        wrote = f"\n  The detector wrote: {record['completion']!r}" if record["completion"] else ""
        return print(escape_terminal(f"{name}: no verdict: {record['error']}{wrote}\n", 600))
    count = len(record["spans"]) + len(record["unmatched"])
    print(escape_terminal(f"{name}: {f'{count} flagged' if count else 'clean'}"))
    text = Text(escape_terminal(record["response"].replace("\r", " ")))  # which keeps every offset
    for span in record["spans"]:
        text.stylize("bold reverse red", span["start"], span["end"])
    Console(soft_wrap=True).print(text)
    for span in record["spans"]:
        print(escape_terminal(f"  {span['start']}-{span['end']}: {span['text']}"))
    for quote in record["unmatched"]:
        print(escape_terminal(f"  not in the response: {quote}"))
    print()
