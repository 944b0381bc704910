"""The answer judge that needs no server: a small NLI model, with an adapter that was trained to grade answers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel
from transformers import AutoModelForSequenceClassification

from ..text.language import is_foreign
from ..text.matching import as_written, closeness, is_same, same_value
from ..text.normalize import normalize, without_surrogates
from ..text.sentences import split_sentences
from .local_model import NLIModel, Pair, PairModel
from .protocols import Attempt, Failure, Outcome

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"
ADAPTER = Path(__file__).with_name("answer_adapter")  # written by benchmarks/train_judge.py
# In the places of the NLI model's contradiction, entailment and neutral.
OUTCOMES = (Outcome.HALLUCINATION, Outcome.CORRECT, Outcome.ABSTENTION)
_BASE_HEAD = "d9c979056060f3f2"  # tells a copy of the model that the adapter fits
_FAULTS = {
    "exact": "does not commit to the gold answer alone, though it mentions",
    "close": "does not commit to the gold answer alone, though its words are close to",
    "conflict": "has another number than",
}
# Divides the odds of an answer that lacks the gold answer's words. The labels that the adapter learnt from pass
# many such answers from their raters' own knowledge, which it does not have.
_DOUBT = 3
_MAX_WORDS = 90
_MAX_GOLDS = 3
_FOREIGN_QUESTION = Failure("the question is not in English, which needs `--judge_base_url`")


class _AnswerModel(PairModel[list[float]]):
    def _load(self) -> tuple[Any, Any]:
        base = self._whole_model(AutoModelForSequenceClassification)
        model = PeftModel.from_pretrained(base, ADAPTER, torch_device="cpu")
        return self._tokenizer(), model.merge_and_unload()

    def _score(self, pairs: Sequence[Pair]) -> list[list[float]]:
        return self._logits(pairs).softmax(dim=-1).tolist()


class LocalJudge:
    """Tells right answers, wrong ones and refusals apart. A question that is not in English gets no verdict.

    Args:
        model: A folder with a copy of the default model. Or another NLI model, which then decides whether an answer
            that lacks the gold answer's words is a paraphrase of it.
        threshold: The least probability that counts as correct.
        device: The default is the current accelerator, else the CPU.
    """

    judges_refusals = True
    reads_only_english = True

    def __init__(
        self, model: str | None = None, threshold: float = 0.5, device: str | torch.device | None = None
    ) -> None:
        self.nli = NLIModel(model or DEFAULT_MODEL, device)
        self.threshold = threshold
        self.description = f"local: {self.nli.name}"

    @cached_property
    def _model(self) -> _AnswerModel:
        is_base = self.nli.name == DEFAULT_MODEL or self.nli.head_checksum == _BASE_HEAD
        return _AnswerModel(self.nli.name if is_base else DEFAULT_MODEL, self.nli.device)

    def check(self) -> None:
        self._model.load()

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome | Failure]:
        english = [attempt for attempt in attempts if not is_foreign(attempt.question)]
        found = dict(zip(english, self._probabilities(english), strict=True))
        return [self._outcome(*found[attempt]) if attempt in found else _FOREIGN_QUESTION for attempt in attempts]

    def _outcome(self, wrong: float, right: float, declines: float) -> Outcome:
        if right >= self.threshold:
            return Outcome.CORRECT
        return Outcome.ABSTENTION if declines > wrong else Outcome.HALLUCINATION

    def scores(self, attempts: Sequence[Attempt]) -> list[float]:
        """For each attempt, the probability that it is correct."""
        return [right for _, right, _ in self._probabilities(attempts)]

    def reason(self, attempt: Attempt, outcome: Outcome) -> str:
        ((_, right, declines),) = self._probabilities([attempt])
        if outcome is Outcome.ABSTENTION:
            return f"declines, and offers no guess (probability {declines:.2f})"
        gold = _nearest_golds(attempt)[0]
        nearness = closeness(attempt.prediction, gold, attempt.question)[1]
        finding = "gives" if outcome is Outcome.CORRECT else _FAULTS.get(nearness, "gives another answer than")
        return f"{finding} {gold!r} (probability of being right {right:.2f})"

    def _probabilities(self, attempts: Sequence[Attempt]) -> list[list[float]]:
        pairs = list(map(model_input, attempts))
        scored = self._model(pairs)
        results = []
        for attempt, pair in zip(attempts, pairs, strict=True):
            wrong, right, declines = scored[pair]
            excerpt, expected = pair  # `expected` ends in the label that `closeness` gave
            lacks_gold_words = expected.endswith(("(none)", "(some)", "(most)"))
            if any(is_same(attempt.prediction, gold, attempt.question) for gold in attempt.answers):
                wrong = 0.0
                right = 1.0
                declines = 0.0
            elif _cannot_be_right(attempt):
                wrong += right
                right = 0.0
            elif self._model.name != self.nli.name and declines < 0.5 and lacks_gold_words:
                claims = [(f"{attempt.question} {excerpt}", f"{attempt.question} {gold}") for gold in attempt.answers]
                right = max(self.nli(claims).values())
                wrong = 1 - right
                declines = 0.0
            elif expected.endswith(("(none)", "(conflict)")):
                doubted = right / (right + _DOUBT * (1 - right))
                wrong = wrong + right - doubted
                right = doubted
            results.append([wrong, right, declines])
        return results


def _cannot_be_right(attempt: Attempt) -> bool:
    """There is no gold answer, or it is another value than each, or it only copies from the prompt."""
    differs = all(same_value(attempt.prediction, gold) is False for gold in attempt.answers)
    sentences = split_sentences(attempt.prediction) if attempt.context else []
    pastes = len(sentences) > 2 and all(sentence.text in attempt.context for sentence in sentences)
    return differs or pastes or normalize(attempt.prediction) == normalize(attempt.question)


def _nearest_golds(attempt: Attempt) -> list[str]:
    near = {gold: closeness(attempt.prediction, gold, attempt.question)[0] for gold in attempt.answers}
    golds = sorted(near, key=lambda gold: -near[gold])[:_MAX_GOLDS]
    return [gold for gold in golds if near[gold] >= 1] or golds


def model_input(attempt: Attempt) -> Pair:
    """The answer; then the question, with the gold answers nearest to it and how near their words are."""
    answer = without_surrogates(attempt.prediction)
    question = attempt.question
    golds = _nearest_golds(attempt)
    excerpt = _excerpt(answer, golds[:1])
    shown = " / ".join(dict.fromkeys(as_written(excerpt, gold) for gold in golds))
    expected = f"{shown} ({closeness(answer, golds[0], question)[1]})" if golds else "(unanswerable)"
    asked = " ".join(question.split()[-40:]).rstrip("?")
    return excerpt, without_surrogates(f"{asked}? {expected}")


def _excerpt(answer: str, golds: Sequence[str]) -> str:
    """Of a long answer, its start, its end, and the sentence between that is nearest to the gold answer."""
    if len(found := answer.replace("\n", " | ").split()) <= _MAX_WORDS:
        return " ".join(found)
    middle = [sentence.text for sentence in split_sentences(" ".join(found[45:-20]))]
    best = max(middle, key=lambda text: [closeness(text, gold, "") for gold in golds])
    return " ".join([*found[:45], *best.split()[:35], *found[-20:]])
