"""TruthRL: GRPO that learns to answer when it knows and to abstain when it does not."""

import textwrap
from typing import Any

from ..errors import InputError
from ..judges import AnswerJudge
from ..rewards.truthrl import TruthRLReward
from .base import Rows, TruthfulTrainer
from .samplers import check_both_kinds
from .truthrl_config import TruthRLConfig


class TruthRLTrainer(TruthfulTrainer):
    """`GRPOTrainer` with TruthRL's reward.

    It takes `GRPOTrainer`'s arguments, with these differences:

    Args:
        model: May also name a PEFT adapter, in which training then continues.
        reward_funcs: Optional; added to TruthRL's reward.
        args: A `TruthRLConfig`.
        train_dataset: Has the columns `question`, `answers` and optionally `context`, or a known public layout.
        judge: An `AnswerJudge` to use in place of the one that the config names.
    """

    config_class = TruthRLConfig
    main_rates = ("accuracy", "abstention", "hallucination")
    _name = "TruthRL"
    _tag_names = ["trl", "grpo", "truthful_trl", "truthrl"]
    _paper = {
        "title": "TruthRL: Incentivizing Truthful LLMs via Reinforcement Learning",
        "id": "2509.25760",
        "citation": textwrap.dedent("""\
            @article{wei2025truthrl,
                title        = {{TruthRL: Incentivizing Truthful LLMs via Reinforcement Learning}},
                author       = {Zhepei Wei and others},
                year         = 2025,
                eprint       = {arXiv:2509.25760},
            }"""),
    }

    def __init__(self, *args: Any, judge: AnswerJudge | None = None, **kwargs: Any) -> None:
        self.judge = judge
        super().__init__(*args, **kwargs)

    def _canonical_rows(self, dataset: Rows, args: TruthRLConfig, training: bool) -> Rows:
        rows = super()._canonical_rows(dataset, args, training)
        if args.reward_type == "knowledge" and "out_of_knowledge" not in next(iter(rows)):
            raise InputError("The knowledge reward needs a true-or-false `out_of_knowledge` column.")
        if training and args.balance_answerability:
            check_both_kinds(
                rows, "answers", "balance_answerability", ("answerable question", "unanswerable question")
            )
        return rows

    def _build_rewards(self, args: TruthRLConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        return [
            TruthRLReward.from_settings(
                args, self.judge, answer_format=args.answer_format, opens_reasoning=opens_reasoning
            )
        ]

    def _balanced_column(self) -> str | None:
        return "answers" if self.args.balance_answerability else None
