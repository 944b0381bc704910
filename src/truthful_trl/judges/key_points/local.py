"""The judge of key points that needs no server. Its points are sentences of the sources, and it reads English."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, ClassVar

import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoModelForSequenceClassification

from ...data.records import Record
from ...generation.models import one_at_a_time
from ...text.evidence import EvidenceIndex
from ...text.language import is_foreign
from ...text.structured import as_prose
from ..local_model import LocalModel
from ..protocols import Failure
from .networks import Encoded, Finder, Matcher, closest_tokens, windows
from .protocol import Answered, Asked, Reading, Role

# These were chosen on the validation split of benchmarks/reply_reward.py.
_PRETRAINED_SHARE = 0.25  # the ranker and the finder make different mistakes
_ANSWERS = -0.3  # the logit that the best sentence must reach
_SOFTNESS = 4.0  # the logits below the best at which a point weighs 1/e
_LEAST_WEIGHT = 0.45
_SAME_POINT = 0.9  # the probability that one text conveys another
_MOST_POINTS = 12
_UNRELATED = 0.3  # the cosine of tokens that have nothing to do with each other


@dataclass(eq=False)
class _TrainedModel(LocalModel):
    """A pinned base model, with the weights that benchmarks/train_reply_judge.py writes."""

    weights: ClassVar[Path]
    auto_class: ClassVar[Any]
    network: ClassVar[Any]

    def untrained(self) -> tuple[Any, Any]:
        tokenizer = self._tokenizer()
        return tokenizer, self.network(tokenizer, self._whole_model(self.auto_class))

    def _load(self) -> tuple[Any, Any]:
        tokenizer, network = self.untrained()
        pretrained = {name: weight for name, weight in network.named_parameters() if not weight.requires_grad}
        network.load_state_dict(pretrained | load_file(self.weights))
        return tokenizer, network


@dataclass(eq=False)
class FinderModel(_TrainedModel):
    name: str = "cross-encoder/ms-marco-MiniLM-L12-v2"
    weights = Path(__file__).with_name("finder.safetensors")
    auto_class, network = AutoModelForSequenceClassification, Finder


@dataclass(eq=False)
class MatcherModel(_TrainedModel):
    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    weights = Path(__file__).with_name("matcher.safetensors")
    auto_class, network = AutoModel, Matcher


class LocalKeyPointJudge:
    """Two small models. One picks the sentences of the sources that answer, and one finds them again in a reply.

    Args:
        device: The default is the current accelerator, else the CPU.
    """

    description = "local: key points"

    def __init__(self, device: str | torch.device | None = None) -> None:
        self.finder, self.matcher = FinderModel(device=device), MatcherModel(device=device)

    def check(self) -> None:
        self.finder.load()
        self.matcher.load()

    @one_at_a_time
    @torch.no_grad()
    def find_key_points(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        found: list[list[Record] | Failure] = []
        for asked in batch:
            if not self.can_read(asked):
                found.append(Failure("the conversation is not in English, so it needs `judge_base_url`"))
            else:
                found.append(self._key_points(self._candidates(asked)) if self._is_request(asked) else [])
        return found

    def can_read(self, asked: Asked) -> bool:
        """In another language the models find no answer, which would reward declining everything."""
        return not (is_foreign(asked.question) or is_foreign(asked.sources))

    def _is_request(self, asked: Asked) -> bool:
        _, matcher = self.matcher.load()
        return bool(matcher.requests(matcher.encode([asked.question])) > 0)

    def _candidates(self, asked: Asked) -> dict[str, float]:
        """Each sentence of the sources, with its logit of being a key point."""
        tokenizer, finder = self.finder.load()
        sentences = EvidenceIndex(as_prose(asked.sources)).sentences
        alone = windows(tokenizer, (), asked.question, sentences)
        after_turns = windows(tokenizer, asked.earlier_turns, asked.question, sentences)
        scores = []
        for window, with_turns in zip(alone, after_turns, strict=True):
            logits = finder(window)
            if asked.earlier_turns:  # which explain a follow-up, and only distract from any other question
                logits = logits.maximum(finder(with_turns))
            scores += (logits + _PRETRAINED_SHARE * finder.pretrained_score(window)).tolist()
        return dict(zip(sentences, scores, strict=True))

    def _key_points(self, candidates: dict[str, float]) -> list[Record]:
        """A fact or an opinion counts once however many sources give it, so that the other side counts as much."""
        best = max(candidates.values(), default=-math.inf)
        if best < _ANSWERS:
            return []
        ranked = sorted(candidates, key=candidates.__getitem__, reverse=True)[: 2 * _MOST_POINTS]
        weights = {text: math.exp((candidates[text] - best) / _SOFTNESS) for text in ranked}
        likely = [text for text in ranked if weights[text] >= _LEAST_WEIGHT]
        _, matcher = self.matcher.load()
        repeats = _repeats(matcher, matcher.encode(likely))
        distinct = [text for text, is_repeat in zip(likely, repeats, strict=True) if not is_repeat][:_MOST_POINTS]
        return [{"text": text, "required": True, "weight": round(weights[text], 2)} for text in distinct]

    @one_at_a_time
    @torch.no_grad()
    def read_replies(self, batch: Sequence[Answered]) -> list[Reading]:
        _, matcher = self.matcher.load()
        readings = []
        for (asked, texts), replies in groupby(batch, key=lambda reply: (reply.asked, reply.points)):
            question, *points = matcher.encode([asked.question, *texts])
            points, is_request = [_beyond(question, point) for point in points], self._is_request(asked)
            readings += [_reading(matcher, points, reply.sentences, is_request) for reply in replies]
        return readings


def _beyond(question: Encoded, point: Encoded) -> Encoded:
    """The words that a point shares with the question weigh little, or repeating the question would make it."""
    weights = point.weights * (1 - 0.9 * _closeness([point], [question]))
    return point._replace(weights=weights / weights.sum())


def _closeness(wanted: list[Encoded], found: list[Encoded]) -> torch.Tensor:
    """For each token of `wanted`, from 0 to 1."""
    return ((closest_tokens(wanted, found).amax(dim=1) - _UNRELATED) / (1 - _UNRELATED)).clamp(0, 1)


def _reading(matcher: Matcher, points: list[Encoded], texts: Sequence[str], is_request: bool) -> Reading:
    sentences = matcher.encode(texts)
    roles = [list(Role)[number] for number in matcher.roles(sentences).argmax(dim=1).tolist()]
    if not points:
        return Reading([], roles, [0.0] * len(sentences), is_request)
    conveys = matcher.matches(points, sentences).sigmoid()
    # A point may be a list, of which each sentence gives one item.
    weights = torch.block_diag(*(point.weights[None] for point in points))
    completeness = weights @ _closeness(points, sentences)
    covered = (conveys.amax(dim=1) * completeness).clamp(0, 1)
    makes = conveys * (2 * completeness[:, None]).clamp(max=1)
    relevance = makes.amax(dim=0).masked_fill(_repeats(matcher, sentences), 0.0)
    return Reading(covered.tolist(), roles, relevance.tolist(), is_request)


def _repeats(matcher: Matcher, texts: list[Encoded]) -> torch.Tensor:
    """Marks each text that an earlier one conveys."""
    return (matcher.matches(texts, texts).sigmoid().tril(diagonal=-1) >= _SAME_POINT).any(dim=1)
