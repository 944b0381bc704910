"""What the reward for replies costs: seconds of Python, a served judge's tokens, and the local judge's seconds.

python benchmarks/judging_cost.py DATA --output benchmarks/results/judging_cost.jsonl

DATA holds mtrag_un/ and ragtruth/. Tokens are counted as by a cache of 16-token blocks that never forgets, and also
by any server at `--judge_base_url`. That must have an empty prefix cache, and report `cached_tokens`. The job
`cache` needs vLLM.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from datasets import Dataset, disable_progress_bars
from machine import describe_machine
from support_splits import read_lines
from tables import Record, table
from transformers import AutoTokenizer

from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.transcripts import Transcript
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import GroundingVerifier, LLMClient, LLMKeyPointJudge, LLMVerifier
from truthful_trl.judges.grounding.model import BASE_MODEL, GroundingModel
from truthful_trl.judges.grounding.network import OUTPUTS
from truthful_trl.judges.grounding.tokens import Tokens
from truthful_trl.judges.replies import SourcedReply, check, unsupported
from truthful_trl.judges.server.request import Request, Written
from truthful_trl.methods.rubric.data import DATA
from truthful_trl.rewards import RubricSignals
from truthful_trl.text.sentences import split_sentences
from truthful_trl.training.reward import Grades

GROUP, STEP, BLOCK, POINTS = 8, 256, 16, 4
JOBS = ("python", "served", "cache", "local", "rounding")
NO_REASONING = {"chat_template_kwargs": {"enable_thinking": False}}
JUDGE = "HuggingFaceTB/SmolLM3-3B"  # whose tokens are counted
# Only names that every version has. The first group pays for the first calls.
_TIMED = """
import json, sys, time
from truthful_trl.judges import load_verifier
from truthful_trl.rewards import RubricSignals
rewards, seconds = RubricSignals(load_verifier(), reward_preset="replies").rewards(), []
for row, replies in json.load(sys.stdin):
    started = time.perf_counter()
    for reward in rewards:
        reward(replies, **{name: [value] * len(replies) for name, value in row.items()})
    seconds.append(time.perf_counter() - started)
print(sum(seconds[1:]))
"""

Group = tuple[dict[str, Any], list[str]]  # a row, and its replies
WARM_UP: Group = {"question": "Is it open?", "context": "It is open."}, ["Yes, it is open on every day."]


@cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(JUDGE)


def mtrag_log(data: Path) -> list[dict[str, Any]]:
    """Those with passages."""
    rows = []
    for task in read_lines(data / "mtrag_un/reference.jsonl"):
        turns = [
            {"role": "user" if turn["speaker"] == "user" else "assistant", "content": turn["text"]}
            for turn in task["input"]
        ]
        reply = {"role": "assistant", "content": task["targets"][0]["text"]}
        rows.append({"messages": [*turns, reply], "context": [passage["text"] for passage in task["contexts"]]})
    return [row for row in rows if row["context"]]


def rewarded(signals: RubricSignals, groups: Sequence[Group]) -> None:
    rows = [row for row, replies in groups for _ in replies]
    (reward,) = signals.rewards()
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    rewards = reward([reply for _, replies in groups for reply in replies], **columns)
    if None in rewards:
        sys.exit(f"{rewards.count(None)} replies got no verdict.")


class NoNetwork(GroundingModel):
    """All of the local judge but its arithmetic."""

    def _load(self) -> tuple[Any, Any]:
        return self._tokenizer(), _Ones()


class _Ones(torch.nn.Module):
    device = torch.device("cpu")

    def forward(self, tokens: Tokens) -> tuple[torch.Tensor, None]:
        return torch.ones(int(tokens.span.max()), OUTPUTS), None


class NoServer(LLMClient):
    """Answers at once, with each field's first choice or with a few key points."""

    def __init__(self) -> None:
        super().__init__("http://localhost/v1", JUDGE, cache=False)

    def _ask_in_rounds(self, requests: dict[str, Request]) -> dict[str, Any]:
        points = [f"Point {number} is needed." for number in range(POINTS)]
        return {
            key: {name: points if kind is Written.TEXTS else kind[0] for name, kind in request.fields.items()}
            for key, request in requests.items()
        }


class SimulatedCache(NoServer):
    """Counts tokens as a server with a prefix cache would."""

    def __init__(self) -> None:
        super().__init__()
        self._prefixes: set[int] = set()

    def _ask_in_rounds(self, requests: dict[str, Request]) -> dict[str, Any]:
        for request in requests.values():
            ids = tokenizer().apply_chat_template(request.messages(), add_generation_prompt=True)["input_ids"]
            prefixes = [hash(tuple(ids[:end])) for end in range(BLOCK, len(ids), BLOCK)]
            cached = BLOCK * len(self._prefixes.intersection(prefixes))
            self._usage.update(calls=1, prompt_tokens=len(ids), cached_tokens=cached)
            self._prefixes.update(prefixes)
        return super()._ask_in_rounds(requests)


def served_signals(client: LLMClient) -> RubricSignals:
    return RubricSignals(LLMVerifier(client), LLMKeyPointJudge(client), reward_preset="replies")


def signals_with_no_network() -> RubricSignals:
    verifier = GroundingVerifier()
    verifier.model = NoNetwork(BASE_MODEL, "cpu")
    return RubricSignals(verifier, reward_preset="replies")


def _sentences(texts: Iterable[str]) -> list[str]:
    return [sentence.text for text in dict.fromkeys(texts) for sentence in split_sentences(text)]


def python_seconds(log: Sequence[Record], source_tokens: int, is_served: bool) -> Record:
    """Four groups of eight replies of 400 tokens, key points included. Each job draws other texts."""
    rng = random.Random(f"{source_tokens} {is_served}")
    of_sources = _sentences(passage for row in log for passage in row["context"])
    of_replies = _sentences(row["messages"][-1]["content"] for row in log)

    def text(sentences: list[str], tokens: int) -> str:
        taken = []
        while tokens > 0:
            taken.append(f"{rng.choice(sentences)[:-1]} {rng.randrange(10**6)}.")  # so that no cache knows it
            tokens -= len(tokenizer().encode(taken[-1], add_special_tokens=False))
        return " ".join(taken)

    groups = []
    for row in log[: 32 // GROUP]:
        context = text(of_sources, source_tokens)
        replies = [text(of_replies, 400) for _ in range(GROUP)]
        groups.append(({"question": row["messages"][-2]["content"], "context": context}, replies))
    signals = served_signals(NoServer()) if is_served else signals_with_no_network()
    rewarded(signals, [WARM_UP])
    started = time.perf_counter()
    rewarded(signals, groups)
    job = f"Python around {'a served' if is_served else 'the local'} judge, sources of {source_tokens:,} tokens"
    return {"job": job, "replies": 32, "seconds": time.perf_counter() - started}


def served_groups(log: list[dict[str, Any]], rollouts: int) -> list[Group]:
    """The replies are people's, to any of the conversations. The key points are the sources' first sentences."""
    chosen = random.Random(0).sample(log, rollouts // GROUP)
    said = cycle(row["messages"][-1]["content"] for row in log)
    groups = []
    for row, logged in zip(canonical_rows(Dataset.from_list(chosen), DATA.schema), chosen, strict=True):
        points = split_sentences(" ".join(logged["context"]))[:POINTS]
        rubric = [{"text": point.text, "required": True} for point in points]
        groups.append((row | {"rubric": rubric}, list(islice(said, GROUP))))
    return groups


def graded(client: LLMClient, groups: Sequence[Group]) -> Grades:
    rows = [row for row, replies in groups for _ in replies]
    transcripts = [Transcript.of(reply) for _, replies in groups for reply in replies]
    (reward,) = served_signals(client).rewards()
    return reward.grade(rows, transcripts)


def served_tokens(client: LLMClient, groups: Sequence[Group]) -> Record:
    (report,) = graded(client, groups).reports
    counted_by = "a simulated cache" if isinstance(client, SimulatedCache) else client.model
    job = f"A served judge, counted by {counted_by}"
    return {"job": job, "replies": GROUP * len(groups), "failed": report.failures.total(), **report.usage}


def served_client(url: str, **options: Any) -> LLMClient:
    client = LLMClient(url, cache=False, timeout=3600, deadline=3600, **options)
    client.check()
    return client


def changed_by_cache(url: str, groups: Sequence[Group]) -> Record:
    """vLLM shares no prefix between requests with different salts."""

    def alone(row: dict[str, Any], reply: str) -> str:
        client = served_client(url, extra_body={**NO_REASONING, "cache_salt": uuid4().hex})
        return graded(client, [(row, [reply])]).notes["verdicts"][0]

    client = served_client(url, extra_body=NO_REASONING)
    together = graded(client, groups).notes["verdicts"]
    with ThreadPoolExecutor(len(together)) as pool:
        apart = [pool.submit(alone, row, reply) for row, replies in groups for reply in replies]
    pairs = [(verdict, other.result()) for verdict, other in zip(together, apart, strict=True)]
    judged = [pair for pair in pairs if "unjudged" not in pair]
    job = f"{client.model} as the judge, with and without its cache"
    return {"job": job, "replies": len(judged), "changed": sum(one != other for one, other in judged), "pairs": pairs}


def long_replies(data: Path, count: int) -> list[Group]:
    """Six models' replies to each of the questions with the longest ones."""
    rows = list(read_lines(data / "ragtruth/ragtruth_qa.jsonl"))
    rows.sort(key=lambda row: -sum(len(reply["response"]) for reply in row["responses"]))
    return [
        (
            {"question": row["source"]["question"], "context": row["source"]["passages"]},
            [reply["response"] for reply in row["responses"]],
        )
        for row in rows[:count]
    ]


def local_seconds(groups: list[Group]) -> Record:
    """In a process of its own, which remembers no verdict."""
    given = json.dumps([WARM_UP, *groups])
    seconds = float(subprocess.check_output([sys.executable, "-c", _TIMED], input=given, text=True))
    return {"job": "The local judge", "replies": sum(len(replies) for _, replies in groups), "seconds": seconds}


def some_replies(data: Path, count: int) -> list[SourcedReply]:
    rows = list(read_lines(data / "ragtruth/ragtruth_qa.jsonl"))
    replies = [
        SourcedReply(reply["response"], row["source"]["passages"], *2 * [row["source"]["question"]])
        for row in rows
        for reply in row["responses"]
    ]
    return random.Random(0).sample(replies, count)


def changed_verdicts(replies: list[SourcedReply]) -> Record:
    rounded = check(GroundingVerifier(), replies)
    exact = check(GroundingVerifier(may_round=False), replies)
    pairs = [(unsupported(found), unsupported(wanted)) for found, wanted in zip(rounded, exact, strict=True)]
    return {
        "job": "The verifier in 8-bit integers, beside fp32",
        "replies": len(replies),
        "changed": sum(bool(found) != bool(wanted) for found, wanted in pairs),
        "changed_sentences": sum(found != wanted for found, wanted in pairs),
    }


def cost_table(records: Sequence[Record]) -> str:
    def cells(record: Record) -> list[str]:
        if "seconds" in record:
            return [f"{record['seconds']:.2f}", "", "", ""]
        if "changed" in record:
            return ["", "", "", str(record["changed"])]
        return ["", f"{record['prompt_tokens']:,}", f"{record['prompt_tokens'] - record['cached_tokens']:,}", ""]

    rows = ([record["job"], str(record["replies"]), *cells(record)] for record in records)
    return table(["", "Replies", "Seconds", "Tokens sent", "Not cached", "Verdicts changed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=JOBS)
    parser.add_argument("--judge_base_url")
    parser.add_argument("--rollouts", type=int, default=STEP, help="For the served judge.")
    parser.add_argument("--groups", type=int, default=4, help="For the local judge.")
    parser.add_argument("--replies", type=int, default=250, help="For the effect of rounding.")
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()
    disable_progress_bars()
    log, records = mtrag_log(args.data), []
    wanted = args.only or JOBS
    if "python" in wanted:
        records += [
            python_seconds(log, tokens, is_served) for is_served in (True, False) for tokens in (7_500, 75_000)
        ]
    if "served" in wanted:
        groups = served_groups(log, args.rollouts)
        records.append(served_tokens(SimulatedCache(), groups))
        if args.judge_base_url:
            records.append(served_tokens(served_client(args.judge_base_url), groups))
    if "cache" in wanted and args.judge_base_url:
        records.append(changed_by_cache(args.judge_base_url, served_groups(log, args.rollouts)))
    if "local" in wanted:
        records.append(local_seconds(long_replies(args.data, args.groups)))
    if "rounding" in wanted:
        records.append(changed_verdicts(some_replies(args.data, args.replies)))
    write_json_lines(args.output, [record | {"machine": describe_machine()} for record in records])
    print(cost_table(records))


if __name__ == "__main__":
    main()
