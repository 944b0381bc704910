"""What a verifier or a detector finds in each reply, in one form."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from ...data.conversation import NO_REPLY, NO_SOURCE, ONLY_A_CALL, Conversation, Source
from ...data.records import Record
from ...data.transcripts import is_call
from ...evaluation.groups import GROUP
from ...judges import Failure, Verifier
from ...judges.detector import SpanDetector
from ...judges.protocols import NOT_ENGLISH, can_read
from ...judges.replies import SourcedReply, check
from ...methods.sopo.evaluate import detection_record
from ...text.evidence import EvidenceIndex, terms
from ...text.reasoning import split_reasoning
from ...text.structured import as_prose
from .logs import LoggedReply

_EVIDENCE_SENTENCES = 2


def why_unchecked(reply: LoggedReply, checker: Any) -> str | None:
    if reply.unreadable:
        return reply.unreadable
    text = reply.row["response"]
    is_detector = isinstance(checker, SpanDetector)
    if not (text if is_detector else split_reasoning(text)[1]).strip():
        return NO_REPLY
    if is_call(text, reply.conversation):
        return ONLY_A_CALL
    has_knowledge = is_detector or not getattr(checker, "needs_context", False)
    if not (has_knowledge or reply.conversation.sources):
        return NO_SOURCE
    said = SourcedReply.to(reply.conversation, text)
    return None if can_read(checker, said.sources, said.text) else NOT_ENGLISH


def find(checker: Verifier | SpanDetector, replies: Sequence[LoggedReply]) -> list[Record | Failure]:
    """Each reply's `claims` with their support, whatever the threshold. A detector's have a support of 0."""
    if isinstance(checker, SpanDetector):
        rows = [reply.row | {"context": reply.conversation.evidence} for reply in replies]
        results: list[Record | Failure] = []
        for row, found in zip(rows, checker.detect_all(rows), strict=True):
            record = detection_record(found, row["response"])
            claims = [{**span, "support": 0.0} for span in record.pop("spans") or ()]
            is_lost = found.spans is None and not found.completion
            results.append(Failure(str(found.error)) if is_lost else {**record, "claims": claims})
        return results
    return [
        steps
        if isinstance(steps, Failure)
        else {"claims": [{**vars(s.sentence), "support": s.support} for s in steps if s.support is not None]}
        for steps in check(checker, [SourcedReply.to(reply.conversation, reply.row["response"]) for reply in replies])
    ]


def reply_support(finding: Record) -> float:
    """That of its weakest claim, as in the rewards. A quote that is not in the reply is an objection all the same."""
    return 0.0 if finding.get("unmatched") else min((claim["support"] for claim in finding["claims"]), default=1.0)


def record_of(reply: LoggedReply, finding: Record | Failure | str, threshold: float) -> Record:
    """A line of detections.jsonl. Text in place of a finding is the reason why the row was not checked."""
    row = reply.row
    record = {name: row[name] for name in ("row", "turn", "id", "question", "response") if row.get(name) is not None}
    if row.get(GROUP):
        record[GROUP] = row[GROUP]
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
        "claim_supports": [{name: claim[name] for name in ("start", "end", "support")} for claim in finding["claims"]],
        "flagged_claims": list(_with_evidence(flagged, reply.conversation)) if flagged else [],
    }


@lru_cache(maxsize=4096)  # a chat's replies share their sources
def _sentences_of(source: Source) -> list[tuple[str, str]]:
    return [(sentence, source.place) for sentence in EvidenceIndex(as_prose(source.text)).sentences]


def _with_evidence(claims: list[Record], conversation: Conversation) -> Iterator[Record]:
    """The sentences of the sources that come closest to each claim, and the turns or passages that they are from."""
    sentences = [placed for source in conversation.sources for placed in _sentences_of(source)]
    index = EvidenceIndex.of([sentence for sentence, _ in sentences])
    for claim in claims:
        said = set(terms(claim["text"]))
        ranked = index.ranked(claim["text"], _EVIDENCE_SENTENCES)
        closest = sorted(n for n in ranked if said & set(terms(index.sentences[n])))
        origins = list(dict.fromkeys(sentences[n][1] for n in closest))
        yield {**claim, "evidence": index.text(closest), "evidence_from": origins}
