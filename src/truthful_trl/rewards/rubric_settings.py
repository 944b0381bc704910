"""The presets and constants of the rubric rewards."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, check_choice, check_range

PRESETS: dict[str, dict[str, float]] = {
    "fact_only": {"grounding": 1.0},
    "fact_proxy": {"grounding": 1.0, "claim_count": 0.1, "relevance": 0.1},
    "rubric_only": {"coverage": 1.0},
    "fact_rubric": {"grounding": 0.5, "coverage": 0.5},
    "fact_rubric_rel": {"grounding": 0.5, "coverage": 0.4, "relevance": 0.1},
    "gated": {"gated_coverage": 1.0},
}
_IN_PRESETS = ("grounding", "coverage", "relevance", "claim_count", "gated_coverage")


def _weight(of: str) -> Any:
    return field(default=None, metadata={"help": f"The weight of {of}, in place of the preset's. 0 costs no call."})


@dataclass(kw_only=True)
class RubricMetricSettings:
    optional_point_weight: float = field(
        default=0.5, metadata={"help": "An optional key point's weight, beside a required one's 1."}
    )
    min_answer_words: int = field(default=5, metadata={"help": "An answer with fewer is too short to judge."})
    f1_k: int = field(default=64, metadata={"help": "The supported sentences that give full recall in F1@K."})

    def check_metric_settings(self) -> None:
        check_range("optional_point_weight", self.optional_point_weight, at_least=0)
        check_range("min_answer_words", self.min_answer_words, at_least=0)
        check_range("f1_k", self.f1_k, at_least=1)

    def point_weight(self, point: Mapping[str, Any]) -> float:
        if point.get("weight") is not None:
            return point["weight"]
        return 1.0 if point["required"] else self.optional_point_weight


@dataclass(kw_only=True)
class RubricRewardSettings(RubricMetricSettings):
    reward_preset: str = field(default="fact_rubric_rel", metadata={"help": f"One of {', '.join(PRESETS)}."})
    grounding_weight: float | None = _weight("grounding")
    coverage_weight: float | None = _weight("coverage")
    relevance_weight: float | None = _weight("relevance")
    claim_count_weight: float | None = _weight("log(1 + supported sentences)")
    gated_coverage_weight: float | None = _weight("grounding times coverage")
    short_answer_weight: float = field(default=0.2, metadata={"help": "What an answer too short to judge loses."})
    copy_weight: float = field(default=0.0, metadata={"help": "The most that pasting the context loses."})
    copy_allowance: float = field(default=0.5, metadata={"help": "The share of a context that may be pasted freely."})
    max_copied_words: int = field(default=100, metadata={"help": "The most words that may be pasted freely."})
    grounding_mode: str = field(
        default="all", metadata={"help": "'all': 1 if no sentence is unsupported. 'fraction': the supported share."}
    )

    def check_reward_settings(self) -> None:
        self.check_metric_settings()
        check_choice("reward_preset", self.reward_preset, PRESETS)
        check_choice("grounding_mode", self.grounding_mode, ("all", "fraction"))
        check_range("copy_allowance", self.copy_allowance, above=0, at_most=1)
        check_range("max_copied_words", self.max_copied_words, at_least=1)
        weights = self.weights()
        for name, weight in weights.items():
            check_range(f"{name}_weight", weight, at_least=0)
        if not any(weights[name] for name in _IN_PRESETS):
            raise InputError("Every signal has the weight 0, so there is nothing to train on.")

    def weights(self) -> dict[str, float]:
        given = {name: getattr(self, f"{name}_weight") for name in (*_IN_PRESETS, "short_answer", "copy")}
        preset = PRESETS[self.reward_preset]
        return {name: preset.get(name, 0.0) if weight is None else weight for name, weight in given.items()}
