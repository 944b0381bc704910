"""The default verifier: an NLI model's verdict on each claim, weighed with checks of its words, numbers and names."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from scipy.special import expit, logit

from ...generation.models import pick_device
from ...text.evidence import EvidenceIndex
from ...text.sentences import split_sentences
from ...text.statements import statement_of
from ...text.structured import as_prose
from ..local_model import Inference, NLIModel, Pair
from ..protocols import NO_FACT, Claims, Failure, Support
from . import small_talk
from .deberta import DebertaNLI, fastest_dtype
from .local import LocalVerifier
from .signals import Source, word_signals

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
WEIGHTS = Path(__file__).with_name("combination.json")
_EVIDENCE_WORDS = 120
_SURE = 0.7
_PRONOUN = re.compile(r"(?:He|She)(?= \w)")
_NAME = re.compile(r"\b[A-Z][\w'’-]*(?: [A-Z][\w'’-]*)*")

Signals = dict[str, float]


class CombinedVerifier(LocalVerifier):
    """A logistic regression, fitted to people's labels by benchmarks/train_verifier.py.

    Args:
        model: A folder with a copy of the NLI model that it was fitted for.
        device: The default is the current accelerator, else the CPU.
        may_round: Compute in bf16 on a CPU that has instructions for it, which is faster. A probability then
            varies by about 0.01 with the rest of its batch, so a run with such rewards would not resume exactly.
    """

    model: NLIModel

    def __init__(
        self, model: str | None = None, device: str | torch.device | None = None, may_round: bool = False
    ) -> None:
        place = torch.device(device or pick_device())
        # On a CPU, the attention scores of a larger batch are slow to allocate.
        batch_size = 8 if place.type == "cpu" else 32
        dtype = fastest_dtype(place) if may_round else torch.float32
        super().__init__(DebertaNLI(model or MODEL, device, batch_size, dtype))
        self.small_talk = small_talk.SmallTalk(small_talk.MODEL, device)

    @property
    def agreement(self) -> Mapping[str, object]:
        """With people, over whole replies, at a threshold of 0.5."""
        return _fitted()["agreement"]

    def check(self) -> None:
        self.small_talk.load()
        super().check()

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        self.check()
        return [list(map(combined, sentences)) for sentences in self.signals(batch)]

    def _support(self, pair: Pair, score: Inference) -> float:
        return score.entailment

    def signals(self, batch: Sequence[Claims]) -> list[list[list[Signals | None]]]:
        """For each piece of each sentence. No pieces means no fact, and `None` is a piece that nothing can support."""
        indexes = {context: EvidenceIndex(as_prose(context)) for context in {claims.context for claims in batch}}
        sources = {key: Source(indexes[key[0]], key[1]) for key in {(c.context, c.question) for c in batch}}
        talk = self.small_talk.among(_statement(text) for claims in batch for text in claims.sentences)
        plans = [(source := sources[c.context, c.question], list(self._pairs(c, source, talk))) for c in batch]
        asked = [(source, pair) for source, plan in plans for pairs in plan for pair in pairs if pair[0]]
        scores = self.model(pair for _, pair in asked)
        # The other sentences can distract the model, so a claim that it doubts is read beside the closest alone.
        narrow = {
            pair: (source.index.text(source.index.ranked(pair[1], 1)), pair[1])
            for source, pair in asked
            if scores[pair].entailment < _SURE
        }
        scores |= self.model(narrow.values())

        def of(pair: Pair, source: Source) -> Signals:
            wide, close = scores[pair], scores[narrow.get(pair, pair)]
            return {
                "entailment": _log_odds(wide.entailment),
                "contradiction": _log_odds(wide.contradiction),
                "best_entailment": _log_odds(max(wide.entailment, close.entailment)),
                "least_contradiction": _log_odds(min(wide.contradiction, close.contradiction)),
                **word_signals(pair[1], pair[0], source),
            }

        return [
            [[of(pair, source) if pair[0] else None for pair in pairs] for pairs in plan] for source, plan in plans
        ]

    def _pairs(self, claims: Claims, source: Source, talk: set[str]) -> Iterator[list[Pair]]:
        whole = [sentence.text for sentence in split_sentences(claims.response)] or claims.sentences
        earlier = dict(zip(whole[1:], map(_statement, whole), strict=False))
        for sentence in claims.sentences:
            before, claim = earlier.get(sentence, ""), _statement(sentence)
            if not small_talk.presupposes(sentence, source.terms):
                claim = small_talk.claim_in(claim, talk, source.words)
            pieces = self._pieces(source.index, sentence, claims.question, _with_antecedent(claim, before))
            yield [
                (source.index.text(source.index.covering(piece, _EVIDENCE_WORDS, before)) if piece else "", piece)
                for piece in pieces
            ]


def _statement(sentence: str) -> str:
    return statement_of(sentence.encode(errors="replace").decode())


def _with_antecedent(claim: str, before: str) -> str:
    """A leading "he" or "she" becomes the subject of the sentence before, if that is a full name and its only name."""
    subject, *others = _NAME.findall(before) or [""]
    is_clear = " " in subject and before.startswith(f"{subject} ") and not subject.endswith(("'s", "’s"))
    if not (is_clear and not others and (pronoun := _PRONOUN.match(claim))):
        return claim
    return subject + claim[pronoun.end() :]


def _log_odds(probability: float) -> float:
    return float(logit(min(max(probability, 1e-4), 1 - 1e-4)))


@cache
def _fitted() -> Mapping[str, Any]:
    return json.loads(WEIGHTS.read_text())


def combined(pieces: Iterable[Signals | None], weights: Mapping[str, float] | None = None) -> Support:
    """A sentence is as good as its weakest piece."""
    weights = weights or _fitted()["weights"]
    odds = [
        -math.inf if signals is None else weights["bias"] + sum(weights.get(n, 0.0) * x for n, x in signals.items())
        for signals in pieces
    ]
    return float(expit(min(odds))) if odds else NO_FACT
