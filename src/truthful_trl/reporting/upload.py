"""Push or export a saved model, as it is or merged, with its card and none of the data."""

import shutil
from fnmatch import fnmatch
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, ModelCard

from ..core.errors import InputError, explained
from ..core.folders import check_writable, earlier_outputs, locked, remove
from ..evaluation import thresholds
from ..evaluation.results import write_json
from ..generation.models import (
    adapter_base,
    copy_processor_files,
    load_model,
    load_tokenizer_and_config,
    share_weights,
)
from ..generation.saved_prompts import FILE_NAME, read_record
from .card import evaluated_results, results_on_card, training_results, with_our_sections

_WEIGHTS = (
    "*.safetensors",
    "*.safetensors.index.json",
    "config.json",
    "generation_config.json",
    "adapter_config.json",
)


def push_folder(
    folder: Path,
    repo_id: str,
    merge_adapter: bool = False,
    private: bool | None = None,
    token: str | None = None,
    **commit: Any,
) -> Any:
    record = _record(folder)
    base = adapter_base(str(folder))
    if merge_adapter and base is None:
        raise InputError(f"{folder} holds full weights, so there is no adapter to merge.")
    if base is not None and Path(base).is_dir() and not merge_adapter:
        raise InputError(f"The adapter's base, {base}, is a local folder that no one else has. Pass --merge_adapter.")
    api = HfApi(token=token)
    with explained("Cannot push to the Hub"):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    # Beside the model, since the system's temporary folder may be too small for it.
    with TemporaryDirectory(prefix="_upload-", dir=folder) as staging:
        _write_model(folder, record, Path(staging), repo_id, merge_adapter)
        with explained("Cannot push to the Hub"):
            # An earlier push's adapter would be loaded in place of these weights, and its threshold applied to them.
            # The Hub's own patterns would also match the weights of checkpoints, in folders.
            present = (
                name for name in api.list_repo_files(repo_id, revision=commit.get("revision")) if "/" not in name
            )
            stale = [
                escape(name)
                for name in present
                if any(fnmatch(name, own) for own in (*_WEIGHTS, thresholds.FILE_NAME))
            ]
            return api.upload_folder(repo_id=repo_id, folder_path=staging, delete_patterns=stale, **commit)


def export_folder(folder: Path, output: Path, overwrite: bool = False) -> None:
    """Full weights that transformers and vLLM load by themselves."""
    record, base = _record(folder), adapter_base(str(folder))
    if output.resolve() in (folder.resolve(), Path(base or folder).resolve()):
        raise InputError(f"The model is read from {output}. Choose another --output_dir.")
    check_writable(output)
    with locked(output):
        stale = earlier_outputs(output, [*_WEIGHTS, FILE_NAME, thresholds.FILE_NAME, "README.md"], overwrite)
        with TemporaryDirectory(prefix="_export-", dir=output) as staging:  # so that a failure loses nothing
            _write_model(folder, record, Path(staging), str(output), merges=base is not None)
            remove(stale)
            share_weights(Path(staging))
            for path in list(Path(staging).iterdir()):
                path.replace(output / path.name)


def _record(folder: Path) -> dict[str, Any]:
    if not folder.is_dir() or (record := read_record(str(folder))) is None:
        raise InputError(f"{folder} holds no model that truthful_trl saved: there is no {FILE_NAME}.")
    return record


def _write_model(folder: Path, record: dict[str, Any], output: Path, name: str, merges: bool) -> None:
    if merges:
        # In bfloat16, a small update that was trained in float32 would round away.
        dtype = "float32" if record.get("precision") == "float32" else "auto"
        load_model(str(folder), dtype=dtype, device_map="cpu").merge_and_unload().save_pretrained(output)
    else:
        for path in (path for pattern in _WEIGHTS for path in folder.glob(pattern)):
            shutil.copy(path, output)
    shutil.copy(folder / FILE_NAME, output)
    tokenizer, config = load_tokenizer_and_config(str(folder))
    tokenizer.save_pretrained(output)
    if config.get_text_config() is not config:
        for source in filter(None, (str(folder), adapter_base(str(folder)))):
            copy_processor_files(source, output)
        record = record | {"is_multimodal": True}  # which an earlier release did not note
    if calibration := thresholds.read_calibration(str(folder)):
        # Merged weights are the same model under another fingerprint.
        write_json(output / thresholds.FILE_NAME, calibration | thresholds.fingerprints(str(output)))
    readme, is_adapter = folder / "README.md", not merges and adapter_base(str(folder)) is not None
    card = ModelCard.load(readme) if readme.exists() else ModelCard(f"---\ntags: []\n---\n# {name}")
    results = evaluated_results(folder) or results_on_card(folder) or training_results(record)
    card.content = with_our_sections(card.content, record, name, is_adapter, results, calibration)
    if merges:
        card.data["library_name"] = "transformers"
    if Path(str(card.data.get("base_model"))).is_dir():  # the Hub refuses a path
        card.data["base_model"] = None
    card.save(output / "README.md")
