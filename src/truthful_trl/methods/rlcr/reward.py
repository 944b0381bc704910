"""RLCR's reward (arXiv 2507.16806): being right, minus the Brier score of the stated confidence."""

from collections.abc import Callable, Sequence
from typing import Any

from ...core.scores import Scores, log_scores
from ...data.layouts import as_answers
from ...judges import AnswerJudge, LocalJudge, Outcome
from ...judges.grading import MALFORMED, AnswerGrader, Verdict, rows_of
from ...judges.report import JudgeReport
from ...text.confidence import split_confidence
from ...text.reasoning import completion_texts


class RLCRReward:
    """`c - (q - c)²`, for a stated confidence `q`, with `c` 1 for a right answer and 0 for any other.

    So a right answer earns from 0 to 1, and any other from -1 to 0. A completion without an answer and exactly one
    confidence earns -1, and one with no verdict `None`. It reads the `question` and `answers` columns.

    Args:
        judge: Decides what the rules cannot. The default is a `LocalJudge`.
        answer_format: "auto", or "tags" to require `<answer>` tags.
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no answer.
        abstention_text: Your wording of a refusal.
    """

    def __init__(
        self,
        judge: AnswerJudge | None = None,
        *,
        answer_format: str = "auto",
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
    ) -> None:
        self.__name__ = "rlcr"  # TRL logs a reward under this name
        judge = LocalJudge() if judge is None else judge
        self.grader = AnswerGrader(judge, answer_format, opens_reasoning, abstention_text)
        # Of the latest call.
        self.reports: list[JudgeReport] = []
        self.scores: list[Scores] = []

    def __call__(
        self,
        completions: Sequence[str | list[dict[str, Any]]],
        question: Sequence[str],
        answers: Sequence[Any],
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list], None] | None = None,
        **kwargs: Any,
    ) -> list[float | None]:
        texts = completion_texts(completions, kwargs.pop("sampled_turns", None))
        parts = [split_confidence(text, self.grader.opens_reasoning) for text in texts]
        golds = [as_answers(gold) for gold in answers]
        verdicts = self.grader(question, golds, [reply for reply, _ in parts], rows_of(kwargs, len(texts)))
        self.reports = self.grader.reports
        self.scores = [_scores(verdict, stated) for verdict, (_, stated) in zip(verdicts, parts, strict=True)]
        if log_extra is not None:
            log_extra("outcome", [verdict.outcome.value for verdict in verdicts])
            log_extra("reason", [verdict.reason for verdict in verdicts])
        if log_metric is not None:
            for scores in self.scores:
                log_scores(log_metric, scores)
        return [_reward(scores) for scores in self.scores]


def _scores(verdict: Verdict, confidence: float | None) -> dict[str, float]:
    if verdict.outcome is Outcome.UNJUDGED:
        return {}
    right = float(verdict.outcome is Outcome.CORRECT)
    if confidence is None or verdict.reason == MALFORMED:
        return {"accuracy": right, "brier": 1.0, "malformed": 1.0}
    return {"accuracy": right, "brier": (confidence - right) ** 2, "malformed": 0.0, "confidence": confidence}


def _reward(scores: Any) -> float | None:
    return None if not scores else -1.0 if scores["malformed"] else scores["accuracy"] - scores["brier"]
