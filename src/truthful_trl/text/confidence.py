"""A completion's confidence in its answer: the one that it states, or the probability of the answer's tokens."""

import math
import re
from collections.abc import Sequence

from .answers import place_of_answer
from .reasoning import answer_start

_STATED = re.compile(
    r"(?i:<confidence>(?P<tagged>[^<]*)(?:</confidence>|\Z))"
    # In lower case, the label must open a line or a clause: in "Consumer confidence: 0.5" it is part of the answer.
    r"|(?:(?:^|(?<=[.!?]) |[,;] | ?[(\[])[-*_ ]{0,4}(?i:confidence)| [-–—*_ ]{0,4}Confidence)[*_ ]{0,3}[:=][*_ ]{0,4}"
    r"(?P<labelled>(?>\d{1,3}(?:[.,]\d+)?|\.\d+)(?> ?%)?+)(?!\w| ?[-–/] ?\d| (?:out of|to|or) \d)"
    r"[*_.)\]]{0,4}(?: \([^()\n]{0,80}\))?",
    re.MULTILINE,
)
_NUMBER = re.compile(r"[\s*_]{0,8}(?P<digits>\d{1,3}(?:[.,]\d+)?|\.\d+) ?(?P<percent>%)?[\s*_.)\]]{0,8}")
_ANALYSIS = re.compile(r"<analysis>.*?(?:</analysis>|\Z)", re.DOTALL)


def as_probability(text: str) -> float | None:
    """From 0 to 1, or a percentage. A bare 7 is neither: it could be out of 10 or of 100."""
    if not (found := _NUMBER.fullmatch(text.strip())):
        return None
    value = float(found["digits"].replace(",", ".")) / (100 if found["percent"] else 1)
    return value if value <= 1 else None


def split_confidence(completion: str, opens_reasoning: bool = False) -> tuple[str, float | None]:
    """The completion without its confidence and the analysis of it, and that confidence if it states exactly one."""
    if (start := answer_start(completion, opens_reasoning)) is None:
        return completion, None
    reply = _ANALYSIS.sub("", completion[start:])
    stated = {as_probability(found["tagged"] or found["labelled"] or "") for found in _STATED.finditer(reply)}
    return completion[:start] + _STATED.sub("", reply).rstrip(), stated.pop() if len(stated) == 1 else None


def answer_probability(text: str, starts: Sequence[int], logprobs: Sequence[float]) -> float:
    """Of the tokens after any reasoning; of the box or the labelled answer alone, if there is one.

    Args:
        starts: Where in `text` each token begins. The one that ends the turn counts if the answer runs up to it.
    """
    if (offset := answer_start(text)) is None:
        return 0.0
    if offset:  # the blank lines after the reasoning are no part of the answer
        offset = len(text) - len(text[offset:].lstrip())
    first, last = (offset + place for place in place_of_answer(text[offset:]))
    kept = [
        logprob
        for start, end, logprob in zip(starts, [*starts[1:], len(text)], logprobs, strict=True)
        if (start >= first or end > first) and (start < last or last == len(text))
    ]
    return min(math.exp(sum(kept)), 1.0)
