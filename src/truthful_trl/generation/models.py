"""Load a policy and its tokenizer from a Hub id or a folder, be it full weights or an adapter."""

import hashlib
import json
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import wraps
from itertools import islice
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar, cast
from unittest.mock import patch

import torch
from accelerate.utils import patch_environment
from huggingface_hub import is_offline_mode
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.integrations import deepspeed
from transformers.utils import (
    CHAT_TEMPLATE_FILE,
    IMAGE_PROCESSOR_NAME,
    PROCESSOR_NAME,
    VIDEO_PROCESSOR_NAME,
    cached_file,
    find_adapter_config_file,
    logging,
)
from trl.trainer.utils import create_model_from_path

from ..core.errors import InputError, explained, first_line
from ..core.folders import RECORD_FILE
from ..migrations import base_revision_of

PROCESSOR_FILES = (PROCESSOR_NAME, IMAGE_PROCESSOR_NAME, VIDEO_PROCESSOR_NAME)

# A forward pass here patches layers, and a tokenizer's call changes its settings.
_LOCAL_MODELS = RLock()
_CLOSE_SAMPLES = 4096  # enough to meet the few layers that a merged adapter changes
Method = TypeVar("Method", bound=Callable[..., Any])


def one_at_a_time(method: Method) -> Method:
    """For a method that runs a local model, and may be called from several threads."""

    @wraps(method)
    def run(*args: Any, **kwargs: Any) -> Any:
        with _LOCAL_MODELS:
            return method(*args, **kwargs)

    return cast(Method, run)


def is_x86() -> bool:
    """Whether oneDNN's kernels for AVX2 or AVX-512 can run here."""
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def hub_kernels_if_online() -> AbstractContextManager[None]:
    """On a GPU, transformers fetches kernels as it loads a model. Offline, it fails unless they are in the cache."""
    if is_offline_mode() and "USE_HUB_KERNELS" not in os.environ:
        return patch_environment(USE_HUB_KERNELS="NO")
    return nullcontext()


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn the many ways in which a model is missing or broken into one message."""
    if not Path(name).exists() and (name.startswith((".", "/", "~")) or name.count("/") > 1):
        raise InputError(f"Cannot load the model {name!r}: there is no such folder.")
    where = "" if Path(name).exists() else ", which is no folder here, from the Hub"
    with (
        explained(f"Cannot load the model {name!r}{where}", OSError, ValueError, ImportError, SafetensorError),
        hub_kernels_if_online(),
    ):
        yield


@contextmanager
def unsharded() -> Iterator[None]:
    """For a judge, which every rank needs whole.

    Once the policy's settings exist, transformers splits any model that it loads across ranks (ZeRO-3), or leaves
    its weights empty on all ranks but one (FSDP).
    """
    with (
        patch.object(deepspeed, "_hf_deepspeed_config_weak_ref", None),
        patch_environment(FSDP_CPU_RAM_EFFICIENT_LOADING="false"),
    ):
        yield


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Without transformers' report on the weights, for a model that is meant to get a new head."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def model_file(name: str, file: str, revision: str | None = None) -> str | None:
    """The path of a file of a model in a folder or on the Hub, or `None` if the model has no such file."""
    with loading(name):
        return cached_file(name, file, revision=revision, _raise_exceptions_for_missing_entries=False)


def adapter_config(name: str, revision: str | None = None) -> PeftConfig | None:
    """`None` if `name` holds full weights. The config's own `revision` is that of the base model."""
    with loading(name):
        if find_adapter_config_file(name, revision=revision) is None:
            return None
        config = PeftConfig.from_pretrained(name, revision=revision)
        config.revision = config.revision or base_revision_of(Path(name), config.base_model_name_or_path)
        return config


def adapter_base(name: str, revision: str | None = None) -> str | None:
    """The base model of the PEFT adapter at `name`, or `None` if `name` holds full weights."""
    config = adapter_config(name, revision)
    return config and config.base_model_name_or_path


def folder_version(folder: str) -> str | None:
    """What a commit is to a model on the Hub."""
    return weights_fingerprint(folder, _CLOSE_SAMPLES)


def checked_base(name: str, base: str, revision: str | None = None) -> dict[str, Any]:
    """What training noted of an adapter's base. Refuses a folder whose weights have changed since."""
    path = model_file(name, RECORD_FILE, revision)
    with loading(name):
        noted = json.loads(Path(path).read_bytes()).get("base_model", {}) if path else {}
    if noted.get("weights") and Path(base).is_dir() and noted["weights"] != folder_version(base):
        raise InputError(
            f"The adapter {name} was trained on other weights than {base} now has. Restore them, or name a copy of "
            "them as `base_model_name_or_path` in its adapter_config.json."
        )
    return noted


def _tokenizer_source(name: str, revision: str | None, adapter: PeftConfig | None) -> tuple[str, str | None]:
    """The model that holds the tokenizer, and its revision. An adapter saved by PEFT alone has none."""
    if adapter and not model_file(name, "tokenizer_config.json", revision):
        return adapter.base_model_name_or_path, adapter.revision
    return name, revision


def load_tokenizer_and_config(
    name: str,
    revision: str | None = None,
    trust_remote_code: bool = False,
    tokenizer: PreTrainedTokenizerBase | None = None,
) -> tuple[PreTrainedTokenizerBase, PreTrainedConfig]:
    """All that is needed to build prompts, without the weights. A given tokenizer is kept."""
    adapter = adapter_config(name, revision)
    base, base_revision = (adapter.base_model_name_or_path, adapter.revision) if adapter else (name, revision)
    with loading(name):
        config = AutoConfig.from_pretrained(base, revision=base_revision, trust_remote_code=trust_remote_code)
        if tokenizer is not None:
            return tokenizer, config
        owner, owner_revision = _tokenizer_source(name, revision, adapter)
        tokenizer = AutoTokenizer.from_pretrained(
            owner,
            revision=owner_revision,
            trust_remote_code=trust_remote_code,
            padding_side="left",
            truncation_side="left",
        )
    return tokenizer, config


def load_model(name: str, trainable: bool = False, **init_kwargs: Any) -> PreTrainedModel | PeftModel:
    revision = init_kwargs.pop("revision", None)
    adapter = adapter_config(name, revision)
    with loading(name):
        if adapter is None:
            return create_model_from_path(name, revision=revision, **init_kwargs)
        vocab_size = checked_base(name, adapter.base_model_name_or_path, revision).get("vocab_size")
        base = create_model_from_path(adapter.base_model_name_or_path, revision=adapter.revision, **init_kwargs)
        if vocab_size not in (None, base.config.get_text_config().vocab_size):  # a chat template brought new tokens
            base.resize_token_embeddings(vocab_size, mean_resizing=False)
        model = PeftModel.from_pretrained(base, name, revision=revision, is_trainable=trainable)
    model.active_peft_config.revision = adapter.revision or "main"  # which further training pins
    return model


def copy_processor_files(name: str, folder: Path, revision: str | None = None) -> None:
    """vLLM needs a multimodal model's, even for text. They are copied, since loading them may need torchvision."""
    for file in PROCESSOR_FILES:
        if not (folder / file).exists():
            try:
                found = cached_file(name, file, revision=revision, _raise_exceptions_for_missing_entries=False)
            except (OSError, ValueError) as error:  # which must not cost a run its weights
                return warnings.warn(f"{file} is not copied from {name}: {first_line(error)}", stacklevel=2)
            if found:
                shutil.copyfile(found, folder / file)


def weights_fingerprint(name: str | None, samples: int = 16) -> str | None:
    """Tells a folder's weights from any others, by a megabyte of each file. `None` for a model elsewhere."""
    found = (sorted(Path(name).glob(pattern)) for pattern in ("*.safetensors", "*model*.bin") if name)
    files = next(filter(None, found), [])
    hashed = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            for place in range(samples):
                file.seek(path.stat().st_size * place // samples)
                hashed.update(file.read((1 << 20) // samples))
    return hashed.hexdigest()[:16] if files else None


def model_parts(name: str, revision: str | None = None) -> dict[str, str | None]:
    """Fingerprints of all that decides a model's answers. That of weights which are not downloaded yet is `None`."""
    adapter = adapter_config(name, revision)
    template = b""
    base, base_revision = (adapter.base_model_name_or_path, adapter.revision) if adapter else (None, None)
    is_local = base is None or Path(base).is_dir()
    with loading(name):  # from the files, since loading the tokenizer may need the repository's own code
        base_folder = base and str(Path(cached_file(base, "config.json", revision=base_revision)).parent)
        owner, owner_revision = _tokenizer_source(name, revision, adapter)
        if path := model_file(owner, CHAT_TEMPLATE_FILE, owner_revision):
            template = Path(path).read_bytes()
        elif path := model_file(owner, "tokenizer_config.json", owner_revision):
            template = str(json.loads(Path(path).read_bytes()).get("chat_template") or "").encode()
    return {
        "weights": weights_fingerprint(name, _CLOSE_SAMPLES),
        "base model": weights_fingerprint(base_folder, _CLOSE_SAMPLES),
        "base model's name": None if is_local else base,
        "chat template": hashlib.sha256(template).hexdigest()[:16],
    }


def share_weights(folder: Path) -> None:
    """safetensors writes for the owner alone, and a server often runs as another user. The JSON files are as usual."""
    for usual in islice(folder.glob("*.json"), 1):
        for path in folder.glob("*.safetensors"):
            with suppress(OSError):  # a mounted bucket may have no modes
                shutil.copymode(usual, path)


def token_window(tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig) -> int:
    """The most tokens that an encoder reads. RoBERTa's family reserves two positions."""
    return min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 514) - 2)


def language_model(model: PreTrainedModel | PeftModel) -> PreTrainedModel:
    """The transformers model inside any PEFT wrapper, adapters included."""
    return model.get_base_model() if isinstance(model, PeftModel) else model


def pick_device(use_cpu: bool = False) -> torch.device:
    accelerator = None if use_cpu else torch.accelerator.current_accelerator(check_available=True)
    return accelerator or torch.device("cpu")
