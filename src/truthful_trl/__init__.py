"""Train language models to hallucinate less, on Hugging Face TRL."""

from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from . import migrations  # noqa: F401  (importing it lets stored pickles load)
from .core.errors import CollapseError, InputError, JudgeError
from .core.registry import BUILT_IN

__version__ = "0.2.0"

if TYPE_CHECKING:  # for editors
    from . import judges as judges
    from . import rewards as rewards
    from .evaluation.answerer import Answerer as Answerer
    from .evaluation.answerer import Reply as Reply
    from .judges.detector import SpanDetector as SpanDetector
    from .methods.faithrl.config import FaithRLConfig as FaithRLConfig
    from .methods.faithrl.trainer import FaithRLTrainer as FaithRLTrainer
    from .methods.rlcr.config import RLCRConfig as RLCRConfig
    from .methods.rlcr.trainer import RLCRTrainer as RLCRTrainer
    from .methods.rubric.config import RubricConfig as RubricConfig
    from .methods.rubric.trainer import RubricTrainer as RubricTrainer
    from .methods.sopo.config import SOPOConfig as SOPOConfig
    from .methods.sopo.trainer import SOPOTrainer as SOPOTrainer
    from .methods.truthrl.config import TruthRLConfig as TruthRLConfig
    from .methods.truthrl.trainer import TruthRLTrainer as TruthRLTrainer
    from .metrics import metric_path as metric_path
    from .workflows.calibrate import Calibration as Calibration
    from .workflows.calibrate import calibrate as calibrate
    from .workflows.comparison.steps import Compared as Compared
    from .workflows.comparison.steps import compare as compare
    from .workflows.detection.steps import Detections as Detections
    from .workflows.detection.steps import detect as detect
    from .workflows.rows import load_rows as load_rows

# Importing TRL takes seconds, which `--help` should not pay.
_LAZY = {
    **dict.fromkeys(("Answerer", "Reply"), "evaluation.answerer"),
    **dict.fromkeys(("calibrate", "Calibration"), "workflows.calibrate"),
    **dict.fromkeys(("compare", "Compared"), "workflows.comparison.steps"),
    **dict.fromkeys(("detect", "Detections"), "workflows.detection.steps"),
    "SpanDetector": "judges.detector",
    "load_rows": "workflows.rows",
    "metric_path": "metrics",
}
_SPECS = {spec.title + kind: spec for spec in map(resolve_name, BUILT_IN.values()) for kind in ("Config", "Trainer")}
__all__ = ["CollapseError", "InputError", "JudgeError", "judges", "rewards", *_LAZY, *_SPECS]


def __getattr__(name: str) -> Any:
    if name in _SPECS:
        trainer_class = _SPECS[name].trainer_class
        return trainer_class if name.endswith("Trainer") else trainer_class.config_class
    if name in _LAZY:
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
