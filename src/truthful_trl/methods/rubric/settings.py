"""The presets and constants of the rubric rewards, and the choice of their judges."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ...core.errors import InputError
from ...core.settings import Settings, setting
from ...judges.key_points.protocol import KeyPointJudge
from ...judges.key_points.served import LLMKeyPointJudge
from ...judges.protocols import Verifier, check_ready
from ...judges.rubric import LLMRubricJudge, LocalRubricJudge, RubricJudge
from ...judges.server.cache import VerdictCache, default_cache_dir
from ...judges.settings import own_judge
from ...training.verified_replies import ReplyVerifierSettings
from .grading import COVERAGE, GROUNDING, KEY_POINTS, RELEVANCE
from .key_points import key_point_judge

PRESETS: dict[str, dict[str, float]] = {
    "fact_only": {"grounding": 1.0},
    "fact_proxy": {"grounding": 1.0, "claim_count": 0.1, "relevance": 0.1},
    "rubric_only": {"coverage": 1.0},
    "fact_rubric": {"grounding": 0.5, "coverage": 0.5},
    "fact_rubric_rel": {"grounding": 0.5, "coverage": 0.4, "relevance": 0.1},
    "gated": {"gated_coverage": 1.0},
    "replies": {"reply": 1.0},
}
DEFAULT_PRESET = "fact_rubric_rel"
FOR_LOGS = "replies"
_IN_PRESETS = ("grounding", "coverage", "relevance", "claim_count", "gated_coverage", "reply")


def _weight(of: str) -> Any:
    return setting(None, f"The weight of {of}, in place of the preset's. 0 costs no call.", at_least=0)


@dataclass(kw_only=True)
class RubricMetricSettings(Settings):
    optional_point_weight: float = setting(
        0.5, "An optional key point's weight, beside a required one's 1.", at_least=0
    )
    min_answer_words: int = setting(5, "An answer with fewer is too short to judge.", at_least=0)
    f1_k: int = setting(64, "The supported sentences that give full recall in F1@K.", at_least=1)

    def point_weight(self, point: Mapping[str, Any]) -> float:
        if point.get("weight") is not None:
            return point["weight"]
        return 1.0 if point["required"] else self.optional_point_weight

    def covered_share(self, rubric: Sequence[Mapping[str, Any]], covered: Sequence[float]) -> float:
        """A point with a negative weight is a fault, and counts against the total of the positive ones."""
        weights = list(map(self.point_weight, rubric))
        earned = sum(weight * share for weight, share in zip(weights, covered, strict=True))
        total = sum(weight for weight in weights if weight > 0)
        if total:
            return max(earned / total, -1.0)
        return 1 - earned / sum(weights) if any(weights) else 0.0


@dataclass(kw_only=True)
class RubricRewardSettings(RubricMetricSettings):
    reward_preset: str | None = setting(
        None,
        f"One of {', '.join(PRESETS)}. The default is {DEFAULT_PRESET}, or {FOR_LOGS} for a log with no rubric.",
        choices=PRESETS,
    )
    grounding_weight: float | None = _weight("grounding")
    coverage_weight: float | None = _weight("coverage")
    relevance_weight: float | None = _weight("relevance")
    claim_count_weight: float | None = _weight("log(1 + supported sentences)")
    gated_coverage_weight: float | None = _weight("grounding times coverage")
    reply_weight: float | None = _weight("the reward for replies, which makes its own key points")
    short_answer_weight: float = setting(0.2, "What an answer too short to judge loses.", at_least=0)
    copy_weight: float | None = setting(
        None, "The most that pasting the context loses: by default 1 if coverage has a weight, else 0.", at_least=0
    )
    copy_allowance: float = setting(0.5, "The share of a context that may be pasted freely.", above=0, at_most=1)
    max_copied_words: int = setting(100, "The most words that may be pasted freely.", at_least=1)
    grounding_mode: str = setting(
        "all", "'all': 1 if no sentence is unsupported. 'fraction': the supported share.", choices=("all", "fraction")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not any(self.weights()[name] for name in _IN_PRESETS):
            raise InputError("Every signal has the weight 0, so there is nothing to train on.")

    def weights(self) -> dict[str, float]:
        given = {name: getattr(self, f"{name}_weight") for name in (*_IN_PRESETS, "short_answer", "copy")}
        preset = PRESETS[self.reward_preset or DEFAULT_PRESET]
        weights = {name: preset.get(name, 0.0) if weight is None else weight for name, weight in given.items()}
        if self.copy_weight is None and (weights["coverage"] or weights["gated_coverage"]):
            weights["copy"] = 1.0  # a pasted context is grounded, and covers every point
        # The reply's own reward tells an honest refusal from an empty answer.
        return weights | {"short_answer": 0.0} if weights["reply"] else weights

    @property
    def has_default_weights(self) -> bool:
        changed = (getattr(self, f"{name}_weight") is not None for name in _IN_PRESETS)
        return self.reward_preset is None and not any(changed)


@dataclass(kw_only=True)
class RubricJudgeSettings(ReplyVerifierSettings):
    relevance_model: str | None = setting(None, "The local judge's ranking cross-encoder: a Hub id or a folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.judge == "exact" or (self.judge_model is not None and self.judge_base_url is None):
            raise InputError(
                "Long answers are judged at `judge_base_url`, or locally by `verifier` and `relevance_model`."
            )

    def build_rubric_judges(
        self,
        signals: Collection[str],
        device: torch.device | None = None,
        verifier: Verifier | None = None,
        judge: RubricJudge | KeyPointJudge | None = None,
    ) -> tuple[Verifier | None, Any]:
        """The verifier and the judge, ready to use. One that the signals do not need is not built."""
        judge = own_judge(judge, self.judge)
        is_local = judge is None and not self.uses_llm_judge
        if GROUNDING in signals or (is_local and COVERAGE in signals):
            verifier = self.build_verifier(device, verifier)
        if COVERAGE not in signals and RELEVANCE not in signals:
            if KEY_POINTS not in signals:
                return verifier, None
            if judge is None and self.uses_llm_judge:
                judge = LLMKeyPointJudge(self.build_client(), must_pass_check=self.judge_check)
            cache = VerdictCache(self.judge_cache_dir or default_cache_dir()) if self.judge_cache else None
            return verifier, check_ready(key_point_judge(judge, verifier, device, cache))
        if not is_local:
            return verifier, check_ready(LLMRubricJudge(self.build_client()) if judge is None else judge)
        local = LocalRubricJudge(verifier, self.relevance_model, self.verifier_threshold, device)
        if RELEVANCE in signals:
            local.ranker.load()
        return verifier, local
