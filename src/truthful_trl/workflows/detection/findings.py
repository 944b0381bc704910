"""What a verifier or a detector finds in each reply, in one form."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...data.conversation import NO_REPLY, NO_SOURCE, asked_in, sources_of
from ...data.records import Record
from ...data.wording import context_text
from ...evaluation.groups import GROUP
from ...judges import Claims, Failure, Verifier, verify
from ...judges.detector import SpanDetector
from ...methods.sopo.evaluate import detection_record
from ...text.evidence import EvidenceIndex, terms
from ...text.reasoning import answer_start, split_reasoning
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .logs import PLACES, UNREADABLE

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
        Claims(context_text(row), tuple(sentence.text for sentence in own), "", asked_in(row))
        for row, own in zip(rows, sentences, strict=True)
    ]
    return [
        reply
        if isinstance(reply, Failure)
        else {"claims": [{**vars(s), "support": p} for s, p in zip(own, reply, strict=True) if not isinstance(p, str)]}
        for own, reply in zip(sentences, verify(checker, batch), strict=True)
    ]


def reply_support(finding: Record) -> float:
    """That of its weakest claim, as in the rewards. A quote that is not in the reply is an objection all the same."""
    return 0.0 if finding.get("unmatched") else min((claim["support"] for claim in finding["claims"]), default=1.0)


def record_of(row: Record, finding: Record | Failure | str, threshold: float) -> Record:
    """A line of detections.jsonl. Text in place of a finding is the reason why the row was not checked."""
    record = {name: row[name] for name in ("row", "turn", "id", "question", "response") if row.get(name) is not None}
    record |= {GROUP: row[GROUP]} if row.get(GROUP) else {}
    record |= {"spans": None, "unmatched": [], "malformed": False}
    if isinstance(finding, str):
        return record | {"skipped": finding}
    if isinstance(finding, Failure):
        return record | {"malformed": True, "error": finding.cause, "completion": ""}
    record |= {name: value for name, value in finding.items() if name != "claims"}
    if record["malformed"]:
        return record
    flagged = [claim for claim in finding["claims"] if claim["support"] < threshold]
    return record | {
        "spans": [{name: claim[name] for name in ("start", "end", "text")} for claim in flagged],
        "support": reply_support(finding),
        "flagged_claims": list(_with_evidence(flagged, row)) if flagged else [],
    }


def placed_sources(row: Record) -> list[tuple[str, str]]:
    """Each source, and the turn or passage that it is."""
    sources = sources_of(row)
    places = row.get(PLACES) or [f"passage {number}" for number in range(1, len(sources) + 1)]
    return list(zip(sources, places, strict=True))


def _with_evidence(claims: list[Record], row: Record) -> Iterator[Record]:
    """The sentences of the sources that come closest to each claim, and the turns or passages that they are from."""
    sentences = [
        (sentence, place)
        for source, place in placed_sources(row)
        for sentence in EvidenceIndex(as_prose(source)).sentences
    ]
    index = EvidenceIndex.of([sentence for sentence, _ in sentences])
    for claim in claims:
        said, ranked = set(terms(claim["text"])), index.ranked(claim["text"], _EVIDENCE_SENTENCES)
        closest = sorted(n for n in ranked if said & set(terms(index.sentences[n])))
        origins = list(dict.fromkeys(sentences[n][1] for n in closest))
        yield {**claim, "evidence": index.text(closest), "evidence_from": origins}
