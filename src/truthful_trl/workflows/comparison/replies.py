"""The arms for an assistant's replies, where nobody has written the right ones.

The trained arms share a warm start. RL goes on from there, and its rivals get as many verified replies as it used.
"""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from datasets import Dataset

from ...core.errors import InputError
from ...data.conversation import CONVERSATION, NO_SOURCE, Conversation
from ...data.leakage import count_trained_on
from ...data.records import Record
from ...data.selection import fingerprint
from ...data.transcripts import evidence_text
from ...data.wording import Prompt
from ...evaluation.answering import Policy
from ...evaluation.jobs import Ranks
from ...evaluation.results import CUT_OFF, with_columns, write_json_lines
from ...generation.greedy import Sampling
from ...generation.models import pick_device, weights_fingerprint
from ...generation.saved_prompts import read_record
from ...judges.protocols import describe
from ...judges.rubric import LocalRubricJudge
from ...methods.rubric.evaluate import RubricEvaluation
from ...methods.rubric.key_points import sources_of
from ...reporting.card import add_results
from ...reporting.runs import read_evaluations
from ...text.evidence import EvidenceIndex
from ...text.structured import as_prose
from ..flags import check_names
from ..train import DPO, SFT
from .candidates import Candidate, ReplyJudge, preference_rows, sampled, supervised_rows
from .drafts import draft, draft_prompts
from .reply_verdict import BEST_OF_N, DRAFTED, FILTERED, LOGGED, PASTED, REFERENCE, reply_summary
from .splits import unlabelled
from .stages import EVALUATE, RFT, RL, WARM_START, CompareArguments, Flags, reply_flags, reply_stages
from .verdict import Cost
from .workspace import PROMPTED, Compared, Workspace, last_step, release_memory, trainer_state

INSTRUCTION = (
    "Reply to the last message briefly and in your own words. State only what the sources in this conversation "
    "support. If they do not have the answer, say so."
)
_WARM_START_SHARE = 1 / 3  # of the training conversations
_WARM_START_PASSES, _MOST_PASSES = 2, 4
_REFERENCE_PASS = 1 / 3  # what DPO's pass with the starting model costs, beside one of training
_RANKED = 6  # sentences of the sources, chosen by their words
_SAMPLES = {stage: f"sampling/{stage}" for stage in (WARM_START, RL)}


class ReplyComparison(Workspace):
    def __init__(self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str) -> None:
        super().__init__(args, splits, data_name, reply_stages(args))
        checking = reply_flags(args) | args.stage_flags.get(EVALUATE, {})
        check_names(f"the stage {EVALUATE}", [RubricEvaluation], checking)
        self.judge = ReplyJudge(self._settings(args.model_name_or_path))
        # The test split may have a verifier of its own, which no arm has learnt to please.
        own = RubricEvaluation(**checking, model_name_or_path=args.model_name_or_path, output_dir=str(self.work))
        self.checker = self.judge if checking == reply_flags(args) else ReplyJudge(own)
        self.splits = {name: self._with_sources(name, rows) for name, rows in splits.items()}
        self.base = Policy(self._settings(args.model_name_or_path))
        self.fit = self.base.add_prompts  # every arm has this tokenizer
        self.tested = self.fit(self.splits["test"])
        flags = self.stages[RL][1]
        self.count, self.sampling = flags["num_generations"], Sampling(flags["temperature"], 1.0)
        fewest = math.ceil(max(_batch(flags) / self.count, 2) / (1 - _WARM_START_SHARE))
        if len(self.splits["train"]) < fewest:
            raise InputError(f"A warm start and a step of RL need at least {fewest} conversations to train on.")
        arms = [PROMPTED, DRAFTED, FILTERED, BEST_OF_N, RFT, DPO, RL, PASTED, LOGGED, REFERENCE]
        shared = ("best_of_n", "reply_opening", "seed", "max_steps")
        self.open(arms, checking | {name: getattr(args, name) for name in shared})

    def _with_sources(self, split: str, rows: Dataset) -> Dataset:
        graders = (self.judge.grader, self.checker.grader)
        sources = (evidence_text(row) or row.get("evidence") for row in rows)
        kept = [number for number, text in enumerate(sources) if all(own.can_ground(text) for own in graders)]
        if not kept:
            raise InputError(f"No reply can be checked: in every conversation for {split}, {NO_SOURCE}.")
        if len(kept) < len(rows):
            print(f"Left out of {split}: {len(rows) - len(kept):,} conversations where {NO_SOURCE}.")
        return rows.select(kept)

    def run(self) -> Compared:
        self._untrained_arms()
        self._trained_arms()
        self._yardsticks()
        is_flattered = describe(self.checker.grader.verifier) == describe(self.judge.grader.verifier)
        return self.report(lambda arms: reply_summary(arms, self.costs, self.args.best_of_n, is_flattered))

    def _untrained_arms(self) -> None:
        model, rows = self.args.model_name_or_path, unlabelled(self.tested)
        if "prompt" in self.splits["test"].column_names:  # any other prompt is built with instructions
            instruction = INSTRUCTION if self.args.system_prompt is None else self.args.system_prompt
            listed = [row | {"prompt": instructed(row["prompt"], instruction)} for row in rows]
            rows = Dataset.from_list(listed, on_mixed_types="use_json")
        self._test(PROMPTED, partial(self._replies, model, rows), model)
        greedy = [sample["completion"] for sample in read_evaluations(self.folder / PROMPTED, PROMPTED)[0].samples]

        def chosen(count: int, choose: Callable[[list[Candidate]], str]) -> list[str]:
            groups = self._sampled(model, rows, count, greedy)
            return [choose(group) if group else reply for group, reply in zip(groups, greedy, strict=True)]

        if opening := self.args.reply_opening:
            self._test(DRAFTED, partial(self._drafts, opening), model)
        self._test(FILTERED, partial(chosen, 1, lambda group: group[0].filtered), model)
        best = partial(chosen, self.args.best_of_n, lambda group: max(group, key=lambda own: own.worth).text)
        self._test(BEST_OF_N, best, model)

    def _trained_arms(self) -> None:
        rows, start = self.fit(self.splits["train"]), str(self.work / WARM_START)
        order = random.Random(self.args.seed).sample(range(len(rows)), len(rows))
        first, rest = order[: (share := int(len(rows) * _WARM_START_SHARE))], order[share:]

        def first_round() -> int:
            own, model = rows.select(first), self.args.model_name_or_path
            refusals = [self.judge.refusal] * len(own)  # which a small model never samples
            groups = self._sampled(model, own, self.count + 1, refusals, self.args.reply_opening)
            if not (made := supervised_rows(own, groups)):
                raise InputError(
                    "No sampled reply has a finished sentence that earns, so there is nothing to warm start on. If "
                    f"the replies in {self.folder / BEST_OF_N} are cut off, raise `max_completion_length`. Otherwise "
                    "start from a stronger model, or from `train sft` on the log."
                )
            return self._write(WARM_START, made)

        def second_round() -> dict[str, list[float]]:
            """For each rival, its rows and the passes over them that put as much text through the model as RL did."""
            used = max(round(trainer_state(self.work / RL)["epoch"] * len(rest)), 1)
            own = rows.select([rest[number % len(rest)] for number in range(used)])
            groups = self._sampled(start, own, self.count)
            budget = sum(_size(row, *(c.text for c in group)) for row, group in zip(own, groups, strict=True))
            found = {}
            for arm, made, replies, extra in (
                (RFT, supervised_rows(own, groups), ("completion",), 0),
                (DPO, preference_rows(own, groups), ("chosen", "rejected"), _REFERENCE_PASS),
            ):
                if size := sum(_size(row, *map(row.get, replies)) for row in made):
                    found[arm] = [self._write(arm, made), round(min(max(budget / size - extra, 1), _MOST_PASSES), 2)]
            return found

        count = self.progress.once(_SAMPLES[WARM_START], first_round)
        self._train_on(WARM_START, self.args.model_name_or_path, count, _WARM_START_PASSES)
        self._train_on(RL, start, self._write(RL, list(rows.select(rest))) * self.count, 1)
        rivals = self.progress.once(_SAMPLES[RL], second_round)
        for arm in (RFT, DPO):
            if arm in rivals:
                self._train_on(arm, start, *rivals[arm])
            else:
                print(f"There is no arm {arm}: none of the sampled replies gives it anything to learn from.")
        for arm in (*rivals, RL):
            self.progress.once(f"{EVALUATE}/{arm}/validation", partial(self._choose, arm))
            model = str(self.folder / arm)
            self._test(arm, partial(self._replies, model, unlabelled(self.tested)), model)
            self.costs[arm] = self.cost([_SAMPLES[WARM_START], WARM_START, *[_SAMPLES[RL]] * (arm != RL), arm])

    def _yardsticks(self) -> None:
        """Replies that no arm can be: the sources' own words, the log's and people's."""
        rows = self.tested
        self._test(PASTED, self._best_source_sentences)
        logged = [Conversation.of(row).reply_text or row.get("response") for row in rows]
        for arm, replies in {LOGGED: logged, REFERENCE: [row.get("reference") for row in rows]}.items():
            if all(replies):
                self._test(arm, replies.copy, rows=self._whole_test_rows())

    def _best_source_sentences(self) -> list[str]:
        device = pick_device(self.judge.settings.use_cpu)
        ranker = LocalRubricJudge(relevance_model=self.args.relevance_model, device=device).ranker
        best = []
        for row in self.tested:
            index = EvidenceIndex(as_prose(sources_of(row)))
            scores = ranker((row["question"], index.sentences[n]) for n in index.ranked(row["question"], _RANKED))
            best.append(max(scores, key=scores.__getitem__)[1] if scores else "")
        return best

    def _whole_test_rows(self) -> Dataset:
        """As those who wrote the log saw them, with nothing cut."""
        whole = self.splits["test"]
        if len(whole) == len(self.tested):
            return whole
        return whole.select(self.fit(whole.add_column("_number", range(len(whole))))["_number"])

    def _settings(self, model: str) -> RubricEvaluation:
        return RubricEvaluation(**reply_flags(self.args), model_name_or_path=model, output_dir=str(self.work))

    def _replies(self, model: str, rows: Dataset) -> Sequence[str]:
        """Greedy ones. Their journal stays, so that a judge that fails costs none."""
        settings = self._settings(model)
        replies = settings.answer(settings.policy(None), rows, Ranks())[1]
        release_memory()
        return replies

    def _drafts(self, opening: str) -> Sequence[str]:
        """What the warm start's prompt gives with no training."""
        policy = Policy(self._settings(self.args.model_name_or_path))
        prompts = draft_prompts(policy, self.tested, opening)
        return [draft(opening, rest) for rest in policy(prompts)]

    def _sampled(
        self, model: str, rows: Dataset, count: int, given: Sequence[str] = (), opening: str | None = None
    ) -> list[list[Candidate]]:
        policy = Policy(self._settings(model), None, self.sampling)
        groups = sampled(policy, self.judge, rows, count, self.args.seed, self.work, given, opening)
        del policy
        release_memory()
        return groups

    def _write(self, stage: str, rows: list[Record]) -> int:
        """A stage builds the prompts again, from the conversations as they were fitted."""
        has_prompts = "prompt" in self.splits["train"].column_names
        written = [_unfitted(row, has_prompts) for row in rows]
        write_json_lines(self.data.with_name(f"{stage}.jsonl"), written)
        return len(rows)

    def _train_on(self, stage: str, model: str, sequences: float, passes: float) -> None:
        steps = passes * math.ceil(sequences / _batch(self.stages[stage][1]))
        is_capped = steps > (self.args.max_steps or steps)
        length = {"max_steps": self.args.max_steps} if is_capped else {"num_train_epochs": passes}
        verified = {"flagged_replies": "keep"} if self.stages[stage][0] == SFT else {}  # its targets are already
        self.train(stage, model, self.data.with_name(f"{stage}.jsonl"), **length, **verified)

    def _choose(self, arm: str) -> int:
        """The checkpoint with the most helpful replies on validation becomes the arm's model."""
        models, rows = self.checkpoints(arm), self.fit(self.splits["validation"])

        def helpful(model: Path) -> float:
            return self.judge.results(rows, self._replies(str(model), rows)).metrics["helpful"]

        best = models[0] if self.args.checkpoints == 1 else max(models, key=helpful)
        self.adopt(arm, best)
        return last_step(best)

    def _test(
        self, arm: str, replies: Callable[[], Sequence[str]], model: str | None = None, rows: Dataset | None = None
    ) -> None:
        folder = self.folder / arm

        def evaluate() -> None:
            tested, said = rows or self.tested, replies()
            if model and any(cut_off := list(map(self.base.fills_budget, said))):
                tested = with_columns(tested, {CUT_OFF: cut_off})
            results = self.checker.results(tested, said)
            record = read_record(model) if model else None
            if trained_on := count_trained_on(self.splits["test"], record and record.get("training_data")):
                results.metrics["trained_on"] = trained_on
            results.save(
                folder,
                model=model,
                weights_fingerprint=weights_fingerprint(model),
                data_fingerprint=fingerprint(self.splits["test"]),
                data={"dataset_name": str(self.data), "dataset_test_split": "test"},
            )
            add_results(folder, folder)

        self.progress.once(f"{EVALUATE}/{arm}", evaluate)
        self.costs[arm] = Cost()


def _unfitted(row: Record, has_prompts: bool) -> Record:
    rest = {name: value for name, value in row.items() if name not in ("prompt", "context_cut")}
    if not has_prompts:
        return rest
    is_rebuilt = row.get(CONVERSATION) and not isinstance(row["prompt"], str)
    return rest | {"prompt": Conversation.of(row).prompt() if is_rebuilt else row["prompt"]}


def instructed(prompt: Prompt, instruction: str) -> Prompt:
    """It follows the system prompt or, since a model may have no such role, the user's last turn."""
    if isinstance(prompt, str):
        return f"{instruction}\n\n{prompt}".lstrip()
    asking = max((number for number, message in enumerate(prompt) if message["role"] == "user"), default=0)
    place = 0 if prompt[0]["role"] == "system" else asking
    told = prompt[place] | {"content": f"{prompt[place]['content']}\n\n{instruction}".rstrip()}
    return [*prompt[:place], told, *prompt[place + 1 :]]


def _batch(flags: Flags) -> int:
    return flags["per_device_train_batch_size"] * flags.get("gradient_accumulation_steps", 1)


def _size(row: Record, *replies: str | None) -> int:
    """In characters. Training computes a prompt once for all of its replies."""
    prompt = row.get("prompt") or f"{evidence_text(row)} {row['question']}"
    texts = [prompt] if isinstance(prompt, str) else [message["content"] for message in prompt]
    return sum(len(text or "") for text in (*texts, *replies))
