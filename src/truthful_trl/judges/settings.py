"""The settings that choose a judge."""

from dataclasses import dataclass, field

import torch

from ..errors import InputError, check_choice
from .exact import ExactJudge
from .local import LocalJudge
from .protocols import AnswerJudge


@dataclass(kw_only=True)
class JudgeSettings:
    judge: str | None = field(
        default=None,
        metadata={"help": "'local' (the default): rules, then an NLI model. 'exact': the rules alone."},
    )
    judge_model: str | None = field(
        default=None, metadata={"help": "The local judge's NLI model: a Hub id or a folder."}
    )

    def check_judge_settings(self) -> None:
        if self.judge is not None:
            check_choice("judge", self.judge, ("local", "exact"))
        if self.judge == "exact" and self.judge_model is not None:
            raise InputError("`judge_model` has no effect with the exact judge. Remove one of the two.")

    def build_judge(self, device: torch.device | None = None) -> AnswerJudge:
        """The judge, ready to use, so that a bad one fails before the policy is loaded."""
        if self.judge == "exact":
            return ExactJudge()
        judge = LocalJudge(self.judge_model, device=device)
        judge.nli.load()
        return judge


def describe_judge(judge: AnswerJudge) -> str:
    """How results name the judge that made them."""
    return getattr(judge, "description", None) or getattr(judge, "__qualname__", type(judge).__qualname__)
