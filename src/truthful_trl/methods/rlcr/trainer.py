"""RLCR: GRPO that learns to state a calibrated confidence with each answer."""

from collections.abc import Callable
from typing import Any

from datasets import Dataset, IterableDataset
from peft import PeftConfig, PeftModel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from transformers import BitsAndBytesConfig, PreTrainedModel, PreTrainedTokenizerBase, ProcessorMixin, TrainerCallback
from trl import GRPOConfig
from trl.trainer.grpo_trainer import EnvironmentFactory, RewardFunc, RolloutFunc

from ...judges.protocols import AnswerJudge
from ...training.trainer import Rows, TruthfulTrainer, grpo_arguments, paper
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
    main_rates = ("accuracy", "confidence", "brier")
    _name = "RLCR"
    _tag_names = ["trl", "grpo", "truthful_trl", "rlcr"]
    _paper = paper(
        "Beyond Binary Rewards: Training LMs to Reason About Their Uncertainty",
        "2507.16806",
        "damani2025beyond",
        "Mehul Damani",
    )

    def __init__(
        self,
        model: str | PreTrainedModel | PeftModel,
        reward_funcs: RewardFunc | list[RewardFunc] | None = None,
        args: RLCRConfig | GRPOConfig | None = None,
        train_dataset: Dataset | IterableDataset | None = None,
        eval_dataset: Dataset | IterableDataset | dict[str, Dataset | IterableDataset] | None = None,
        processing_class: PreTrainedTokenizerBase | ProcessorMixin | None = None,
        reward_processing_classes: PreTrainedTokenizerBase | list[PreTrainedTokenizerBase] | None = None,
        callbacks: list[TrainerCallback] | None = None,
        optimizers: tuple[Optimizer | None, LRScheduler | None] = (None, None),
        quantization_config: BitsAndBytesConfig | None = None,
        peft_config: PeftConfig | None = None,
        tools: list[Callable] | None = None,
        rollout_func: RolloutFunc | None = None,
        environment_factory: EnvironmentFactory | dict[str, EnvironmentFactory] | None = None,
        *,
        judge: AnswerJudge | None = None,
    ) -> None:
        self.judge = judge
        super().__init__(**grpo_arguments(locals()))

    def _build_rewards(self, args: RLCRConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        wording: dict[str, Any] = {"answer_format": args.answer_format, "abstention_text": args.abstention_text}
        return [RLCRReward(self.judge, opens_reasoning=opens_reasoning, **wording)]
