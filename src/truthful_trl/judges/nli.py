"""A natural-language-inference model as a function of (premise, hypothesis) pairs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ..errors import InputError
from .local_model import Pair, PairModel


class Inference(NamedTuple):
    """Probabilities that a premise entails, and contradicts, a hypothesis."""

    entailment: float
    contradiction: float  # 0 for a model with no such label


class NLIModel(PairModel[Inference]):
    def _load(self) -> tuple[Any, Any]:
        model = self._whole_model(AutoModelForSequenceClassification)
        if _label(model, "entail") is None:
            raise InputError(
                f"{self.name!r} is not an NLI model: its labels are {', '.join(model.config.id2label.values())}."
            )
        return AutoTokenizer.from_pretrained(self.name), model

    @property
    def detects_contradiction(self) -> bool:
        return _label(self.load()[1], "contradict") is not None

    def _score(self, pairs: Sequence[Pair]) -> list[Inference]:
        _, model = self.load()
        rows = self._logits(pairs).softmax(dim=-1).tolist()
        entails, contradicts = _label(model, "entail"), _label(model, "contradict")
        return [Inference(row[entails], 0.0 if contradicts is None else row[contradicts]) for row in rows]


def _label(model: Any, start: str) -> int | None:
    """Models order their labels differently, so a label is found by its name."""
    return next((index for index, name in model.config.id2label.items() if name.lower().startswith(start)), None)
