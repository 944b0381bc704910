"""Train language models to hallucinate less, on Hugging Face TRL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import judges, rewards
    from .data.loading import load_rows
    from .errors import InputError, JudgeError
    from .trainers.truthrl_config import TruthRLConfig
    from .trainers.truthrl_trainer import TruthRLTrainer

__all__ = ["InputError", "JudgeError", "TruthRLConfig", "TruthRLTrainer", "judges", "load_rows", "rewards"]

# Importing TRL takes seconds, which `--help` should not pay.
_HOMES = {
    "InputError": "errors",
    "JudgeError": "errors",
    "TruthRLConfig": "trainers.truthrl_config",
    "TruthRLTrainer": "trainers.truthrl_trainer",
    "load_rows": "data.loading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
