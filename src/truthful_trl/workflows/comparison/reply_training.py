"""What the trained arms for replies learn from.

They share a warm start. RL goes on from there, and its rivals get as many verified replies as it used.
"""

import json
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

from datasets import Dataset

from ...core.errors import InputError
from ...data.conversation import CONVERSATION, Conversation
from ...data.records import Record
from ...data.transcripts import evidence_text
from ...evaluation.results import write_json_lines
from ...methods.rubric.declining import declining_rows
from .arms import DPO, RFT, RL, WARM_START
from .candidates import Candidate, ReplyJudge, preference_rows, supervised_rows
from .loop import Comparison, trainer_state
from .splits import as_dataset, logged_reply, without_reply
from .stages import DECLINING, FIRST_ROUND, SECOND_ROUND, VERIFYING, Flags, batch_size

_WARM_START_SHARE = 1 / 3  # of the conversations, where the model has to write its own warm start
_OWN_REPLY_PASSES = 2
_MOST_PASSES = 4
_REFERENCE_PASS = 1 / 3  # what DPO's pass with the starting model costs, beside one of training

# From a model, rows, a count and maybe a first candidate for each row.
Sampler = Callable[[str, Dataset, int, Sequence[str]], list[list[Candidate]]]


@dataclass
class ReplyTraining:
    comparison: Comparison
    judge: ReplyJudge
    sample: Sampler
    fit: Callable[[Dataset], Dataset]  # every arm has the same tokenizer

    def __post_init__(self) -> None:
        self.args = self.comparison.args
        rl_flags = self.comparison.stages[RL].flags
        self.group_size = rl_flags["num_generations"]
        fewest = math.ceil(max(batch_size(rl_flags) / self.group_size, 2) / (1 - _WARM_START_SHARE))
        if len(self.comparison.splits["train"]) < fewest:
            raise InputError(f"A warm start and a step of RL need at least {fewest} conversations to train on.")

    def train(self, stage: str) -> bool:
        """It is false if the sampled replies give the stage nothing to learn from."""
        once = self.comparison.progress.once
        if stage == WARM_START:
            declining = self._declining  # before the work that needs it, so that each is timed alone
            count = once(FIRST_ROUND, lambda: self._write(stage, [*self._warm_start_rows(), *declining]))
            passes = 1 if self._is_from_log else _OWN_REPLY_PASSES
        elif stage == RL:
            count = self._write(stage, self._rl_rows) * self.group_size
            passes = 1
        else:
            self.train(RL)  # which sets its rivals' budget
            rivals = once(SECOND_ROUND, self._write_rivals)
            if stage not in rivals:
                return False
            count, passes = rivals[stage]
        steps = passes * math.ceil(count / batch_size(self.comparison.stages[stage].flags))
        is_capped = steps > (self.args.max_steps or steps)
        flags: Flags = {"max_steps": self.args.max_steps} if is_capped else {"num_train_epochs": passes}
        if stage in (WARM_START, RFT):
            flags["flagged_replies"] = "keep"  # they are already verified
        self.comparison.run_stage(stage, self._file(stage), **flags)
        return True

    @cached_property
    def _rows(self) -> list[Record]:
        """As the model sees them, in a random order."""
        rows = self.fit(self.comparison.splits["train"]).to_list()
        return random.Random(self.args.seed).sample(rows, len(rows))

    @cached_property
    def _logged(self) -> list[Record]:
        """The rows with a logged reply that the verifier passes."""
        rows = [row | {"completion": reply} for row in self._rows if (reply := logged_reply(row))]
        if len(rows) < self._share:
            return []

        def verify() -> list[int]:
            passing = self.judge.passing(rows, self.comparison.work)
            print(f"The verifier passes {len(passing):,} of {len(rows):,} logged replies.")
            return passing

        return [rows[number] for number in self.comparison.progress.once(VERIFYING, verify)]

    @property
    def _share(self) -> int:
        return int(len(self._rows) * _WARM_START_SHARE)

    @property
    def _is_from_log(self) -> bool:
        return len(self._logged) >= self._share

    @cached_property
    def _declining(self) -> list[Record]:
        wanted = round(self.args.declining_share * (len(self._logged) if self._is_from_log else self._share))
        if not wanted:
            return []

        def write() -> int:
            judge = self.judge.grader.key_points.judge
            args = self.args
            made = declining_rows(self._rows, wanted, judge, args.abstention_text, args.seed)
            print(f"Made {len(made):,} of {wanted:,} demonstrations of declining.")
            write_json_lines(self._file(DECLINING), made)
            return len(made)

        self.comparison.progress.once(DECLINING, write)
        return list(map(json.loads, self._file(DECLINING).read_bytes().splitlines()))

    def _warm_start_rows(self) -> list[Record]:
        """The logged replies, or the model's own best ones if too few of those pass."""
        if self._is_from_log:
            return self._logged
        rows = as_dataset(list(map(without_reply, self._rows[: self._share])))
        refusals = [self.judge.refusal] * len(rows)  # which a small model never samples
        groups = self.sample(self.args.model_name_or_path, rows, self.group_size + 1, refusals)
        if not (made := supervised_rows(rows, groups)):
            raise InputError(
                "The data has too few logged replies that pass the verifier, and no sampled reply has a finished "
                "sentence that earns. If the model's replies are cut off, raise `max_completion_length`. Otherwise "
                "start from a stronger model, or from a log with its replies."
            )
        return made

    @cached_property
    def _rl_rows(self) -> list[Record]:
        """With the conversations that have no answer, or RL would undo the declining."""
        rows = list(map(without_reply, self._rows if self._is_from_log else self._rows[self._share :]))
        places = random.Random(self.args.seed)
        for row in self._declining:
            rows.insert(places.randrange(len(rows)), without_reply(row))
        return rows

    def _write_rivals(self) -> dict[str, list[float]]:
        """For each rival, its rows and the passes over them that put as much text through the model as RL did."""
        used = max(round(trainer_state(self.comparison.work / RL)["epoch"] * len(self._rl_rows)), 1)
        rows = self.fit(as_dataset([self._unfitted(row) for row in islice(cycle(self._rl_rows), used)]))
        groups = self.sample(str(self.comparison.work / WARM_START), rows, self.group_size, ())
        budget = sum(_size(row, *(c.text for c in group)) for row, group in zip(rows, groups, strict=True))
        found = {}
        for stage, made, replies, extra in (
            (RFT, supervised_rows(rows, groups), ("completion",), 0),
            (DPO, preference_rows(rows, groups), ("chosen", "rejected"), _REFERENCE_PASS),
        ):
            if size := sum(_size(row, *map(row.get, replies)) for row in made):
                passes = min(max(budget / size - extra, 1), _MOST_PASSES)
                found[stage] = [self._write(stage, made), round(passes, 2)]
        return found

    def _file(self, name: str) -> Path:
        return self.comparison.data.with_name(f"{name}.jsonl")

    def _write(self, stage: str, rows: Sequence[Record]) -> int:
        write_json_lines(self._file(stage), map(self._unfitted, rows))
        return len(rows)

    def _unfitted(self, row: Record) -> Record:
        """A stage builds the prompts again, from the conversations as they were fitted."""
        rest = {name: value for name, value in row.items() if name not in ("prompt", "context_cut")}
        if "prompt" not in self.comparison.splits["train"].column_names:
            return rest
        is_rebuilt = row.get(CONVERSATION) and not isinstance(row.get("prompt"), str)
        return rest | {"prompt": Conversation.of(row).prompt() if is_rebuilt else row["prompt"]}


def _size(row: Record, *replies: str | None) -> int:
    """In characters. Training computes a prompt once for all of its replies."""
    prompt = row.get("prompt") or f"{evidence_text(row)} {row['question']}"
    texts = [prompt] if isinstance(prompt, str) else [message["content"] for message in prompt]
    return sum(len(text or "") for text in (*texts, *replies))
