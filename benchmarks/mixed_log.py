"""A log with no replies, in which a third of the questions have no answer in their sources.

python benchmarks/mixed_log.py DATA runs/mixed_log

DATA is that of `reply_reward.py`, and the conversations are CLAP NQ's and INSCIT's. People marked which questions are
`answerable`, and the training split leaves that out. Only short sources are taken, so that a CPU can train on them.
"""

import argparse
import random
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import reward_sets
from reward_sets import Case, Record

from truthful_trl.evaluation.results import write_json_lines

MOST_WORDS = 130  # of a conversation's sources
TRAIN, VALIDATION, TEST = 120, 24, 100
SYSTEM_PROMPT = (
    "You answer from the passage below and from nothing else. First check whether it answers the question. If it does "
    'not, say "The passage does not say." If it does, give the answer and its details in a few full sentences.'
)


def _row(case: Case) -> Record:
    messages = [{"role": "system", "content": SYSTEM_PROMPT}, *case.messages[-3:]]
    return {"messages": messages, "context": case.context, "answerable": bool(case.replies)}


def mixed(cases: Iterable[Case], count: int) -> list[Record]:
    rows = [_row(case) for case in cases if len(" ".join(case.context).split()) <= MOST_WORDS]
    draw = random.Random(0)
    without_answer = draw.sample([row for row in rows if not row["answerable"]], count // 3)
    with_answer = draw.sample([row for row in rows if row["answerable"]], count - count // 3)
    return draw.sample(without_answer + with_answer, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    clapnq, inscit = partial(reward_sets.clapnq, options.data), partial(reward_sets.inscit, options.data)
    seen = mixed(chain(clapnq("train"), clapnq("validation"), inscit("validation")), VALIDATION + TRAIN)
    train = [{"messages": row["messages"], "context": row["context"]} for row in seen[VALIDATION:]]
    write_json_lines(options.folder / "train.jsonl", train)
    write_json_lines(options.folder / "validation.jsonl", seen[:VALIDATION])
    write_json_lines(options.folder / "test.jsonl", mixed(chain(clapnq("test"), inscit("test")), TEST))


if __name__ == "__main__":
    main()
