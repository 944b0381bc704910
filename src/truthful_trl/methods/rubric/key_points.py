"""Each conversation's key points, which are made once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import InputError
from ...data.conversation import CONVERSATION, Conversation
from ...data.layouts import as_evidence
from ...data.records import Record
from ...data.selection import digest
from ...data.transcripts import Transcript, evidence_text
from ...data.wording import context_text
from ...judges.key_points.local import LocalKeyPointJudge
from ...judges.key_points.protocol import Asked, KeyPointJudge
from ...judges.key_points.served import LLMKeyPointJudge
from ...judges.protocols import Failure, ask, describe
from ...judges.server.cache import VerdictCache
from ...judges.server.client import is_served
from ...judges.verifiers.grounding import GroundingVerifier
from .data import as_rubric


def lacks_key_points(rows: Iterable[Record]) -> bool:
    """Whether this is a log in which some conversation has no rubric."""
    return any(CONVERSATION in row and row.get("rubric") is None for row in rows)


def sources_of(row: Record, transcript: Transcript | None = None) -> str:
    """With the row's `evidence`, which only a judge sees, if it has no context."""
    evidence = "" if context_text(row) else as_evidence(row.get("evidence"))
    return "\n\n".join(filter(None, (evidence_text(row, transcript), evidence)))


def asked_in(row: Record) -> Asked:
    conversation = Conversation.of(row)
    return Asked(sources_of(row), conversation.earlier_turns, conversation.question)


def asked_of_groups(rows: Sequence[Record], transcripts: Sequence[Transcript]) -> list[Asked]:
    """A group's rollouts pool what their tools returned. Otherwise one that never searched could rightly decline."""
    before = [asked_in(row) for row in rows]
    results: dict[Asked, set[str]] = defaultdict(set)
    for asked, transcript in zip(before, transcripts, strict=True):
        results[asked].update(transcript.tool_results)
    return [
        replace(asked, sources=sources_of(row, Transcript((), tuple(sorted(results[asked])))))
        for row, asked in zip(rows, before, strict=True)
    ]


def key_point_judge(
    judge: Any, verifier: Any = None, device: Any = None, cache: VerdictCache | None = None
) -> KeyPointJudge:
    """The judge itself if it can find key points, else its server's model, else the local judge."""
    if isinstance(judge, KeyPointJudge):
        return judge
    if hasattr(judge, "find_key_points"):
        raise InputError(f"The judge ({describe(judge)}) has no `read_replies` method.")
    if is_served(judge):
        return LLMKeyPointJudge(judge.client)
    return LocalKeyPointJudge(device, verifier.model if isinstance(verifier, GroundingVerifier) else None, cache)


class KeyPoints:
    """Keeps them, so that every reply to a conversation is held to the same ones. A failure is not kept."""

    def __init__(self, judge: KeyPointJudge) -> None:
        self.judge = judge
        self._known: dict[str, list[Record]] = {}

    def __call__(self, batch: Sequence[Asked]) -> list[list[Record] | Failure]:
        new = self.unknown(batch)
        found = dict(zip(new, ask(self._found, new), strict=True))
        self.keep(found.items())
        return [found[asked] if asked in found else self._known[_key(asked)] for asked in batch]

    def _found(self, batch: Sequence[Asked]) -> list[Any]:
        found = self.judge.find_key_points(batch)
        return [points if isinstance(points, Failure) else as_rubric(points) for points in found]

    def unknown(self, batch: Iterable[Asked]) -> list[Asked]:
        return [asked for asked in dict.fromkeys(batch) if _key(asked) not in self._known]

    def keep(self, found: Iterable[tuple[Asked, list[Record] | Failure]]) -> None:
        self._known |= {_key(asked): points for asked, points in found if not isinstance(points, Failure)}


def _key(asked: Asked) -> str:
    return digest([asked.sources, asked.earlier_turns, asked.question])
