"""What a measurement ran on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import torch


def describe_machine() -> dict[str, object]:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "cpu": named[1] if named else platform.processor(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "versions": {name: version(name) for name in ("truthful_trl", "trl", "transformers", "torch")},
    }


def fastest_dtype() -> str:
    """bfloat16 halves the time where the processor has it, and multiplies it where it is emulated."""
    is_native = torch.cuda.is_bf16_supported() if torch.cuda.is_available() else torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if is_native else "float32"
