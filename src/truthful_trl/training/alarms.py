"""Warn when a judge fails or training collapses, and stop with a checkpoint if that continues."""

import logging
from collections import Counter
from typing import Any

from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState

from ..core.errors import CollapseError, JudgeError
from ..evaluation.collapse import detector_collapses, find_collapses
from ..judges.report import JudgeReport
from .resuming import last_checkpoint, stop_and_save

logger = logging.getLogger(__name__)

_MAX_JUDGE_WARNINGS = 10


class Alarms(TrainerCallback):
    """Every rank sees the same reports and logs, so all ranks stop at the same step."""

    def __init__(self, args: Any) -> None:
        self.args = args
        self.causes_seen: set[str] = set()
        self.on_train_begin()

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.failed_batches: Counter[str] = Counter()
        self.collapses_seen: set[str] = set()
        self.judge_failure: str | None = None
        self.collapse: str | None = None

    def observe(self, report: JudgeReport, training: bool) -> None:
        is_new = report.failures.keys() - self.causes_seen and len(self.causes_seen) < _MAX_JUDGE_WARNINGS
        if is_new and self.args.process_index == 0:
            self.causes_seen.update(report.failures)
            result = "They get no more hints." if report.role == "teacher" else "They are left out."
            logger.warning(f"{report.describe_failures()} {result}")
        if not training or not report.asked:
            return
        limit = self.args.judge_max_failure_share
        patience = self.args.judge_failure_patience
        self.failed_batches[report.role] = self.failed_batches[report.role] + 1 if report.failure_share > limit else 0
        if self.failed_batches[report.role] >= patience:
            self.judge_failure = (
                f"{report.describe_failures()} More than {limit:.0%} had failed in {patience} batches in a row, "
                f"so training stopped. Fix the {report.role}"
            )

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if self.judge_failure is not None:
            stop_and_save(args, control)

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, logs: Any, **kwargs: Any) -> None:
        if args.on_collapse == "ignore":
            return
        found = find_collapses(state.log_history, args.collapse_patience) if "groups_with_signal" in logs else []
        if state.global_step >= args.collapse_patience:
            # Samples may find spans where greedy decoding, which evaluation and users get, finds none.
            evaluated = {name.removeprefix("eval_"): logs[name] for name in logs if name.startswith("eval_")}
            found += detector_collapses(evaluated)
        for collapse in found:
            if collapse.name in self.collapses_seen:
                continue
            self.collapses_seen.add(collapse.name)
            message = f"Training has collapsed at step {state.global_step}. {collapse}"
            if args.on_collapse == "stop":
                self.collapse = message
                stop_and_save(args, control)
            elif state.is_world_process_zero:
                logger.warning(f"\n{message}")

    def on_train_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        """Repeat the warning, which may have scrolled away."""
        if self.collapses_seen and args.on_collapse == "warn" and state.is_world_process_zero:
            for collapse in find_collapses(state.log_history, args.collapse_patience):
                logger.warning(f"The run ended collapsed. {collapse}")

    def raise_if_stopped(self, trainer: Trainer) -> None:
        if self.judge_failure or self.collapse:
            trainer.accelerator.wait_for_everyone()  # the launcher kills every rank as soon as one exits
        if self.judge_failure:
            raise JudgeError(f"{self.judge_failure}, and resume from {last_checkpoint(trainer)}.")
        if self.collapse:
            raise CollapseError(f"{self.collapse} The run is saved in {last_checkpoint(trainer)}.")
