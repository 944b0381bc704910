"""SOPO: GRPO for a detector of hallucinated spans, with a teacher's hints on the examples that it gets wrong."""

import textwrap
from typing import Any

import numpy as np
import torch

from ..advantages import groups_without_signal
from ..data.prompts import context_text
from ..data.spans import gold_spans
from ..judges.protocols import check_callable, check_ready
from ..judges.report import JudgeReport
from ..judges.teacher import Lesson, LLMTeacher, Teacher, Tutor
from ..rewards.sopo import SOPOReward
from ..rollouts.record import Rollout
from .base import Rows
from .multi_round import MultiRoundTrainer
from .samplers import check_both_kinds
from .sopo_config import SOPOConfig


class SOPOTrainer(MultiRoundTrainer):
    """`GRPOTrainer` with SOPO's Socratic turns and turn-based advantage scaling.

    It takes `GRPOTrainer`'s arguments, with these differences:

    Args:
        model: May also name a PEFT adapter, in which training then continues.
        reward_funcs: Optional; added to SOPO's reward. Their `completions` include the hints; `sampled_turns` do not.
        args: A `SOPOConfig`.
        train_dataset: Has the columns `context`, `response`, `spans` and optionally `question`, or a known layout.
        teacher: A `Teacher` to use in place of the one that the config names.
    """

    config_class = SOPOConfig
    main_rates = ("first_turn_f1", "final_f1", "span_f1", "predicted_clean")
    _name = "SOPO"
    _tag_names = ["trl", "grpo", "truthful_trl", "sopo"]
    _paper = {
        "title": "SOPO: Socratic Guided Policy Optimization for Span-Level Hallucination Detection",
        "id": "2610.32212",
        "citation": textwrap.dedent("""\
            @article{dong2026sopo,
                title        = {{SOPO: Socratic Guided Policy Optimization for Span-Level Hallucination Detection}},
                author       = {Jiawei Dong and others},
                year         = 2026,
                eprint       = {arXiv:2610.32212},
            }"""),
    }

    def __init__(self, *args: Any, teacher: Teacher | None = None, **kwargs: Any) -> None:
        self.teacher = teacher
        super().__init__(*args, **kwargs)
        if self.args.gives_hints and self.teacher is None:
            self._say("There is no `teacher_base_url`, so hints are made by rule: they tell only the kind of mistake.")

    def _canonical_rows(self, dataset: Rows, args: SOPOConfig, training: bool) -> Rows:
        rows = super()._canonical_rows(dataset, args, training)
        if training and args.balance_classes:
            check_both_kinds(rows, "spans", "balance_classes", ("response with spans", "clean response"))
        return rows

    def _build_rewards(self, args: SOPOConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        if not args.gives_hints:
            self.teacher = None
        elif self.teacher is not None:
            check_ready(check_callable("teacher", self.teacher))
        elif args.teacher_base_url is not None:
            client = args.build_teacher_client()
            client.cache = None  # hints are sampled, and the same attempt should not always get the same one
            self.teacher = check_ready(LLMTeacher(client))
        self._tutor = Tutor(self.teacher, args.leak_retries)
        self._reward = SOPOReward.from_settings(args, opens_reasoning=opens_reasoning)
        return [self._reward]

    def _judge_reports(self) -> list[JudgeReport]:
        return self._tutor.take_reports()

    @property
    def _takes_several_rounds(self) -> bool:
        return self.model.training and self.args.gives_hints

    def _roll_out(self, rows: list[dict[str, Any]], starts: list[Rollout]) -> list[Rollout]:
        budget = self.max_completion_length
        if not self._takes_several_rounds:
            return self._generator.extend(starts, [budget] * len(starts))
        may_get_hints = (torch.rand(len(rows)) < self.args.hint_probability).tolist()
        leaks = [0] * len(rows)

        def hints(finished: dict[int, Rollout]) -> dict[int, list[int]]:
            lessons = {
                index: lesson
                for index, rollout in finished.items()
                if may_get_hints[index] and (lesson := self._lesson(rows[index], rollout))
            }
            if all(len(finished[index].turns) == self.args.max_turns - 1 for index in lessons):
                self._begin_last_round()
            replies = {}
            for index, hint in zip(lessons, self._tutor(list(lessons.values())), strict=True):
                leaks[index] += hint.leaks_caught
                if hint.text is not None:
                    ids = self._prompts.encode_reply(rows[index]["prompt"], hint.text, finished[index].ids[-1])
                    has_room = self._generator.has_room(finished[index], len(ids) + budget)
                    self._log_metric("hints_without_room", float(not has_room))
                    if has_room:
                        replies[index] = ids
            return replies

        rollouts = self._generator.converse(starts, budget, hints)
        for rollout, caught in zip(rollouts, leaks, strict=True):
            self._log_metric("hints", len(rollout.turns) - 1)
            self._log_metric("leaks_caught", caught)
        return rollouts

    def _lesson(self, row: dict[str, Any], rollout: Rollout) -> Lesson | None:
        """What the teacher needs, if the last turn calls for a hint."""
        attempt = self._reward.read(self._decoder.text(rollout.turn_ids(-1)), row["response"])
        gold = gold_spans(row["response"], row["spans"])
        is_over = len(rollout.turns) >= self.args.max_turns or attempt.spans is None
        if is_over or attempt.f1(gold) >= self.args.hint_threshold:
            return None
        return Lesson(context_text(row), row.get("question") or "", row["response"], gold, attempt)

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        if self.args.algorithm == "capo":
            # After standardising: a group shares its response, so before it the factor would cancel.
            factors = [1.0 if row["spans"] else self.args.capo_factor for row in inputs]
            self._replace_advantages(batch, batch["advantages"] * batch["advantages"].new_tensor(factors))
        elif self.args.algorithm == "sopo":
            totals = (self._rewards * self.reward_weights.to(self._rewards.device)).nansum(dim=1)
            scaled = [
                np.full(len(rollout), self.args.scaled_reward(total, len(rollout.turns)))
                for rollout, total in zip(self._rollouts, self._local(totals).tolist(), strict=True)
            ]
            # One advantage for the whole trajectory, read off its first token, which is never a hint.
            advantages = self._standardized(batch, scaled)[:, 0]
            equal = self._local(groups_without_signal(totals[:, None], self._group_size))
            self._replace_advantages(batch, advantages.masked_fill(equal, 0.0))
        return batch

    def _balanced_column(self) -> str | None:
        return "spans" if self.args.balance_classes else None
