"""The marks that loggers leave where they hide or shorten a text, which the model saw whole."""

import re

from ..conversation import Conversation
from ..left_out import Unreadable
from .parts import ATTACHMENT, REDACTED

_GONE = r"(?:redacted|masked|hidden|omitted|truncated|scrubbed|filtered|removed|not serializable)"
_OF_A_LOGGER = re.compile(r"__REDACTED__|redacted-by-litellm|litellm_truncated")
# A mask within a text, as for a phone number, leaves the rest of it usable.
_IN_BRACKETS = rf"[*_]*[\[<(]+[\w ]{{0,30}}{_GONE}[^\n\]>)*]{{0,80}}[\]>)]+[*_]*"
# Beside other words it must be in capitals, since "**Item removed**" is a reply in Markdown.
_IN_EMPHASIS = rf"[*_]+(?:{_GONE}|(?-i:[A-Z\d_ ]{{0,30}}{_GONE.upper()}[A-Z\d_ ]{{0,30}}))[*_]+"
_IN_PLACE_OF_A_TEXT = re.compile(rf"{_IN_BRACKETS}|{_IN_EMPHASIS}|redacted|\*{{3,}}", re.IGNORECASE)
_CUT_SHORT = re.compile(r"[\[<(][\w. ]{0,30}truncated[\w,.: ]{0,60}[\]>)]\W{0,4}$", re.IGNORECASE)
_ENDING = 120  # characters


def check_is_whole(conversation: Conversation) -> None:
    texts = [message["content"].strip() for message in (*conversation.messages, conversation.reply) if message]
    texts += [source.text.strip() for source in conversation.sources if source.kind == "context"]
    if any("@@@langfuseMedia:" in text for text in texts):
        raise Unreadable(ATTACHMENT)
    if any(map(_OF_A_LOGGER.search, texts)):
        raise Unreadable(REDACTED)
    # Where an earlier turn of the user's is hidden, as by a moderator, the reply still has its sources.
    earlier = {turn.text for turn in conversation.earlier_turns if turn.role == "user"}
    needed = {
        conversation.question,
        conversation.reply_text,
        *(source.text.strip() for source in conversation.sources),
    }
    texts = [text for text in texts if text in needed or text not in earlier]
    # An application may write such marks too, and a model that has yet to reply sees just what is here.
    if conversation.reply and any(_IN_PLACE_OF_A_TEXT.fullmatch(t) or _CUT_SHORT.search(t[-_ENDING:]) for t in texts):
        raise Unreadable(REDACTED)
