"""Which of the data's own replies the warm start may imitate, so that it learns no invention and no broken reply."""

import logging
from collections import Counter
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..data.conversation import CONVERSATION, NO_REPLY, NO_SOURCE, Conversation, Unreadable, left_out_lines
from ..data.logs.reader import REFERENCES
from ..data.records import Record
from ..evaluation.jobs import Ranks, check_verified, work_through
from ..judges.protocols import Failure, Step, Verifier
from ..judges.replies import SourcedReply, check, unsupported
from ..text.reasoning import split_reasoning

logger = logging.getLogger(__name__)

LOST_SOURCE = "its reply may rest on a source that `max_prompt_length` cut"
_FLAGGED = "the verifier flags its reply"
_BATCH = 32


def flagged_replies_rule(rows: Dataset, given: str | None) -> str:
    """By default, replies are verified if they are from a log with sources."""
    if given not in (None, "keep") and "completion" not in rows.column_names:
        raise InputError("`flagged_replies` needs rows with replies, such as a chat log.")
    if given or not {CONVERSATION, "completion"} <= set(rows.column_names):
        return given or "keep"
    return "drop" if any(_is_logged_reply(row) and Conversation.of(row).sources for row in rows) else "keep"


def _is_logged_reply(row: Record) -> bool:
    """As opposed to one that a person wrote for the row."""
    reply = row.get("completion")
    if not reply or not row.get(CONVERSATION):
        return False
    return reply == Conversation.of(row).reply_text or reply not in map(row.get, REFERENCES)


def with_usable_replies(rows: Dataset, verifier: Verifier | None, args: Any) -> Dataset:
    """`rows` are as the model sees them. Those whose reply must not be learnt are left out, and counted."""
    if "completion" not in rows.column_names:
        return rows
    listed = rows.to_list()
    replies: list[Any] = [_flaw(row, is_verified=verifier is not None) or row["completion"] for row in listed]
    checked = [
        number
        for number, reply in enumerate(replies)
        if verifier
        and reply
        and isinstance(reply, str)
        and (args.flagged_replies or not _is_reference(listed[number]))
    ]
    if verifier and checked:
        for number, reply in zip(checked, _verified([listed[n] for n in checked], verifier, args), strict=True):
            replies[number] = reply
    for number in set(range(len(listed))).difference(checked):
        if listed[number].get("context_cut") and replies[number] and isinstance(replies[number], str):
            replies[number] = Unreadable(LOST_SOURCE)
    skipped = Counter(str(reply) for reply in replies if isinstance(reply, Unreadable))
    kept = {number: reply for number, reply in enumerate(replies) if not isinstance(reply, Unreadable)}
    if not kept:
        cause = "The verifier flags every reply" if skipped.keys() == {_FLAGGED} else "No reply can be used"
        advice = ["See why with `detect`, or pass --flagged_replies keep."] if _FLAGGED in skipped else []
        raise InputError(" ".join([f"{cause}, so there is nothing to train on.", *left_out_lines(skipped), *advice]))
    if args.process_index == 0:
        if trimmed := sum(reply != listed[number]["completion"] for number, reply in kept.items()):
            logger.warning(f"{trimmed:,} of {len(rows):,} replies were trimmed.")
        for line in left_out_lines(skipped):
            logger.warning(line)
    return rows.select(list(kept)).remove_columns("completion").add_column("completion", list(kept.values()))


def _is_reference(row: Record) -> bool:
    return bool(row.get(CONVERSATION)) and not _is_logged_reply(row)


def _flaw(row: Record, is_verified: bool) -> Unreadable | None:
    conversation, reply = Conversation.of(row), row["completion"] or ""
    if conversation.flaw and reply == conversation.reply_text:
        return Unreadable(conversation.flaw)
    if reply:
        return None if split_reasoning(reply)[1] else Unreadable("its reply never ends its reasoning")
    if conversation.ends_in_call:
        return Unreadable(LOST_SOURCE) if row.get("context_cut") else None
    # The method would make a target of the row's gold answer, which no verifier has seen.
    has_gold = row.get("answers") is not None or row.get("answer") or row.get("reference")
    if (is_verified and conversation.sources) or (row.get(CONVERSATION) and not has_gold):
        return Unreadable(NO_REPLY)
    return None


def _verified(rows: list[Record], verifier: Verifier, args: Any) -> list[str | Unreadable]:
    replies = [SourcedReply.to(Conversation.of(row), row["completion"], args.abstention_text) for row in rows]

    def verdicts(numbers: list[int]) -> list[Any]:
        return check(verifier, [replies[number] for number in numbers], args.verifier_threshold)

    def what_is_left(reply: SourcedReply, steps: list[Step] | Failure) -> str | Unreadable:
        if isinstance(steps, Failure):
            return Unreadable("the verifier gave no verdict")
        if not unsupported(steps):
            return reply.completion
        rest = reply.trimmed(steps, unsupported(steps))[0] if args.flagged_replies == "trim" else None
        return rest or Unreadable(_FLAGGED if reply.sources else NO_SOURCE)

    found = work_through(range(len(rows)), verdicts, _BATCH, Ranks(args.use_cpu), None, "Verifying")
    check_verified(found, args.judge_max_failure_share, "replies")
    return list(map(what_is_left, replies, found))
