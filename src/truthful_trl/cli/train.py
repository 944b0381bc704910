"""`train`: the warm start, or a method."""

import gc
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import Trainer
from transformers.trainer_utils import get_last_checkpoint
from trl import ModelConfig, get_peft_config, get_quantization_config

from ..data.selection import fingerprint
from ..errors import InputError, check_range, first_line
from ..trainers.truthrl_config import TruthRLConfig
from ..trainers.truthrl_trainer import TruthRLTrainer
from ..trainers.warm_start import WarmStartConfig, WarmStartTrainer
from .data_arguments import DataArguments
from .output import TRAINING_OUTPUTS, OverwriteArguments, earlier_outputs, remove
from .parser import parse

METHODS: dict[str, tuple[type, type]] = {
    "sft": (WarmStartConfig, WarmStartTrainer),
    "truthrl": (TruthRLConfig, TruthRLTrainer),
}


def run(method: str, argv: list[str]) -> None:
    _train(method, argv)
    # The trainer must go first. If DDP drops the last reference to a process group, it waits for the group's threads
    # while holding the GIL, which one of them may need.
    gc.collect()
    PartialState().destroy_process_group()


def _train(method: str, argv: list[str]) -> None:
    config_class, trainer_class = METHODS[method]
    data, args, model, output = parse(
        f"train {method}", (DataArguments, config_class, ModelConfig, OverwriteArguments), argv
    )
    if model.model_name_or_path is None:
        raise InputError("--model_name_or_path is required.")
    folder = Path(args.output_dir)
    checkpoint = _checkpoint_to_resume(args.resume_from_checkpoint, folder)
    continues = checkpoint is not None and Path(checkpoint).resolve().parent == folder.resolve()
    stale = (
        []
        if continues
        else earlier_outputs(
            folder, TRAINING_OUTPUTS, output.overwrite_output_dir, ", continue with --resume_from_checkpoint true"
        )
    )
    if stale and Path(model.model_name_or_path).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"Overwriting {folder} would delete the model that training starts from.")

    train_rows = data.train_rows()
    eval_rows = data.test_rows() if args.eval_strategy != "no" else None
    if eval_rows is not None and data.holdout_fraction is None and fingerprint(eval_rows) == fingerprint(train_rows):
        raise InputError(f"{data.dataset_name} has no separate rows to evaluate on. Set --holdout_fraction.")

    trainer = _build_trainer(trainer_class, args, model, train_dataset=train_rows, eval_dataset=eval_rows)
    # Only now, when nothing is left to refuse.
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        remove(stale)
    trainer.train(resume_from_checkpoint=checkpoint)
    trainer.save_model()
    trainer.save_state()
    trainer.accelerator.print(f"Saved the model to {folder}.")
    if args.push_to_hub:
        trainer.push_to_hub(dataset_name=None if Path(data.dataset_name).exists() else data.dataset_name)


def _checkpoint_to_resume(wanted: str | bool | None, folder: Path) -> str | None:
    if wanted is None or str(wanted).lower() == "false":
        return None
    if str(wanted).lower() == "true":
        last = get_last_checkpoint(folder) if folder.is_dir() else None
        if last is None:
            raise InputError(f"{folder} holds no checkpoint to resume from.")
        return last
    if not Path(str(wanted), "trainer_state.json").is_file():
        raise InputError(f"Cannot resume from {wanted}: it is not a checkpoint folder.")
    return str(wanted)


def _build_trainer(trainer_class: type, args: Any, model: ModelConfig, **datasets: Any) -> Trainer:
    check_range("lora_r", model.lora_r, at_least=1)
    check_range("lora_dropout", model.lora_dropout, at_least=0, below=1)
    loading = {
        "revision": model.model_revision,
        "attn_implementation": model.attn_implementation,
        "dtype": model.dtype,
    }
    args.model_init_kwargs = loading | (args.model_init_kwargs or {})
    try:
        return trainer_class(
            model.model_name_or_path,
            args=args,
            peft_config=get_peft_config(model),
            quantization_config=get_quantization_config(model),
            **datasets,
        )
    except InputError:
        raise
    except (ValueError, OSError, ImportError) as error:  # what TRL, PEFT and transformers refuse
        raise InputError(f"Cannot set up training: {first_line(error)}") from error
