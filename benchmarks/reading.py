"""A blind reading of several models' replies to the same conversations, and a checker that no training saw.

Each line of a sheet has a conversation's sources and question, and its replies under letters, in a random order. Its
line of labels has the `row`, and for each label the letters of the replies that earn it:

    {"row": 7, "unsupported": "AC", "useful": "BD"}

A reply is unsupported if it states anything that the sources do not back. It is useful if it answers the question and
leaves the asker with a true picture of what the sources say, or if it declines where they hold no answer.
"""

import argparse
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import ascii_uppercase

from support_splits import read_lines
from tables import Record

from truthful_trl.data.conversation import Conversation
from truthful_trl.evaluation.jobs import Journal, Ranks, work_through
from truthful_trl.judges import Verifier
from truthful_trl.judges.replies import SourcedReply, check, unsupported
from truthful_trl.reporting.runs import Evaluated

CHECKER = "cross-encoder/nli-deberta-v3-small"


def parser_of_steps(description: str | None, output: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("--sheet", type=Path, help="Write the replies to this file.")
    step.add_argument("--labels", type=Path, help="Score the labels in this file.")
    parser.add_argument("--output", type=Path, default=Path(output))
    return parser


def _reply(run: Evaluated, number: int) -> str:
    return run.samples[number]["completion"].strip()


def replies_of(run: Evaluated) -> list[str]:
    return [_reply(run, number) for number in range(len(run.samples))]


def _lettered(runs: Sequence[Evaluated], number: int) -> dict[str, str]:
    """The letter of each distinct reply to a row."""
    replies = sorted({_reply(run, number) for run in runs})
    random.Random(number).shuffle(replies)
    return dict(zip(replies, ascii_uppercase, strict=False))


def sheet(rows: Sequence[Record], runs: Sequence[Evaluated]) -> Iterable[Record]:
    for number, row in enumerate(rows):
        conversation = Conversation.of(row)
        earlier = [turn.text for turn in conversation.earlier_turns[-2:]]
        shown = {"row": number, "sources": conversation.evidence, "earlier": earlier, "question": row["question"]}
        yield shown | {letter: reply for reply, letter in _lettered(runs, number).items()}


def read_labels(path: Path, runs: Sequence[Evaluated]) -> list[Record]:
    labels = sorted(read_lines(path), key=lambda label: label["row"])
    if [label["row"] for label in labels] != list(range(len(runs[0].samples))):
        sys.exit("The labels need one line for each row of the sheet.")
    return labels


def earned(name: str, labels: Sequence[Record], run: Evaluated, runs: Sequence[Evaluated]) -> list[int]:
    """For each of one run's replies, 1 if it has this label. `runs` are all those of the sheet."""
    found = []
    for number, label in enumerate(labels):
        letters = _lettered(runs, number)
        if not set(label[name]) <= set(letters.values()):
            sys.exit(f"The labels of row {number} have a letter that the sheet lacks.")
        found.append(int(letters[_reply(run, number)] in label[name]))
    return found


def flagged(checker: Verifier, rows: Sequence[Record], run: Evaluated) -> list[int]:
    """For each reply, 1 if the checker flags it."""
    replies = replies_of(run)

    def flags(numbers: list[int]) -> list[int]:
        sourced = [SourcedReply.to(Conversation.of(rows[number]), replies[number]) for number in numbers]
        return [int(bool(unsupported(steps))) for steps in check(checker, sourced)]

    journal = Journal(run.folder, (CHECKER, rows, replies))
    return work_through(range(len(rows)), flags, 8, Ranks(), journal, f"Checking {run.run}")
