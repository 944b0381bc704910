"""Rubric rewards: GRPO for long answers that are both grounded and complete."""

import logging
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from datasets import Dataset

from ...core.errors import InputError
from ...data.conversation import CONVERSATION, NO_SOURCE
from ...data.records import Record
from ...judges.key_points.local import LocalKeyPointJudge
from ...judges.protocols import Failure
from ...judges.settings import own_judge
from ...migrations import copy_weight_of
from ...training.advantages import ScoredBatch, trained_tokens
from ...training.trainer import Rows, TruthfulTrainer, paper
from ...training.trl_seams import drop_own_reward
from .config import RubricConfig
from .grading import COVERAGE, GROUNDING, RELEVANCE
from .key_points import asked_in, lacks_key_points, sources_of
from .references import References
from .reward import CopyPenalty, ReplyReward, RubricSignals, signals_of
from .settings import FOR_LOGS, RubricRewardSettings
from .temptations import what_would_pay

logger = logging.getLogger(__name__)


class RubricTrainer(TruthfulTrainer):
    """
    GRPO with rewards for a long answer's grounding, its coverage of key points, and its relevance.

    Args:
        model (`str`, [`~transformers.PreTrainedModel`] or [`~peft.PeftModel`]):
            The policy, or its Hub id or folder. If that holds an adapter, training continues in it.
        reward_funcs (`RewardFunc` or `list[RewardFunc]`, *optional*):
            Added to the rubric rewards. They get every column of the data.
        args ([`RubricConfig`], *optional*):
            The settings. A plain [`~trl.GRPOConfig`] gets the method's defaults.
        train_dataset, eval_dataset ([`~datasets.Dataset`] or [`~datasets.IterableDataset`]):
            Rows with `question` and `rubric`, and optionally `context`, `evidence` and `reference`. Or a chat log.
        judge (`RubricJudge` or `KeyPointJudge`, *optional*):
            Judges coverage and relevance, or a log's key points, in place of the judge that `args` names.
        verifier (`Verifier`, *optional*):
            Checks sentences against the context, in place of the verifier that `args` names.

    The other arguments are those of [`~trl.GRPOTrainer`].
    """

    args: RubricConfig
    config_class = RubricConfig
    roles = ("judge", "verifier")
    main_rates = ("grounded", "coverage", "words", "refusal", "copying")
    _name = "Rubric"
    _tag_names = ["trl", "grpo", "truthful_trl", "rubric"]
    _paper = paper(
        "From Refuse to Richness: Rubric Rewards for Long-Form Hallucination Reinforcement Learning",
        "2608.12337",
        "wang2026rubric",
        "Yudong Wang",
    )

    def _canonical_rows(self, dataset: Rows, args: RubricConfig, training: bool) -> Rows:
        """Refuse rows that lack what a signal needs. Of a stream, only the first rows are looked at."""
        rows = super()._canonical_rows(dataset, args, training)
        seen = list(rows if isinstance(rows, Dataset) else rows.take(100))
        if training:
            self.reward_settings = RubricRewardSettings(**args.values_of(RubricRewardSettings))
            if lacks_key_points(seen) and args.has_default_weights:
                self.reward_settings.reward_preset = FOR_LOGS
        signals = signals_of(self.reward_settings)
        if COVERAGE in signals and (lacking := sum(row.get("rubric") is None for row in seen)):
            raise InputError(
                f"{lacking} of {len(seen)} rows have no `rubric`, which coverage needs. "
                "Make them with `truthful-trl build-rubrics`, or use the preset 'replies', 'fact_only' or "
                "'fact_proxy'."
            )
        self.verifier = own_judge(self.verifier, args.verifier)
        is_local = args.verifier_name != "llm" if self.verifier is None else getattr(self.verifier, "needs_context", 0)
        has_source = [bool(sources_of(row)) for row in seen]
        lacking = has_source.count(False) if GROUNDING in signals and is_local and not self.calls_tools else 0
        if 0 < lacking < len(seen) and isinstance(rows, Dataset) and CONVERSATION in rows.column_names:
            logger.warning(f"Left out: {lacking:,} conversations where {NO_SOURCE}.")
            rows = rows.select([index for index, found in enumerate(has_source) if found])
        elif lacking:
            raise InputError(
                f"{lacking} of {len(seen)} rows have neither `context` nor `evidence`, so a local verifier cannot "
                "check their grounding. Add `evidence`, set `judge_base_url`, or use 'rubric_only'."
            )
        if RELEVANCE in signals and not isinstance(rows, Dataset) and not all(row.get("reference") for row in seen):
            raise InputError("A stream needs a `reference` column for relevance, since none can be made beforehand.")
        return rows

    def _build_rewards(self, args: RubricConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        signals = signals_of(self.reward_settings)
        self.verifier, self.judge = args.build_rubric_judges(signals, args.device, self.verifier, self.judge)
        lacking = rows if RELEVANCE in signals and isinstance(rows, Dataset) else []
        self._references = References([row["prompt"] for row in lacking if not row.get("reference")], opens_reasoning)
        options: dict[str, Any] = {name: getattr(args, name) for name in ("verifier_threshold", "abstention_text")}
        options["opens_reasoning"] = opens_reasoning
        shared = RubricSignals.from_settings(self.reward_settings, self.verifier, self.judge, **options)
        shared.assessor.expects_tools = self.calls_tools
        rewards = shared.rewards()
        self._reply_reward = next((reward for reward in rewards if isinstance(reward, ReplyReward)), None)
        if self._reply_reward:
            self.purpose = "to give complete replies that keep to their sources"
        return rewards

    def _reads_only_english(self) -> bool:
        return isinstance(self.judge, LocalKeyPointJudge) or super()._reads_only_english()

    def _can_judge(self, row: Record) -> bool:
        if isinstance(self.judge, LocalKeyPointJudge) and not self.judge.can_read(asked_in(row)):
            return False
        return super()._can_judge(row)

    def assign_advantages(self, batch: ScoredBatch) -> torch.Tensor:
        """With the reply's reward, a token gets the mean of the whole reward and its own sentence's credit."""
        if (reward := self._reply_reward) is None:
            return super().assign_advantages(batch)
        weight = batch.weights[self.reward_funcs.index(reward)].item()
        rewards = []
        for ids, is_trained, total, transcript, result in zip(
            batch.tensors["completion_ids"].tolist(),
            trained_tokens(batch.tensors).tolist(),
            batch.local(batch.totals).nan_to_num().tolist(),
            batch.transcripts,
            batch.grades.credits,
            strict=True,
        ):
            values = np.full(len(ids), total)
            if not isinstance(result, Failure) and transcript.offset is not None:
                score = reward.score(result)
                turn = _last_turn(is_trained)
                numbers = self.decoder.sentence_of_each(ids[turn], result.answer.sentences, transcript.offset)
                values[turn] += weight * (np.array([*score.sentences, score.total])[numbers] - score.total) / 2
            rewards.append(values)
        return batch.standardized(rewards, self.scale_rewards)

    def prepare_rows(self, rows: list[Record]) -> list[Record]:
        if self._reply_reward and self.args.world_size > 1 and not self.calls_tools:
            self._share_key_points(self._reply_reward, rows)
        if self.model.training:
            only = gather_object([row["prompt"] for row in rows]) if self.is_preflight else None
            self._references.generate(self, only)
        return [{**row, "reference": row.get("reference") or self._references.of(row["prompt"])} for row in rows]

    def _share_key_points(self, reward: ReplyReward, rows: list[Record]) -> None:
        """A group may lie on several ranks, and a served judge need not give each of them the same points."""
        key_points = reward.signals.assessor.key_points
        wanted = key_points.unknown(asked_in(row) for row in rows if row.get("rubric") is None)
        share = list(dict.fromkeys(gather_object(wanted)))[self.args.process_index :: self.args.world_size]
        key_points.keep(gather_object(list(zip(share, key_points(share), strict=True))))

    def advice_on_rewards(self) -> list[str]:
        return what_would_pay(self._reply_reward, self.train_dataset) if self._reply_reward else []

    def keep_settings_of(self, checkpoint: Path) -> None:
        """A run that began with no charge for pasting goes on so, unless `copy_weight` is set."""
        began_with = copy_weight_of(checkpoint)
        default = self.reward_settings.weights()[CopyPenalty.name]
        if self.args.copy_weight is not None or began_with not in (0, default):
            return
        self.args = copy(self.args)  # the caller's may serve another run
        self.args.copy_weight = began_with
        if began_with != default:
            drop_own_reward(self, CopyPenalty.name)

    def save_method_state(self, checkpoint: Path) -> None:
        if self.args.should_save:
            self._references.save(checkpoint)

    def load_method_state(self, checkpoint: Path) -> None:
        self._references.load(checkpoint)


def _last_turn(is_trained: list[int]) -> slice:
    """The last run of tokens that the policy wrote."""
    end = max((place + 1 for place, trained in enumerate(is_trained) if trained), default=0)
    start = max((place + 1 for place in range(end) if not is_trained[place]), default=0)
    return slice(start, end)
