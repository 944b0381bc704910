"""Push a saved model, as it is or merged, with its card and none of the data."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi, ModelCard

from ..core.errors import InputError, explained
from ..evaluation import thresholds
from ..evaluation.results import write_json
from ..generation.models import adapter_base, load_model, load_tokenizer_and_config, weights_fingerprint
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
    if not folder.is_dir() or (record := read_record(str(folder))) is None:
        raise InputError(f"{folder} holds no model that truthful_trl saved: there is no {FILE_NAME}.")
    base = adapter_base(str(folder))
    if merge_adapter and base is None:
        raise InputError(f"{folder} holds full weights, so there is no adapter to merge.")
    if base is not None and Path(base).is_dir() and not merge_adapter:
        raise InputError(f"The adapter's base, {base}, is a local folder that no one else has. Pass --merge_adapter.")
    results = evaluated_results(folder) or results_on_card(folder) or training_results(record)
    calibration = thresholds.read_calibration(str(folder))
    api = HfApi(token=token)
    with explained("Cannot push to the Hub"):
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    # Beside the model, since the system's temporary folder may be too small for it.
    with TemporaryDirectory(prefix="_upload-", dir=folder) as staging:
        if merge_adapter:
            load_model(str(folder), dtype="auto", device_map="cpu").merge_and_unload().save_pretrained(staging)
        else:
            for path in (path for pattern in _WEIGHTS for path in folder.glob(pattern)):
                shutil.copy(path, staging)
        shutil.copy(folder / FILE_NAME, staging)
        if calibration:  # merged weights are the same model under another fingerprint
            own = {"weights_fingerprint": weights_fingerprint(staging)}
            write_json(Path(staging, thresholds.FILE_NAME), calibration | own)
        load_tokenizer_and_config(str(folder))[0].save_pretrained(staging)
        readme = folder / "README.md"
        card = ModelCard.load(readme) if readme.exists() else ModelCard(f"---\ntags: []\n---\n# {repo_id}")
        is_adapter = bool(base) and not merge_adapter
        card.content = with_our_sections(card.content, record, repo_id, is_adapter, results, calibration)
        if merge_adapter:
            card.data["library_name"] = "transformers"
        if Path(str(card.data.get("base_model"))).is_dir():  # the Hub refuses a path
            card.data["base_model"] = None
        card.save(Path(staging, "README.md"))
        with explained("Cannot push to the Hub"):
            # An earlier push's adapter would be loaded in place of these weights, and its threshold applied to them.
            stale = [*_WEIGHTS, thresholds.FILE_NAME]
            return api.upload_folder(repo_id=repo_id, folder_path=staging, delete_patterns=stale, **commit)
