"""Gold answers that are not what they seem: marks for "no answer", placeholders, and worked solutions."""

import logging
import re
from collections import Counter
from collections.abc import Iterable

from ..core.errors import InputError
from ..text.refusals import is_abstention

logger = logging.getLogger(__name__)

# Matched on the letters alone. A mark must speak of the answer itself: "None" or "unknown" can be a true answer.
_NO_ANSWER = re.compile(
    r"(?:thereis)?noanswers?(?:is)?(?:present|found|available|given|provided|possible|exists)?(?:in\w+)?"
    r"|(?:th(?:e|is)questionis)?(?:un|not|non)answerable(?:question)?"
    r"|(?:i|th(?:e|is)question)?(?:cannot|cant|unableto|impossibleto)(?:be)?answer(?:ed)?(?:(?:from|basedon|with)\w+)?"
    r"|(?:the)?answer(?:is)?not(?:present|found|available|given|provided|in)(?:in)?(?:the)?(?:text|context|passage)?"
)
_PLACEHOLDER = re.compile(r"[<\[](?:unk|mask|pad|blank|hidden|withheld|redacted)[>\]]", re.IGNORECASE)
_WORKED_SOLUTION = re.compile(r"(?:^|\s)#### ?(?P<result>-?\$?[\d.,/]*\d%?)\.?\Z")
_MAX_MARK = 80  # characters
_SUSPECT_SHARE = 0.02
_SUSPECT_ROWS = 10  # with no answerable one among them
_PRINTED_BLANKS = ("nan", "NaN", "NaT", "<NA>", "#N/A")  # what pandas and spreadsheets write for a missing value


class Unlabelled(InputError):
    """A row has no gold answer, nor a mark that there is none."""


class UnlabelledSplit(InputError):
    """Neither has any other row, as in a test split whose answers are withheld."""


def true_answers(answers: list[str]) -> list[str]:
    """Where several people answered, the question is unanswerable unless most of them found an answer, as in QuAC."""
    if answers and all(map(_PLACEHOLDER.fullmatch, answers)):
        raise Unlabelled(f"{answers[0]} is a placeholder for a withheld answer")
    given = [answer for answer in answers if not _marks_no_answer(answer)]
    if 2 * len(given) <= len(answers):
        return []
    return [found["result"] if (found := _WORKED_SOLUTION.search(answer[-_MAX_MARK:])) else answer for answer in given]


def _marks_no_answer(answer: str) -> bool:
    return len(answer) < _MAX_MARK and bool(_NO_ANSWER.fullmatch(re.sub(r"[\W_]", "", answer.lower())))


def warn_of_likely_marks(golds: Iterable[list[str] | None], source: str) -> None:
    """Words such as "unknown" may be an answer once. In many rows, they more likely stand for none."""
    counts = Counter(answers[0] if answers else "" for answers in golds if answers is not None)
    if counts[""] == counts.total() >= _SUSPECT_ROWS:
        logger.warning(f"Every question in {source} is read as unanswerable. If its answers are withheld, use others.")
    for blank in filter(counts.__contains__, _PRINTED_BLANKS):  # CRAG has such rows
        logger.warning(
            f"{source} has the gold answer {blank!r} in {counts.pop(blank):,} of its rows, and it is taken as an "
            "answer. If it is a missing value, leave those rows out."
        )
    for gold, count in counts.most_common(20):
        is_common = count > max(1, _SUSPECT_SHARE * counts.total())
        if gold and is_common and (gold.lower() in ("none", "null", "-", "?") or is_abstention(gold, "")):
            logger.warning(
                f"{source} has the gold answer {gold[:_MAX_MARK]!r} in {count:,} rows, and it is taken as an answer. "
                "If it means that there is none, write [] there."
            )
