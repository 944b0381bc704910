"""The settings of `RubricTrainer`."""

from dataclasses import dataclass

from ...training.config import TruthfulConfig
from .settings import RubricJudgeSettings, RubricRewardSettings


@dataclass
class RubricConfig(RubricRewardSettings, RubricJudgeSettings, TruthfulConfig):
    r"""
    Configuration class for the [`RubricTrainer`].

    For the fields that all methods share, see [`TruthfulConfig`] and [`~trl.GRPOConfig`].

    Parameters:
        reward_preset (`str`, *optional*):
            The signals' weights: `"fact_rubric_rel"`, `"fact_rubric"`, `"fact_only"`, `"fact_proxy"`, `"rubric_only"`,
            `"gated"` or `"replies"`. The default is the first, or the last for a chat log with no rubric.
        grounding_weight, coverage_weight, relevance_weight, claim_count_weight, gated_coverage_weight, reply_weight:
            A signal's weight, in place of the preset's. A signal with weight 0 is not judged.
        grounding_mode (`str`, *optional*, defaults to `"all"`):
            `"all"` gives 1 if no sentence is unsupported, and `"fraction"` the supported share.
        optional_point_weight (`float`, *optional*, defaults to `0.5`):
            An optional key point's weight, beside a required one's 1.
        short_answer_weight (`float`, *optional*, defaults to `0.2`):
            What an answer loses if it states no fact, or has fewer than `min_answer_words` (5).
        copy_weight (`float`, *optional*):
            The most lost for pasting over `copy_allowance` (0.5) of the context, or over `max_copied_words` (100).
            The default is 1 if coverage has a weight, and else 0.
        f1_k (`int`, *optional*, defaults to `64`):
            The supported sentences that give full recall in the metric `f1_at_k`.
        verifier (`str`, *optional*):
            A model's Hub id or folder, or `"llm"` or `"detector"` for the one at `judge_base_url`.
        verifier_threshold (`float`, *optional*, defaults to `0.5`):
            The least probability at which a sentence is supported.
        relevance_model (`str`, *optional*):
            The ranking cross-encoder that compares an answer with its reference, if there is no `judge_base_url`.
    """

    method = "rubric"
