"""How much a completion repeats itself, in words or in meaning."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from ...judges.local_model import LocalModel

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Embedder(LocalModel):
    """Mean-pooled token states, as most sentence-transformers models use."""

    def _load(self) -> tuple[Any, Any]:
        return AutoTokenizer.from_pretrained(self.name), self._whole_model(AutoModel, unused="pooler.")

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        """Each distinct text's unit vector."""
        tokenizer, model = self.load()
        ordered = sorted(dict.fromkeys(texts), key=len)
        vectors: dict[str, torch.Tensor] = {}
        for start in range(0, len(ordered), self.batch_size):
            batch = ordered[start : start + self.batch_size]
            inputs = tokenizer(batch, padding=True, truncation=True, max_length=self.window, return_tensors="pt")
            states = model(**inputs.to(model.device)).last_hidden_state
            pooled = (states * inputs["attention_mask"][..., None]).sum(dim=1)
            vectors.update(zip(batch, torch.nn.functional.normalize(pooled, dim=1).cpu(), strict=True))
        return vectors


def repeated_share(text: str, size: int) -> float:
    words = text.split()
    ngrams = [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
    return 1 - len(set(ngrams)) / len(ngrams) if ngrams else 0.0


def times_repeated(vectors: Sequence[Any], threshold: float) -> list[int]:
    """For each unit vector, how often the first one like it has been matched by now."""
    matches: Counter[int] = Counter()
    times = []
    for index, vector in enumerate(vectors):
        first = next((earlier for earlier in range(index) if float(vectors[earlier] @ vector) > threshold), None)
        if first is not None:
            matches[first] += 1
        times.append(0 if first is None else matches[first])
    return times
