"""Train language models to hallucinate less, on Hugging Face TRL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from . import judges, rewards
    from .data.loading import load_rows
    from .errors import CollapseError, InputError, JudgeError
    from .judges.detector import SpanDetector
    from .metrics import metric_path
    from .trainers.faithrl_config import FaithRLConfig
    from .trainers.faithrl_trainer import FaithRLTrainer
    from .trainers.rubric_config import RubricConfig
    from .trainers.rubric_trainer import RubricTrainer
    from .trainers.sopo_config import SOPOConfig
    from .trainers.sopo_trainer import SOPOTrainer
    from .trainers.truthrl_config import TruthRLConfig
    from .trainers.truthrl_trainer import TruthRLTrainer

__all__ = [
    "CollapseError",
    "FaithRLConfig",
    "FaithRLTrainer",
    "InputError",
    "JudgeError",
    "RubricConfig",
    "RubricTrainer",
    "SOPOConfig",
    "SOPOTrainer",
    "SpanDetector",
    "TruthRLConfig",
    "TruthRLTrainer",
    "judges",
    "load_rows",
    "metric_path",
    "rewards",
]

# Importing TRL takes seconds, which `--help` should not pay.
_HOMES = {
    "CollapseError": "errors",
    "InputError": "errors",
    "JudgeError": "errors",
    "SpanDetector": "judges.detector",
    "load_rows": "data.loading",
    "metric_path": "metrics",
    **{
        f"{method}{kind}": f"trainers.{method}_{kind}".lower()
        for method in ("TruthRL", "FaithRL", "Rubric", "SOPO")
        for kind in ("Config", "Trainer")
    },
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
