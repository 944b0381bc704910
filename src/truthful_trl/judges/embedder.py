"""A sentence embedding model, for finding sentences that repeat each other."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from .local_model import LocalModel

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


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
