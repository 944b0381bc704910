"""Gold answers that are not what they seem: marks for "no answer", placeholders, and worked solutions."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..core.errors import InputError
from ..text.refusals import is_abstention, spell_out
from .left_out import Unreadable

logger = logging.getLogger(__name__)

# Matched on the letters alone. A mark must speak of the answer itself: "None" or "unknown" can be a true answer.
_NO_ANSWER = re.compile(
    r"(?:thereis)?noanswers?(?:is)?(?:present|found|available|given|provided|possible|exists)?(?:in\w+)?"
    r"|(?:th(?:e|is)questionis)?(?:un|not|non)answerable(?:question)?"
    r"|(?:i|th(?:e|is)question)?(?:cannot|cant|unableto|impossibleto)(?:be)?answer(?:ed)?(?:(?:from|basedon|with)\w+)?"
    r"|(?:the)?answer(?:is)?not(?:present|found|available|given|provided|in)(?:in)?(?:the)?(?:text|context|passage)?"
)
# "Not allowed" has the words of a refusal too, so one must also speak of who answers, or of what they were shown.
_OF_THE_ANSWERER = re.compile(
    r"\b(?:i|know|idea|sure|sorry|(?:enough|insufficient|sufficient|no) information(?! (?:is )?(?:needed|required))"
    r"|(?:the|this|given|provided) (?:context|passage|text|document|article|source)s?)\b"
)
_PLACEHOLDER = re.compile(r"[<\[](?:unk|mask|pad|blank|hidden|withheld|redacted)[>\]]", re.IGNORECASE)
_WORKED_SOLUTION = re.compile(r"(?:^|\s)#### ?(?P<result>-?\$?[\d.,/]*\d%?)\.?\Z")
_MAX_MARK = 80  # characters
_MAX_REFUSAL = 200  # characters
_SUSPECT_SHARE = 0.02
_SUSPECT_ROWS = 10  # with no answerable one among them
_PRINTED_BLANKS = ("nan", "NaN", "NaT", "<NA>", "#N/A")  # what pandas and spreadsheets write for a missing value
BLANK_GOLD = "the gold answer is a printed blank, such as `nan`"


class Unlabelled(InputError):
    """A row has no gold answer, nor a mark that there is none."""


class UnlabelledSplit(InputError):
    """No row has a gold answer, as in a test split whose answers are withheld."""


def true_answers(answers: list[str]) -> list[str]:
    """Where several people answered, the question is unanswerable unless most of them found an answer, as in QuAC."""
    if answers and all(map(_PLACEHOLDER.fullmatch, answers)):
        raise Unlabelled(f"{answers[0]} is a placeholder for a withheld answer")
    given = [answer for answer in answers if not _marks_no_answer(answer)]
    if 2 * len(given) <= len(answers):
        return []
    return [found["result"] if (found := _WORKED_SOLUTION.search(answer[-_MAX_MARK:])) else answer for answer in given]


def _marks_no_answer(answer: str) -> bool:
    is_mark = len(answer) < _MAX_MARK and _NO_ANSWER.fullmatch(re.sub(r"[\W_]", "", answer.lower()))
    return bool(is_mark) or _is_refusal(answer)


def _is_refusal(answer: str) -> bool:
    """With a capital for each word, it is a title, such as the song "I Don't Know"."""
    is_title = not answer.isupper() and all(word[0].isupper() for word in answer.split())
    if is_title or len(answer) > _MAX_REFUSAL or not _OF_THE_ANSWERER.search(spell_out(answer)):
        return False
    return is_abstention(answer, "", may_explain=False)


def has_only_blanks(answers: Sequence[str]) -> bool:
    return bool(answers) and all(answer in _PRINTED_BLANKS for answer in answers)


def without_blanks(answers: list[str]) -> list[str]:
    if has_only_blanks(answers):  # CRAG has such rows
        raise Unreadable(BLANK_GOLD)
    return [answer for answer in answers if answer not in _PRINTED_BLANKS]


def warn_of_likely_marks(golds: Iterable[list[str] | None], source: str) -> None:
    """Words such as "unknown" may be an answer once. In many rows, they more likely stand for none."""
    counts = Counter(answers[0] if answers else "" for answers in golds if answers is not None)
    if counts[""] == counts.total() >= _SUSPECT_ROWS:
        logger.warning(f"Every question in {source} is read as unanswerable. If its answers are withheld, use others.")
    for gold, count in counts.most_common(20):
        is_common = count > max(1, _SUSPECT_SHARE * counts.total())
        if gold and is_common and (gold.lower() in ("none", "null", "-", "?") or is_abstention(gold, "")):
            logger.warning(
                f"{source} has the gold answer {gold[:_MAX_MARK]!r} in {count:,} rows, and it is taken as an answer. "
                "If it means that there is none, write [] there."
            )
