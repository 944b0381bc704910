"""TruthRL: GRPO that learns to answer when it knows and to abstain when it does not."""

from itertools import islice
from typing import Any

from ...training.samplers import Balance
from ...training.trainer import Rows, TruthfulTrainer, paper
from .config import TruthRLConfig
from .reward import TruthRLReward


class TruthRLTrainer(TruthfulTrainer):
    """
    GRPO with TruthRL's reward: a right answer beats an abstention, which beats a wrong answer.

    Args:
        model (`str`, [`~transformers.PreTrainedModel`] or [`~peft.PeftModel`]):
            The policy, or its Hub id or folder. If that holds an adapter, training continues in it.
        reward_funcs (`RewardFunc` or `list[RewardFunc]`, *optional*):
            Added to TruthRL's reward. They get every column of the data.
        args ([`TruthRLConfig`], *optional*):
            The settings. A plain [`~trl.GRPOConfig`] gets the method's defaults.
        train_dataset, eval_dataset ([`~datasets.Dataset`] or [`~datasets.IterableDataset`]):
            Rows with `question`, `answers` and optionally `context`, or a known public layout.
        judge (`AnswerJudge`, *optional*):
            Decides whether answers are right, in place of the judge that `args` names.

    The other arguments are those of [`~trl.GRPOTrainer`].
    """

    config_class = TruthRLConfig
    roles = ("judge",)
    main_rates = ("accuracy", "abstention", "hallucination")
    balance = Balance("balance_answerability", "answers", "answerable question", "unanswerable question")
    _name = "TruthRL"
    _tag_names = ["trl", "grpo", "truthful_trl", "truthrl"]
    _paper = paper(
        "TruthRL: Incentivizing Truthful LLMs via Reinforcement Learning", "2509.25760", "wei2025truthrl", "Zhepei Wei"
    )

    def _canonical_rows(self, dataset: Rows, args: TruthRLConfig, training: bool) -> Rows:
        rows = super()._canonical_rows(dataset, args, training)
        args.check_marks(islice(rows, 1))
        return rows

    def _build_rewards(self, args: TruthRLConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        wording = {"answer_format": args.answer_format, "abstention_text": args.abstention_text}
        return [TruthRLReward.from_settings(args, self.judge, opens_reasoning=opens_reasoning, **wording)]
