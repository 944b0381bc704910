"""The settings of `RLCRTrainer`."""

from dataclasses import dataclass

from ...core.settings import setting
from ...training.config import TruthfulConfig


@dataclass
class RLCRConfig(TruthfulConfig):
    r"""
    Configuration class for the [`RLCRTrainer`].

    For the fields that all methods share, see [`TruthfulConfig`] and [`~trl.GRPOConfig`].

    Parameters:
        answer_format (`str`, *optional*, defaults to `"auto"`):
            `"auto"` asks for a short answer and a line `Confidence: 0.7`. `"tags"` asks for the paper's reasoning,
            answer, analysis and confidence, each in tags.
        scale_rewards (`str`, *optional*, defaults to `"none"`):
            Dividing by a group's deviation makes the stated confidence too high.
    """

    method = "rlcr"

    answer_format: str = setting(
        "auto", "'auto' asks for a short answer and a line with the confidence; 'tags' for the paper's four tags."
    )
    scale_rewards: str = setting("none", "'none', 'batch' or 'group', which makes the stated confidence too high.")
