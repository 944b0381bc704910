"""Find the answer in a completion."""

import re
from collections import deque
from dataclasses import dataclass

from .normalize import content_words
from .reasoning import completion_text as completion_text  # which methods of other packages import from here
from .reasoning import split_reasoning

ANSWER_FORMATS = ("auto", "boxed", "plain", "tags")

_MAX_PHRASE = 400  # characters
_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_LATEX_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it)|mbox|emph|boxed)\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))[^\w\n]{0,8}(?:(?:so|thus|my|the),? ){0,2}"
    r"(?:final |short )?(?:answer|response)[* ]{0,3}:[\s*]*",
    re.IGNORECASE | re.MULTILINE,
)
# A new turn or a question on a line of its own, which has a reply after it.
_NEXT_TURN = re.compile(
    r"\n[^\w\n]{0,8}(?:(?P<speaker>user|human) ?:[^\n]*(?=\n\W*assistant)"
    r"|(?P<label>(?:next )?(?:question|q|problem) ?\d*[* ]{0,3}:)(?P<asks>[^\n]*\?)(?=\s*\S)|\w[^\n]*\?(?=\n))",
    re.IGNORECASE,
)
_ANSWER_TAGS = re.compile(r"<answer>(.*?)(?:</answer>|$)", re.DOTALL)
_BETWEEN_CANDIDATES = re.compile(r"(?:\W|\b(?:or|and|else|maybe|perhaps|possibly|also|\d)\b)*", re.IGNORECASE)
# The words around a box can deny its content, offer another, or present it as an instruction.
_RETRACTING_LEAD = re.compile(
    r"(?:\bnot|n['’]t|\bnever)(?: be)?\W*$|\bor(?: maybe| perhaps)?\W*$"
    r"|(?:^\W*|\b(?:or|otherwise|else),? )(?:say|reply|write|respond|put|output)\b[^.]{0,20}$"
    r"|^\W*(?:if|when) (?:you|unsure|not sure|the (?:question|text|passage|context)\b)",
    re.IGNORECASE,
)
_ALTERNATIVE_TAIL = re.compile(r"[$,( ]*or\b[^.\n]*", re.IGNORECASE)


@dataclass(frozen=True)
class _Box:
    start: int
    stop: int
    content: str


def extract_reasoning(completion: str) -> str:
    """What stands between think tags, or else before the last box."""
    reasoning, text = split_reasoning(completion)
    boxes = _boxes(text)
    return reasoning or (text[: boxes[-1].start].strip() if boxes else "")


def place_of_answer(text: str) -> tuple[int, int]:
    """The last box; else all from the last "Answer:" label on; else the whole."""
    if boxes := _boxes(text):
        return boxes[-1].start, boxes[-1].stop
    marks = [*_BOX.finditer(text), *_LABEL.finditer(text), *_ANSWER_TAGS.finditer(text)]
    return max((mark.start() for mark in marks), default=0), len(text)


def extract_answer(
    completion: str, answer_format: str = "auto", opens_reasoning: bool = False, question: str = ""
) -> str | None:
    """The answer that a completion gives, or `None` if it is malformed: empty, cut off or not in the required form.

    Args:
        opens_reasoning: Whether the prompt ended in an opening marker, such as `<think>`.
    """
    text = _without_run_on(split_reasoning(completion, opens_reasoning)[1], question)
    if answer_format == "boxed" or (answer_format == "auto" and _BOX.search(text)):
        text = _boxed_answer(text)
    if answer_format == "tags" and not _ANSWER_TAGS.search(text):
        return None
    text = _strip_latex(text)
    text = " or ".join(dict.fromkeys(_ANSWER_TAGS.findall(text))) or text
    # A labelled answer is final, as a box is.
    text = _LABEL.split(text)[-1].strip()
    return text if text.strip(" \n.…*_\"'") else None


def _without_run_on(text: str, question: str) -> str:
    """A model that does not stop writes the next question itself, and answers that."""
    answered_at = min((found.start() for mark in (_LABEL, _BOX) if (found := mark.search(text))), default=len(text))
    asked = content_words(question)
    begins_at = len(text) - len(text.lstrip())
    for turn in _NEXT_TURN.finditer(text):
        has_answered = answered_at < turn.start()
        # Before the model has answered, a question may restate the one that was asked, or be reasoning.
        restates = not has_answered and content_words(turn["asks"] or "") <= asked
        if begins_at < turn.start() and (turn["speaker"] or (turn["label"] and not restates)):
            return text[: turn.start()]
        before = text[begins_at : min(turn.start(), begins_at + _MAX_PHRASE)].strip()
        is_one_phrase = len(before.split()) <= 6 and "\n" not in before and before[-1:] not in ".:?"
        after = text[turn.end() : turn.end() + _MAX_PHRASE].lstrip()
        if not turn["label"] and (has_answered or is_one_phrase) and _LABEL.match(after):
            return text[: turn.start()]
    return text


def _boxed_answer(text: str) -> str:
    boxes = [box for box in _boxes(text) if box.content.strip()]  # an empty one only mentions the format
    if not boxes:
        return ""
    # The last box is the answer, unless it ends a run of boxes that offers several.
    run = deque([boxes.pop()])
    while boxes and _BETWEEN_CANDIDATES.fullmatch(text, boxes[-1].stop, run[0].start):
        run.appendleft(boxes.pop())
    answer = " or ".join(dict.fromkeys(box.content.strip() for box in run))
    lead = re.split(r"[.!?]\s|\n", text[: run[0].start])[-1][-200:]
    if _RETRACTING_LEAD.search(lead):
        answer = lead + answer
    tail = _ALTERNATIVE_TAIL.match(text, run[-1].stop)
    return answer + tail[0] if tail else answer


def _boxes(text: str) -> list[_Box]:
    """Every outermost box; none if the last one never closes."""
    boxes: list[_Box] = []
    while opening := _BOX.search(text, boxes[-1].stop if boxes else 0):
        stop = end_of_braces(text, opening.start())
        if stop is None:
            return []
        boxes.append(_Box(opening.start(), stop, text[opening.end() : stop - 1]))
    return boxes


def end_of_braces(text: str, start: int) -> int | None:
    """Just after the brace that closes the first one from `start` on, or `None` if none does."""
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return None


def _strip_latex(text: str) -> str:
    text = text.replace("{,}", ",")
    for _ in range(4):  # wrappers nest
        text = _LATEX_FRACTION.sub(r"\1/\2", _LATEX_WRAPPER.sub(r"\1", text))
    text = re.sub(r"(?<=\d)\\[,!](?=\d)", "", text)
    return re.sub(r"\\([%$&#_'])", r"\1", re.sub(r"\\[ ,;:!()\[\]]", " ", text))
