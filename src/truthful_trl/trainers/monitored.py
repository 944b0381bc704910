"""A trainer that shows what training does, and raises the alarm."""

from pathlib import Path
from typing import Any, ClassVar

from tqdm.auto import tqdm

from ..errors import CollapseError, JudgeError
from .alarm import CollapseAlarm
from .judge_watch import JudgeWatch
from .progress import print_completions_table, sample_lines, show_compact_progress
from .sampling import temporarily
from .shared_prompts import SharedPromptTrainer


class MonitoredTrainer(SharedPromptTrainer):
    main_rates: ClassVar[tuple[str, ...]] = ("reward",)  # on the progress line

    def __init__(self, *positional: Any, **named: Any) -> None:
        super().__init__(*positional, **named)
        args = self.args
        self._watch = JudgeWatch(
            args.judge_max_failure_share, args.judge_failure_patience, self.accelerator.is_main_process
        )
        self.add_callback(self._watch)
        self._alarm = CollapseAlarm(args.collapse_patience, stops=args.on_collapse == "stop")
        if args.on_collapse != "ignore":
            self.add_callback(self._alarm)
        if args.compact_logs:
            show_compact_progress(self, (*self.main_rates, "groups_with_signal"))
        self._samples_shown_at = 0

    def train(self, *args: Any, **kwargs: Any) -> Any:
        output = super().train(*args, **kwargs)
        checkpoint = Path(self.args.output_dir, f"checkpoint-{self.state.global_step}")
        if self._watch.reason_to_stop or self._alarm.reason_to_stop:
            self.accelerator.wait_for_everyone()  # the launcher kills every rank as soon as one exits
        if self._watch.reason_to_stop:
            raise JudgeError(f"{self._watch.reason_to_stop} and resume from {checkpoint}.")
        if self._alarm.reason_to_stop:
            raise CollapseError(f"{self._alarm.reason_to_stop} The run is saved in {checkpoint}.")
        return output

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        with temporarily(self, num_completions_to_print=0):
            super().log(logs, *args, **kwargs)
        if not self.accelerator.is_main_process:
            return
        step, every = self.state.global_step, self.args.show_samples_steps
        if self.log_completions:
            print_completions_table(self._logs, step, self.num_completions_to_print)
        elif every and "groups_with_signal" in logs and step >= self._samples_shown_at + every:
            self._samples_shown_at = step
            tqdm.write(f"Step {step}: " + "\n".join(sample_lines(self._logs, self.num_generations)))
