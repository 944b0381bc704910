"""The small local models behind judges and verifiers."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ..core.errors import InputError
from ..generation.models import loading, one_at_a_time, pick_device, token_window, unsharded

Pair = tuple[str, str]
Item = TypeVar("Item")
Score = TypeVar("Score")

_REMEMBERED_PAIRS = 20_000
# Of every model that is downloaded by default. Our updates were trained on these weights, and fit no others.
REVISIONS = {
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def in_batches(
    score: Callable[[list[Item]], Iterable[Score]], items: Sequence[Item], length: Callable[[Item], int], size: int
) -> list[Score]:
    """Each item's score, in order. Items of similar lengths share a batch, which wastes little on padding."""
    by_length = sorted(range(len(items)), key=lambda number: length(items[number]))
    scores: dict[int, Score] = {}
    for start in range(0, len(items), size):
        batch = by_length[start : start + size]
        scores.update(zip(batch, score([items[number] for number in batch]), strict=True))
    return [scores[number] for number in range(len(items))]


@dataclass(eq=False)
class LocalModel:
    """It loads on first use, and pickles without its weights."""

    name: str
    device: str | torch.device | None = None
    batch_size: int = 32
    _loaded: tuple[Any, Any] | None = field(default=None, init=False, repr=False)

    def _load(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def _tokenizer(self, **options: Any) -> Any:
        return AutoTokenizer.from_pretrained(self.name, revision=REVISIONS.get(self.name), **options)

    def _whole_model(self, auto_class: Any, unused: str | tuple[str, ...] = ()) -> Any:
        model, report = auto_class.from_pretrained(
            self.name, revision=REVISIONS.get(self.name), dtype=torch.float32, output_loading_info=True
        )
        if missing := [key for key in report["missing_keys"] if not key.startswith(unused)]:
            raise InputError(f"{self.name!r} is not a model of the kind needed: it lacks the weight {min(missing)}.")
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": None}

    @property
    def window(self) -> int:
        tokenizer, model = self.load()
        return token_window(tokenizer, model.config)

    @property
    def head_checksum(self) -> str:
        """Tells a copy of a classifier from other models of its shape."""
        *_, weight, _ = self.load()[1].parameters()
        return hashlib.sha256(weight.detach().cpu().numpy().tobytes()).hexdigest()[:16]

    @one_at_a_time
    def load(self) -> tuple[Any, Any]:
        """The tokenizer and the model."""
        if self._loaded is None:
            # Loading may draw random numbers, which must not shift the policy's samples.
            with loading(self.name), unsharded(), torch.random.fork_rng(devices=[]):
                tokenizer, model = self._load()
            self._loaded = tokenizer, model.to(self.device or pick_device()).eval()
        return self._loaded


@dataclass(eq=False)
class PairModel(LocalModel, Generic[Score]):
    """Scores pairs of texts, each distinct pair once."""

    _scores: dict[Hashable, Score] = field(default_factory=dict, init=False, repr=False)

    def _score(self, pairs: Sequence[Pair]) -> list[Score]:
        raise NotImplementedError

    def _logits(self, pairs: Sequence[Pair]) -> torch.Tensor:
        """A cross-encoder's output. The longer text is cut, so one of up to half the window is always whole."""
        tokenizer, model = self.load()
        first, second = map(list, zip(*pairs, strict=True))
        options = {"padding": True, "truncation": True, "max_length": self.window, "split_special_tokens": True}
        inputs = tokenizer(first, second, return_tensors="pt", **options)
        return model(**inputs.to(model.device)).logits.float()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_scores": {}}

    @one_at_a_time
    @torch.no_grad()
    def __call__(self, pairs: Iterable[Pair]) -> dict[Pair, Score]:
        if len(self._scores) > _REMEMBERED_PAIRS:
            self._scores.clear()
        wanted = dict.fromkeys(pairs)
        new = [pair for pair in wanted if pair not in self._scores]
        scores = in_batches(self._score, new, lambda pair: len(pair[0]) + len(pair[1]), self.batch_size)
        self._scores.update(zip(new, scores, strict=True))
        return {pair: self._scores[pair] for pair in wanted}


class NLIModel(PairModel[float]):
    """Gives the probability that a premise entails a hypothesis."""

    def _load(self) -> tuple[Any, Any]:
        model = self._whole_model(AutoModelForSequenceClassification)
        if _entailment_label(model) is None:
            raise InputError(
                f"{self.name!r} is not an NLI model: its labels are {', '.join(model.config.id2label.values())}."
            )
        return self._tokenizer(), model

    def _score(self, pairs: Sequence[Pair]) -> list[float]:
        _, model = self.load()
        return self._logits(pairs).softmax(dim=-1)[:, _entailment_label(model)].tolist()


def _entailment_label(model: Any) -> int | None:
    """Models order their labels differently, so the label is found by its name."""
    return next((index for index, name in model.config.id2label.items() if name.lower().startswith("entail")), None)
