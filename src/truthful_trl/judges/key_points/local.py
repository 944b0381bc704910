"""The judge of key points that needs no server. Its points are sentences of the sources, and it reads English."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from itertools import islice

import torch

from ...data.records import Record
from ...text.evidence import EvidenceIndex
from ...text.language import is_foreign
from ...text.structured import as_prose
from ..grounding.model import BASE_MODEL, GroundingModel, Read, manifest
from ..grounding.network import OUTPUTS, Logits
from ..grounding.tokens import Kind, Window
from ..protocols import Failure
from ..server.cache import VerdictCache, request_key
from .protocol import Answered, Asked, Reading, Role
from .windows import reply_windows, source_windows

# These were chosen on the validation split of benchmarks/reply_reward.py.
_ANSWERS = 0.0  # the logit from which the sources hold an answer
_LEAST_WEIGHT = 0.3
_MOST_POINTS = 12


class LocalKeyPointJudge:
    """The default verifier's network picks the sentences of the sources that answer, and finds them again in a reply.

    Args:
        device: The default is the current accelerator, else the CPU.
        model: A `GroundingVerifier`'s `model`, so that the two share it.
        cache: Where the key points are kept for other runs.
    """

    description = "local: key points"

    def __init__(
        self,
        device: str | torch.device | None = None,
        model: GroundingModel | None = None,
        cache: VerdictCache | None = None,
    ) -> None:
        self.model, self.cache = model or GroundingModel(BASE_MODEL, device), cache

    def check(self) -> None:
        self.model.load()

    def find_key_points(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        english = list(filter(self.can_read, batch))
        found = {asked: entry["points"] for asked in english if (entry := self._cached(asked))}
        new = [asked for asked in english if asked not in found]
        sentences = [EvidenceIndex(as_prose(asked.sources)).sentences for asked in new]
        read = self._read(
            source_windows(self.model.tokenizer, asked.earlier_turns, asked.question, own)
            for asked, own in zip(new, sentences, strict=True)
        )
        for asked, points in zip(new, map(_key_points, sentences, read), strict=True):
            found[asked] = points
            if self.cache:
                self.cache.put(self._key(asked), {"points": points})
        foreign = Failure("the conversation is not in English, so it needs `judge_base_url`")
        return [found.get(asked, foreign) for asked in batch]

    def can_read(self, asked: Asked) -> bool:
        """In another language the network finds no answer, which would reward declining everything."""
        return not (is_foreign(asked.question) or is_foreign(asked.sources))

    def _cached(self, asked: Asked) -> Record | None:
        return self.cache.get(self._key(asked)) if self.cache else None

    def _key(self, asked: Asked) -> str:
        settings = _ANSWERS, _LEAST_WEIGHT, _MOST_POINTS
        return request_key([self.model.name, manifest()["weights_sha256"], settings, astuple(asked)])

    def read_replies(self, batch: Sequence[Answered]) -> list[Reading]:
        read = self._read(
            reply_windows(self.model.tokenizer, own.asked.earlier_turns, own.asked.question, own.points, own.sentences)
            for own in batch
        )
        return list(map(_reading, batch, read))

    def _read(self, batch: Iterable[Iterable[Window]]) -> list[list[Read]]:
        """What was found in all the windows of each item."""
        windows = list(map(list, batch))
        found = iter(self.model.read([window for own in windows for window in own]))
        return [[span for window in islice(found, len(own)) for span in window] for own in windows]


def _highest(read: list[Read], kind: Kind, count: int) -> Logits:
    """For each text of this kind, its highest logits in any window."""
    table = torch.full((count, OUTPUTS), -torch.inf)
    for span in read:
        if span.kind is kind:
            table[span.number] = table[span.number].maximum(torch.hstack(span.logits))
    return Logits.of(table)


def _key_points(sentences: list[str], read: list[Read]) -> list[Record]:
    """A fact or an opinion counts once however many sources give it, so that the other side counts as much."""
    question, sources = _highest(read, Kind.QUESTION, 1), _highest(read, Kind.SOURCE, len(sentences))
    if not sentences or question.request < 0 or (question.needed + sources.needed.max()) / 2 < _ANSWERS:
        return []
    weights = sources.needed.sigmoid() * (1 - sources.repeat.sigmoid())
    weights /= weights.max()
    best = weights.argsort(descending=True)[:_MOST_POINTS].sort().values.tolist()
    points = {sentences[number]: weights[number].item() for number in best if weights[number] >= _LEAST_WEIGHT}
    return [{"text": text, "required": True, "weight": round(weight, 2)} for text, weight in points.items()]


def _reading(reply: Answered, read: list[Read]) -> Reading:
    points, said = _highest(read, Kind.POINT, len(reply.points)), _highest(read, Kind.REPLY, len(reply.sentences))
    roles = [list(Role)[number] for number in said.role.argmax(dim=1).tolist()]
    is_first = torch.tensor([reply.sentences.index(text) == number for number, text in enumerate(reply.sentences)])
    relevance = said.made.sigmoid() * (1 - said.repeat.sigmoid()) * is_first * bool(reply.points)
    is_request = bool(_highest(read, Kind.QUESTION, 1).request >= 0)
    return Reading(points.made.sigmoid().tolist(), roles, relevance.tolist(), is_request)
