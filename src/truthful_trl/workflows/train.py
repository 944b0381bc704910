"""`train`: the warm start, DPO or a method. `preflight` builds its trainer here too."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import Trainer
from trl import ModelConfig, get_peft_config, get_quantization_config

from ..core.errors import InputError, explained
from ..core.folders import locks_output_dir
from ..core.registry import method_spec, method_specs
from ..core.settings import OverwriteSettings, check_range, setting
from ..data.arguments import DataArguments
from ..data.leakage import Leakage
from ..data.selection import subsample
from ..generation.saved_prompts import read_record
from ..migrations import as_trained_on, flagged_replies_of, reading_of
from ..reporting.upload import PUSH_FAILED
from ..training.output_folder import refusals_explained, start_in_folder
from ..training.preferences import PreferenceConfig, PreferenceTrainer
from ..training.warm_start import WarmStartConfig, WarmStartTrainer
from .rows import guess_method, load_rows

SFT = "sft"
DPO = "dpo"


@dataclass
class WarmStartArguments(OverwriteSettings):
    replay_dataset_name: str | None = setting(
        None, "Other questions, mixed in with the model's own answers, so that it forgets less."
    )
    max_replay_samples: int | None = setting(None, "Replay a fixed random subset.", at_least=1)

    def trainer_options(self) -> dict[str, Any]:
        if self.replay_dataset_name is None:
            return {}
        # Replay needs no gold column, so it is read as by a method that requires none.
        method = next(name for name in method_specs() if method_spec(name).schema.required == ["question"])
        rows = load_rows(self.replay_dataset_name, method=method)
        return {"replay_dataset": subsample(rows, self.max_replay_samples)}


def training_settings(method: str) -> tuple[type, ...]:
    """The dataclasses of `train`'s four arguments."""
    if method == SFT:
        return WarmStartConfig, DataArguments, ModelConfig, WarmStartArguments
    config_class = PreferenceConfig if method == DPO else method_spec(method).trainer_class.config_class
    return config_class, DataArguments, ModelConfig, OverwriteSettings


@locks_output_dir
def train(
    args: Any,
    data: DataArguments,
    model: ModelConfig,
    script_args: OverwriteSettings,
    *,
    prepare: Callable[[Trainer], None] | None = None,
) -> Trainer:
    """The trainer, once its model is trained and saved. `prepare` gets it before the first step."""
    folder = Path(args.output_dir)
    options = {}
    checkpoint, start = start_in_folder(args, model_name(model), script_args.overwrite_output_dir)
    args.resume_from_checkpoint = checkpoint
    if args.method == "auto":
        args.method = guess_method(data.dataset_name, data.dataset_train_split, data.dataset_config)
    spec = method_spec(args.method)
    evaluates = args.eval_strategy != "no"
    trainer_class = spec.trainer_class
    schema = spec.schema
    if isinstance(script_args, WarmStartArguments):
        trainer_class = WarmStartTrainer
        schema = schema.with_replies()
        options = script_args.trainer_options()
    elif isinstance(args, PreferenceConfig):
        trainer_class = PreferenceTrainer
        schema = schema.with_preferences()
    if checkpoint or data.holdout_fraction:
        data = as_trained_on(data, schema, read_record(checkpoint or model_name(model), model.model_revision))
    if checkpoint and isinstance(args, WarmStartConfig) and args.flagged_replies is None:
        args.flagged_replies = flagged_replies_of(Path(checkpoint))
    train_rows, eval_rows = data.train_and_test_rows(schema) if evaluates else (data.train_rows(schema), None)
    # A method's trainer checks the evaluation rows that it is given.
    needs_check = (not evaluates or trainer_class is not spec.trainer_class) and args.should_save
    if needs_check and (test_rows := eval_rows or data.separate_test_rows(schema)):
        Leakage.of(train_rows, test_rows).warn()
    options |= {"train_dataset": train_rows, "eval_dataset": eval_rows, "callbacks": [start]}
    with refusals_explained(start):
        with reading_of(data):
            trainer = build_trainer(trainer_class, args, model, **options)
        if prepare:
            prepare(trainer)
        trainer.train(resume_from_checkpoint=checkpoint)
    hub_dataset = None if Path(data.dataset_name).expanduser().exists() else data.dataset_name
    trainer.save_state()
    trainer.save_without_pushing()
    trainer.create_model_card(folder.absolute().name, hub_dataset)
    trainer.accelerator.print(f"Saved the model to {folder}.")
    if args.push_to_hub:
        with explained(PUSH_FAILED):
            trainer.push_to_hub(dataset_name=hub_dataset)
    return trainer


def model_name(model: ModelConfig) -> str:
    if model.model_name_or_path is None:
        raise InputError("--model_name_or_path is required.")
    return model.model_name_or_path


def build_trainer(trainer_class: Any, args: Any, model: ModelConfig, **options: Any) -> Trainer:
    check_range("lora_r", model.lora_r, at_least=1)
    check_range("lora_dropout", model.lora_dropout, at_least=0, below=1)
    loading = {
        "revision": model.model_revision,
        "attn_implementation": model.attn_implementation,
        "dtype": model.dtype,
    }
    args.model_init_kwargs = loading | (args.model_init_kwargs or {})
    return trainer_class(
        model_name(model),
        args=args,
        peft_config=get_peft_config(model),
        quantization_config=get_quantization_config(model),
        **options,
    )
