"""What our trainers save beside the weights, and how they push."""

import logging
import math
import os
import re
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import is_peft_model
from transformers import Trainer
from transformers.utils import PushInProgress

from ..core.folders import RECORD_FILE, scratch_folder
from ..core.registry import method_spec
from ..evaluation.results import write_json, write_text
from ..generation.models import copy_processor_files
from ..generation.saved_prompts import prompt_record
from ..generation.stops import stop_tokens, with_stops
from ..reporting.card import CARD_FILE, as_title, training_results, with_our_sections
from ..reporting.model_files import TRAINING_STATE, files_in, write_model
from ..reporting.runs import without_address
from ..reporting.upload import STAGING_PREFIX, create_repo, merged_dtype, refuse_public, upload
from . import run_settings
from .config import DTYPE_OF_MIXED_PRECISION

logger = logging.getLogger(__name__)

_UPLOADS = ThreadPoolExecutor(1)  # so that commits arrive in order


def _record(trainer: Trainer) -> dict[str, Any]:
    args = trainer.args
    count = args.world_size
    mixed = DTYPE_OF_MIXED_PRECISION.get(trainer.accelerator.mixed_precision)
    device = torch.cuda.get_device_name(args.device) if args.device.type == "cuda" else args.device.type.upper()
    record = prompt_record(args) | {
        "training_data": trainer.training_data,
        "precision": mixed or str(trainer.model.dtype).removeprefix("torch."),
        "hardware": device if count == 1 else f"{count} x {device}",
    }
    if trainer.base_model_record:
        record["base_model"] = trainer.base_model_record
    if not hasattr(trainer, "prompts"):
        return record | {"is_encoder": True}
    is_best = args.load_best_model_at_end and not trainer.is_in_train and trainer.state.best_global_step
    step = trainer.state.best_global_step if is_best else trainer.state.global_step
    # An evaluation at another step is of other weights.
    logs = [log for log in trainer.state.log_history if log["step"] == step and "eval_unjudged" in log]
    if getattr(trainer, "evaluates_trained_rows", False):
        logs = []
    return record | {
        "purpose": trainer.purpose or method_spec(args.method).purpose,
        "stop_tokens": with_stops(
            trainer.model.generation_config.eos_token_id, stop_tokens(trainer.prompts.tokenizer)
        ),
        "has_system_role": trainer.prompts.has_system_role,
        "shows_calls": trainer.prompts.shows_calls,
        "is_multimodal": not trainer.prompts.is_text_only,
        "tools": [tool["function"]["name"] for tool in trainer.prompts.tools or ()],
        "own_prompts": trainer.prompts.saw_own_prompts,
        "has_chat_template": trainer.prompts.tokenizer.chat_template is not None,
        "judges": {role: without_address(judge) for role, judge in run_settings.described_judges(trainer).items()},
        "evaluation": {
            name.removeprefix("eval_"): value
            for log in logs[-1:]
            for name, value in log.items()
            if value is not None and math.isfinite(value)
        },
    }


def save_record(trainer: Trainer, folder: str | None = None) -> None:
    if trainer.args.should_save:
        place = Path(folder or trainer.args.output_dir)
        record = _record(trainer)
        write_json(place / RECORD_FILE, record)
        if not record.get("is_encoder"):  # TRL's DPO leaves a base model's as they are
            trainer.model.generation_config.eos_token_id = record["stop_tokens"]
        if record.get("is_multimodal") and trainer.model.name_or_path:
            revision = record.get("base_model", trainer.args.model_init_kwargs or {}).get("revision")
            copy_processor_files(trainer.model.name_or_path, place, revision)


def extend_card(trainer: Trainer, title: str | None) -> None:
    if trainer.is_world_process_zero():
        path = Path(trainer.args.output_dir, CARD_FILE)
        record = _record(trainer)
        name = trainer.hub_model_id or trainer.args.output_dir
        card = path.read_text(encoding="utf-8")
        if title:
            card = re.sub(
                rf"^(# (?:Model Card for )?){re.escape(title)}$",
                lambda h: h[1] + as_title(title),
                card,
                count=1,
                flags=re.MULTILINE,
            )
        write_text(path, with_our_sections(card, record, name, is_peft_model(trainer.model), training_results(record)))


def open_repo(trainer: Trainer, token: str | None, private: bool | None) -> None:
    args = trainer.args
    if args.hub_private_repo is None:  # as `set_push_to_hub` leaves it
        args.hub_private_repo = True
    if trainer.is_world_process_zero():
        name = args.hub_model_id or Path(args.output_dir).absolute().name
        is_private = args.hub_private_repo if private is None else private
        trainer.hub_model_id = create_repo(name, is_private, token or args.hub_token)
        trainer.push_in_progress = None


def refuse_public_logs(args: Any) -> None:
    """TRL and Trackio send prompts and completions to these places themselves."""
    if args.hub_private_repo is False or args.process_index != 0:
        return
    if args.log_completions and args.log_completions_hub_repo:
        refuse_public(args.log_completions_hub_repo, "dataset")
    if args.trackio_space_id and "trackio" in args.report_to:
        refuse_public(args.trackio_space_id, "space")


def push_model(trainer: Trainer, merge_adapter: bool, card_options: dict[str, Any], **commit: Any) -> Future | None:
    """Every rank saves, and the first uploads."""
    folder = Path(trainer.args.output_dir)
    trainer.save_without_pushing()
    if not trainer.is_world_process_zero():
        return None
    if is_peft_model(trainer.model) and Path(trainer.model.name_or_path or "?").is_dir() and not merge_adapter:
        logger.warning("The adapter's base is a local folder, so others cannot load it: use `merge_adapter`.")
    trainer.create_model_card(**{"model_name": trainer.hub_model_id.split("/")[-1]} | card_options)
    return _start_push(trainer, folder, merged_dtype(folder, merge_adapter), None, **commit)


def push_checkpoint(trainer: Trainer, checkpoint: Path) -> None:
    """As `hub_strategy` says. Like transformers, it skips a checkpoint while the last one is still on its way."""
    args = trainer.args
    strategy = args.hub_strategy.value
    if not (args.push_to_hub and trainer.is_world_process_zero()) or strategy == "end":
        return
    if trainer.push_in_progress and not trainer.push_in_progress.is_done() and not args.hub_always_push:
        return
    subfolder = {"checkpoint": "last-checkpoint", "all_checkpoints": checkpoint.name}.get(strategy)
    message = f"Training in progress, step {trainer.state.global_step}"
    _start_push(trainer, checkpoint, None, subfolder, commit_message=message).add_done_callback(_warn_of_failure)


def _warn_of_failure(push: Future) -> None:
    if error := push.exception():
        logger.warning(f"{error} Training goes on.")


def _start_push(trainer: Trainer, folder: Path, merged_as: str | None, subfolder: str | None, **commit: Any) -> Future:
    """The files are set aside first, since training may replace or delete them during the upload."""
    args = trainer.args
    output_dir = Path(args.output_dir)
    trainer.callback_handler.on_push_begin(args, trainer.state, trainer.control)
    commit["token"] = commit.get("token") or args.hub_token
    commit["revision"] = commit.get("revision") or args.hub_revision
    with ExitStack() as stack:
        staging = stack.enter_context(scratch_folder(output_dir, STAGING_PREFIX))
        write_model(folder, staging, trainer.hub_model_id, merged_as, args.hub_include_prompt, output_dir / CARD_FILE)
        if subfolder:
            _link(files_in(staging, ["**/*"]), staging, staging / subfolder)
            _link(files_in(folder, TRAINING_STATE), folder, staging / subfolder)
            run_settings.save(trainer, staging / subfolder, for_hub=True)
        clean_up = stack.pop_all()

    def send() -> Any:
        with clean_up:
            return upload(staging, trainer.hub_model_id, **commit)

    push = _UPLOADS.submit(send)
    trainer.push_in_progress = PushInProgress([push])
    return push


def _link(files: list[Path], folder: Path, output: Path) -> None:
    for file in files:
        (output / file).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(folder / file, output / file)
        except OSError:  # a mounted bucket has no links
            shutil.copyfile(folder / file, output / file)
