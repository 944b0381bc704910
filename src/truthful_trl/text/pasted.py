"""The part of a user's turn that is a text to answer from, as opposed to what the user says."""

import re

from .sentences import Sentence, split_sentences
from .spans import Span
from .templates import HEADING, question_field, tagged, without_history

MAX_QUESTION = 500  # characters
_MAX_TYPED = 3000  # characters; nobody types more into a chat
_LEAST_SOURCE = 3  # words; fewer are a greeting
_SHARE_OF_OWN_VOICE = 0.2  # of the sentences
_OPENING = 200  # characters, in which instructions name their task

_A_SOURCE = r"(?:context|passage|document|source|article|excerpt|snippet|chunk|knowledge|results|text|transcript)s?"
_FOUND = r"(?:retrieved|relevant|reference|search|source|provided|background)"
_TASK = r"(?:summari[sz]e|translate|rewrite|proofread|extract)s?\b"
_AN_ORDER = r"(?!your\b)(?=.{0,200}\b(?:answer|use|using|based?|given|read)\b)"  # not a report of what someone sent
_FRAME = re.compile(
    rf"^[#*\[ ]{{0,6}}(?P<label>(?:{_FOUND} )?{_A_SOURCE}(?: base| information| \[?\d+\]?)?)[*\] ]{{0,4}}(?::|$)"
    rf"|^{_AN_ORDER}(?=.{{0,200}}\b(?:following|below)\b).{{0,200}}?\b{_A_SOURCE}\b"
    rf"|^(?:please )?{_TASK}[^:\n]{{0,100}}[:\n]"
    r"|^(?:#{1,6} .{1,60}$|\[1\] |\w+(?: \w+){0,2}:$(?=[\s\S]*\n\n)|(?<=\n\n)\w+(?: \w+){0,2}:$)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r'(```|""").+\1', re.DOTALL)
_FIRST_PERSON = re.compile(r"\b(?:i(?![.)])|my|me|ich|mein\w*|je|j(?=['’])|ik|mijn|я)\b|[我私]", re.IGNORECASE)
_PLURAL = re.compile(r"\b(?:we|ours?|(?-i:us)|wir|unser\w*|nous|notre|мы)\b", re.IGNORECASE)  # a firm's voice too
_ANY_PERSON = re.compile(f"{_FIRST_PERSON.pattern}|{_PLURAL.pattern}", re.IGNORECASE)
_ASKS_TO_CONFIRM = re.compile(r"\b(?:right|correct|true|so|yes|no|(?:isn|don|aren)['’]t \w+) ?\?$", re.IGNORECASE)


def pasted_text(turn: str, instructions: str, is_only_source: bool) -> str:
    """Empty if there is none. A colon or a line break alone proves nothing, since customers type those too."""
    if field := question_field(turn):
        before = turn[: field.start]
        after = turn[field.end :]
        text = without_history(f"{before.strip()}\n\n{after.strip()}")
        if len(text.split()) >= _LEAST_SOURCE:
            is_template = HEADING.search(text) or tagged(text) or _framed(text) or len(text) > _MAX_TYPED
            if is_template or not _is_own_voice(text, _ANY_PERSON):
                return text
            return _unmarked(text, instructions, is_only_source=False)
    return _enclosed(turn) or _framed(turn) or _unmarked(turn, instructions, is_only_source and not field)


def said_beside(turn: str, pasted: str) -> str:
    """The user's own words in a turn that has a pasted text."""
    if (field := question_field(turn)) and pasted not in turn[slice(*field)]:
        return turn[slice(*field)].strip()
    return turn.rpartition(pasted.rpartition("\n\n")[2])[2].strip()


def _enclosed(turn: str) -> str:
    """By tags or a fence. Amid much other text, the marks are that text's own, unless a tag starts a line."""
    spans = tagged(turn)
    is_block = any(start == 0 or turn[start - 1] == "\n" for start, _ in spans)
    if not spans and (fenced := _FENCED.search(turn)):
        before = turn[: fenced.start()]
        after = turn[fenced.end() :]
        is_quoted_by_user = _ANY_PERSON.search(without_questions(before))
        is_the_request = _is_own_voice(fenced[0], _FIRST_PERSON) and not after.strip() and "?" not in before
        spans = [] if is_quoted_by_user or is_the_request else [Span(*fenced.span())]
    text = "\n\n".join(turn[start:end] for start, end in spans)
    return text if is_block or len(turn) - len(text) <= max(MAX_QUESTION, len(text)) else ""


def _framed(turn: str) -> str:
    """What follows a heading, or words that introduce a source."""
    for frame in _FRAME.finditer(turn, 0, MAX_QUESTION + _OPENING):
        body = turn[frame.end() :].strip()
        text = _before_the_request(body)
        if _ANY_PERSON.search(without_questions(frame[0])) or (frame["label"] and _is_told(text, turn)):
            continue
        framed = turn[frame.start() : turn.index(body, frame.end()) + len(text)]
        is_request_apart = text != body or "?" in turn[: frame.start()]
        return framed if is_request_apart else without_questions(framed)
    return ""


def _is_told(text: str, turn: str) -> bool:
    """As in "Context: we bought it last week". A template sets its text apart from the question."""
    if "\n" not in turn and len(turn) <= MAX_QUESTION:
        return bool(_ANY_PERSON.search(turn) or _ASKS_TO_CONFIRM.search(turn))
    is_running_text = "\n" not in turn or text[:1].islower()
    if "\n\n" in turn and not is_running_text:
        return False
    voice = _ANY_PERSON if is_running_text else _FIRST_PERSON
    lines = [line for line in without_questions(text).splitlines() if len(line.split()) >= _LEAST_SOURCE]
    return bool(lines) and all(voice.search(line[:_OPENING]) for line in lines)


def _unmarked(turn: str, instructions: str, is_only_source: bool) -> str:
    body = _before_the_request(turn)
    text = without_questions(body)
    request = turn[len(body) :]
    is_the_task = re.search(f"{_TASK}|summary of", instructions[:_OPENING], re.IGNORECASE)
    if len(text) > _MAX_TYPED or (len(text) > MAX_QUESTION and is_the_task):
        return text
    voice = _FIRST_PERSON if request and not _PLURAL.search(request) else _ANY_PERSON
    if len(text.split()) < _LEAST_SOURCE or _is_own_voice(text, voice):
        return ""
    if len(text) > MAX_QUESTION:
        return text
    has_parts = ": " in turn or len(split_sentences(turn)) > 1
    return text if is_only_source and has_parts and not _ASKS_TO_CONFIRM.search(turn) else ""


def _before_the_request(text: str) -> str:
    """Without a last line that asks a question."""
    last_line = text.rfind("\n", max(len(text) - MAX_QUESTION, 1))
    is_asked = last_line > 0 and (text.endswith("?") or (text[last_line - 1] == "\n" and "?" in text[last_line:]))
    return text[:last_line].rstrip() if is_asked and not text[:last_line].rstrip().endswith(":") else text


def _is_own_voice(text: str, voice: re.Pattern[str]) -> bool:
    sentences = split_sentences(text)
    personal = sum(bool(voice.search(sentence.text)) for sentence in sentences)
    return personal >= _SHARE_OF_OWN_VOICE * len(sentences)


def outer_questions(sentences: list[Sentence]) -> list[Sentence]:
    return [sentence for sentence in dict.fromkeys(sentences[:1] + sentences[-1:]) if sentence.text.endswith("?")]


def without_questions(turn: str) -> str:
    """A question is no evidence for its own answer."""
    for sentence in reversed(outer_questions(split_sentences(turn))):
        turn = turn[: sentence.start] + turn[sentence.end :]
    return turn.strip()
