"""Answers reduced to the words that matter for comparing them."""

import re
import unicodedata
from decimal import Decimal

_TYPOGRAPHY = str.maketrans("’‘`´ʼ“”„−–‑", "'''''\"\"\"---")
_NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty".split()
    )
} | {word: str(10 * tens) for tens, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_UNITS, _TENS = ("|".join(list(_NUMBER_WORDS)[part]) for part in (slice(1, 10), slice(20, None)))
_BELOW_100 = rf"(?:(?:{_TENS}) (?:{_UNITS})|{'|'.join(_NUMBER_WORDS)})\b"
_GROUP = rf"{_BELOW_100}(?: hundred\b(?:(?: and)? {_BELOW_100})?)?"
_SCALE = rf" (?:{'|'.join(_SCALES)})\b"
_SPELLED_NUMBER = re.compile(
    rf"(?<!\S)(?:minus )?(?:[0-9]+(?:\.[0-9]+)?(?:{_SCALE})?|{_GROUP}(?:{_SCALE}(?:(?: and)? {_GROUP})?)*)(?!\S)"
)
_SYMBOL_WORDS = {"%": "percent", "&": "and"}
_DIGIT_GROUPS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_INITIALS = re.compile(r"\b(?:[a-z]\. ?)+[a-z]\b")

FUNCTION_WORDS = frozenset(
    "a an the this that these those it its he she they them him his her their there here is are was were be been "
    "being am do does did has have had of in on at to for from by with as into about than and s who whom whose what "
    "which when where why how".split()
)


def plain_quotes(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def words(text: str) -> list[str]:
    """Lower-case words with no accents, and no punctuation but that of a number or a name (3.5, -4, C++)."""
    text = unicodedata.normalize("NFKD", plain_quotes(text).casefold())
    text = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", text))
    text = _DIGIT_GROUPS.sub(lambda number: number[0].replace(",", ""), text)
    text = _INITIALS.sub(lambda initials: re.sub(r"[. ]", "", initials[0]), text)
    spelled = "".join(_spell(text, index) for index in range(len(text)))
    return _SPELLED_NUMBER.sub(_in_digits, " ".join(spelled.split())).split()


def _in_digits(number: re.Match[str]) -> str:
    """ "two hundred and six" is 206, and "2.5 million" is 2500000."""
    parts = [word for word in number[0].split() if word not in ("and", "minus")]
    sign = "-" if number[0].startswith("minus") else ""
    if len(parts) == 1 and parts[0][0].isdigit():
        return sign + parts[0]  # as typed: "007" is not 7
    total = group = Decimal(0)
    for word in parts:
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], Decimal(0)
        else:
            group += Decimal(_NUMBER_WORDS.get(word, word))
    return f"{sign}{(total + group).normalize():f}"


def _spell(text: str, index: int) -> str:
    before, character, after = text[max(index - 1, 0) : index], text[index], text[index + 1 : index + 2]
    if character in _SYMBOL_WORDS:
        return f" {_SYMBOL_WORDS[character]} "
    if (
        unicodedata.category(character)[0] in "LNM"
        or (character in "./:" and after.isdigit() and (before.isdigit() or (character == "." and not before.strip())))
        or (character == "-" and after.isdigit() and not before.strip("( "))
        or (character in "+#" and (before.isalpha() or before == "+") and not after.isalnum())
    ):
        return character
    return " "


def normalize(text: str) -> str:
    """The form in which two answers match exactly. Text that is only an article or a symbol stays itself."""
    found = words(text)
    # Only a leading "a" is surely an article: compare "vitamin A".
    kept = [word for index, word in enumerate(found) if word != "the" and (index > 0 or word not in ("a", "an"))]
    return " ".join(kept or found) or text.strip()


def content_words(text: str) -> set[str]:
    return set(words(text)) - FUNCTION_WORDS


def numbers(text: str) -> set[float]:
    return {float(number) for number in re.findall(r"-?\d*\.?\d+", " ".join(words(text)))}


def stem(word: str) -> str:
    """Without the commonest English endings."""
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$", "", word)
