"""TruthRL: GRPO that learns to answer when it knows and to abstain when it does not."""

from collections.abc import Callable
from typing import Any

from datasets import Dataset, IterableDataset
from peft import PeftConfig, PeftModel
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from transformers import BitsAndBytesConfig, PreTrainedModel, PreTrainedTokenizerBase, ProcessorMixin, TrainerCallback
from trl import GRPOConfig
from trl.trainer.grpo_trainer import EnvironmentFactory, RewardFunc, RolloutFunc

from ...core.errors import InputError
from ...judges.protocols import AnswerJudge
from ...training.samplers import Balance
from ...training.trainer import Rows, TruthfulTrainer, grpo_arguments, paper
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
    main_rates = ("accuracy", "abstention", "hallucination")
    balance = Balance("balance_answerability", "answers", "answerable question", "unanswerable question")
    _name = "TruthRL"
    _tag_names = ["trl", "grpo", "truthful_trl", "truthrl"]
    _paper = paper(
        "TruthRL: Incentivizing Truthful LLMs via Reinforcement Learning", "2509.25760", "wei2025truthrl", "Zhepei Wei"
    )

    def __init__(
        self,
        model: str | PreTrainedModel | PeftModel,
        reward_funcs: RewardFunc | list[RewardFunc] | None = None,
        args: TruthRLConfig | GRPOConfig | None = None,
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

    def _canonical_rows(self, dataset: Rows, args: TruthRLConfig, training: bool) -> Rows:
        rows = super()._canonical_rows(dataset, args, training)
        if args.reward_type == "knowledge" and "out_of_knowledge" not in next(iter(rows)):
            raise InputError("The knowledge reward needs a true-or-false `out_of_knowledge` column.")
        return rows

    def _build_rewards(self, args: TruthRLConfig, rows: Rows, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        options = {"answer_format": args.answer_format, "opens_reasoning": opens_reasoning}
        options["abstention_text"] = args.abstention_text
        return [TruthRLReward.from_settings(args, self.judge, **options)]
