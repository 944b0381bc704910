"""Warn of a collapse, or stop on it with a checkpoint."""

import logging
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState

from ..evaluation.collapse import Collapse, find_collapses
from .checkpoints import stop_and_save

logger = logging.getLogger(__name__)


class CollapseAlarm(TrainerCallback):
    """The logs are the same on every rank, so all ranks stop at the same step."""

    def __init__(self, patience: int, stops: bool) -> None:
        self.patience = patience
        self.stops = stops
        self.on_train_begin()

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.raised: dict[str, Collapse] = {}
        self.reason_to_stop: str | None = None

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, logs: Any, **kwargs: Any) -> None:
        if "groups_with_signal" not in logs:
            return
        for collapse in find_collapses(state.log_history, self.patience):
            if collapse.name in self.raised:
                continue
            self.raised[collapse.name] = collapse
            message = f"Training has collapsed at step {state.global_step}. {collapse}"
            if self.stops:
                self.reason_to_stop = message
                stop_and_save(args, control)
            elif state.is_world_process_zero:
                logger.warning(f"\n{message}")

    def on_train_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        """A warning from hours ago has scrolled away."""
        if self.raised and not self.stops and state.is_world_process_zero:
            for collapse in find_collapses(state.log_history, self.patience):
                logger.warning(f"The run ended collapsed. {collapse}")
