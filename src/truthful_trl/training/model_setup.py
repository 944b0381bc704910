"""What a trainer needs to know of its policy before the weights are loaded."""

import inspect
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, TypeAlias
from unittest.mock import patch

import torch
from huggingface_hub import constants
from huggingface_hub.file_download import repo_folder_name
from peft import PeftModel
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase, ProcessorMixin, Trainer

from ..core.errors import InputError
from ..core.folders import RECORD_FILE
from ..data.leakage import training_data_record
from ..data.records import Record
from ..generation.models import (
    adapter_base,
    folder_version,
    hub_kernels_if_online,
    load_model,
    load_tokenizer_and_config,
    model_file,
)
from ..generation.prompt_builder import PromptBuilder
from ..generation.saved_prompts import WORDING, method_record, read_record, saved_prompt_settings
from ..generation.tools import definition_of
from ..migrations import was_shown_calls

logger = logging.getLogger(__name__)

ModelOrName: TypeAlias = str | PreTrainedModel | PeftModel
_16_BITS = (torch.bfloat16, torch.float16)
_UNSET = {"answer_format": "auto"}  # for the rest of the wording, it is `None`


def model_revision(args: Any) -> str | None:
    return (args.model_init_kwargs or {}).get("revision")


def with_saved_wording(model: ModelOrName, args: Any) -> Any:
    """A model keeps its prompt unless it is given another, and a resumed run keeps its own."""
    folder = _checkpoint(args) or getattr(model, "name_or_path", None)
    if folder and Path(folder).is_dir():
        saved = saved_prompt_settings(folder, args)
    elif isinstance(model, str):
        saved = saved_prompt_settings(model, args, model_revision(args))
    else:
        return args
    unset = [name for name in WORDING if getattr(args, name) == _UNSET.get(name)]
    inherited = {name: saved[name] for name in unset if saved.get(name) not in (None, _UNSET.get(name))}
    if inherited:
        args = copy(args)  # the caller's may serve another model
        vars(args).update(inherited, inherited_wording=tuple(inherited))
    return args


def _checkpoint(args: Any) -> str | None:
    """The folder to resume from, if the settings name it."""
    checkpoint = str(args.resume_from_checkpoint)
    return checkpoint if args.resume_from_checkpoint and Path(checkpoint).is_dir() else None


def prompt_builder(model: ModelOrName, processing_class: Any, args: Any) -> PromptBuilder:
    tokenizer, config = _tokenizer_and_config(model, processing_class, args)
    builder = PromptBuilder(args, tokenizer, config, args.max_completion_length, args.chat_template_kwargs)
    if checkpoint := _checkpoint(args):
        builder.shows_calls = was_shown_calls(read_record(checkpoint))
    if getattr(args, "use_vllm", False):
        window = args.vllm_max_model_length or getattr(config.get_text_config(), "max_position_embeddings", None)
        if window:
            builder.fit_vllm(window, args.max_completion_length, args.vllm_mode == "server")
    return builder


def _tokenizer_and_config(
    model: ModelOrName, processing_class: PreTrainedTokenizerBase | ProcessorMixin | None, args: Any
) -> tuple[PreTrainedTokenizerBase, PreTrainedConfig]:
    given = processing_class.tokenizer if isinstance(processing_class, ProcessorMixin) else processing_class
    if isinstance(model, str):
        revision = model_revision(args)
        loaded = load_tokenizer_and_config(model, revision, args.trust_remote_code, given)
        record = method_record(model, args, revision)
        saved = record.get("prompt_settings", {})
        withheld = record.get("withheld", ())
        known = [name for name in WORDING if saved and name not in withheld]
        changed = [name for name in known if (saved[name] or None) != (getattr(args, name) or None)]
        if changed and args.process_index == 0:
            logger.warning(f"{model} was trained with another {' and '.join(changed)}: see its {RECORD_FILE}.")
        return loaded
    if given is not None:
        return given, model.config
    if not model.name_or_path:
        raise InputError(
            "The model was not loaded from a Hub id or a folder, so pass its tokenizer as `processing_class`."
        )
    return load_tokenizer_and_config(model.name_or_path, None, args.trust_remote_code)[0], model.config


def environment_tools(factories: Any) -> list[Record]:
    """The definitions of an environment's methods. Only a class tells them without starting an environment."""
    return [
        definition_of(method)
        for factory in (factories.values() if isinstance(factories, dict) else [factories])
        for name, method in (inspect.getmembers(factory, inspect.isfunction) if isinstance(factory, type) else ())
        if name not in ("reset", "get_reward") and not name.startswith("_")
    ]


def all_training_data(rows: object, model: ModelOrName, args: Any) -> dict[str, str] | None:
    """The record of these rows, and of those that the starting model was trained on."""
    record = read_record(model, model_revision(args)) if isinstance(model, str) else None
    return training_data_record(rows, record.get("training_data") if record else None)


@contextmanager
def handing_over(model: ModelOrName, args: Any, options: dict[str, Any], prompts: PromptBuilder) -> Iterator[Any]:
    """The policy for the constructor of one of TRL's trainers, which runs in this block. Edits `options` to suit."""
    is_reentrant = (args.activation_checkpointing_kwargs or {}).get("use_reentrant")
    finds_unused = args.ddp_find_unused_parameters
    if not (prompts.is_text_only or is_reentrant) and finds_unused is None:
        finds_unused = True  # text never reaches the encoders of images and audio
    policy = _resume_adapter(model, args, options)
    # TRL would warn that they are ignored, though a loaded adapter has had them.
    loading = args.model_init_kwargs if policy is model else None
    with (
        patch.multiple(args, model_init_kwargs=loading, ddp_find_unused_parameters=finds_unused),
        hub_kernels_if_online(),
    ):
        yield policy


def keep_trained_weights_in_fp32(trainer: Trainer) -> None:
    """In 16 bits, most updates are smaller than the gap between two numbers, and would be rounded away."""
    args = trainer.args
    is_mixed = trainer.accelerator.mixed_precision != "no"
    if trainer.is_deepspeed_enabled or (trainer.is_fsdp_enabled and is_mixed):
        return  # they keep copies in fp32 themselves
    # peft chooses LoRA's precision, and those weights are small enough to take their updates.
    trained = [
        weight for name, weight in trainer.model.named_parameters() if weight.requires_grad and "lora_" not in name
    ]
    if trained and is_mixed and getattr(args, "use_transformers_continuous_batching", False) and not args.use_vllm:
        raise InputError(
            "With `bf16` or `fp16`, continuous batching casts the weights to 16 bits, in which most updates are "
            "rounded away. Train with LoRA, sample with vLLM, or turn off `use_transformers_continuous_batching`."
        )
    rounded = [weight for weight in trained if weight.dtype in _16_BITS]
    if not rounded:
        return
    if args.process_index == 0:
        logger.warning(
            f"The trained weights are kept in float32, since {rounded[0].dtype} would round most updates away. "
            "To save memory, train with LoRA, DeepSpeed or FSDP."
        )
    # Without mixed precision, layers of two dtypes cannot work together.
    for weight in rounded if is_mixed else trainer.model.parameters():
        if weight.dtype in _16_BITS:
            weight.data = weight.data.float()


def pin_base(model: Any, given: Any, args: Any) -> dict[str, Any] | None:
    """Record the exact version of an adapter's base model. `given` is the name or model that the trainer got."""
    if not (isinstance(model, PeftModel) and model.name_or_path):
        return None
    name = model.name_or_path
    noted = {"vocab_size": model.config.get_text_config().vocab_size}
    # A copy, since the caller may use its config for another model.
    config = model.peft_config[model.active_adapter] = copy(model.active_peft_config)
    if Path(name).is_dir():
        config.revision = None
        return noted | {"weights": folder_version(name)}
    if isinstance(given, str):
        config.revision = model_revision(args) or "main"
    if config.revision is None:
        config.revision = _only_cached_commit(name)
    elif path := model_file(name, "config.json", config.revision):
        config.revision = Path(path).parent.name  # the commit, since a branch or a tag may move
    return noted | {"name": name, "revision": config.revision}


def _only_cached_commit(name: str) -> str | None:
    """A loaded model does not know its revision, but it came from the cache."""
    snapshots = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model")).glob("snapshots/*")
    commits = {folder_version(str(path)): path.name for path in sorted(snapshots, key=os.path.getmtime)}
    commits.pop(None, None)
    if len(commits) > 1:
        raise InputError(
            f"The cache has several revisions of {name}. Name the loaded one as the PEFT config's `revision`."
        )
    return next(iter(commits.values()), None)


def _resume_adapter(model: ModelOrName, args: Any, options: dict[str, Any]) -> ModelOrName:
    """Load an adapter's path, which TRL cannot, so that training continues in it."""
    init_kwargs = {"trust_remote_code": args.trust_remote_code, **(args.model_init_kwargs or {})}
    if not isinstance(model, str) or adapter_base(model, init_kwargs.get("revision")) is None:
        return model
    if options.pop("peft_config", None) is not None:
        logger.warning(f"{model} is an adapter, so training continues in it and the new PEFT settings are not used.")
    if (quantization := options.pop("quantization_config", None)) is not None:
        init_kwargs["quantization_config"] = quantization
    if args.world_size > 1:
        init_kwargs["device_map"] = None
    return load_model(model, trainable=True, **init_kwargs)
