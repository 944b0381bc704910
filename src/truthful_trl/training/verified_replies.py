"""Logged replies without what a verifier flags, so that the warm start does not learn their inventions."""

from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..data.conversation import asked_in
from ..data.transcripts import evidence_text
from ..evaluation.jobs import Ranks, check_verified, work_through
from ..judges.protocols import Claims, Failure, Label, Step, Verifier, says_something, verify
from ..text.reasoning import answer_start
from ..text.sentences import split_sentences, with_idle_lead_ins, without

_BATCH = 32


def with_verified_replies(rows: Dataset, verifier: Verifier, args: Any) -> Dataset:
    """A row is left out if its `completion` is flagged or, when trimming, if no supported sentence is left of it."""
    if "completion" not in rows.column_names:
        raise InputError("`flagged_replies` needs rows with replies, such as a chat log.")

    def kept(numbers: list[int]) -> list[Any]:
        part = [rows[number] for number in numbers]
        replies = [row["completion"] or "" for row in part]
        sentences = [[s for s in split_sentences(text) if s.start >= (answer_start(text) or 0)] for text in replies]
        batch = [
            Claims(evidence_text(row), tuple(sentence.text for sentence in own), "", asked_in(row))
            for row, own in zip(part, sentences, strict=True)
        ]
        found = verify(verifier, batch)
        return [
            supports
            if isinstance(supports, Failure)
            else _kept(
                reply, [Step.of(*pair, args.verifier_threshold) for pair in zip(own, supports, strict=True)], args
            )
            for reply, own, supports in zip(replies, sentences, found, strict=True)
        ]

    replies = work_through(range(len(rows)), kept, _BATCH, Ranks(args.use_cpu), None, "Verifying")
    check_verified(replies, args.judge_max_failure_share, "replies")
    left = {number: reply for number, reply in enumerate(replies) if isinstance(reply, str)}
    if not left:
        raise InputError("The verifier flags every reply, so there is nothing to train on. See why with `detect`.")
    if args.process_index == 0:
        trimmed = sum(reply != (rows[number]["completion"] or "") for number, reply in left.items())
        flagged, failed = replies.count(None), sum(isinstance(reply, Failure) for reply in replies)
        unjudged = f", and {failed} with no verdict" if failed else ""
        print(f"Of {len(rows)} replies, {trimmed} were trimmed. Left out: {flagged} flagged{unjudged}.")
    return rows.select(list(left)).remove_columns("completion").add_column("completion", list(left.values()))


def _kept(reply: str, steps: list[Step], args: Any) -> str | None:
    if not (flagged := [step.sentence for step in steps if step.label is Label.UNSUPPORTED]):
        return reply
    gone = with_idle_lead_ins([step.sentence for step in steps], flagged)
    return without(reply, gone) if args.flagged_replies == "trim" and says_something(steps, gone) else None
