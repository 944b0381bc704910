"""A progress bar that carries a few chosen metrics, in place of a dictionary printed at every step."""

from collections.abc import Sequence
from typing import Any

from transformers import PrinterCallback, ProgressCallback, Trainer


class _CompactProgress(ProgressCallback):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = names

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        shown = {name: f"{logs[name]:.2f}" for name in self.names if logs.get(name) is not None}
        if shown and self.training_bar is not None:
            self.training_bar.set_postfix(shown, refresh=False)


def show_progress(trainer: Trainer, names: Sequence[str]) -> None:
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    trainer.add_callback(_CompactProgress(names))
