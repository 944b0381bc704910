"""What a sentence states, without its decoration; and whether it states anything. English only."""

import re
from collections.abc import Collection
from itertools import pairwise

from .normalize import AUXILIARY, FUNCTION_WORDS, stem, words
from .refusals import has_only_neutral_words, is_abstention, spell_out

_SOURCE = r"(?:the )?(?:(?:given|provided|above|available) )?(?:passages?|context|text|documents?|information|article)"
_NUMBERS = r"(?: \d+(?:(?:,| and|, and| &) \d+)*)?"
_CITED = rf"(?:(?:based on|according to|as (?:\w+ed) in|from) ){_SOURCE}{_NUMBERS}(?: (?:provided|given))?"
_DECORATION = re.compile(
    rf"^\W*(?:step ?\d+|\d{{1,2}}(?=[.)] ))\W+|^[-*•#>\s]+(?<!-)|\*\*|\[\d+\]"
    rf"|\((?:\w+ )??(?:in )?{_SOURCE}{_NUMBERS}\)"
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
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\d\w*")  # a first word has its capital anyway
_PLANNING_WORDS = frozenset(
    "hope helps hello hi welcome first next then again step steps by start begin carefully through over back double "
    "verify review reread consider analyze analyse figure break down go wait alright got summarize recap enjoy".split()
)
_LAYOUT_WORDS = frozenset(
    "following follows steps key main important points facts details summary overview answer answers reasons list "
    "some few several brief short quick you your i we need know should can could would will want like more else "
    "anything help question questions information passage passages context note notes".split()
)
_LINKING_WORDS = frozenset(
    "you your i we or but if not no can will may must should after before until within per up out over via".split()
)
_HEAP_WORDS = 8
_LONGEST_LEAD_IN = 500  # characters
_GAP_IN_SOURCE = re.compile(
    rf"(?:none of )?{_SOURCE}{_NUMBERS} (?:do|does) not (?:\w+ly )?"
    r"(?:provide|mention|say|contain|specify|give|include|state)\b[^,;]*"
)


def statement_of(sentence: str) -> str:
    """Without boxes, list markers, citations and connectives, which no evidence could entail."""
    sentence = re.sub(r"\$?\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}\$?", r"\1", sentence)
    text = _CONNECTIVE.sub("", _DECORATION.sub(" ", sentence).strip(" ,"))
    text = re.sub(r" ([.,])", r"\1", " ".join(text.split()))
    return text[:1].upper() + text[1:]


def states_no_fact(sentence: str, known: Collection[str] | None = None) -> bool:
    """A bare topic, a refusal, or filler such as "Let me check". When in doubt, it states a fact.

    Args:
        known: The words of the question and of the nearest evidence. A heading, a lead-in or a question that goes
            beyond them is a claim.
    """
    statement = statement_of(sentence)
    text = spell_out(statement)
    is_filler = re.match(
        r"(?:let|i|we|please|thank\w*|sure|ok|okay|hmm|wait|hello|hi|hope)\b", text
    ) and has_only_neutral_words([word for word in words(text) if word not in _PLANNING_WORDS])
    if not words(statement) or is_filler or _OPENER.fullmatch(text) or is_abstention(sentence, "", may_explain=False):
        return True
    if len(sentence) > _LONGEST_LEAD_IN:
        return False
    is_question = text.endswith("?") and re.match(rf"(?!did you know)(?:wh\w+|how|{AUXILIARY})\b", text)
    is_heading = _HEADING.fullmatch(sentence) or (len(text.split()) <= 3 and text.endswith(":"))
    if not (is_question or is_heading or _LEAD_IN.fullmatch(text) or _GAP_IN_SOURCE.fullmatch(text)):
        return False
    if known is None:
        return True
    if _GAP_IN_SOURCE.fullmatch(text):
        return all(word in known or len(word) < 3 for word in words(" ".join(_NAME_OR_NUMBER.findall(statement))))
    # Such text may name a topic. Anything that it adds to the known words may be a claim, and is checked as one.
    said = words(re.sub(r"\b(?:passage|step|part)s? \d+", "", text))
    said = [word for word in said if word not in _LAYOUT_WORDS and word not in FUNCTION_WORDS]
    stems = set(map(stem, known))
    added = [word for word in said if stem(word) not in stems]
    return not added or (len(said) == 1 and said[0].isalpha() and not is_question)


def is_keyword_heap(sentence: str, source: str) -> bool:
    """Many words with no grammar between them, in an order that the source lacks. NLI models pass such text."""
    said = words(sentence)
    grammar = sum(word in FUNCTION_WORDS or word in _LINKING_WORDS for word in said)
    if len(said) < _HEAP_WORDS or grammar > 0.08 * len(said):
        return False
    known = set(pairwise(words(source)))
    return sum(pair in known for pair in pairwise(said)) < 0.75 * (len(said) - 1)
