"""Find a complete checkpoint to resume from, and save one when told to stop."""

import json
import logging
import re
import signal
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from ..core.errors import InputError
from ..generation.saved_prompts import read_record

logger = logging.getLogger(__name__)

# transformers writes this last, and our trainers hold it back until every rank has written its part.
STATE_FILE = "trainer_state.json"
_WEIGHTS = ("*.safetensors", "pytorch_model*", "global_step*")
_OPTIMIZER = ("optimizer*", "global_step*")


def step_of(checkpoint: Path) -> int:
    return int(found[1]) if (found := re.fullmatch(r"checkpoint-(\d+)", checkpoint.name)) else -1


def is_complete(checkpoint: Path) -> bool:
    def has(*patterns: str) -> bool:
        return any(any(checkpoint.glob(pattern)) for pattern in patterns)

    try:
        json.loads((checkpoint / STATE_FILE).read_bytes())
        for path in checkpoint.glob("*.safetensors"):
            safe_open(path, "pt")
    except (OSError, ValueError, SafetensorError):
        return False
    return (
        has(*_WEIGHTS)
        and (has(*_OPTIMIZER) or not has("scheduler.pt"))  # `save_only_model` saves neither
        and not has("checkpoint-is-incomplete.txt")  # of `enable_jit_checkpoint`
        and all(map(zipfile.is_zipfile, checkpoint.glob("*.pt*")))
    )


def checkpoint_to_resume(wanted: str | Path | bool | None, folder: Path) -> str | None:
    """A path; true, for the last complete one in `folder`; or "auto", for that or else a fresh start."""
    if wanted is None or (word := str(wanted).lower()) == "false":
        return None
    if word not in ("true", "auto"):
        if not is_complete(Path(str(wanted))):
            raise InputError(f"Cannot resume from {wanted}: it is not a complete checkpoint folder.")
        return str(wanted)
    checkpoints = [path for path in folder.glob("checkpoint-*") if step_of(path) >= 0]
    for checkpoint in sorted(checkpoints, key=step_of)[::-1]:
        if is_complete(checkpoint):
            return str(checkpoint)
        logger.warning(f"{checkpoint} is incomplete, and is skipped.")
    if word == "true":
        raise InputError(f"{folder} holds no checkpoint to resume from.")
    return None


def stop_and_save(args: TrainingArguments, control: TrainerControl) -> None:
    control.should_save = control.should_training_stop = True
    if args.save_total_limit == 1 and args.metric_for_best_model is not None:
        args.save_total_limit = 2  # or transformers would end by deleting all but the best checkpoint


def checked_checkpoint(trainer: Trainer, wanted: str | bool | None) -> str | None:
    checkpoint = checkpoint_to_resume(wanted, Path(trainer.args.output_dir))
    if checkpoint is not None and not trainer.args.ignore_data_skip:
        saved = (read_record(checkpoint) or {}).get("training_data")
        current = trainer.training_data
        if saved and current and saved["fingerprint"] != current["fingerprint"]:
            raise InputError(
                f"{checkpoint} was trained on other data. To start a new run, do not resume; to continue from it with "
                "this data, set `ignore_data_skip`."
            )
    return checkpoint


def last_checkpoint(trainer: Trainer) -> Path:
    return Path(trainer.args.output_dir, f"checkpoint-{trainer.state.global_step}")


class _SaveOnTermination(TrainerCallback):
    """Ranks may get the signal in different steps, or not at all, so they agree on it after each step."""

    def __init__(self, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.is_signalled = self.has_stopped = False

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        votes = self.accelerator.reduce(torch.tensor(float(self.is_signalled), device=self.accelerator.device), "sum")
        if votes.item():
            self.has_stopped = True
            stop_and_save(args, control)
            control.should_evaluate = False  # there may be only seconds left

    def on_epoch_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        if self.has_stopped:
            control.should_evaluate = control.should_save = False


@contextmanager
def saving_on_sigterm(trainer: Trainer) -> Iterator[None]:
    if getattr(trainer.args, "enable_jit_checkpoint", False):  # transformers' own handler was asked for
        yield
        return
    termination = _SaveOnTermination(trainer.accelerator)
    trainer.add_callback(termination)
    with ExitStack() as undo:
        undo.callback(trainer.remove_callback, termination)
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, lambda *_: setattr(termination, "is_signalled", True))
            undo.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL if previous is None else previous)
        yield
        trainer.accelerator.wait_for_everyone()
    if termination.has_stopped and trainer.args.should_save:
        logger.warning(f"Stopped by SIGTERM. Resume from {last_checkpoint(trainer)}.")
    if termination.has_stopped or termination.is_signalled:
        raise SystemExit(128 + signal.SIGTERM)  # returning would let the script continue as if training were done
