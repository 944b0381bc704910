"""Rubrics as the union of several generators' key points."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from ..data.prompts import context_text
from ..data.rubrics import FORMAT_VERSION
from ..evaluation.judging import judging_batches
from ..judges import Failure, LLMClient
from ..judges.server.request import Request, Written
from ..judges.templates import RUBRIC_INSTRUCTIONS, tagged
from ..text.evidence import word_units
from ..text.normalize import FUNCTION_WORDS, stem
from ..text.stance import spell_out
from .failures import failure_record

Record = Mapping[str, Any]
_KINDS = ("required", "optional")
_LEAST_SHARED = 0.75
_QUALIFIERS = frozenset(
    map(
        stem,
        "not no never without rarely seldom hardly except unless only less least more most few always may".split(),
    )
)


def check_generator(client: LLMClient) -> None:
    client.check(_request({"question": "How long is a week?"}))


def build_rubrics(rows: Sequence[Record], generators: Mapping[str, LLMClient]) -> tuple[list[Record], list[Record]]:
    """The rows with rubrics, and the failures. A row needs every generator, so that no union is silently partial."""
    built: list[Record] = []
    failures: list[Record] = []
    for part in judging_batches(len(rows), 64, "Proposing"):
        with ThreadPoolExecutor(len(generators)) as threads:
            replies = list(threads.map(partial(_propose, rows[part]), generators.values()))
        for number, (row, *own) in enumerate(zip(rows[part], *replies, strict=True), start=part.start + 1):
            proposals = dict(zip(generators, own, strict=True))
            causes = [f"{name}: {reply.cause}" for name, reply in proposals.items() if isinstance(reply, Failure)]
            rubric = [] if causes or row.get("rubric") == [] else merge_points(proposals)
            if rubric or row.get("rubric") == []:  # an empty one marks a question to decline
                built.append({**row, "rubric": rubric, "format_version": FORMAT_VERSION})
            else:
                reason = (
                    "; ".join(causes) or "no generator proposed a point; to have it declined, give it the rubric []"
                )
                failures.append(failure_record(number, row, reason))
    return built, failures


def _propose(rows: Sequence[Record], client: LLMClient) -> list[dict[str, Any] | Failure]:
    return client(list(map(_request, rows)))


def _request(row: Record) -> Request:
    source = context_text(row) or row.get("evidence")
    parts = [
        *([tagged("context", source)] if source else []),
        tagged("question", row["question"]),
        'Reply with JSON alone, as {"required": ["..."], "optional": ["..."]}.',
    ]
    return Request(RUBRIC_INSTRUCTIONS, "\n".join(parts), dict.fromkeys(_KINDS, Written.TEXTS))


def merge_points(proposals: Mapping[str, Record]) -> list[dict[str, Any]]:
    """A point keeps its first wording, and is required if any generator says so."""
    points: list[dict[str, Any]] = []
    for generator, proposal in proposals.items():
        for kind in _KINDS:
            for text in proposal[kind]:
                point = next((point for point in points if _same_point(point["text"], text)), None)
                if point is None:
                    points.append(point := {"text": text, "required": False, "proposed_by": []})
                point["required"] |= kind == "required"
                if generator not in point["proposed_by"]:
                    point["proposed_by"].append(generator)
    return points


def _same_point(first: str, second: str) -> bool:
    """One has all the other's words in their order, and few more. Paris in one and Rome in the other makes two."""
    fewer, more = sorted((_stems(first), _stems(second)), key=len)
    rest = iter(more)
    changes_meaning = any(word in _QUALIFIERS or word[0].isdigit() for word in set(more) - set(fewer))
    return all(word in rest for word in fewer) and len(fewer) >= _LEAST_SHARED * len(more) and not changes_meaning


def _stems(text: str) -> list[str]:
    return [stem(word) for word in word_units(spell_out(text)) if word not in FUNCTION_WORDS or word in _QUALIFIERS]
