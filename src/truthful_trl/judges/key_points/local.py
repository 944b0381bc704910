"""The judge of key points that needs no server. Its points are sentences of the sources, and it reads English."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import astuple
from functools import cache, partial
from typing import Self

import torch

from ...core.progress import when_slow
from ...data.records import Record
from ...text.evidence import EvidenceIndex
from ...text.language import is_foreign
from ...text.structured import as_prose
from ..grounding.model import BASE_MODEL, GroundingModel, Read, manifest
from ..grounding.network import OUTPUTS, Logits
from ..grounding.tokens import Kind
from ..protocols import Failure
from ..server.cache import VerdictCache, request_key
from .protocol import Answered, Asked, Reading, Role
from .windows import reply_windows, share_read, source_windows
from .yes_or_no import chance_of_yes, claim_of_yes, says_yes

_ANSWERS = -2.0  # the logit from which the sources hold an answer, chosen on reply_reward.py's validation split
_SURELY_ANSWERS = -0.5
_LEAST_WEIGHT = 0.3
_MOST_POINTS = 12
_SENTENCES_FOR_A_REQUEST = 3  # of the sources, beside which the network is used to reading a question


class LocalKeyPointJudge:
    """The default verifier's network picks the sentences of the sources that answer, and finds them again in a reply.

    Args:
        device: The default is the current accelerator, else the CPU.
        model: A `GroundingVerifier`'s `model`, so that the two share it.
        cache: Where the key points are kept for other runs.
    """

    description = "local: key points"
    _answers_from = _ANSWERS

    def __init__(
        self,
        device: str | torch.device | None = None,
        model: GroundingModel | None = None,
        cache: VerdictCache | None = None,
    ) -> None:
        self.model = model or GroundingModel(BASE_MODEL, device)
        self.cache = cache

    def check(self) -> None:
        self.model.load()

    def without_benefit_of_doubt(self) -> Self:
        """For conversations that were made to have no answer. In others, a needless refusal is the worse error."""
        doubting = copy(self)
        doubting._answers_from = _SURELY_ANSWERS
        return doubting

    def find_key_points(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        english = list(filter(self.can_read, batch))
        found = {asked: entry["points"] for asked in english if (entry := self._cached(asked))}
        new = [asked for asked in english if asked not in found]
        for asked in when_slow(new, "Finding key points", unit="conversations"):
            found[asked] = self._key_points(asked)
            if self.cache:
                self.cache.put(self._key(asked), {"points": found[asked]})
        foreign = Failure("the conversation is not in English, so it needs `judge_base_url`")
        return [found.get(asked, foreign) for asked in batch]

    def can_read(self, asked: Asked) -> bool:
        """In another language the network finds no answer, which would reward declining everything."""
        return not (is_foreign(asked.question) or is_foreign(asked.sources))

    def _cached(self, asked: Asked) -> Record | None:
        return self.cache.get(self._key(asked)) if self.cache else None

    def _key(self, asked: Asked) -> str:
        settings = self._answers_from, _LEAST_WEIGHT, _MOST_POINTS
        return request_key([self.model.name, manifest()["weights_sha256"], settings, astuple(asked)])

    def _key_points(self, asked: Asked) -> list[Record]:
        """A fact or an opinion counts once however many sources give it, so that the other side counts as much."""
        sentences = list(dict.fromkeys(EvidenceIndex(as_prose(asked.sources)).sentences))
        question, sources, windows = self._read_sources(asked, sentences)
        if not sentences or question.request < 0 or (question.needed + sources.needed.max()) / 2 < self._answers_from:
            return []
        best = sources.needed.argsort(descending=True)[:_MOST_POINTS].sort().values
        texts = [sentences[number] for number in best]
        repeats = sources.repeat[best]
        if windows > 1:  # a repeat shows only beside what it repeats
            repeats = self._read_sources(asked, texts)[1].repeat
        weights = sources.needed[best].sigmoid() * (1 - repeats.sigmoid())
        points = zip(texts, (weights / weights.max()).tolist(), strict=True)
        return [
            {"text": text, "required": True, "weight": round(weight, 2)}
            for text, weight in points
            if weight >= _LEAST_WEIGHT
        ]

    def _read_sources(self, asked: Asked, sentences: list[str]) -> tuple[Logits, Logits, int]:
        """The logits of the question and of the sentences, and the number of windows that they took."""
        windows = list(source_windows(self.model.tokenizer, asked.earlier_turns, asked.question, sentences))
        (read,) = self.model.read([windows])
        return _highest(read, Kind.QUESTION, 1), _highest(read, Kind.SOURCE, len(sentences)), len(windows)

    def read_replies(self, batch: Sequence[Answered]) -> list[Reading]:
        tokenizer = self.model.tokenizer
        windows = [
            list(reply_windows(tokenizer, item.asked.earlier_turns, item.asked.question, item.points, item.sentences))
            for item in batch
        ]
        read = self.model.read(windows)
        is_request = cache(self._is_request)  # a group shares its question
        requests = [bool(reply.points) or is_request(reply.asked) for reply in batch]
        return list(map(self._reading, batch, read, requests, self._opening_supports(batch)))

    def _is_request(self, asked: Asked) -> bool:
        """Read without the reply, since a refusal makes even a thanks look like a request."""
        sentences = EvidenceIndex(as_prose(asked.sources)).sentences[:_SENTENCES_FOR_A_REQUEST]
        question, _, _ = self._read_sources(asked, sentences)
        return bool(question.request >= 0)

    def _opening_supports(self, batch: Sequence[Answered]) -> Iterator[float]:
        chance = cache(partial(chance_of_yes, self.model))  # a group shares its question
        for reply in batch:
            is_yes = says_yes(reply)
            if is_yes is None or not (reply.points and claim_of_yes(reply.asked.question)):
                yield 1.0
            else:
                yield chance(reply.asked) if is_yes else 1 - chance(reply.asked)

    def _reading(self, reply: Answered, read: list[Read], is_request: bool, opening_support: float) -> Reading:
        points = _highest(read, Kind.POINT, len(reply.points))
        said = _highest(read, Kind.REPLY, len(reply.sentences))
        roles = [list(Role)[number] for number in said.role.argmax(dim=1).tolist()]
        is_first = torch.tensor([reply.sentences.index(text) == number for number, text in enumerate(reply.sentences)])
        # Or padding could hide in the middle of a run-on sentence.
        shares_read = torch.tensor([share_read(self.model.tokenizer, text) for text in reply.sentences])
        relevance = said.made.sigmoid() * (1 - said.repeat.sigmoid()) * is_first * shares_read * bool(reply.points)
        covered = points.made.sigmoid().tolist()
        return Reading(covered, roles, relevance.tolist(), is_request, opening_support=opening_support)


def _highest(read: list[Read], kind: Kind, count: int) -> Logits:
    """For each text of this kind, its highest logits in any window."""
    table = torch.full((count, OUTPUTS), -torch.inf)
    for span in read:
        if span.kind is kind:
            table[span.number] = table[span.number].maximum(torch.hstack(span.logits))
    return Logits.of(table)
