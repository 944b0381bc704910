"""The structure that an application gives a user's turn: tags, headings, and a field for the question."""

import re

from .spans import Span, merged

_FORMATTING = "a b i u p em strong span font div small sub sup ul ol li td tr th h1 h2 h3 h4 body html code"
_OF_THE_USER = re.compile(r"user|customer|human|question|query|history|^(?:input|message|request)$", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"</([\w-]{1,40})>")
_LABEL = r"[#*]{0,6} ?\w[\w()/-]{0,30}(?: [\w()/\[\]-]{1,30}){0,3}\**:(?!\S)|\*\*[\w ]{1,40}:?\*\*"
_MARK = r"#{1,6} |\[\w{1,12}(?: \d+)?\]|\d{1,2}[.)] |<[\w-]+[ >]|```|\"\"\"|-{3}|={3}"
HEADING = re.compile(rf"^ *(?:{_LABEL}|{_MARK}|.{{1,200}}: *$)", re.MULTILINE)
_QUESTION_FIELD = re.compile(
    r"^(?:(?:problem|issue|complaint|message):.*\n)?[#* ]*(?:\w+[ _]){0,2}(?:question|query)[* ]*(?::|$)"
    r"|<(?P<tag>(?:\w+_)?(?:question|query))>"
    r"|(?<=[.!] )(?:question|query):"
    r"|^(?P<speaker>q|user|customer|human):",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWERED = re.compile(r"(?:^\W*|\? +)(?:a|answer|assistant|agent|ai)\W*:[\s*]*\w", re.IGNORECASE | re.MULTILINE)
_SPEAKER = r"(?:user|customer|human|assistant|agent|ai|bot):"
_HISTORY = re.compile(
    rf"^[#* ]*(?:chat|conversation) history\b.*(?:\n(?:{_SPEAKER}|(?! *(?:{_LABEL}|{_MARK}))).+)*",
    re.IGNORECASE | re.MULTILINE,
)


def tagged(turn: str) -> list[Span]:
    """What closed tags enclose, but for those that format a text or wrap the user's words."""
    ends: dict[str, list[int]] = {}
    for closing in _CLOSING_TAG.finditer(turn):
        name = closing[1]
        is_mention = turn.endswith(f"<{name}>", 0, closing.start())  # as in "the <context></context> tags"
        if not (is_mention or name.lower() in _FORMATTING.split() or _OF_THE_USER.search(name)):
            ends.setdefault(name, []).append(closing.end())
    found = [Span(_opening(turn, name, places[0]), places[-1]) for name, places in ends.items()]
    return merged(span for span in found if span.start >= 0)


def _opening(turn: str, name: str, before: int) -> int:
    return max(turn.rfind(f"<{name}{following}", 0, before) for following in "> ")


def question_field(turn: str) -> Span | None:
    """With its label. One that has its answer belongs to a list of frequent questions, or to a transcript."""
    enclosed = tagged(turn)
    fields = list(_QUESTION_FIELD.finditer(turn))
    for field in sorted(fields, key=lambda field: (not field["speaker"], field.start()), reverse=True):
        if field["tag"] and (closing := turn.find(f"</{field['tag']}>", field.end())) >= 0:
            return Span(field.start(), turn.index(">", closing) + 1)
        if any(start < field.start() < end for start, end in enclosed):
            continue
        first_word = len(turn) - len(turn[field.end() :].lstrip("* \n"))
        heading = HEADING.search(turn, first_word + 1)
        end = heading.start() if heading else len(turn)
        if not (_ANSWERED.search(turn, first_word, end) or _ANSWERED.match(turn, end)):
            return Span(field.start(), end)
    return None


def without_history(text: str) -> str:
    """Earlier turns are no more evidence in a template than they are as messages."""
    return _HISTORY.sub("", text).strip()
