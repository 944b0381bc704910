"""What a sentence states, without its decoration; and whether it states anything. English only."""

import re
from collections.abc import Collection

from .normalize import words
from .stance import has_only_neutral_words, is_abstention, spell_out

_SOURCE = r"(?:the )?(?:(?:given|provided|above|available) )?(?:passages?|context|text|documents?|information|article)"
_NUMBERS = r"(?: \d+(?:(?:,| and|, and| &) \d+)*)?"
_CITED = rf"(?:(?:based on|according to|as (?:\w+ed) in|from) ){_SOURCE}{_NUMBERS}(?: (?:provided|given))?"
_DECORATION = re.compile(
    rf"^\W*(?:step ?\d+|\d{{1,2}}(?=[.)] ))\W+|^[-*•#>\s]+(?<!-)|\*\*|\s*\[\d+\]"
    rf"|\s*\((?:\w+ )??(?:in )?{_SOURCE}{_NUMBERS}\)"
    rf"|,? ?\b{_CITED},?"
    rf"|\b{_SOURCE}{_NUMBERS} (?:also )?(?:says?|states?|mentions?|suggests?|notes?|explains?) that\b",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(
    r"^\W*(?:however|therefore|thus|so|additionally|also|finally|first(?:ly)?|next|then|overall|alternatively|"
    r"furthermore|moreover|in (?:addition|summary|conclusion)|sure|okay|ok|well|wait|hmm)[,!] *",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"(?:.*\b(?:here (?:is|are)|here's|the following|as follows|these steps)\b.*|\S+(?: \S+){0,2} ?):\W*"
)
_HEADING = re.compile(r"\s*(?:#+(?: +\S+){1,6}|\*\*[^\s*]+(?: [^\s*]+){0,4}(?<![.!])\*\*:?)\s*")
_OPENER = re.compile(
    r"(?:(?:that is an? |what an? )?(?:great|good|excellent|interesting) question|certainly|of course|absolutely|"
    r"here(?: is|'s) (?:an?|the|my) (?:\w+ )?(?:summary|answer|overview|explanation))\W*"
)
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\d\w*")
_PLANNING_WORDS = frozenset(
    "hope helps hello hi welcome first next then again step steps by start begin carefully through over back double "
    "verify review reread consider analyze analyse figure break down go wait alright got summarize recap enjoy".split()
)
_GAP_IN_SOURCE = re.compile(
    rf"(?:none of )?{_SOURCE}{_NUMBERS} (?:do|does) not (?:\w+ly )?"
    r"(?:provide|mention|say|contain|specify|give|include|state)\b[^,;]*"
)


def statement_of(sentence: str) -> str:
    """Without list markers, citations and connectives, which no evidence could entail."""
    text = _CONNECTIVE.sub("", _DECORATION.sub(" ", sentence).strip(" ,"))
    text = re.sub(r" ([.,])", r"\1", " ".join(text.split()))
    return text[:1].upper() + text[1:]


def states_no_fact(sentence: str, known: Collection[str] | None = None) -> bool:
    """A question, a heading, a refusal, or filler such as "Let me check". When in doubt, it states a fact.

    Args:
        known: The words of the context and the question. A name or a number beyond them is a claim, in any form.
    """
    statement = statement_of(sentence)
    text = spell_out(statement)
    is_filler = re.match(
        r"(?:let|i|we|please|thank\w*|sure|ok|okay|hmm|wait|hello|hi|hope)\b", text
    ) and has_only_neutral_words([word for word in words(text) if word not in _PLANNING_WORDS])
    if not words(statement) or is_filler or _OPENER.fullmatch(text) or is_abstention(sentence, "", may_explain=False):
        return True
    is_question = text.endswith("?") and re.match(
        r"(?!did you know)(?:wh\w+|how|is|are|was|were|do|does|did|can|could|would|should)\b", text
    )
    is_heading = _HEADING.fullmatch(sentence) or (len(text.split()) <= 3 and text.endswith(":"))
    if not (is_question or is_heading or _LEAD_IN.fullmatch(text) or _GAP_IN_SOURCE.fullmatch(text)):
        return False
    # Headings capitalise every word, and passages and steps are numbered.
    specifics = _NAME_OR_NUMBER.findall(statement.lower() if is_heading else statement)
    return known is None or all(word in known or len(word) < 3 for word in words(" ".join(specifics)))
