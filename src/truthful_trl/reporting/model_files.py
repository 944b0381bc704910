"""The one list of the files that make up a model, and the copy of them that is exported or pushed."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from ..core.errors import InputError
from ..core.folders import RECORD_FILE
from ..evaluation import thresholds
from ..evaluation.results import write_json
from ..generation.merging import check_same_model, save_merged
from ..generation.models import (
    PROCESSOR_FILES,
    adapter_config,
    copy_processor_files,
    load_tokenizer_and_config,
    share_weights,
)
from ..generation.saved_prompts import read_record, without_own_words
from ..generation.stops import stop_tokens, with_stops
from .card import CARD_FILE, published_card

_WEIGHTS = (
    "model.safetensors",
    "model-[0-9]*-of-[0-9]*.safetensors",
    "model.safetensors.index.json",
    "config.json",
    "generation_config.json",
    "adapter_model.safetensors",
    "adapter_config.json",
)
_TOKENIZER = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "tekken.json",
    "chat_template.jinja",
    "additional_chat_templates/*.jinja",
    *PROCESSOR_FILES,
)
# Beside a tokenizer.json these are not needed, and may be somebody's own.
_VOCABULARY = (
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "tokenizer.model",
    "tiktoken.model",
    "spiece.model",
    "spm.model",
    "sentencepiece.bpe.model",
)
MODEL_FILES = (*_WEIGHTS, *_TOKENIZER, *_VOCABULARY, RECORD_FILE, thresholds.FILE_NAME, CARD_FILE)
# What a checkpoint adds, all of it numbers. Its rollouts, references and training_args.bin hold prompts.
TRAINING_STATE = (
    "trainer_state.json",
    "entropy_ctrl_state.json",
    "optimizer.pt",
    "optimizer.bin",
    "scheduler.pt",
    "scaler.pt",
    "rng_state*.pth",
    "optimizer_[0-9]/*",
    "pytorch_model_fsdp*.bin",
    "pytorch_model_fsdp_[0-9]/*",
    "global_step[0-9]*/*_states.pt",
    "latest",
)


def files_in(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """Relative to the folder."""
    return [path.relative_to(folder) for pattern in patterns for path in folder.glob(pattern) if path.is_file()]


def saved_record(folder: Path) -> dict[str, Any]:
    if not folder.is_dir() or (record := read_record(str(folder))) is None:
        raise InputError(f"{folder} holds no model that truthful_trl saved: there is no {RECORD_FILE}.")
    if "stop_tokens" not in record and not record.get("is_encoder"):  # an earlier release's
        tokenizer, config = load_tokenizer_and_config(str(folder))
        record |= {"stop_tokens": stop_tokens(tokenizer), "is_multimodal": config.get_text_config() is not config}
    return record


def write_model(
    folder: Path, output: Path, name: str, merged_as: str | None, include_prompt: bool, card: Path | None = None
) -> None:
    """The model in `folder`, with a card that calls it `name`. An adapter is merged if `merged_as` names a dtype."""
    record = saved_record(folder)
    calibration = thresholds.read_calibration(str(folder))
    adapter = adapter_config(str(folder))
    if not include_prompt:
        record = without_own_words(record)
    if merged_as:
        save_merged(str(folder), output, merged_as)
        record.pop("base_model", None)
    else:
        _copy(files_in(folder, _WEIGHTS), folder, output)
    _copy(files_in(folder, _TOKENIZER) + custom_code(folder), folder, output)
    if not (folder / "tokenizer.json").exists():
        _copy(files_in(folder, _VOCABULARY), folder, output)
    if adapter and record.get("is_multimodal"):
        copy_processor_files(adapter.base_model_name_or_path, output, adapter.revision)
    is_adapter = adapter is not None and not merged_as
    if not (is_adapter or record.get("is_encoder")):
        _add_stops(output / "generation_config.json", record["stop_tokens"])
    if merged_as:
        check_same_model(str(folder), str(output), merged_as)
    write_json(output / RECORD_FILE, record)
    if calibration:
        # Merged weights are the same model under another fingerprint.
        calibration |= thresholds.fingerprints(str(output))
        if not include_prompt:
            calibration = without_own_words(calibration)
            for setting in calibration.pop("withheld", ()):  # as `None`, it would differ from what the reader passes
                del calibration["prompt_settings"][setting]
        write_json(output / thresholds.FILE_NAME, calibration)
    published_card(folder, card or folder / CARD_FILE, record, name, is_adapter, calibration).save(output / CARD_FILE)
    share_weights(output)


def _copy(files: list[Path], folder: Path, output: Path) -> None:
    for file in files:
        (output / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(folder / file, output / file)


def custom_code(folder: Path) -> list[Path]:
    """The modules that the model's configs name, and those that they import."""
    classes: list[Any] = []
    for config in files_in(folder, ("config.json", "tokenizer_config.json", *PROCESSOR_FILES)):
        for named in json.loads((folder / config).read_bytes()).get("auto_map", {}).values():
            classes += named if isinstance(named, list) else [named]
    modules = files_in(folder, (f"{name.partition('.')[0]}.py" for name in classes if name))
    imported = [Path(path).name for module in modules for path in get_relative_import_files(folder / module)]
    return modules + files_in(folder, imported)


def _add_stops(path: Path, stops: list[int]) -> None:
    config = json.loads(path.read_bytes()) if path.exists() else {}
    config.pop("_from_model_config", None)  # or config.json could take its place
    write_json(path, config | {"eos_token_id": with_stops(config.get("eos_token_id"), stops)})
