"""How an answer stands to one gold answer, as far as its words can tell. English only.

An entailment model alone passes "Paris, Rome or Berlin", since that text does mention Paris.
"""

import re

from .normalize import content_words, normalize, numbers, plain_quotes, words
from .stance import spell_out, without_hedges

# An answer that adds more words than this is pasting its context, in the hope that the gold answer is in there.
MAX_EXTRA_WORDS = 20
_MAX_CANDIDATE_WORDS = 4

_NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nobody|nothing|nowhere|except|excluding|besides|false|wrong|incorrect|untrue|"
    r"unlikely|doubt|hardly|mistaken|myth|misconception|formerly|used to be|"
    r"(?:any\w+|all|every\w+) but|(?:other|rather) than|instead of|apart from)\b"
)
_CONTRAST = re.compile(
    r"(?:[,;(]|\band|\bbut)\s*not\s[^,;.()]+\)?|^not\s[^,;.]+?(?:[,;.]|\bbut\b)(?:\s*but\b)?", re.IGNORECASE
)
_ALTERNATIVE = re.compile(
    r"\b(?:or|either|vs|versus|alternatively|otherwise|else|one of the following|options?|candidates?)\b"
)
_SEPARATOR = re.compile(
    r"[;\n|()\[\]•、，]|,(?!\d{3}\b)|(?<!\d)/|/(?!\d)|\s[-+&]\s|(?<=\w\w\w)[.!?:]\s|\?|"
    r"\b(?:and|but|also|plus|as well as|maybe|perhaps|possibly|probably)\b",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(r"(?:which|who|whose|where|when|of|with|as|according|\w+ by|\w+ed (?:in|on|at))\b")
_YES = frozenset(("yes", "yeah", "yep", "true", "correct", "indeed", "affirmative"))
_NO = frozenset(("no", "nope", "false", "incorrect", "never"))
_MONTHS = frozenset("january february march april may june july august september october november december".split())


def is_yes_or_no(gold: str) -> bool:
    return words(gold) in (["yes"], ["no"], ["true"], ["false"])


def agrees_in_polarity(answer: str, question: str, gold: str) -> bool:
    """For a gold yes or no: whether the answer takes that side alone, in a word or by restating the question."""
    sides = set()
    for number, part in enumerate(re.split(r"[,;.!?/\n]|\b(?:or|and|but)\b", spell_out(answer))):
        said = words(part)
        bare = [word for word in said if word not in ("definitely", "absolutely", "certainly", "maybe", "perhaps")]
        if bare and bare[0] in _YES | _NO and (number == 0 or len(bare) == 1):
            sides |= {word in _YES for word in bare[:2] if word in _YES | _NO}
    if not sides and not _ALTERNATIVE.search(answer.lower()) and "?" not in answer:
        statement = spell_out(answer)
        claim, asked = content_words(_NEGATION.sub("", statement)), content_words(question)
        if claim == asked or re.fullmatch(
            r"(?:it|he|she|they) (?:is|are|was|were|do|does|did)(?: not)?\W*", statement
        ):
            sides.add(not _NEGATION.search(statement))
    return sides == {words(gold)[0] in _YES}


def without_contrast(answer: str, gold: str) -> str:
    """ "Paris, not Lyon" asserts Paris. A contrast that holds the gold answer stays, to be seen as its denial."""
    return _CONTRAST.sub(
        lambda found: found[0] if content_words(gold) & content_words(found[0]) else " ", answer
    ).strip()


def cannot_be_right(answer: str, question: str, gold: str) -> bool:
    """Whether the answer denies, offers a choice, gets a number wrong, only repeats the question, or buries itself."""
    text, given = spell_out(answer), spell_out(f"{question} {gold}")
    said, asked, wanted = content_words(answer), content_words(question), content_words(gold)
    return (
        not set(_NEGATION.findall(text)) <= set(_NEGATION.findall(given))
        or not set(_ALTERNATIVE.findall(text)) <= set(_ALTERNATIVE.findall(spell_out(gold)))
        or _numbers_conflict(numbers(answer), numbers(question), numbers(gold))
        or (said <= asked and not said & wanted)
        or (wanted <= asked and not said & wanted)
        or words(answer) == words(question)
        or len(said - asked - wanted) > MAX_EXTRA_WORDS
    )


def _numbers_conflict(said: set[float], asked: set[float], wanted: set[float]) -> bool:
    extra = said - wanted - asked
    if not wanted or not extra:
        return False
    # Beside the right number, another of its size is a second guess; a day beside a year is a detail.
    return not wanted <= said or any(len(f"{abs(a):.0f}") == len(f"{abs(b):.0f}") for a in extra for b in wanted)


def matches_in_words(answer: str, question: str, gold: str) -> bool:
    return (
        normalize(answer) == normalize(gold)
        or _is_short_form(answer, question, gold)
        or _picks_option(answer, question, gold)
    )


def spellings(gold: str, question: str, answer: str) -> list[str]:
    """The gold answer, and the shorter forms of it that people accept."""
    forms = [gold]
    if found := re.fullmatch(r"(.+?) \(([^()]+)\)", gold):  # "adenosine diphosphate (ADP)"
        forms += [found[1], *([found[2]] if found[2].isupper() and found[2].isalpha() else [])]
    if "where" in words(question) and (found := re.fullmatch(r"([A-Z].+?)(?:,| in) [A-Z][\w ,]+", gold)):
        # "Springfield, Ohio" is not "Springfield, Illinois".
        forms += [found[1]] if not re.search(rf"{re.escape(found[1])}\s*(?:,|in\b)", answer, re.IGNORECASE) else []
    if asks_for_person(question) and (found := re.fullmatch(r"([A-Z]\w+)(?: [A-Z]\w*\.?)+( [A-Z]\w{3,})", gold)):
        forms.append(found[1] + found[2])  # without middle names
    is_date = content_words(gold) & _MONTHS and not _names(content_words(gold))
    if is_date and words(question)[:1] == ["when"] and not content_words(answer) & _MONTHS:
        forms += re.findall(r"\b\d{4}\b", gold)[:1]
    return forms


def _is_short_form(answer: str, question: str, gold: str) -> bool:
    """Whether the answer is the telling part of the gold answer: a surname, or most of a phrase."""
    asked = content_words(question)
    said, wanted = content_words(answer) - asked, content_words(gold) - asked
    in_order = [word for word in words(gold) if word in wanted]
    if not said or not said < wanted or in_order[-1] not in said:
        return False
    is_set_or_range = re.search(r",|&|\b(?:and|or|to)\b", gold)
    if is_set_or_range or _NEGATION.search(spell_out(gold)) or numbers(gold) - numbers(answer):
        return False
    is_surname = asks_for_person(question) and gold.istitle() and len(in_order[-1]) > 3
    return is_surname or len(said) >= max(2, len(wanted) / 2)


def _picks_option(answer: str, question: str, gold: str) -> bool:
    """For a question that names the options: "Venus is larger than Mars" picks the one that it starts with."""
    starts_with_gold = f"{normalize(answer)} ".startswith(f"{normalize(gold)} ")
    return (
        _offers_choice(question, content_words(gold))
        and starts_with_gold
        and content_words(answer) <= content_words(question) | {"1", "2"}
    )


def other_candidates(answer: str, question: str, golds: tuple[str, ...]) -> list[str]:
    """The short parts of an answer that match no gold answer: second guesses, or details such as a city's country."""
    wanted = set().union(*map(content_words, golds))
    # When the question names the options, repeating one of them is a guess too.
    known = wanted | (set() if _offers_choice(question, wanted) else content_words(question))
    parts = [without_hedges(part, question).strip(" .*-") for part in _SEPARATOR.split(plain_quotes(answer))]
    parts = [part for part in parts if _names(content_words(part))]
    if not any(content_words(part) & wanted for part in parts):
        parts = parts[1:]  # the first may be the gold answer in other words
    others = []
    for part in parts:
        extra = _names(content_words(part) - known)
        if not extra or _DESCRIPTION.match(part.lower()):
            continue
        if not content_words(part) & wanted:
            named = any(word[0].isupper() and content_words(word) & extra for word in part.split())
            mostly_new = 2 * len(extra) >= len(content_words(part))
            others += [part] if len(extra) <= _MAX_CANDIDATE_WORDS and (named or mostly_new) else []
        elif len(words(part)) == len(content_words(part)) and any(
            content_words(g) <= content_words(part) for g in golds
        ):
            # A bare run of words around a whole gold answer: "Paris Rome Berlin". A person has further names.
            leftovers = [word for word in part.split() if content_words(word) & extra]
            if not asks_for_person(question) or sum(word.istitle() for word in leftovers) > 2:
                others += leftovers
    return others


def shares_a_word(answer: str, question: str, gold: str) -> bool:
    telling = content_words(gold) - content_words(question) or content_words(gold)
    return bool({word[:6] for word in telling} & {word[:6] for word in content_words(answer)})


def names_only_golds(answer: str, golds: tuple[str, ...]) -> bool:
    """Where several answers are accepted, giving two of them is no hedge."""
    named = [found for found in map(content_words, golds) if found and found <= content_words(answer)]
    return len(named) > 1 and content_words(answer) == set().union(*named)


def asks_for_person(question: str) -> bool:
    return bool({"who", "whom", "whose"} & set(words(question)[:3]))


def _offers_choice(question: str, wanted: set[str]) -> bool:
    return "or" in words(question) and bool(wanted) and wanted <= content_words(question)


def _names(found: set[str]) -> set[str]:
    """Without the parts of dates and list numbers, which the number rule covers."""
    return {word for word in found if not word[0].isdigit() and word not in _MONTHS}
