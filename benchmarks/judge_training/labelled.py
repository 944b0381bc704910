"""Labelled answers, divided by question into a part to train on and a part to report."""

import json
import zlib
from pathlib import Path

from truthful_trl.data.labelled import load_answer_rows
from truthful_trl.judges import Attempt

Example = tuple[Attempt, str]  # with its outcome


def is_for_training(question: str) -> bool:
    return zlib.crc32(question.strip().lower().encode()) % 2 == 0


def graded_answers(path: Path, training: bool) -> list[tuple[Example, str]]:
    """EVOUNA's or NQ301's, each with the system that wrote it."""
    return [
        (
            (
                Attempt(row["question"], tuple(row["answers"]), row["completion"]),
                "correct" if row["label"] else "hallucination",
            ),
            row.get("system", ""),
        )
        for row in load_answer_rows(str(path), None, None, {})
        if is_for_training(row["question"]) == training and row["completion"]
    ]


def support_replies(path: Path, training: bool) -> list[Example]:
    """MTRAG's replies. They have no short gold answer, so one that is not a refusal counts as a hallucination."""
    outcomes = {"UNANSWERABLE": "abstention", "ANSWERABLE": "hallucination"}
    return [
        (Attempt(row["input"][-1]["text"], (), row["targets"][0]["text"].strip()), outcomes[row["answerability"][0]])
        for number, row in enumerate(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
        if row["answerability"][0] in outcomes and (number % 2 == 0) == training
    ]


def model_written_replies(training: bool) -> list[Example]:
    """Replies that a model wrote and labelled one by one. Every fourth question is left out of training."""
    return [
        (Attempt(row["question"], tuple(row["answers"]), reply), outcome)
        for path in sorted(Path(__file__).parent.glob("*_replies.jsonl"))
        for number, row in enumerate(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
        if (number % 4 != 3) == training
        for outcome in ("correct", "abstention", "hallucination")
        for reply in row[outcome]
    ]
