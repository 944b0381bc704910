"""Each method's config and trainer, by its name on the command line."""

from .faithrl_config import FaithRLConfig
from .faithrl_trainer import FaithRLTrainer
from .rubric_config import RubricConfig
from .rubric_trainer import RubricTrainer
from .sopo_config import SOPOConfig
from .sopo_trainer import SOPOTrainer
from .truthrl_config import TruthRLConfig
from .truthrl_trainer import TruthRLTrainer
from .warm_start import WarmStartConfig, WarmStartTrainer

METHODS: dict[str, tuple[type, type]] = {
    "sft": (WarmStartConfig, WarmStartTrainer),
    "truthrl": (TruthRLConfig, TruthRLTrainer),
    "faithrl": (FaithRLConfig, FaithRLTrainer),
    "rubric": (RubricConfig, RubricTrainer),
    "sopo": (SOPOConfig, SOPOTrainer),
}
