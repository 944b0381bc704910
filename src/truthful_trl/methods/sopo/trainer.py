"""SOPO: GRPO for a detector of hallucinated spans, with a teacher's hints on the examples that it gets wrong."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ...data.records import Record
from ...data.spans import gold_spans
from ...data.transcripts import Transcript
from ...data.wording import context_text
from ...evaluation.collapse import DETECTOR_RATES
from ...evaluation.rates import rates
from ...generation.prefix_sharing.caches import PrefixCache
from ...generation.rollouts import Rollout
from ...judges.protocols import check_callable, check_ready
from ...judges.teacher import Lesson, LLMTeacher
from ...training.advantages import ScoredBatch
from ...training.reward import Grades
from ...training.samplers import Balance
from ...training.trainer import Rows, TruthfulTrainer, paper
from ...training.trl_seams import empty_rollouts, log_metric, rollout_generator
from .config import SOPOConfig
from .hints import Tutor
from .reward import SOPOReward

logger = logging.getLogger(__name__)


class SOPOTrainer(TruthfulTrainer):
    """
    GRPO for a span detector, with SOPO's hints from a teacher and its turn-based advantage scaling.

    Args:
        model (`str`, [`~transformers.PreTrainedModel`] or [`~peft.PeftModel`]):
            The policy, or its Hub id or folder. If that holds an adapter, training continues in it.
        reward_funcs (`RewardFunc` or `list[RewardFunc]`, *optional*):
            Added to SOPO's reward. Their `completions` include the hints, and their `sampled_turns` do not.
        args ([`SOPOConfig`], *optional*):
            The settings. A plain [`~trl.GRPOConfig`] gets the method's defaults.
        train_dataset, eval_dataset ([`~datasets.Dataset`] or [`~datasets.IterableDataset`]):
            Rows with `context`, `response`, `spans` and optionally `question`, or a known public layout.
        teacher (`Teacher`, *optional*):
            Writes the hints, in place of the teacher that `args` names.

    The other arguments are [`~trl.GRPOTrainer`]'s. It refuses `tools`, `rollout_func` and `environment_factory`.
    """

    config_class = SOPOConfig
    roles = ("teacher",)
    main_rates = ("first_turn_f1", "final_f1", "span_f1", "predicted_clean")
    balance = Balance("balance_classes", "spans", "response with spans", "clean response")
    _name = "SOPO"
    _tag_names = ["trl", "grpo", "truthful_trl", "sopo"]
    _paper = paper(
        "SOPO: Socratic Guided Policy Optimization for Span-Level Hallucination Detection",
        "2610.32212",
        "dong2026sopo",
        "Jiawei Dong",
    )

    def _build_rewards(self, args: SOPOConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        if not args.gives_hints:
            self.teacher = None
        elif self.teacher is not None:
            check_ready(check_callable("teacher", self.teacher))
        elif args.teacher_base_url is not None:
            client = args.build_teacher_client()
            client.cache = None  # hints are sampled, and the same attempt should not always get the same one
            self.teacher = check_ready(LLMTeacher(client))
        elif args.process_index == 0:
            logger.warning(
                "There is no `teacher_base_url`, so hints are made by rule: they name only the kind of mistake."
            )
        self._tutor = Tutor(self.teacher, args.leak_retries)
        self._reward = SOPOReward.from_settings(args, opens_reasoning=opens_reasoning)
        return [self._reward]

    def grade(self, rows: list[Record], transcripts: list[Transcript]) -> Grades:
        return replace(super().grade(rows, transcripts), reports=self._tutor.take_reports())

    def roll_out(self, rows: list[Record]) -> list[Rollout]:
        budget = self.max_completion_length
        starts = empty_rollouts(self, [row["prompt"] for row in rows])
        if not (self.model.training and self.args.gives_hints):
            return rollout_generator(self).extend(starts, [budget] * len(starts))
        generator = rollout_generator(self, cache := PrefixCache())
        may_get_hints = (torch.rand(len(rows)) < self.args.hint_probability).tolist()
        leaks = [0] * len(rows)

        def hints(finished: dict[int, Rollout]) -> dict[int, list[int]]:
            lessons = {
                index: lesson
                for index, rollout in finished.items()
                if may_get_hints[index] and (lesson := self._lesson(rows[index], rollout))
            }
            if all(len(finished[index].turns) == self.args.max_turns - 1 for index in lessons):
                cache.expects_more = False
            replies = {}
            for index, hint in zip(lessons, self._tutor(list(lessons.values())), strict=True):
                leaks[index] += hint.leaks_caught
                if hint.text is not None:
                    ids = self.prompts.encode_reply(rows[index]["prompt"], hint.text, finished[index].ids[-1])
                    has_room = generator.has_room(finished[index], len(ids) + budget)
                    log_metric(self, "hints_without_room", float(not has_room))
                    if has_room:
                        replies[index] = ids
            return replies

        rollouts = generator.converse(starts, budget, hints)
        for rollout, caught in zip(rollouts, leaks, strict=True):
            log_metric(self, "hints", len(rollout.turns) - 1)
            log_metric(self, "leaks_caught", caught)
        return rollouts

    def _record_verdicts(self, batch: ScoredBatch) -> None:
        super()._record_verdicts(batch)
        if self.model.training:
            pooled = rates(batch.grades.scores)
            self.log_means((name, pooled[name]) for name in DETECTOR_RATES if name in pooled)

    def _lesson(self, row: Record, rollout: Rollout) -> Lesson | None:
        """What the teacher needs, if the last turn calls for a hint."""
        attempt = self._reward.read(self.decoder.text(rollout.turn_ids(-1)), row["response"])
        gold = gold_spans(row["response"], row["spans"])
        is_over = len(rollout.turns) >= self.args.max_turns or attempt.spans is None
        if is_over or attempt.f1(gold) >= self.args.hint_threshold:
            return None
        return Lesson(context_text(row), row.get("question") or "", row["response"], gold, attempt)

    def assign_advantages(self, batch: ScoredBatch) -> torch.Tensor:
        args = self.args
        advantages = self._scaled_by_turns(batch) if args.algorithm == "sopo" else super().assign_advantages(batch)
        # After standardising: a group shares its response, so before it the factor would cancel.
        factor = args.clean_weight * (args.capo_factor if args.algorithm == "capo" else 1.0)
        return advantages * advantages.new_tensor([1.0 if row["spans"] else factor for row in batch.rows])

    def _scaled_by_turns(self, batch: ScoredBatch) -> torch.Tensor:
        scaled = [
            np.full(len(rollout), self.args.scaled_reward(total, len(rollout.turns)))
            for rollout, total in zip(batch.rollouts, batch.local(batch.totals).tolist(), strict=True)
        ]
        # One advantage for the whole trajectory, read off its first token, which is never a hint.
        advantages = batch.standardized(scaled, self.scale_rewards)[:, 0]
        return advantages.masked_fill(batch.without_signal(batch.totals[:, None]), 0.0)
