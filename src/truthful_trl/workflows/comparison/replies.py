"""The arms for an assistant's replies, where nobody has written the right ones."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset

from ...core.errors import InputError
from ...core.folders import METRICS_FILE
from ...data.arguments import DataArguments
from ...data.conversation import NO_SOURCE
from ...data.records import Record
from ...data.schemas import QUESTIONS
from ...data.selection import fingerprint
from ...data.transcripts import evidence_text
from ...evaluation.answering import Policy
from ...evaluation.base import rows_trained_on
from ...evaluation.jobs import Ranks
from ...evaluation.results import CUT_OFF, OFF_TASK_FOLDER, with_columns
from ...generation.greedy import Sampling
from ...generation.models import pick_device, weights_fingerprint
from ...judges.protocols import describe
from ...judges.rubric import LocalRubricJudge
from ...methods.rubric.evaluate import RubricEvaluation
from ...reporting.card import add_results
from ...reporting.page import Summary
from ...reporting.runs import Evaluated, read_evaluation
from ..evaluate import Task, evaluate_tasks
from ..flags import check_names
from ..preference import preferences
from .arms import FILTERED, LOGGED, PASTED, PROMPTED, REFERENCE, REPLY_ARMS, RL, SFT
from .baselines import baseline_prompt, best_source_sentences
from .candidates import Candidate, ReplyJudge, best_of, sampled
from .loop import Comparison, last_step, release_memory
from .reply_training import ReplyTraining
from .reply_verdict import Findings, reply_summary
from .splits import as_dataset, logged_reply, unlabelled
from .stages import EVALUATE, CompareArguments, reply_flags, reply_stages

_GENERAL = f"{OFF_TASK_FOLDER}/general_questions"


class ReplyComparison(Comparison):
    def __init__(
        self, args: CompareArguments, splits: Mapping[str, Dataset], data_name: str, general: DataArguments | None
    ) -> None:
        super().__init__(args, splits, data_name, REPLY_ARMS, reply_stages(args))
        self.checking = reply_flags(args) | args.stage_flags.get(EVALUATE, {})
        check_names(f"the stage {EVALUATE}", [RubricEvaluation], self.checking)
        self.general = None if general is None else (general, general.test_rows(QUESTIONS))
        self.judge = ReplyJudge(self._settings(args.model_name_or_path))
        # The test split may have a verifier of its own, which no arm has learnt to please.
        own_checker = self._settings(args.model_name_or_path, **self.checking)
        self.checker = self.judge if self.checking == reply_flags(args) else ReplyJudge(own_checker)
        self.splits = {name: self._with_sources(name, rows) for name, rows in splits.items()}
        self.base = Policy(self._settings(args.model_name_or_path))
        self.fit = self.base.add_prompts  # every arm has this tokenizer
        self.tested = self.fit(self.splits["test"])
        self.training = ReplyTraining(self, self.judge, self._sampled, self.fit)
        shared = {name: getattr(args, name) for name in ("best_of_n", "seed", "max_steps")}
        self.open(self.checking | shared | {"declining_share": args.declining_share or None})

    def _with_sources(self, split: str, rows: Dataset) -> Dataset:
        graders = (self.judge.grader, self.checker.grader)
        sources = (evidence_text(row) or row.get("evidence") for row in rows)
        kept = [number for number, text in enumerate(sources) if all(grader.can_ground(text) for grader in graders)]
        if not kept:
            raise InputError(f"No reply can be checked: in every conversation for {split}, {NO_SOURCE}.")
        if len(kept) < len(rows):
            print(f"Left out of {split}: {len(rows) - len(kept):,} conversations where {NO_SOURCE}.")
        return rows.select(kept)

    def wanted_arms(self) -> list[str]:
        wanted = {PROMPTED, LOGGED, *(self.args.arms or REPLY_ARMS)}
        wanted |= {REPLY_ARMS[arm].origin or arm for arm in wanted}
        wanted -= {arm for arm in (LOGGED, REFERENCE) if not all(self._written(arm))}
        return [arm for arm in REPLY_ARMS if arm in wanted]

    def train(self, stage: str) -> bool:
        return self.training.train(stage)

    def pick(self, arm: str, models: Sequence[Path]) -> tuple[Path, int]:
        """The one with the most helpful replies. That of `sft` is the last, since the other arms go on from there."""
        best = models[0]
        if len(models) > 1 and self.args.checkpoints > 1 and arm != SFT:
            rows = self.fit(self.splits["validation"])

            def helpful(model: Path) -> float:
                return self.judge.results(rows, self._greedy(str(model), rows)).metrics["helpful"]

            best = max(models, key=helpful)
        return best, last_step(best)

    def save_results(self, arm: str) -> None:
        folder = self.folder / arm
        model = self.model(arm)
        replies = self._replies(arm)
        rows = self._whole_test_rows()
        if model and "context_cut" in self.tested.column_names:
            rows = with_columns(rows, {"context_cut": list(self.tested["context_cut"])})
        if model and any(cut_off := list(map(self.base.fills_budget, replies))):
            rows = with_columns(rows, {CUT_OFF: cut_off})
        results = self.checker.results(rows, replies)
        if model and (trained_on := rows_trained_on(self._settings(model), self.splits["test"])):
            results.metrics["trained_on"] = trained_on
        results.save(
            folder,
            model=model,
            weights_fingerprint=weights_fingerprint(model),
            data_fingerprint=fingerprint(self.splits["test"]),
            data=self.source("test"),
        )
        add_results(folder, folder)

    def conclude(self, arms: Sequence[Evaluated]) -> tuple[str | None, Summary]:
        current = LOGGED if LOGGED in self.costs else PROMPTED
        is_flattered = describe(self.checker.grader.verifier) == describe(self.judge.grader.verifier)
        findings = Findings(current, self.costs, self.args.best_of_n, is_flattered)
        for arm in self.costs:
            if self.checker.settings.uses_llm_judge and arm != current:
                findings.preferences[arm] = self.progress.once(
                    f"{EVALUATE}/{arm}/preference", partial(self._preferences, current, arm)
                )
            if self.general and REPLY_ARMS[arm].is_a_model:
                findings.general[arm] = self._general_results(arm)
        return reply_summary(arms, findings)

    def _replies(self, arm: str) -> Sequence[str]:
        if origin := REPLY_ARMS[arm].origin:
            return self._chosen_replies(arm, origin)
        if model := self.model(arm):
            return self._greedy(model, self._asked(arm))
        if arm == PASTED:
            device = pick_device(self.args.use_cpu)
            return best_source_sentences(self.tested, LocalRubricJudge(None, self.args.relevance_model, device=device))
        return self._written(arm)

    def _written(self, arm: str) -> list[str]:
        return [logged_reply(row) if arm == LOGGED else row.get("reference") or "" for row in self.tested]

    def _asked(self, arm: str) -> Dataset:
        rows = unlabelled(self.tested)
        if arm != PROMPTED or "prompt" not in self.splits["test"].column_names:  # ours come with instructions
            return rows
        return as_dataset([row | {"prompt": baseline_prompt(row, self.args.system_prompt)} for row in rows])

    def _chosen_replies(self, arm: str, origin: str) -> list[str]:
        """Another arm's reply is the first candidate, and stays if the judge fails."""
        count = 1 if arm == FILTERED else self.args.best_of_n
        greedy = self._tested_replies(origin)
        groups = self._sampled(str(self.model(origin)), self._asked(origin), count, greedy)
        best = [best_of(group) if group else None for group in groups]
        chosen = [candidate and (candidate.filtered if arm == FILTERED else candidate.text) for candidate in best]
        return [first if text is None else text for text, first in zip(chosen, greedy, strict=True)]

    def _whole_test_rows(self) -> Dataset:
        """With nothing cut, so that every arm is held to the same sources and key points."""
        whole = self.splits["test"]
        if len(whole) == len(self.tested):
            return whole
        return whole.select(self.fit(whole.add_column("_number", range(len(whole))))["_number"])

    def _preferences(self, current: str, arm: str) -> list[float | None]:
        rows = self._whole_test_rows()
        return preferences(self.checker.settings, rows, self._tested_replies(current), self._tested_replies(arm))

    def _general_results(self, arm: str) -> Evaluated:
        """The questions are asked unless the arm's folder has its answers to just these."""
        assert self.general is not None
        source, rows = self.general
        folder = self.folder / arm / _GENERAL
        read = partial(read_evaluation, arm, folder, is_off_task=True)
        if not (folder / METRICS_FILE).exists() or read().metrics["data_fingerprint"] != fingerprint(rows):
            print(f"\n== {EVALUATE}/{arm}/general_questions", flush=True)
            settings = self._settings(str(self.model(arm)), **self.checking, output_dir=str(self.folder / arm))
            task = Task(rows, vars(source), settings.accuracy_scorer(rows))
            evaluate_tasks(settings, {_GENERAL: task}, Ranks(), report=False)
            release_memory()
        return read()

    def _tested_replies(self, arm: str) -> list[str]:
        return [sample["completion"] for sample in self.results(arm).samples]

    def _settings(self, model: str, **changes: Any) -> RubricEvaluation:
        flags: Record = reply_flags(self.args) | {"model_name_or_path": model, "output_dir": str(self.work)}
        return RubricEvaluation(**flags | changes)

    def _greedy(self, model: str, rows: Dataset) -> Sequence[str]:
        """Their journal stays, so that a judge that fails costs none."""
        settings = self._settings(model)
        replies = settings.answer(settings.policy(None), rows, Ranks())[1]
        release_memory()
        return replies

    def _sampled(self, model: str, rows: Dataset, count: int, given: Sequence[str]) -> list[list[Candidate]]:
        policy = Policy(self._settings(model), None, Sampling(self.stages[RL].flags["temperature"], 1.0))
        groups = sampled(policy, self.judge, rows, count, self.args.seed, self.work, given)
        del policy
        release_memory()
        return groups
