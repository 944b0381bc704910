"""Stop training, with a checkpoint, when a judge keeps failing."""

import logging
from collections import Counter
from typing import Any

from transformers import TrainerCallback, TrainerControl

from ..judges.report import JudgeReport
from .checkpoints import stop_and_save

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 10


class JudgeWatch(TrainerCallback):
    """Every rank gives it the same reports, so all ranks stop at the same step."""

    def __init__(self, max_failure_share: float, patience: int, speaks: bool) -> None:
        self.max_failure_share = max_failure_share
        self.patience = patience
        self.speaks = speaks
        self.causes_seen: set[str] = set()
        self.on_train_begin()

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.failed_batches: Counter[str] = Counter()
        self.reason_to_stop: str | None = None

    def observe(self, report: JudgeReport, training: bool) -> None:
        if self.speaks and report.failures.keys() - self.causes_seen and len(self.causes_seen) < _MAX_WARNINGS:
            self.causes_seen.update(report.failures)
            result = "They get no more hints." if report.role == "teacher" else "They are left out."
            logger.warning(f"{report.describe_failures()} {result}")
        if not training or not report.asked:
            return
        failed = report.failure_share > self.max_failure_share
        self.failed_batches[report.role] = self.failed_batches[report.role] + 1 if failed else 0
        if self.failed_batches[report.role] >= self.patience:
            self.reason_to_stop = (
                f"{report.describe_failures()} More than {self.max_failure_share:.0%} had failed in "
                f"{self.patience} batches in a row, so training stopped. Mend the {report.role},"
            )

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **kwargs: Any) -> None:
        if self.reason_to_stop is not None:
            stop_and_save(args, control)
