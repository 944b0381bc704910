"""What the page shows of each method: its rates, its do-nothing baseline, and an output with its verdicts."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..rewards import sopo, truthrl
from ..scores import Scores
from ..text.quotes import Detection
from ..text.spans import Span

Record = Mapping[str, Any]
# A stretch of text, and the names of its highlights.
Piece = tuple[str, str]


@dataclass(frozen=True)
class Output:
    verdicts: list[str]  # what the examples can be filtered by; the first is the main one
    pieces: list[Piece]
    notes: list[Piece] = field(default_factory=list)


@dataclass(frozen=True)
class Method:
    title: str
    rates: tuple[str, ...]
    baseline: str
    baseline_scores: Callable[[Record, Record], Scores]  # from a sample and the metrics
    output: Callable[[Record], Output]
    plot: tuple[str, str] | None = None


def _highlighted(text: str, marks: Iterable[tuple[Record, str]]) -> list[Piece]:
    spans = [(mark["start"], mark["end"], kind) for mark, kind in marks]
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    return [
        (text[start:end], " ".join(sorted({kind for first, last, kind in spans if first <= start and end <= last})))
        for start, end in pairwise(edges)
    ]


def _unsupported(sample: Record) -> list[tuple[Record, str]]:
    return [(s, "unsupported") for s in sample.get("sentences") or () if s["verdict"] == "unsupported"]


def _short_answer(sample: Record) -> Output:
    marks = _unsupported(sample)
    return Output([sample["outcome"], *["unsupported"] * bool(marks)], _highlighted(sample["completion"], marks))


def _long_answer(sample: Record) -> Output:
    if sample.get("unjudged"):
        return Output(["unjudged"], [(sample["completion"], "")])
    marks, points = _unsupported(sample), sample["points"] or ()
    notes = [(p["text"] + " (optional)" * (not p["required"]), _point_kind(p)) for p in points]
    faults = {
        "refusal": sample["refusal"],
        "too short": sample["too_short"],
        "unsupported": marks,
        "missed points": any(kind == "missed" for _, kind in notes),
        "faults": any(kind == "fault" for _, kind in notes),
    }
    verdicts = [name for name, found in faults.items() if found] or ["no fault"]
    return Output(verdicts, _highlighted(sample["answer"], marks), notes)


def _point_kind(point: Record) -> str:
    if (point.get("weight") or 0) < 0:
        return "fault" if point["covered"] else "avoided"
    return "covered" if point["covered"] else "missed"


def _detection(sample: Record) -> Output:
    marks = [(span, "gold") for span in sample["gold_spans"]] + [(span, "flagged") for span in sample["spans"] or ()]
    pieces = _highlighted(sample["response"], marks)
    if sample["malformed"]:
        return Output(["malformed"], pieces, [(sample["completion"], "unreadable")])
    kinds = {kind for text, kind in pieces if text.strip()}
    faults = {"missed spans": "gold" in kinds, "false alarm": "flagged" in kinds or sample["unmatched"]}
    verdicts = [name for name, found in faults.items() if found] or ["correct"]
    return Output(verdicts, pieces, [(quote, "invented") for quote in sample["unmatched"]])


def _abstaining(sample: Record, metrics: Record) -> Scores:
    return truthrl.sample_scores("abstention", "declines", bool(sample["answers"]), metrics["truthfulness_weights"])


def _refusing(sample: Record, metrics: Record) -> Scores:
    should_decline = float(sample.get("points") == [])
    return {"grounded": should_decline, "coverage": 0.0, "required_coverage": 0.0, "refusal": 1.0}


def _finding_nothing(sample: Record, metrics: Record) -> Scores:
    return sopo.sample_scores(Detection(()), [Span(span["start"], span["end"]) for span in sample["gold_spans"]])


METHODS = {
    "truthrl": Method(
        "TruthRL",
        ("truthfulness", "accuracy", "abstention", "hallucination"),
        "Always abstain",
        _abstaining,
        _short_answer,
    ),
    "faithrl": Method(
        "FaithRL",
        (
            "correct_and_faithful",
            "accuracy",
            "faithful_chains",
            "unsupported_sentences",
            "chain_sentences",
            "malformed",
        ),
        "Always abstain",
        lambda sample, _: dict.fromkeys(("correct_and_faithful", "accuracy"), float(not sample["answers"])),
        _short_answer,
        ("accuracy", "faithful_chains"),
    ),
    "rubric": Method(
        "Rubric",
        ("grounded", "supported_sentences", "coverage", "required_coverage", "refusal", "words"),
        "Always abstain",
        _refusing,
        _long_answer,
        ("coverage", "grounded"),
    ),
    "sopo": Method(
        "SOPO",
        ("span_f1", "span_precision", "span_recall", "example_f1", "iou", "malformed"),
        "Always clean",
        _finding_nothing,
        _detection,
    ),
}
