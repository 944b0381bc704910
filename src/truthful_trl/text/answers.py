"""Find the answer in a completion."""

import re
from dataclasses import dataclass

ANSWER_FORMATS = ("auto", "boxed", "plain")

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_LATEX_WRAPPER = re.compile(r"\\(?:text(?:bf|it|rm|tt|normal)?|math(?:rm|bf|it)|mbox|emph|boxed)\s*\{([^{}]*)\}")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_LABEL = re.compile(r"^\W*(?:(?:my|the) )?(?:final |short )?(?:answer|response)\W*?:[\s*]*", re.IGNORECASE)
_ANSWER_TAGS = re.compile(r"</?answer>")
_BETWEEN_CANDIDATES = re.compile(r"(?:\W|\b(?:or|and|else|maybe|perhaps|possibly|also|\d)\b)*", re.IGNORECASE)
# The words before a box can take its content back, or present it as an instruction.
_RETRACTING_LEAD = re.compile(
    r"(?:(?:\bnot|n['’]t|\bnever)(?: be)?|^\W*(?:if|when|otherwise|else)\b.*\b(?:say|reply|write|answer|respond|put|"
    r"output|use|give)\b[^.]{0,20})\W*$",
    re.IGNORECASE,
)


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


def extract_answer(completion: str, answer_format: str = "auto", opens_reasoning: bool = False) -> str | None:
    """The answer that a completion gives, or `None` if it is malformed: empty, cut off or missing a required box.

    Args:
        opens_reasoning: Whether the prompt ended in `<think>`.
    """
    _, text = split_reasoning(completion, opens_reasoning)
    if answer_format == "boxed" or (answer_format == "auto" and _BOX.search(text)):
        text = _boxed_answer(text)
    text = _LABEL.sub("", _ANSWER_TAGS.sub("", _strip_latex(text)).strip()).strip()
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
    return f"{lead}{answer}" if answer and _RETRACTING_LEAD.search(lead) else answer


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
