"""The part of a user's turn that is a text to answer from, as opposed to what the user says."""

import re

from .sentences import Sentence, split_sentences

MAX_QUESTION = 500  # characters
_MAX_TYPED = 3000  # characters; nobody types more into a chat
_LEAST_SOURCE = 3  # words; fewer are a greeting
_SHARE_OF_OWN_VOICE = 0.2  # of the sentences
_OPENING = 200  # characters, in which instructions name their task

_A_SOURCE = r"(?:context|passage|document|source|article|excerpt|snippet|chunk|knowledge|results|text|transcript)s?"
_TAG = rf"(?!user|customer)\w{{0,20}}(?:{_A_SOURCE}|doc|kb|data|info|fact|polic)"  # others may wrap the user's words
_FOUND = r"(?:retrieved|relevant|reference|search|source|provided|background)"
_TASK = r"(?:summari[sz]e|translate|rewrite|proofread|extract)s?\b"
_FRAME = re.compile(
    rf"(?:^|(?<=: ))(?:<(?P<tag>{_TAG})[^<>\n]{{0,200}}>|(?P<fence>```|\"\"\"))"
    rf"|^[#*\[ ]{{0,6}}(?P<label>(?:{_FOUND} )?{_A_SOURCE}(?: base| information| \[?\d+\]?)?)[*\] ]{{0,4}}(?::|$)"
    rf"|^(?=.{{0,200}}\b(?:following|below)\b)(?P<lead>.{{0,200}}?\b{_A_SOURCE}\b)"
    rf"|^(?P<task>(?:please )?{_TASK}[^:\n]{{0,100}})[:\n]",
    re.IGNORECASE | re.MULTILINE,
)
# One that has its answer belongs to a list of frequent questions.
_QUESTION_FIELD = re.compile(
    r"(?:^[#*< ]*(?:\w+[ _])?(?:question|query)[*> ]*(?:[:>]|$)|(?<=\. )(?:question|query):|^(?:q|user|customer):)"
    r"(?!.*^\W*(?:a|answer|assistant|agent)\W*:\s*\w)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_FIRST_PERSON = re.compile(r"\b(?:i(?![.)])|my|me|ich|mein\w*|je|j(?=['’])|ik|mijn|я)\b|[我私]", re.IGNORECASE)
_ASKS_TO_CONFIRM = re.compile(r"\b(?:right|correct|true|so|yes|no|(?:isn|don|aren)['’]t \w+) ?\?$", re.IGNORECASE)


def pasted_text(turn: str, instructions: str, is_only_source: bool) -> str:
    """A slice of the turn, or "". A colon or a line break proves nothing, since customers type those too."""
    if framed := _framed(turn):
        return framed
    text = without_questions(_before_the_request(turn))
    is_the_task = re.search(f"{_TASK}|summary of", instructions[:_OPENING], re.IGNORECASE)
    if len(text) > _MAX_TYPED or (len(text) > MAX_QUESTION and is_the_task):
        return text
    if len(text.split()) < _LEAST_SOURCE or _is_own_voice(text):
        return ""
    if len(text) > MAX_QUESTION:
        return text
    has_parts = ": " in turn or len(split_sentences(turn)) > 1
    return text if is_only_source and has_parts and not _ASKS_TO_CONFIRM.search(turn) else ""


def _framed(turn: str) -> str:
    """What an application's template marks as a source: by tags, by a fence, or by words that introduce it."""
    request = turn[len(_before_the_request(turn)) :]
    for frame in _FRAME.finditer(turn, 0, MAX_QUESTION + _OPENING):
        if _QUESTION_FIELD.match(turn, frame.start()):
            continue
        if frame["tag"] or frame["fence"]:
            enclosed = _enclosed(turn, frame)
            return "" if frame["fence"] and _is_own_voice(enclosed) else enclosed
        body = turn[frame.end() :].strip()
        opening = body[:_OPENING].partition("\n")[0] if frame["label"] else frame[0]
        if _FIRST_PERSON.search(without_questions(opening)) and not _QUESTION_FIELD.search(request):
            continue  # as in "Context: I bought it last week"
        end = turn.index(body, frame.end()) + len(_before_the_request(body))
        return without_questions(turn[frame.start() : end])
    return ""


def _enclosed(turn: str, opening: re.Match[str]) -> str:
    """Up to the last closing mark before the request. With much text after that, the marks are the text's own."""
    closing = opening["fence"] or "</"
    text = _before_the_request(turn)
    if (last := text.rfind(closing, opening.end())) < 0 or len(text) - last > MAX_QUESTION:
        return ""
    end = last + len(closing) if opening["fence"] else text.find(">", last) + 1
    return text[opening.start() : end]


def _before_the_request(text: str) -> str:
    """A template ends in the user's own words: a field for the question, or a line that asks one."""
    tail = max(len(text) - MAX_QUESTION, 1)
    if field := _QUESTION_FIELD.search(text, tail):
        return text[: field.start()].rstrip()
    last_line = text.rfind("\n", tail)
    is_asked = last_line > 0 and text.endswith("?") and not re.search(r'</|```|"""', text[last_line:])
    return text[:last_line].rstrip() if is_asked and not text[:last_line].rstrip().endswith(":") else text


def _is_own_voice(text: str) -> bool:
    sentences = split_sentences(text)
    personal = sum(bool(_FIRST_PERSON.search(sentence.text)) for sentence in sentences)
    return personal >= _SHARE_OF_OWN_VOICE * len(sentences)


def outer_questions(sentences: list[Sentence]) -> list[Sentence]:
    return [sentence for sentence in dict.fromkeys(sentences[:1] + sentences[-1:]) if sentence.text.endswith("?")]


def without_questions(turn: str) -> str:
    """A question is no evidence for its own answer."""
    for sentence in reversed(outer_questions(split_sentences(turn))):
        turn = turn[: sentence.start] + turn[sentence.end :]
    return turn.strip()
