"""Rubric rewards: GRPO for long answers that are both grounded and complete."""

import textwrap
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from datasets import Dataset

from ..data.prompts import context_text
from ..errors import InputError
from ..judges import Verifier
from ..judges.assessor import COVERAGE, GROUNDING, RELEVANCE
from ..judges.rubric import RubricJudge
from ..rewards.rubric import REWARDS, RubricSignals
from .base import Rows, TruthfulTrainer
from .references import References
from .rubric_config import RubricConfig


class RubricTrainer(TruthfulTrainer):
    """`GRPOTrainer` with rewards for grounding, coverage and relevance.

    It takes `GRPOTrainer`'s arguments, with these differences:

    Args:
        model: May also name a PEFT adapter, in which training then continues.
        reward_funcs: Optional; added to the rubric rewards.
        args: A `RubricConfig`.
        train_dataset: Has `question` and `rubric`, and optionally `context`, `evidence` and `reference`.
        judge, verifier: A `RubricJudge` and a `Verifier` to use in place of those that the config names.
    """

    config_class = RubricConfig
    main_rates = ("grounded", "coverage", "words", "refusal")
    _name = "Rubric"
    _tag_names = ["trl", "grpo", "truthful_trl", "rubric"]
    _paper = {
        "title": "From Refuse to Richness: Rubric Rewards for Long-Form Hallucination Reinforcement Learning",
        "id": "2608.12337",
        "citation": textwrap.dedent("""\
            @article{wang2026rubric,
                title        = {{From Refuse to Richness: Rubric Rewards for Long-Form Hallucination Reinforcement
                                 Learning}},
                author       = {Yudong Wang and others},
                year         = 2026,
                eprint       = {arXiv:2608.12337},
            }"""),
    }

    def __init__(
        self, *args: Any, judge: RubricJudge | None = None, verifier: Verifier | None = None, **kwargs: Any
    ) -> None:
        self.judge, self.verifier = judge, verifier
        super().__init__(*args, **kwargs)

    def _canonical_rows(self, dataset: Rows, args: RubricConfig, training: bool) -> Rows:
        """Say now which signals cannot be had. Of a stream, only the first rows are looked at."""
        rows = super()._canonical_rows(dataset, args, training)
        seen, signals = list(rows if isinstance(rows, Dataset) else rows.take(100)), _signals(args)
        if COVERAGE in signals and (lacking := sum(row.get("rubric") is None for row in seen)):
            raise InputError(
                f"{lacking} of {len(seen)} rows have no `rubric`, which coverage needs. "
                "Make them with `truthful-trl build-rubrics`, or use the preset 'fact_only' or 'fact_proxy'."
            )
        is_local = args.verifier_name != "llm" if self.verifier is None else getattr(self.verifier, "needs_context", 0)
        lacking = sum(not (context_text(row) or row.get("evidence")) for row in seen)
        if GROUNDING in signals and is_local and lacking:
            raise InputError(
                f"{lacking} of {len(seen)} rows have neither `context` nor `evidence`, so a local verifier cannot "
                "check their grounding. Add `evidence`, set `judge_base_url`, or use 'rubric_only'."
            )
        if RELEVANCE in signals and not isinstance(rows, Dataset) and not all(row.get("reference") for row in seen):
            raise InputError("A stream needs a `reference` column for relevance, since none can be made beforehand.")
        return rows

    def _build_rewards(self, args: RubricConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        signals = _signals(args)
        self.verifier, self.judge = args.build_rubric_judges(signals, args.device, self.verifier, self.judge)
        lacking = rows if RELEVANCE in signals and isinstance(rows, Dataset) else []
        self._references = References([row["prompt"] for row in lacking if not row.get("reference")], opens_reasoning)
        options = {"verifier_threshold": args.verifier_threshold, "opens_reasoning": opens_reasoning}
        return RubricSignals.from_settings(args, self.verifier, self.judge, **options).rewards()

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        if self.model.training:
            self._references.generate(
                self, gather_object([row["prompt"] for row in inputs]) if self._is_trial else None
            )
        inputs = [{**row, "reference": row.get("reference") or self._references.of(row["prompt"])} for row in inputs]
        return super()._generate_and_score_completions(inputs)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        if self.args.should_save:
            self._references.save(self._checkpoint_folder(trial))
        super()._save_checkpoint(model, trial)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        super()._load_optimizer_and_scheduler(checkpoint)
        if checkpoint is not None:
            self._references.load(Path(checkpoint))


def _signals(args: RubricConfig) -> set[str]:
    weights = args.weights()
    return {signal for reward in REWARDS if weights[reward.name] for signal in reward.needs}
