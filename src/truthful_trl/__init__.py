"""Train language models to hallucinate less, on Hugging Face TRL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .data.loading import load_rows
    from .errors import InputError
    from .judges import AnswerJudge, Attempt, ExactJudge, LocalJudge, Outcome
    from .rewards import TruthRLReward
    from .trainers.truthrl_config import TruthRLConfig
    from .trainers.truthrl_trainer import TruthRLTrainer

__all__ = [
    "AnswerJudge",
    "Attempt",
    "ExactJudge",
    "InputError",
    "LocalJudge",
    "Outcome",
    "TruthRLConfig",
    "TruthRLReward",
    "TruthRLTrainer",
    "load_rows",
]

# Importing TRL takes seconds, which `--help` and `inspect` should not pay.
_HOMES = {
    "AnswerJudge": "judges",
    "Attempt": "judges",
    "ExactJudge": "judges",
    "InputError": "errors",
    "LocalJudge": "judges",
    "Outcome": "judges",
    "TruthRLConfig": "trainers.truthrl_config",
    "TruthRLReward": "rewards",
    "TruthRLTrainer": "trainers.truthrl_trainer",
    "load_rows": "data.loading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in ("judges", "rewards"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
