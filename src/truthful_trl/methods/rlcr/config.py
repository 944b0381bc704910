"""The settings of `RLCRTrainer`."""

from dataclasses import dataclass

from ...core.settings import documented, setting
from ...training.config import TruthfulConfig


@documented
@dataclass
class RLCRConfig(TruthfulConfig):
    """The settings of [`RLCRTrainer`]: those of [`~trl.GRPOConfig`], and those in docs/settings.md."""

    method = "rlcr"

    answer_format: str = setting(
        "auto", "'auto' asks for a short answer and a line with the confidence; 'tags' for the paper's four tags."
    )
    scale_rewards: str = setting("none", "'none', 'batch' or 'group', which makes the stated confidence too high.")
