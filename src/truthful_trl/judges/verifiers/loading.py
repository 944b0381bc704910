"""A model's name to the verifier that fits it."""

import torch
from transformers import PreTrainedConfig

from ...models import adapter_base, loading
from ..detector import SpanDetector
from ..protocols import Verifier, check_ready
from .local import DEFAULT_MODEL, NLIVerifier
from .t5 import HHEMVerifier, MiniCheckVerifier


def load_verifier(name: str | None = None, device: str | torch.device | None = None) -> Verifier:
    """The verifier for a Hub id or a folder, chosen by the model's config, and checked on a known pair."""
    name = name or DEFAULT_MODEL
    with loading(name):
        config, _ = PreTrainedConfig.get_config_dict(adapter_base(name) or name)
    architectures = config.get("architectures") or ()
    if config.get("model_type", "").startswith("HHEM"):
        return check_ready(HHEMVerifier(name, device))
    if "T5ForConditionalGeneration" in architectures:
        return check_ready(MiniCheckVerifier(name, device))
    if any(architecture.endswith("ForCausalLM") for architecture in architectures):
        return check_ready(SpanDetector(name, device=device))
    return check_ready(NLIVerifier(name, device))
