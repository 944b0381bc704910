"""`train`: the warm start, DPO or a method."""

from ..evaluation.jobs import ranks_released
from ..workflows.flags import parse
from ..workflows.train import train, training_settings


@ranks_released()
def run(method: str, argv: list[str]) -> None:
    train(*parse(f"train {method}", training_settings(method), argv, method))
