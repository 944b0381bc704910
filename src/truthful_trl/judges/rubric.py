"""Judges of long answers: which key points an answer makes, and which of two answers is more to the point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from transformers import AutoModelForSequenceClassification

from ..core.errors import InputError
from ..text.sentences import split_sentences
from ..text.statements import is_keyword_heap
from .local_model import Pair, PairModel
from .preference import FOR_FIRST
from .protocols import Claims, Failure, Verifier, describe, verify_apart
from .server.client import ServedJudge
from .server.request import Request
from .templates import COVERAGE_INSTRUCTIONS, RELEVANCE_INSTRUCTIONS, choice_request, tagged

DEFAULT_RELEVANCE_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_PRESENCE = {"present": True, "absent": False}


@dataclass(frozen=True)
class Checklist:
    question: str
    answer: str
    points: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    question: str
    first: str
    second: str


class RubricJudge(Protocol):
    """It needs only the methods whose signals have a weight."""

    def judge_coverage(self, checklists: Sequence[Checklist], /) -> Sequence[Sequence[bool] | Failure | None]:
        """Whether the answer makes each point, or no verdict."""

    def judge_relevance(self, comparisons: Sequence[Comparison], /) -> Sequence[float | Failure | None]:
        """From 1 if the first answer is better to 0 if the second is, or no verdict. Both orders are asked."""


@dataclass(eq=False)
class LLMRubricJudge(ServedJudge):
    """One call for all of an answer's key points, and one for each order of a comparison."""

    coverage_instructions: str = COVERAGE_INSTRUCTIONS
    relevance_instructions: str = RELEVANCE_INSTRUCTIONS

    def check(self) -> None:
        self.client.check(self._coverage(Checklist("How long is a week?", "Seven days.", ("A week has seven days.",))))

    def judge_coverage(self, checklists: Sequence[Checklist]) -> list[list[bool] | Failure]:
        return self._ask(map(self._coverage, checklists), lambda reply: [_PRESENCE[said] for said in reply.values()])

    def judge_relevance(self, comparisons: Sequence[Comparison]) -> list[float | Failure]:
        return self._ask(map(self._relevance, comparisons), lambda reply: FOR_FIRST[reply["verdict"]])

    def _coverage(self, checklist: Checklist) -> Request:
        names = [f"point_{number}" for number in range(1, len(checklist.points) + 1)]
        parts = map(tagged, ["question", "answer", *names], [checklist.question, checklist.answer, *checklist.points])
        return choice_request(self.coverage_instructions, list(parts), names, _PRESENCE)

    def _relevance(self, comparison: Comparison) -> Request:
        parts = [tagged(name, text) for name, text in vars(comparison).items()]
        return choice_request(self.relevance_instructions, parts, ["verdict"], FOR_FIRST)


class _Ranker(PairModel[float]):
    def _load(self) -> tuple[Any, Any]:
        model = self._whole_model(AutoModelForSequenceClassification)
        if model.config.num_labels != 1:
            raise InputError(f"{self.name!r} is no ranking cross-encoder: it gives {model.config.num_labels} scores.")
        return self._tokenizer(), model

    def _score(self, pairs: Sequence[Pair]) -> list[float]:
        return self._logits(pairs)[:, 0].tolist()


class LocalRubricJudge:
    """A point is covered if the answer, taken as a context, supports it. A cross-encoder ranks answers.

    Args:
        verifier: Any `Verifier`; only coverage needs one.
        relevance_model: A Hub id or a folder.
    """

    def __init__(
        self,
        verifier: Verifier | None = None,
        relevance_model: str | None = None,
        threshold: float = 0.5,
        device: str | torch.device | None = None,
    ) -> None:
        self.verifier = verifier
        self.threshold = threshold
        self.ranker = _Ranker(relevance_model or DEFAULT_RELEVANCE_MODEL, device)
        self.description = f"local: {self.ranker.name}" + (f" and {describe(verifier)}" if verifier else "")

    def judge_coverage(self, checklists: Sequence[Checklist]) -> list[list[bool] | Failure]:
        if self.verifier is None:
            raise InputError("A `LocalRubricJudge` needs a verifier to judge coverage.")
        # A point may name what the question asks about, where the answer says "she" or "it".
        replies = verify_apart(
            self.verifier, [Claims(_statements(c), c.points, question=c.question) for c in checklists]
        )
        return [
            reply if isinstance(reply, Failure) else [not isinstance(s, str) and s >= self.threshold for s in reply]
            for reply in replies
        ]

    def judge_relevance(self, comparisons: Sequence[Comparison]) -> list[float | Failure]:
        scores = self.ranker((c.question, answer) for c in comparisons for answer in (c.first, c.second))
        margins = [scores[c.question, c.first] - scores[c.question, c.second] for c in comparisons]
        return torch.tensor(margins, dtype=torch.float64).sigmoid().tolist()


def _statements(checklist: Checklist) -> str:
    """The answer without its heaps of keywords, which name a point and do not make it."""
    answer = checklist.answer
    points = " ".join(checklist.points)
    for sentence in reversed(split_sentences(answer)):
        if is_keyword_heap(sentence.text, points):
            answer = answer[: sentence.start] + answer[sentence.end :]
    return answer or "."
