"""A reply's opening "Yes" or "No". The network passes either, so it is asked about the question itself."""

import re

from ...text.sentences import split_sentences
from ..grounding.claims import Source, claim_windows
from ..grounding.model import GroundingModel
from ..grounding.network import SUPPORTED, UNSUPPORTED
from .protocol import Answered, Asked

_OPENING = re.compile(r"\W*(?:(?P<yes>yes)|no)(?:\s*[^\w\s-]|\s+-|\s*$)", re.IGNORECASE)


def says_yes(reply: Answered) -> bool | None:
    """`None` if it opens with neither word, as "No one knows" does."""
    opening = _OPENING.match(reply.sentences[0]) if reply.sentences else None
    return bool(opening["yes"]) if opening else None


def chance_of_yes(model: GroundingModel, asked: Asked) -> float:
    """Without its first word, "Do they serve beer?" reads as the claim that a "Yes" makes."""
    sentences = [sentence.text for sentence in split_sentences(asked.question)] or [asked.question]
    question = next((text for text in reversed(sentences) if text.endswith("?")), sentences[-1])
    claim = question.split(maxsplit=1)[-1].rstrip("?.") + "."
    source = Source(model.tokenizer, asked.sources)
    windows = list(claim_windows(source, asked.question, [claim]))
    verdicts = [piece.logits.verdict for window in model.read(windows) for piece in window]
    return min(float((verdict[SUPPORTED] - verdict[UNSUPPORTED]).sigmoid()) for verdict in verdicts)
