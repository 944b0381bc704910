"""SOPO's reward (arXiv 2610.32212): the character F1 of a detector's spans, over all its turns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ...core.scores import Ratio, Scores
from ...core.settings import FromSettings, Settings, setting
from ...data.spans import gold_spans
from ...judges.report import JudgeReport
from ...text.quotes import FUZZY_THRESHOLD, Detection, Span, read_detection, size
from ...text.reasoning import completion_text


@dataclass(kw_only=True)
class QuoteSettings(Settings):
    fuzzy_threshold: float = setting(
        FUZZY_THRESHOLD,
        "How alike, from 0 to 100, an inexact quote must be to the text that it is taken for.",
        above=0,
        at_most=100,
    )


@dataclass(kw_only=True)
class SOPORewardSettings(QuoteSettings):
    reward_mode: str = setting(
        "mean", "A trajectory earns the 'mean' of its turns' F1, or that of the 'last'.", choices=("mean", "last")
    )


class SOPOReward(FromSettings):
    """Scores a detector's completions against the `response` and `spans` columns.

    Args:
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no verdict.
        **settings: `reward_mode` and `fuzzy_threshold`, as in `SOPOConfig`.
    """

    settings_class = SOPORewardSettings

    def __init__(self, *, opens_reasoning: bool = False, **settings: Any) -> None:
        self.__name__ = "sopo"
        self.settings = SOPORewardSettings(**settings)
        self.opens_reasoning = opens_reasoning
        self.reports: list[JudgeReport] = []  # it has no judge
        self.scores: list[Scores] = []  # of the latest call's first turns

    def read(self, turn: str, response: str) -> Detection:
        return read_detection(turn, response, self.opens_reasoning, self.settings.fuzzy_threshold)

    def __call__(
        self,
        completions: Sequence[str | list[dict[str, Any]]],
        response: Sequence[str],
        spans: Sequence[Sequence[Mapping[str, int]]],
        sampled_turns: Sequence[Sequence[str]] | None = None,
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list], None] | None = None,
        **kwargs: Any,
    ) -> list[float]:
        trajectories = sampled_turns or [[completion_text(completion)] for completion in completions]
        rewards, self.scores, turn_scores = [], [], []
        for turns, text, labels in zip(trajectories, response, spans, strict=True):
            gold, detections = gold_spans(text, labels), [self.read(turn, text) for turn in turns]
            f1s = [detection.f1(gold) for detection in detections]
            is_malformed = any(detection.spans is None for detection in detections)
            rewards.append(0.0 if is_malformed else fmean(f1s) if self.settings.reward_mode == "mean" else f1s[-1])
            self.scores.append({**sample_scores(detections[0], gold), **extent_scores(detections[0], gold, text)})
            turn_scores.append(" ".join(f"{f1:.2f}" for f1 in f1s))
            if log_metric is not None:
                log_metric("first_turn_f1", f1s[0])
                log_metric("final_f1", f1s[-1])
                log_metric("turns", len(turns))
                log_metric("malformed", float(is_malformed))
                log_metric("predicted_clean", float(detections[0].is_clean))
        if log_extra is not None:
            log_extra("turn_f1", turn_scores)
        return rewards


def extent_scores(detection: Detection, gold: Sequence[Span], response: str) -> Scores:
    """How much of the response is flagged, and how much should be."""
    return {
        "flagged_share": Ratio(size(detection.spans or ()), len(response)),
        "gold_share": Ratio(size(gold), len(response)),
    }


def sample_scores(detection: Detection, gold: Sequence[Span]) -> Scores:
    """Output that does not parse misses every gold span, and is wrong about whether there are any."""
    overlap, is_malformed = detection.overlap(gold), detection.spans is None
    has_spans = overlap.gold > 0
    flagged = not has_spans if is_malformed else not detection.is_clean
    hit = flagged and has_spans
    return {
        "span_precision": Ratio(overlap.shared, overlap.predicted),
        "span_recall": Ratio(overlap.shared, overlap.gold),
        "span_f1": Ratio(2 * overlap.shared, overlap.predicted + overlap.gold),
        "example_precision": Ratio(hit, flagged),
        "example_recall": Ratio(hit, has_spans),
        "example_f1": Ratio(2 * hit, flagged + has_spans),
        "iou": 0.0 if is_malformed else overlap.iou,
        "malformed": float(is_malformed),
        "predicted_clean": float(detection.is_clean),
    }
