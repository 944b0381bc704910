"""`build-questions`: have a served model turn documents into training rows."""

from collections import Counter

from ..data.loading import DROPPED_FILE
from ..text.terminal import escape_terminal
from ..workflows.flags import parse
from ..workflows.questions.steps import QuestionArguments, build_questions


def run(argv: list[str]) -> None:
    splits, dropped = build_questions(*parse("build-questions", (QuestionArguments,), argv))
    for split, rows in splits.items():
        documents = {row["source_id"] for row in rows}
        declined = sum(not row["answers"] for row in rows)
        print(f"{split}.jsonl: {len(rows):,} rows, {declined:,} unanswerable, from {len(documents):,} documents")
    print(f"{DROPPED_FILE}: {len(dropped):,} left out")
    for reason, count in Counter(entry["reason"] for entry in dropped).most_common(12):
        print(escape_terminal(f"  {count:,}: {reason}", limit=200))
