"""Save on SIGTERM, and resume as if never stopped."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState

from ..data.saved_prompts import read_record
from ..errors import InputError
from .checkpoints import STATE_FILE, checkpoint_to_resume, stop_and_save
from .samplers import EpochRepeatSampler

logger = logging.getLogger(__name__)

ROLLOUTS_FORMAT_VERSION = 1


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
    def listening(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "is_signalled", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL if previous is None else previous)


class ResumingMixin(Trainer):
    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        checkpoint = checkpoint_to_resume(resume_from_checkpoint, Path(self.args.output_dir))
        if checkpoint is not None and not self.args.ignore_data_skip:
            self._check_same_data(checkpoint)
        if getattr(self.args, "enable_jit_checkpoint", False):  # transformers' own handler was asked for
            return super().train(checkpoint, *args, **kwargs)
        termination = _SaveOnTermination(self.accelerator)
        self.add_callback(termination)
        try:
            with termination.listening():
                output = super().train(checkpoint, *args, **kwargs)
                self.accelerator.wait_for_everyone()
        finally:
            self.remove_callback(termination)
        if termination.has_stopped or termination.is_signalled:
            # Returning would let the script go on as if training were done.
            if termination.has_stopped and self.args.should_save:
                logger.warning(f"Stopped by SIGTERM. Resume from {self._checkpoint_folder()}.")
            raise SystemExit(128 + signal.SIGTERM)
        return output

    def _check_same_data(self, checkpoint: str) -> None:
        saved, own = (read_record(checkpoint) or {}).get("training_data"), self._training_data
        if saved and own and saved["fingerprint"] != own["fingerprint"]:
            raise InputError(
                f"{checkpoint} was trained on other data. To start a new run, do not resume; to go on from it with "
                "this data, set `ignore_data_skip`."
            )

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if self.state.global_step < self.state.max_steps:  # transformers would take a step more after the last
            super()._run_epoch(*args, **kwargs)

    def _checkpoint_folder(self, trial: Any = None) -> Path:
        return Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}")

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        if self.args.should_save:  # an earlier run's would vouch for files that are being replaced
            (self._checkpoint_folder(trial) / STATE_FILE).unlink(missing_ok=True)
        super()._save_checkpoint(model, trial)

    def _save_rng_state(self, output_dir: str) -> None:
        """The last thing that each rank writes, before the first writes the state file."""
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()


class _TellEpoch(TrainerCallback):
    """accelerate's `set_epoch` does not reach a sampler that is both sharded and skipping batches."""

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        sampler = kwargs["train_dataloader"]
        while sampler is not None and not isinstance(sampler, EpochRepeatSampler):
            inner = getattr(sampler, "batch_sampler", None)
            sampler = getattr(sampler, "sampler", None) if inner is None else inner
        if sampler is not None:
            sampler.set_epoch(int(state.epoch or 0))


class RolloutResumingMixin(ResumingMixin):
    """For a `GRPOTrainer`, which may be part of the way through a generation batch when it saves."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.add_callback(_TellEpoch())

    def _rollouts_file(self, checkpoint: str) -> Path:
        return Path(checkpoint, f"rollouts_{self.args.process_index}_of_{self.args.world_size}.pt")

    def _save_rng_state(self, output_dir: str) -> None:
        if self._step % (self.args.steps_per_generation * self.num_iterations):
            Path(output_dir).mkdir(parents=True, exist_ok=True)
            saved = {"format_version": ROLLOUTS_FORMAT_VERSION, "step": self._step, "batches": self._buffered_inputs}
            torch.save(saved, self._rollouts_file(output_dir))
        super()._save_rng_state(output_dir)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        super()._load_optimizer_and_scheduler(checkpoint)
        if checkpoint is None or not (path := self._rollouts_file(checkpoint)).exists():
            return
        saved = torch.load(path, map_location="cpu", weights_only=True)
        if saved["format_version"] > ROLLOUTS_FORMAT_VERSION:
            raise InputError(f"{path} needs a newer truthful_trl.")
        if len(saved["batches"]) == self.args.steps_per_generation and not self.args.ignore_data_skip:
            self._step: int = saved["step"]
            self._buffered_inputs: Any = send_to_device(saved["batches"], self.accelerator.device)
