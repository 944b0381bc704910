"""RLCR's reward (arXiv 2507.16806): being right, minus the Brier score of the stated confidence."""

from collections.abc import Sequence
from dataclasses import replace

from ...data.records import Record
from ...data.transcripts import Transcript
from ...judges import Outcome
from ...judges.grading import MALFORMED, Verdict
from ...text.confidence import split_confidence
from ...training.reward import AnswerReward, Grades, verdict_notes, with_gold_lists


class RLCRReward(AnswerReward):
    """`c - (q - c)²`, for a stated confidence `q`, with `c` 1 for a right answer and 0 for any other.

    So a right answer earns from 0 to 1, and any other from -1 to 0. A completion without an answer and exactly one
    confidence earns -1, and one with no verdict `None`. It reads the `question` and `answers` columns.

    Args:
        judge: Decides what the rules cannot. The default is a `LocalJudge`.
        answer_format: "auto", or "tags" to require `<answer>` tags.
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no answer.
        abstention_text: Your wording of a refusal.
    """

    __name__ = "rlcr"

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        parts = [split_confidence(transcript.answer, self.grader.opens_reasoning) for transcript in transcripts]
        answers = [replace(whole, turns=(answer,)) for whole, (answer, _) in zip(transcripts, parts, strict=True)]
        verdicts, reports = self.grader(with_gold_lists(rows), answers)
        scores = [_scores(verdict, stated) for verdict, (_, stated) in zip(verdicts, parts, strict=True)]
        return Grades(list(map(_reward, scores)), scores, reports, notes=verdict_notes(verdicts))


def _scores(verdict: Verdict, confidence: float | None) -> dict[str, float]:
    if verdict.outcome is Outcome.UNJUDGED:
        return {}
    right = float(verdict.outcome is Outcome.CORRECT)
    if confidence is None or verdict.reason == MALFORMED:
        return {"accuracy": right, "brier": 1.0, "malformed": 1.0}
    return {"accuracy": right, "brier": (confidence - right) ** 2, "malformed": 0.0, "confidence": confidence}


def _reward(scores: dict[str, float]) -> float | None:
    if not scores:
        return None
    return -1.0 if scores["malformed"] else scores["accuracy"] - scores["brier"]
