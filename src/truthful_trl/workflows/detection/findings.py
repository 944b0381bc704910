"""What a verifier or a detector finds in each reply, in one form."""

from collections.abc import Sequence
from statistics import harmonic_mean
from typing import Any

from ...data.conversation import NO_REPLY, NO_SOURCE
from ...data.records import Record
from ...data.wording import context_text
from ...judges import Claims, Failure, Verifier, verify
from ...judges.detector import SpanDetector
from ...methods.sopo.evaluate import detection_record
from ...text.evidence import EvidenceIndex, terms
from ...text.reasoning import answer_start, split_reasoning
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .logs import UNREADABLE

_EVIDENCE_SENTENCES = 2


def why_unchecked(row: Record, checker: Any) -> str | None:
    if row.get(UNREADABLE):
        return row[UNREADABLE]
    if not (row["response"] if isinstance(checker, SpanDetector) else split_reasoning(row["response"])[1]).strip():
        return NO_REPLY
    has_knowledge = isinstance(checker, SpanDetector) or not getattr(checker, "needs_context", False)
    return None if has_knowledge or context_text(row).strip() else NO_SOURCE


def find(checker: Verifier | SpanDetector, rows: Sequence[Record]) -> list[Record | Failure]:
    """Each reply's `claims` with their support, whatever the threshold. A detector's have a support of 0."""
    if isinstance(checker, SpanDetector):
        results: list[Record | Failure] = []
        for row, found in zip(rows, checker.detect_all(rows), strict=True):
            record = detection_record(found, row["response"])
            claims = [{**span, "support": 0.0} for span in record.pop("spans") or ()]
            is_lost = found.spans is None and not found.completion
            results.append(Failure(str(found.error)) if is_lost else {**record, "claims": claims})
        return results
    starts = [answer_start(row["response"]) or 0 for row in rows]
    sentences = [
        [sentence for sentence in split_sentences(row["response"]) if sentence.start >= start]
        for row, start in zip(rows, starts, strict=True)
    ]
    batch = [
        Claims(context_text(row), tuple(sentence.text for sentence in own), "", row.get("question") or "")
        for row, own in zip(rows, sentences, strict=True)
    ]
    return [
        reply
        if isinstance(reply, Failure)
        else {"claims": [{**vars(s), "support": p} for s, p in zip(own, reply, strict=True) if not isinstance(p, str)]}
        for own, reply in zip(sentences, verify(checker, batch), strict=True)
    ]


def reply_support(finding: Record) -> float:
    """The harmonic mean of the claims' support, which averages their odds against.

    That mean is the evidence that one of the claims is false. The lowest support would not do: each further claim
    is another chance of a false alarm, so long replies would nearly all be flagged.
    """
    supports = [claim["support"] for claim in finding["claims"]]
    if finding.get("unmatched") or 0 in supports:  # a quote that is not in the reply is an objection all the same
        return 0.0
    return harmonic_mean(supports) if supports else 1.0


def record_of(row: Record, finding: Record | Failure | str, threshold: float) -> Record:
    """A line of detections.jsonl. Text in place of a finding is the reason why the row was not checked."""
    record = {name: row[name] for name in ("row", "id", "question", "response") if row.get(name) is not None}
    record |= {"spans": None, "unmatched": [], "malformed": False}
    if isinstance(finding, str):
        return record | {"skipped": finding}
    if isinstance(finding, Failure):
        return record | {"malformed": True, "error": finding.cause, "completion": ""}
    record |= {name: value for name, value in finding.items() if name != "claims"}
    if record["malformed"]:
        return record
    support = reply_support(finding)
    flagged = [claim for claim in finding["claims"] if max(claim["support"], support) < threshold]
    index = EvidenceIndex(as_prose(context_text(row)) if flagged else "")
    return record | {
        "spans": [{name: claim[name] for name in ("start", "end", "text")} for claim in flagged],
        "support": support,
        "flagged_claims": [{**claim, "evidence": _closest(index, claim["text"])} for claim in flagged],
    }


def _closest(index: EvidenceIndex, claim: str) -> str:
    said = set(terms(claim))
    return index.text([n for n in index.ranked(claim, _EVIDENCE_SENTENCES) if said & set(terms(index.sentences[n]))])
