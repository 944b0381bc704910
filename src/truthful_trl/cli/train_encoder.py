"""`train encoder`: fine-tune a token classifier to find hallucinated spans."""

from ..core.settings import OverwriteSettings
from ..data.arguments import DataArguments
from ..evaluation.jobs import ranks_released
from ..methods.sopo.train_encoder import EncoderConfig, train_encoder
from ..workflows.flags import parse


@ranks_released()
def run(argv: list[str]) -> None:
    train_encoder(*parse("train encoder", (EncoderConfig, DataArguments, OverwriteSettings), argv, "sopo"))
