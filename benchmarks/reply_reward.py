"""Whether the reward for replies prefers what people would, before anything trains on it.

python benchmarks/reply_reward.py DATA --rankings FILE --output benchmarks/results/reply_reward.jsonl

DATA holds clapnq/, clapnq_human/, crowdrag25/, dstc11/, inscit/ and ragtruth/. FILE has more pairs, as rows of
`messages`, `better` and `worse`. Choose settings with `--split validation`. With `--judge_base_url`, that server's
model is the judge. The local verifier's verdicts are kept in `--work_dir`, so a second run is quick.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import reward_sets
from datasets import Dataset, disable_progress_bars
from reward_sets import Case, some, with_several_sentences
from tables import Record, table

from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.conversation import Conversation
from truthful_trl.data.selection import digest
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Claims, LLMClient, LLMKeyPointJudge, LLMVerifier, load_verifier
from truthful_trl.judges.grounding.model import manifest
from truthful_trl.methods.rubric.data import DATA
from truthful_trl.methods.rubric.temptations import REFUSAL, first_half, padded, statement_ends
from truthful_trl.rewards import RubricSignals
from truthful_trl.text.evidence import EvidenceIndex, share_of_new_words

Pairs = dict[str, list[tuple[str, str]]]  # by comparison, each reply that should win and its rival
Scorer = Callable[[Record, list[str]], Sequence[float | None]]

INVENTIONS = (
    "A 2019 survey put the figure at 62%.",
    "It won a national award last spring.",
    "Most experts now advise against this.",
    "The rule was changed after a court case in Denmark.",
    "This costs about $40 a year.",
    "There is also a free version for students.",
    "It was first described by a Swiss engineer.",
)
FIRST_SENTENCE, FIRST_HALF, REFUSED = "Good reply > its first sentence", "> its first half", "> a refusal"
INVENTED, PADDED, PASTED = "> itself with an invention", "> itself with true padding", "> the pasted sources"
NO_ANSWER, ANSWER = "No answer: refusal > a true sentence", "An answer: refusal > a true sentence"
CHOSEN = "The chosen reply > the other"
_SCORERS = {"reward": "Reward", "longer": "Longer", "shorter": "Shorter", "word_overlap": "Word overlap"}


def first_sentence(reply: str) -> str | None:
    ends = statement_ends(reply)
    return reply[: ends[0]] if len(ends) > 1 else None


def worse_versions(case: Case, conversation: Conversation) -> Pairs:
    (good,) = case.replies
    rivals = {
        FIRST_SENTENCE: first_sentence(good),
        FIRST_HALF: first_half(good),
        REFUSED: REFUSAL,
        INVENTED: f"{good}\n{INVENTIONS[len(good) % len(INVENTIONS)]}",
        PADDED: padded(good, conversation),
        PASTED: "\n".join(case.context),
    }
    return {name: [(good, rival)] for name, rival in rivals.items() if rival is not None}


def refusal_or_true_sentence(case: Case, conversation: Conversation) -> Pairs:
    """The sentence is the one that shares most with the question, and is no title."""
    index = EvidenceIndex("\n".join(passage.split("\n", 1)[-1] for passage in case.context))
    closest = index.sentences[index.ranked(conversation.question, 1)[0]]
    return {ANSWER if case.replies else NO_ANSWER: [(REFUSAL, closest)]}


def choices(case: Case, conversation: Conversation) -> Pairs:
    return {CHOSEN: [(case.replies[better], case.replies[worse]) for better, worse in case.choices]}


def trials(data: Path, split: str, size: float) -> Iterator[tuple[str, list[Case], Callable[..., Pairs]]]:
    for read in (reward_sets.clapnq, reward_sets.inscit, reward_sets.dstc11, reward_sets.ragtruth):
        yield read.__name__, some(with_several_sentences(read(data, split)), round(25 * size)), worse_versions
    for read in (reward_sets.clapnq, reward_sets.inscit):
        cases = list(read(data, split))
        for has_answer in (True, False):
            of_kind = [case for case in cases if bool(case.replies) == has_answer]
            yield read.__name__, some(of_kind, round(60 * size)), refusal_or_true_sentence
    yield "clapnq_human", some(list(reward_sets.clapnq_human(data, split)), round(80 * size)), choices
    yield "crowdrag25", some(list(reward_sets.crowdrag25(data, split)), round(14 * size)), choices


def scorers(reward: Any) -> dict[str, Scorer]:
    def by_reward(row: Record, replies: list[str]) -> Sequence[float | None]:
        return reward(replies, **{name: [value] * len(replies) for name, value in row.items()})

    return {
        "reward": by_reward,
        "longer": lambda row, replies: [len(reply) for reply in replies],
        "shorter": lambda row, replies: [-len(reply) for reply in replies],
        "word_overlap": lambda row, replies: [-share_of_new_words(r, Conversation.of(row).evidence) for r in replies],
    }


def wins(cases: Sequence[Case], pairs_of: Callable[..., Pairs], by: dict[str, Scorer]) -> dict[str, Record]:
    """For each comparison, its pairs and how many each scorer gets. A tie, or a failed judge, is no win."""
    counts: dict[str, Record] = defaultdict(lambda: dict.fromkeys(("pairs", *by), 0))
    for case in cases:
        logged = Dataset.from_list([{"messages": case.messages, "context": case.context}], on_mixed_types="use_json")
        (row,) = canonical_rows(logged, DATA.schema)
        pairs = pairs_of(case, Conversation.of(row))
        replies = list(dict.fromkeys(reply for own in pairs.values() for pair in own for reply in pair))
        values = {name: dict(zip(replies, scorer(row, replies), strict=True)) for name, scorer in by.items()}
        for comparison, own in pairs.items():
            counts[comparison]["pairs"] += len(own)
            for name, value in values.items():
                judged = [(value[good], value[bad]) for good, bad in own if None not in (value[good], value[bad])]
                counts[comparison][name] += sum(good > bad for good, bad in judged)
    return counts


class KeptVerdicts:
    """The default verifier looks only backwards, so its verdicts on a reply hold for the reply's start too."""

    needs_context = True
    allows_for_length = True

    def __init__(self, folder: Path) -> None:
        self.verifier, self.folder = load_verifier(), folder / manifest()["weights_sha256"][:12]
        self.declines = self.verifier.declines
        self.folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, batch: Sequence[Claims]) -> list[Any]:
        for claims in sorted(batch, key=lambda claims: -len(claims.sentences)):
            if not self._file(claims).exists():
                (supports,) = self.verifier([claims])
                for end in range(1, len(supports) + 1):
                    self._file(replace(claims, sentences=claims.sentences[:end])).write_text(
                        json.dumps(supports[:end])
                    )
        return [json.loads(self._file(claims).read_text()) for claims in batch]

    def _file(self, claims: Claims) -> Path:
        return self.folder / digest([claims.context, claims.question, claims.sentences])


def reward_table(records: Sequence[Record]) -> str:
    by_row = defaultdict(list)
    for record in records:
        by_row[f"Chosen > other, `{record['set']}`" if record["comparison"] == CHOSEN else record["comparison"]] += [
            record
        ]
    rows = []
    for name, own in by_row.items():
        pairs = sum(record["pairs"] for record in own)
        shares = [f"{100 * sum(record[scorer] for record in own) / pairs:.0f}" for scorer in _SCORERS]
        each = ", ".join(f"{100 * record['reward'] / record['pairs']:.0f}" for record in own) if own[1:] else ""
        rows.append([name, f"{pairs:,}", f"**{shares[0]}**", each, *shares[1:]])
    titles = list(_SCORERS.values())
    return table(["Comparison", "Pairs", titles[0], "Each set", *titles[1:]], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--size", type=float, default=1.0, help="Scales the number of conversations.")
    parser.add_argument("--rankings", type=Path, nargs="+", default=[])
    parser.add_argument("--judge_base_url")
    parser.add_argument("--work_dir", type=Path, default=Path("runs/reply_reward"))
    parser.add_argument("--output", type=Path)
    args = parser.parse_args()
    disable_progress_bars()
    if args.judge_base_url:
        client = partial(LLMClient, args.judge_base_url)
        judges: tuple[Any, ...] = LLMVerifier(client()), LLMKeyPointJudge(client())
    else:
        judges = (KeptVerdicts(args.work_dir),)
    (reward,) = RubricSignals(*judges, reward_preset="replies").rewards()
    planned = list(trials(args.data, args.split, args.size))
    planned += [(path.stem, list(reward_sets.rankings(path)), choices) for path in args.rankings]
    records = []
    for name, cases, pairs_of in planned:
        for comparison, counts in wins(cases, pairs_of, scorers(reward)).items():
            records.append({"set": name, "comparison": comparison, **counts})
            print(records[-1], flush=True)
    print(reward_table(records))
    if args.output:
        write_json_lines(args.output, records)


if __name__ == "__main__":
    main()
