"""Which of the data's own replies the warm start may imitate, so that it learns no invention and no broken reply."""

import logging
from typing import Any

from datasets import Dataset

from ..core.errors import InputError
from ..data.conversation import CONVERSATION, LOST_SOURCE, NO_REPLY, NO_SOURCE, Conversation
from ..data.left_out import Unreadable, usable
from ..data.logs.reader import REFERENCES
from ..data.records import Record
from ..evaluation.jobs import Ranks, check_verified, work_through
from ..judges.protocols import NOT_ENGLISH, Failure, Step, Verifier
from ..judges.replies import SourcedReply, check, unsupported
from ..judges.settings import VerifierSettings
from ..text.reasoning import split_reasoning

logger = logging.getLogger(__name__)

_BATCH = 32


class ReplyVerifierSettings(VerifierSettings):
    @property
    def verifier_name(self) -> str | None:
        """An LLM judge also checks grounding, unless another verifier is named."""
        return self.verifier or ("llm" if self.uses_llm_judge else None)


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
    verdicts = {} if verifier is None else _verdicts(listed, verifier, args)

    def usable_reply(number: int) -> str | None:
        row = listed[number]
        if flaw := _flaw(row, is_verified=verifier is not None):
            raise Unreadable(flaw)
        if number in verdicts:
            return _what_passes(*verdicts[number], trims=args.flagged_replies == "trim")
        if row.get("context_cut") and (row["completion"] or Conversation.of(row).ends_in_call):
            raise Unreadable(LOST_SOURCE)
        return row["completion"]

    advice = " To see what is flagged, use `detect`. To train on it, pass --flagged_replies keep." if verdicts else ""
    kept = usable(range(len(listed)), usable_reply, f"No reply is left to train on.{advice}")
    if trimmed := sum(reply != listed[number]["completion"] for number, reply in kept.items()):
        logger.warning(f"{trimmed:,} of {len(rows):,} replies were trimmed.")
    return rows.select(list(kept)).remove_columns("completion").add_column("completion", list(kept.values()))


def _flaw(row: Record, is_verified: bool) -> str | None:
    conversation = Conversation.of(row)
    reply = row["completion"] or ""
    if conversation.flaw and reply == conversation.reply_text:
        return conversation.flaw
    if reply:
        return None if split_reasoning(reply)[1] else "its reply never ends its reasoning"
    if conversation.ends_in_call:
        return None
    # The method would make a target of the row's gold answer, which no verifier has seen.
    has_gold = row.get("answers") is not None or row.get("answer") or row.get("reference")
    return NO_REPLY if (is_verified and conversation.sources) or (row.get(CONVERSATION) and not has_gold) else None


def _verdicts(rows: list[Record], verifier: Verifier, args: Any) -> dict[int, tuple[SourcedReply, Any]]:
    """By the row's number. A person's reference is verified only where `flagged_replies` is given."""
    replies = {
        number: SourcedReply.to(Conversation.of(row), row["completion"], args.abstention_text)
        for number, row in enumerate(rows)
        if row["completion"]
        and not _flaw(row, is_verified=True)
        and (args.flagged_replies or not row.get(CONVERSATION) or _is_logged_reply(row))
    }
    listed = list(replies.values())

    def checked(places: list[int]) -> list[Any]:
        return check(verifier, [listed[place] for place in places], args.verifier_threshold)

    found = work_through(range(len(listed)), checked, _BATCH, Ranks(args.use_cpu), None, "Verifying")
    readable = [steps for steps in found if steps != Failure(NOT_ENGLISH)]  # the others are left out, and counted
    check_verified(readable, args.judge_max_failure_share, "replies")
    return dict(zip(replies, zip(listed, found, strict=True), strict=True))


def _what_passes(reply: SourcedReply, steps: list[Step] | Failure, trims: bool) -> str:
    if isinstance(steps, Failure):
        raise Unreadable(f"the verifier gave no verdict, since {steps.cause}")
    if not (flagged := unsupported(steps)):
        return reply.completion
    has_reasoning = bool(split_reasoning(reply.completion)[0])  # which led to the invention, and cannot be trimmed
    if trims and not has_reasoning and (rest := reply.trimmed(steps, flagged)[0]):
        return rest
    raise Unreadable("the verifier flags its reply" if reply.sources else NO_SOURCE)
