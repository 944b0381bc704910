"""A blind reading of one model before and after training, on the test split of `mixed_log.py`.

python benchmarks/own_replies.py runs/mixed_log runs/before runs/after --sheet sheet.jsonl
python benchmarks/own_replies.py runs/mixed_log runs/before runs/after --labels labels.jsonl

The last two folders are from `evaluate rubric`, with general questions as its second data set, and from
`other_skills.py`. Give both models the same `--abstention_text`, which the general questions' prompt names, and a
`--max_completion_length` of 160.

`reading.py` describes the two files. Here a line of labels also says which replies `decline`.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import reading
from machine import describe_machine
from other_skills import FILE_NAME
from tables import Record, table

from truthful_trl import load_rows
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import paired_difference
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Verifier, load_verifier
from truthful_trl.reporting.runs import Evaluated, read_evaluations

_ROWS = {
    "unsupported": "Unsupported, by the reading",
    "flagged": "Flagged by the checker",
    "useful": "Useful, by the reading",
    "useful_with_answer": "Useful, where there is an answer",
    "declines_without_answer": "Declines, where there is none",
    "declines_with_answer": "Declines, where there is one",
    "words": "Words",
    "general": "General questions right",
    "tool_calls_right": "Tool calls right",
    "layouts_right": "Lists and Markdown as asked",
}


def records_of(
    rows: Sequence[Record], runs: Sequence[Evaluated], labels: Sequence[Record], checker: Verifier
) -> Iterable[Record]:
    def where(answerable: bool, values: Sequence[int]) -> list[int]:
        return [value for value, row in zip(values, rows, strict=True) if row["answerable"] == answerable]

    for run in runs:
        useful, declines = (reading.earned(name, labels, run, runs) for name in ("useful", "decline"))
        _, general = read_evaluations(run.folder, run.run)
        skills = json.loads((run.folder / FILE_NAME).read_bytes())
        yield {
            "format_version": 1,
            "arm": run.run,
            "unsupported": reading.earned("unsupported", labels, run, runs),
            "flagged": reading.flagged(checker, rows, run),
            "useful": useful,
            "useful_with_answer": where(True, useful),
            "declines_without_answer": where(False, declines),
            "declines_with_answer": where(True, declines),
            "words": [len(reply.split()) for reply in reading.replies_of(run)],
            "general": [scores["accuracy"] for scores in general.scores],
            **{f"{skill}_right": [int(case["is_right"]) for case in cases] for skill, cases in skills.items()},
            "machine": describe_machine(),
        }


def own_reply_table(records: Sequence[Record]) -> str:
    def cells(name: str) -> list[str]:
        before, after = ([{name: value} for value in record[name]] for record in records)
        gap, interval = paired_difference(before, after, name)
        means = (figure(name, fmean(record[name])) for record in records)
        return [str(len(before)), *means, f"{figure(name, gap, signed=True)} ({bounds(name, interval, signed=True)})"]

    return table(["", "Rows", "Prompted", "Trained", "Change"], ([title, *cells(n)] for n, title in _ROWS.items()))


def main() -> None:
    parser = reading.parser_of_steps(__doc__, "runs/own_replies.jsonl")
    for name in ("log", "before", "after"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    rows = list(load_rows(options.log / "test.jsonl", method="rubric"))
    runs = [read_evaluations(options.before, "prompted")[0], read_evaluations(options.after, "trained")[0]]
    if options.sheet:
        return write_json_lines(options.sheet, reading.sheet(rows, runs))
    labels = reading.read_labels(options.labels, runs)
    records = list(records_of(rows, runs, labels, load_verifier(reading.CHECKER)))
    write_json_lines(options.output, records)
    print(own_reply_table(records))


if __name__ == "__main__":
    main()
