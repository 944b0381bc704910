"""RLCR: GRPO that learns to state a calibrated confidence with each answer."""

from typing import Any

from ...training.trainer import Rows, TruthfulTrainer, paper
from .config import RLCRConfig
from .reward import RLCRReward


class RLCRTrainer(TruthfulTrainer):
    """
    GRPO with RLCR's reward: 1 for a right answer, minus the squared error of the confidence that it states.

    Args:
        model (`str`, [`~transformers.PreTrainedModel`] or [`~peft.PeftModel`]):
            The policy, or its Hub id or folder. If that holds an adapter, training continues in it.
        reward_funcs (`RewardFunc` or `list[RewardFunc]`, *optional*):
            Added to RLCR's reward. They get every column of the data.
        args ([`RLCRConfig`], *optional*):
            The settings. A plain [`~trl.GRPOConfig`] gets the method's defaults.
        train_dataset, eval_dataset ([`~datasets.Dataset`] or [`~datasets.IterableDataset`]):
            Rows with `question`, `answers` and optionally `context`, or a known public layout.
        judge (`AnswerJudge`, *optional*):
            Decides whether answers are right, in place of the judge that `args` names.

    The other arguments are those of [`~trl.GRPOTrainer`].
    """

    config_class = RLCRConfig
    roles = ("judge",)
    main_rates = ("accuracy", "confidence", "brier")
    _name = "RLCR"
    _tag_names = ["trl", "grpo", "truthful_trl", "rlcr"]
    _paper = paper(
        "Beyond Binary Rewards: Training LMs to Reason About Their Uncertainty",
        "2507.16806",
        "damani2025beyond",
        "Mehul Damani",
    )

    def _build_rewards(self, args: RLCRConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        wording: dict[str, Any] = {"answer_format": args.answer_format, "abstention_text": args.abstention_text}
        return [RLCRReward(self.judge, opens_reasoning=opens_reasoning, **wording)]
