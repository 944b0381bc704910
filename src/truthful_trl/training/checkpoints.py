"""Where every trainer saves, pushes and resumes."""

import re
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import send_to_device
from transformers import Trainer, TrainingArguments
from trl import GRPOTrainer

from ..core.errors import InputError
from ..core.folders import locked
from ..generation.models import share_weights
from ..reporting.card import one_line
from . import publishing, resuming, run_settings
from .model_setup import keep_trained_weights_in_fp32, pin_base

_ROLLOUTS_FORMAT_VERSION = 1


class CheckpointHooks(Trainer):
    """Calls `publishing` and `resuming` at the points of saving and loading for which there is no callback."""

    starting_model: dict[str, Any] | None = None
    purpose: str | None = None  # for the model card, where the method's own would be untrue

    def __init__(self, model: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(model, *args, **kwargs)
        keep_trained_weights_in_fp32(self)
        self.base_model_record = pin_base(self.model, model, self.args)

    def keep_settings_of(self, checkpoint: Path) -> None:
        """Called on every rank, before a resumed run's settings are compared with the checkpoint's."""

    def save_method_state(self, checkpoint: Path) -> None:
        """Called on every rank, before the checkpoint counts as complete."""

    def load_method_state(self, checkpoint: Path) -> None:
        """Called on every rank, when training resumes."""

    def train(self, resume_from_checkpoint: str | bool | None = None, *args: Any, **kwargs: Any) -> Any:
        with locked(Path(self.args.output_dir)):
            self.starting_model = self.starting_model or run_settings.starting_model(self)
            if checkpoint := resuming.checked_checkpoint(self, resume_from_checkpoint):
                self.keep_settings_of(Path(checkpoint))
                run_settings.check(self, Path(checkpoint))
            with resuming.saving_on_sigterm(self):
                return super().train(checkpoint, *args, **kwargs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        publishing.save_record(self, output_dir)  # first, since it completes the generation config
        super().save_model(output_dir, _internal_call)
        share_weights(Path(output_dir or self.args.output_dir))

    def save_without_pushing(self) -> None:
        self.save_model(_internal_call=True)

    def create_model_card(self, model_name: str | None = None, *args: Any, **kwargs: Any) -> None:
        title = model_name and one_line(model_name)
        options = dict(zip(("dataset_name", "tags"), args, strict=False)) | kwargs
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)?", str(options.get("dataset_name"))):  # a pattern or an address
            del options["dataset_name"]
        super().create_model_card(model_name=title, **options)
        publishing.extend_card(self, title)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        publishing.open_repo(self, token, private)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        *,
        merge_adapter: bool = False,
        **card_options: Any,
    ) -> Any:
        """As in transformers, with only the model's own files. `merge_adapter` pushes weights that need no peft."""
        if self.hub_model_id is None:
            self.init_hf_repo(token, private)
        commit = {"commit_message": commit_message, "token": token, "revision": revision}
        push = publishing.push_model(self, merge_adapter, card_options, **commit)
        return push.result() if push and blocking else push

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """transformers would upload whole folders. `_save_checkpoint` pushes, once TRL too has written its state."""

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if self.state.global_step < self.state.max_steps:  # transformers would take a step more after the last
            super()._run_epoch(*args, **kwargs)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        folder = Path(self._get_output_dir(trial), f"checkpoint-{self.state.global_step}")
        if self.args.should_save:  # an earlier run's would mark half-replaced files as complete
            (folder / resuming.STATE_FILE).unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(self, GRPOTrainer):
            _save_pending_rollouts(self, folder)
        if self.args.should_save:
            run_settings.save(self, folder)
        self.save_method_state(folder)
        super()._save_checkpoint(model, trial)
        publishing.push_checkpoint(self, folder)

    def _save_rng_state(self, output_dir: str) -> None:
        """The last thing that each rank writes, before the first writes the state file."""
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if checkpoint is not None:
            with run_settings.keeping_hyperparameters(self):
                super()._load_optimizer_and_scheduler(checkpoint)
            if isinstance(self, GRPOTrainer):
                _load_pending_rollouts(self, Path(checkpoint))
            self.load_method_state(Path(checkpoint))


def _rollouts_file(args: TrainingArguments, checkpoint: Path) -> Path:
    return checkpoint / f"rollouts_{args.process_index}_of_{args.world_size}.pt"


def _save_pending_rollouts(trainer: GRPOTrainer, checkpoint: Path) -> None:
    """A checkpoint may fall part of the way through a generation batch."""
    args = trainer.args
    is_pending = trainer._step % (args.steps_per_generation * trainer.num_iterations)
    # Images cannot be loaded without unpickling, so a batch that has them is sampled again.
    if is_pending and not args.save_only_model and "images" not in trainer._buffered_inputs[0]:
        saved = {
            "format_version": _ROLLOUTS_FORMAT_VERSION,
            "step": trainer._step,
            "batches": trainer._buffered_inputs,
        }
        torch.save(saved, _rollouts_file(args, checkpoint))


def _load_pending_rollouts(trainer: GRPOTrainer, checkpoint: Path) -> None:
    if not (path := _rollouts_file(trainer.args, checkpoint)).exists():
        return
    saved = torch.load(path, map_location="cpu", weights_only=True)
    if saved["format_version"] > _ROLLOUTS_FORMAT_VERSION:
        raise InputError(f"{path} needs a newer truthful_trl.")
    if len(saved["batches"]) == trainer.args.steps_per_generation and not trainer.args.ignore_data_skip:
        trainer._step = saved["step"]
        trainer._buffered_inputs = send_to_device(saved["batches"], trainer.accelerator.device)
