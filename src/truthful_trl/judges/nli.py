"""A natural-language-inference model as a function of text pairs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ..errors import InputError
from ..models import loading, pick_device


class Inference(NamedTuple):
    """Probabilities that a premise entails, and contradicts, a hypothesis."""

    entailment: float
    contradiction: float


class NLIModel:
    """Loads on first use, and pickles without its weights."""

    def __init__(self, name: str, device: str | torch.device | None = None, batch_size: int = 32) -> None:
        self.name = name
        self.device = device
        self.batch_size = batch_size
        self._loaded: tuple[Any, Any, list[int]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    def load(self) -> tuple[Any, Any, list[int]]:
        """The tokenizer, the model and the indices of its entailment and contradiction labels."""
        if self._loaded is None:
            # Loading may draw random numbers, which must not shift the policy's samples.
            with loading(self.name), torch.random.fork_rng(devices=[]):
                tokenizer = AutoTokenizer.from_pretrained(self.name)
                model = AutoModelForSequenceClassification.from_pretrained(self.name, dtype=torch.float32)
            labels = {label.lower(): index for index, label in model.config.id2label.items()}
            if not labels.keys() >= set(Inference._fields):
                raise InputError(f"{self.name!r} is not a three-way NLI model: its labels are {', '.join(labels)}.")
            self._loaded = (
                tokenizer,
                model.to(self.device or pick_device()).eval(),
                [labels[name] for name in Inference._fields],
            )
        return self._loaded

    @torch.no_grad()
    def __call__(self, pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Inference]:
        """The model's view of each distinct (premise, hypothesis)."""
        # Similar lengths in a batch waste little on padding.
        distinct = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
        if not distinct:
            return {}
        tokenizer, model, labels = self.load()
        limit = min(tokenizer.model_max_length, model.config.max_position_embeddings)
        scores: dict[tuple[str, str], Inference] = {}
        for start in range(0, len(distinct), self.batch_size):
            batch = distinct[start : start + self.batch_size]
            premises, hypotheses = map(list, zip(*batch, strict=True))
            inputs = tokenizer(
                premises, hypotheses, padding=True, truncation=True, max_length=limit, return_tensors="pt"
            )
            probabilities = model(**inputs.to(model.device)).logits.softmax(dim=-1)
            scores.update(zip(batch, map(Inference._make, probabilities[:, labels].tolist()), strict=True))
        return scores
