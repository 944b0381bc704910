"""The default verifier, which turns the local network's logits into a verdict on each sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import torch

from ...generation.models import one_at_a_time
from ...migrations import restore
from ...text.sentences import split_sentences
from ..grounding.claims import Source, claim_windows
from ..grounding.model import BASE_MODEL, GroundingModel, manifest
from ..grounding.network import REFUSAL, SMALL_TALK, SUPPORTED, UNSUPPORTED
from ..grounding.tokens import Window
from ..protocols import KNOWN_CLAIMS, KNOWN_EVIDENCE, NO_FACT, Claims, Failure, Support, check_known_claims

BASE_HEAD = "c99903237da5a13a"  # tells a copy of the model that these weights fit
_KEPT_REPLIES = 2048
_LONG_REPLY = 50  # sentences; callers show their own progress over shorter ones
_EVEN = 0.5

Reading = list[list[float]]  # for each piece of a sentence, the probabilities of the four verdicts


class _Reply(NamedTuple):
    context: str
    question: str
    sentences: tuple[str, ...]
    is_reasoning: bool


class GroundingVerifier:
    """Reads the sources, the question and the reply, and finds each sentence supported, unsupported or no claim.

    A sentence is read after those before it, so a heading or an earlier name counts.

    Args:
        model: A folder with a copy of the base model.
        device: The default is the current accelerator, else the CPU.
        may_round: Compute in 8-bit integers on an x86 processor, which is faster and less exact.
    """

    needs_context = True
    allows_for_length = True
    reads_earlier_sentences = True
    reads_only_english = True

    def __init__(
        self, model: str | None = None, device: str | torch.device | None = None, may_round: bool = True
    ) -> None:
        self.model = GroundingModel(model or BASE_MODEL, device, may_round=may_round)
        self.description = f"{type(self).__name__}: {self.model.name}"
        self._read: dict[_Reply, list[Reading]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_read": {}}

    __setstate__ = restore

    @cached_property
    def reasoning_model(self) -> GroundingModel:
        return replace(self.model, reads_reasoning=True)

    @property
    def agreement(self) -> Mapping[str, object]:
        """With people, over whole replies, at a threshold of 0.5."""
        return manifest()["agreement"]

    def check(self) -> None:
        (readings,) = self._readings([Claims(KNOWN_EVIDENCE, tuple(KNOWN_CLAIMS))])
        check_known_claims(self, list(map(_support, readings)))

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        return [
            [_support(reading, bool(claims.context.strip())) for reading in readings]
            for claims, readings in zip(batch, self._readings(batch), strict=True)
        ]

    def declines(self, batch: Sequence[Claims]) -> list[bool]:
        """Whether each reply refuses before it claims anything. One supported sentence may follow, to explain."""
        return list(map(_declines, self._readings(batch)))

    @one_at_a_time
    def _readings(self, batch: Sequence[Claims]) -> list[list[Reading]]:
        if len(self._read) > _KEPT_REPLIES:
            self._read.clear()
        asked = [_in_reply(claims) for claims in batch]
        new = sorted({reply for reply, _ in asked if reply not in self._read})
        self._read |= self._read_with(self.model, [reply for reply in new if not reply.is_reasoning])
        self._read |= self._read_with(self.reasoning_model, [reply for reply in new if reply.is_reasoning])
        return [[self._read[reply][number] for number in numbers] for reply, numbers in asked]

    def _read_with(self, model: GroundingModel, replies: list[_Reply]) -> dict[_Reply, list[Reading]]:
        if not replies:  # or replies would load the model for reasoning too
            return {}
        found: dict[_Reply, list[Reading]] = {reply: [[] for _ in reply.sentences] for reply in replies}
        is_long = any(len(reply.sentences) > _LONG_REPLY for reply in replies)
        read = model.read(list(self._windows(replies)), shows_progress=is_long)
        for reply, claims in zip(replies, read, strict=True):
            for claim in claims:
                found[reply][claim.number].append(claim.logits.verdict.softmax(dim=0).tolist())
        return found

    def _windows(self, replies: Sequence[_Reply]) -> Iterator[list[Window]]:
        for context, group in groupby(replies, key=lambda reply: reply.context):
            source = Source(self.model.tokenizer, context)
            for reply in group:
                yield list(claim_windows(source, reply.question, reply.sentences))


def _in_reply(claims: Claims) -> tuple[_Reply, list[int]]:
    """The reply's sentences up to the last that is asked about, and the places of those that are."""
    backwards: list[str] = []
    asked = []
    end = None
    for sentence in reversed(claims.sentences):
        if (start := claims.response.rfind(sentence, 0, end)) >= 0:
            between = claims.response[start + len(sentence) : end or 0]
            backwards += [other.text for other in reversed(split_sentences(between))]
            end = start
        asked.append(len(backwards))
        backwards.append(sentence)
    backwards += [other.text for other in reversed(split_sentences(claims.response[: end or 0]))]
    reply = _Reply(claims.context, claims.question, tuple(reversed(backwards)), claims.is_reasoning)
    return reply, [len(backwards) - 1 - place for place in reversed(asked)]


def _is_no_claim(piece: list[float]) -> bool:
    return piece[UNSUPPORTED] <= _EVEN and piece[SMALL_TALK] + piece[REFUSAL] > piece[SUPPORTED]


def _support(reading: Reading, has_source: bool = True) -> Support:
    """A run-on sentence is as good as its weakest piece. It is never small talk, or noise could hide a claim."""
    if len(reading) > 1:
        return min(piece[SUPPORTED] / (piece[SUPPORTED] + piece[UNSUPPORTED]) for piece in reading) * has_source
    if not reading or _is_no_claim(reading[0]):
        return NO_FACT
    return (1 - reading[0][UNSUPPORTED]) * has_source


def _declines(readings: list[Reading]) -> bool:
    supports = list(map(_support, readings))
    claims = [number for number, support in enumerate(supports) if not isinstance(support, str)]
    opening = (piece for reading in readings[: min(claims, default=None)] for piece in reading)
    is_explained = len(claims) <= 1 and all(float(supports[number]) >= _EVEN for number in claims)
    return is_explained and any(piece[REFUSAL] > piece[SMALL_TALK] for piece in opening)
