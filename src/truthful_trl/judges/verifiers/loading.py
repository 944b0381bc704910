"""A model's name to the verifier that fits it."""

import torch
from transformers import PreTrainedConfig

from ...models import loading
from .local import DEFAULT_MODEL, LocalVerifier, NLIVerifier
from .t5 import HHEMVerifier, MiniCheckVerifier


def load_verifier(name: str | None = None, device: str | torch.device | None = None) -> LocalVerifier:
    """The verifier for a Hub id or a folder, chosen by the model's config, and checked on a known pair."""
    name = name or DEFAULT_MODEL
    with loading(name):
        config, _ = PreTrainedConfig.get_config_dict(name)
    verifier: LocalVerifier
    if config.get("model_type", "").startswith("HHEM"):
        verifier = HHEMVerifier(name, device)
    elif "T5ForConditionalGeneration" in (config.get("architectures") or ()):
        verifier = MiniCheckVerifier(name, device)
    else:
        verifier = NLIVerifier(name, device)
    verifier.check()
    return verifier
