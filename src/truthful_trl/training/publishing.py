"""What our trainers save beside the weights, and how they push."""

import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import is_peft_model
from transformers import Trainer

from ..core.registry import method_spec
from ..evaluation.results import write_json, write_text
from ..generation.models import copy_processor_files
from ..generation.saved_prompts import FILE_NAME, prompt_record
from ..judges.protocols import describe
from ..reporting.card import as_title, training_results, with_our_sections, without_address
from ..reporting.upload import push_folder

logger = logging.getLogger(__name__)


def _record(trainer: Trainer) -> dict[str, Any]:
    args, count = trainer.args, trainer.args.world_size
    mixed = {"bf16": "bfloat16", "fp16": "float16"}.get(trainer.accelerator.mixed_precision)
    device = torch.cuda.get_device_name(args.device) if args.device.type == "cuda" else args.device.type.upper()
    record = prompt_record(args) | {
        "training_data": trainer.training_data,
        "precision": mixed or str(trainer.model.dtype).removeprefix("torch."),
        "hardware": device if count == 1 else f"{count} x {device}",
    }
    if not hasattr(trainer, "prompts"):
        return record | {"is_encoder": True}
    judges = {role: getattr(trainer, role, None) for role in ("judge", "verifier", "teacher")}
    is_best = trainer.args.load_best_model_at_end and not trainer.is_in_train and trainer.state.best_global_step
    step = trainer.state.best_global_step if is_best else trainer.state.global_step
    # An evaluation at another step is of other weights.
    logs = [log for log in trainer.state.log_history if log["step"] == step and "eval_unjudged" in log]
    return record | {
        "purpose": trainer.purpose or method_spec(args.method).purpose,
        "has_system_role": trainer.prompts.has_system_role,
        "shows_calls": trainer.prompts.shows_calls,
        "is_multimodal": not trainer.prompts.is_text_only,
        "tools": [tool["function"]["name"] for tool in trainer.prompts.tools or ()],
        "own_prompts": trainer.prompts.saw_own_prompts,
        "has_chat_template": trainer.prompts.tokenizer.chat_template is not None,
        "judges": {role: without_address(describe(judge)) for role, judge in judges.items() if judge is not None},
        "evaluation": {
            name.removeprefix("eval_"): value
            for log in logs[-1:]
            for name, value in log.items()
            if value is not None and math.isfinite(value)
        },
    }


def save_record(trainer: Trainer, folder: str | None = None) -> None:
    if trainer.args.should_save:
        place, record = Path(folder or trainer.args.output_dir), _record(trainer)
        write_json(place / FILE_NAME, record)
        if record.get("is_multimodal") and trainer.model.name_or_path:
            copy_processor_files(trainer.model.name_or_path, place)


def extend_card(trainer: Trainer, title: str | None) -> None:
    if trainer.is_world_process_zero():
        path, record = Path(trainer.args.output_dir, "README.md"), _record(trainer)
        name, card = trainer.hub_model_id or trainer.args.output_dir, path.read_text(encoding="utf-8")
        if title:
            card = re.sub(
                rf"^(# (?:Model Card for )?){re.escape(title)}$",
                lambda h: h[1] + as_title(title),
                card,
                count=1,
                flags=re.MULTILINE,
            )
        write_text(path, with_our_sections(card, record, name, is_peft_model(trainer.model), training_results(record)))


def warn_of_local_base(model: Any) -> None:
    if is_peft_model(model) and Path(model.name_or_path or "?").is_dir():
        logger.warning("The adapter's base is a local folder, so others cannot load it: use `merge_adapter`.")


def push_merged(trainer: Trainer, commit_message: str | None, options: Mapping[str, Any]) -> Any:
    """`options` are the keywords of transformers' `push_to_hub`."""
    args, folder = trainer.args, Path(trainer.args.output_dir)
    trainer.save_without_pushing()
    trainer.create_model_card(folder.absolute().name, options.get("dataset_name"), options.get("tags"))
    if not trainer.is_world_process_zero():
        return None
    return push_folder(
        folder,
        args.hub_model_id or folder.absolute().name,
        merge_adapter=True,
        private=options.get("private", args.hub_private_repo),
        token=options.get("token") or args.hub_token,
        commit_message=commit_message,
        revision=options.get("revision") or args.hub_revision,
    )
