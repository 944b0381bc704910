"""SOPO's reward (arXiv 2610.32212): the character F1 of a detector's spans, over all its turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ...core.scores import Ratio, Scores
from ...core.settings import FromSettings, Settings, setting
from ...data.records import Record
from ...data.spans import gold_spans
from ...data.transcripts import Transcript
from ...text.quotes import FUZZY_THRESHOLD, Detection, read_detection
from ...text.spans import Span, size
from ...training.reward import Grades, Reward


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


class SOPOReward(Reward, FromSettings):
    """Scores a detector's completions against the `response` and `spans` columns.

    Args:
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no verdict.
        **settings: `reward_mode` and `fuzzy_threshold`, as in `SOPOConfig`.
    """

    __name__ = "sopo"
    settings_class = SOPORewardSettings
    columns = ("response", "spans")

    def __init__(self, *, opens_reasoning: bool = False, **settings: Any) -> None:
        self.settings = SOPORewardSettings(**settings)
        self.opens_reasoning = opens_reasoning

    def read(self, turn: str, response: str) -> Detection:
        return read_detection(turn, response, self.opens_reasoning, self.settings.fuzzy_threshold)

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        """Every turn earns, but the metrics are of the first, which had no hint."""
        rewards = []
        scores = []
        logged = []
        notes = []
        for row, transcript in zip(rows, transcripts, strict=True):
            text = row["response"]
            gold = gold_spans(row["response"], row["spans"])
            # Without hints, earlier turns only called tools, and are no attempts.
            attempts = transcript.turns if transcript.hints or not transcript.tool_results else [transcript.answer]
            detections = [self.read(turn, text) for turn in attempts or [""]]
            f1s = [detection.f1(gold) for detection in detections]
            is_malformed = any(detection.spans is None for detection in detections)
            earned = fmean(f1s) if self.settings.reward_mode == "mean" else f1s[-1]
            rewards.append(0.0 if is_malformed else earned)
            scores.append({**sample_scores(detections[0], gold), **extent_scores(detections[0], gold, text)})
            flags = {"malformed": float(is_malformed), "predicted_clean": float(detections[0].is_clean)}
            logged.append({"first_turn_f1": f1s[0], "final_f1": f1s[-1], "turns": len(f1s), **flags})
            notes.append(" ".join(f"{f1:.2f}" for f1 in f1s))
        return Grades(rewards, scores, notes={"turn_f1": notes}, logged=logged)


def extent_scores(detection: Detection, gold: Sequence[Span], response: str) -> Scores:
    """How much of the response is flagged, and how much should be."""
    return {
        "flagged_share": Ratio(size(detection.spans or ()), len(response)),
        "gold_share": Ratio(size(gold), len(response)),
    }


def sample_scores(detection: Detection, gold: Sequence[Span]) -> Scores:
    """Output that does not parse misses every gold span, and is wrong about whether there are any."""
    overlap = detection.overlap(gold)
    is_malformed = detection.spans is None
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
