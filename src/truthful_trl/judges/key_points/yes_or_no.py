"""A reply's opening "Yes" or "No". The network passes either, so it is asked about the question itself."""

import re

from ...text.normalize import AUXILIARY
from ...text.sentences import split_sentences
from ..grounding.claims import Source, claim_windows
from ..grounding.model import GroundingModel
from ..grounding.network import SUPPORTED, UNSUPPORTED
from .protocol import Answered, Asked

_YES = re.compile(r"[\W_]*yes(?![^\W_])", re.IGNORECASE)
# Before a noun or a number, "no" is no answer. So it needs a pause, or a pronoun that starts a clause.
_PAUSE = r"\s*(?:[,!:;—–]|--|$)|\s+-|\.(?!\s*\d)"
_NO = re.compile(rf"[\W_]*no[*_]*(?:{_PAUSE}|\s+(?:I|you|he|she|it|we|they|there|that)\b)", re.IGNORECASE)
_OPENING_VERB = re.compile(rf"^{AUXILIARY}\s+", re.IGNORECASE)


def says_yes(reply: Answered) -> bool | None:
    """`None` if it opens with neither answer, as "No one knows" does."""
    opening = reply.sentences[0] if reply.sentences else ""
    if _YES.match(opening):
        return True
    return False if _NO.match(opening) else None


def claim_of_yes(turn: str) -> str:
    """The turn's first question without its auxiliary, so that "Do they serve beer?" is "they serve beer."."""
    sentences = [sentence.text for sentence in split_sentences(turn.partition("?")[0])]
    question = sentences[-1].strip("*_ .!") if sentences else ""
    return f"{_OPENING_VERB.sub('', question)}." if question else ""


def chance_of_yes(model: GroundingModel, asked: Asked) -> float:
    claim = claim_of_yes(asked.question)
    source = Source(model.tokenizer, asked.sources)
    windows = list(claim_windows(source, asked.question, [claim]))
    (pieces,) = model.read([windows])
    verdicts = [piece.logits.verdict for piece in pieces]
    return min(float((verdict[SUPPORTED] - verdict[UNSUPPORTED]).sigmoid()) for verdict in verdicts)
