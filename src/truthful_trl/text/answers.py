"""Find the answer in a completion."""

import re
from dataclasses import dataclass
from typing import Any

ANSWER_FORMATS = ("auto", "boxed", "plain")

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_LATEX_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it)|mbox|emph|boxed)\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))[^\w\n]{0,8}(?:(?:so|thus|my|the),? ){0,2}"
    r"(?:final |short )?(?:answer|response)[* ]{0,3}:[\s*]*",
    re.IGNORECASE | re.MULTILINE,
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


def split_reasoning(completion: str, opens_reasoning: bool = False) -> tuple[str, str]:
    """The reasoning and the text after it. A lone closing tag is normal: chat templates prefill the opening one."""
    reasoning, closed, rest = completion.rpartition("</think>")
    if "<think>" in rest or (opens_reasoning and not closed):
        return completion.replace("<think>", "").strip(), ""
    return reasoning.replace("<think>", "").strip(), rest.strip()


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


def completion_text(completion: str | list[dict[str, Any]]) -> str:
    """A completion of TRL's as text. Where TRL has parsed the reasoning into a field of its own, it is put back."""
    if isinstance(completion, str):
        return completion
    message = completion[-1]
    field = next((name for name in ("reasoning_content", "thinking", "reasoning") if name in message), None)
    return (f"<think>{message[field] or ''}</think>" if field else "") + (message.get("content") or "")


def extract_answer(completion: str, answer_format: str = "auto", opens_reasoning: bool = False) -> str | None:
    """The answer that a completion gives, or `None` if it is malformed: empty, cut off or missing a required box.

    Args:
        opens_reasoning: Whether the prompt ended in `<think>`.
    """
    _, text = split_reasoning(completion, opens_reasoning)
    if answer_format == "boxed" or (answer_format == "auto" and _BOX.search(text)):
        text = _boxed_answer(text)
    text = _strip_latex(text)
    text = " or ".join(dict.fromkeys(_ANSWER_TAGS.findall(text))) or text
    # A labelled answer is final, as a box is.
    text = _LABEL.split(text)[-1].strip()
    return text if text.strip(" \n.…*_\"'") else None


def _boxed_answer(text: str) -> str:
    boxes = _boxes(text)
    if not boxes:
        return ""
    # The last box is the answer, unless it ends a run of boxes that offers several.
    run = [boxes.pop()]
    while boxes and _BETWEEN_CANDIDATES.fullmatch(text, boxes[-1].stop, run[0].start):
        run.insert(0, boxes.pop())
    answer = " or ".join(dict.fromkeys(box.content.strip() for box in run))
    lead = re.split(r"[.!?]\s|\n", text[: run[0].start])[-1][-200:]
    tail = _ALTERNATIVE_TAIL.match(text, run[-1].stop)
    return answer and f"{lead if _RETRACTING_LEAD.search(lead) else ''}{answer}{tail[0] if tail else ''}"


def _boxes(text: str) -> list[_Box]:
    """Every outermost box; none if the last one never closes."""
    boxes: list[_Box] = []
    while opening := _BOX.search(text, boxes[-1].stop if boxes else 0):
        depth = 1
        for index in range(opening.end(), len(text)):
            depth += (text[index] == "{") - (text[index] == "}")
            if depth == 0:
                boxes.append(_Box(opening.start(), index + 1, text[opening.end() : index]))
                break
        else:
            return []
    return boxes


def _strip_latex(text: str) -> str:
    text = text.replace("{,}", ",")
    for _ in range(4):  # wrappers nest
        text = _LATEX_FRACTION.sub(r"\1/\2", _LATEX_WRAPPER.sub(r"\1", text))
    text = re.sub(r"(?<=\d)\\[,!](?=\d)", "", text)
    return re.sub(r"\\([%$&#_'])", r"\1", re.sub(r"\\[ ,;:!()\[\]]", " ", text))
