"""Answers reduced to the words that matter for comparing them."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

_TYPOGRAPHY = str.maketrans("’‘`´ʼ“”„−–‑", "'''''\"\"\"---")
_NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty".split()
    )
} | {word: str(10 * tens) for tens, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_UNITS = "|".join(list(_NUMBER_WORDS)[1:10])
_TENS = "|".join(list(_NUMBER_WORDS)[20:])
_BELOW_100 = rf"(?:(?:{_TENS}) (?:{_UNITS})|{'|'.join(_NUMBER_WORDS)})\b"
_GROUP = rf"{_BELOW_100}(?: hundred\b(?:(?: and)? {_BELOW_100})?)?"
_SCALE = rf" (?:{'|'.join(_SCALES)})\b"
_SPELLED_NUMBER = re.compile(
    r"(?<!\S)(?:minus |negative )?"
    rf"(?:[0-9]+(?:\.[0-9]+)?(?:{_SCALE})?|{_GROUP}(?:{_SCALE}(?:(?: and)? {_GROUP})?)*)(?!\S)"
)
_IN_SPELLED_NUMBERS = frozenset((*_NUMBER_WORDS, *_SCALES, "minus", "negative"))
_SYMBOL_WORDS = {"%": "percent", "&": "and"}
_DIGIT_GROUPS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d)")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_NO_LETTER_OR_DIGIT = re.compile(r"[^\w ]|_")
_INITIALS = re.compile(r"\b(?:[a-z]\. ?)+[a-z]\b")
_EMPHASIS = re.compile(r"(?<![*_'\"])[*_'\"]++(?=-\.?\d)")  # which would hide a minus sign
_INLINE_MATH = re.compile(r"^\s*\$+([^$]+)\$+\W*$")
_CURRENCY_AFTER = re.compile(r"\b(\d[\d.,]{0,20}) ?([$€£¥₹])")
_SYMBOL = re.compile(
    r"[<>=$£¥¢±×÷\u20a0-\u20bf\u2200-\u22ff^]|(?<=\w )[-+*](?= \d)|(?<=\w)[+*](?=\d)"
    r"|(?<!\w)-(?=[a-z]\b|[a-z]*\(|[\\√π$€£])"
)

FUNCTION_WORDS = frozenset(
    "a an the this that these those it its he she they them him his her their there here is are was were be been "
    "being am do does did has have had of in on at to for from by with as into about than and s who whom whose what "
    "which when where why how".split()
)
# A pattern for the verbs that open a yes-or-no question.
AUXILIARY = r"(?:am|is|are|was|were|do|does|did|has|have|had|can|could|may|will|would|should)\b"


def without_surrogates(text: str) -> str:
    """Lone surrogates become "?", since tokenizers and the sentence splitter refuse them."""
    return text.encode(errors="replace").decode()


def plain_quotes(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def words(text: str) -> list[str]:
    """Lower-case words with no accents, and no punctuation but that of a number or a name (3.5, -4, C++)."""
    text = unicodedata.normalize("NFKD", plain_quotes(text).casefold())
    text = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", text))
    text = _DIGIT_GROUPS.sub(lambda number: number[0].replace(",", ""), text)
    text = _INITIALS.sub(lambda initials: re.sub(r"[. ]", "", initials[0]), text)
    spelled = _NO_LETTER_OR_DIGIT.sub(lambda sign: _spell(text, sign.start()), text)
    found = spelled.split()
    if _IN_SPELLED_NUMBERS.isdisjoint(found):  # the pattern is slow
        return found
    return _SPELLED_NUMBER.sub(_in_digits, " ".join(found)).split()


def _in_digits(number: re.Match[str]) -> str:
    """ "two hundred and six" is 206, and "2.5 million" is 2500000."""
    parts = [word for word in number[0].split() if word not in ("and", "minus", "negative")]
    sign = "-" if number[0].startswith(("minus", "negative")) else ""
    if len(parts) == 1 and parts[0][0].isdigit():
        return sign + parts[0]  # as typed: "007" is not 7
    total = group = Decimal(0)
    for word in parts:
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total += group * _SCALES[word]
            group = Decimal(0)
        else:
            group += Decimal(_NUMBER_WORDS.get(word, word))
    return f"{sign}{(total + group).normalize():f}"


def _spell(text: str, index: int) -> str:
    before = text[max(index - 1, 0) : index]
    character = text[index]
    after = text[index + 1 : index + 2]
    if character in _SYMBOL_WORDS:
        return f" {_SYMBOL_WORDS[character]} "
    if (
        unicodedata.category(character)[0] == "M"
        or (character in "./:" and after.isdigit() and (before.isdigit() or (character == "." and not before.strip())))
        or (character == "-" and after.isdigit() and not before.strip("( "))
        or (character in "+#" and (before.isalpha() or before == "+") and not after.isalnum())
    ):
        return character
    return " "


@lru_cache(maxsize=256)  # an answer is compared with each gold answer
def normalize(text: str) -> str:
    """The form in which two answers match exactly. Text that is only an article or a symbol stays itself."""
    spaced = _CURRENCY_AFTER.sub(r"\2\1", _EMPHASIS.sub(" ", _INLINE_MATH.sub(r"\1", plain_quotes(text))))
    found = words(_SYMBOL.sub(lambda symbol: f" {_symbol_name(symbol[0])} ", spaced))
    # Only a leading "a" is surely an article: compare "vitamin A".
    kept = [word for index, word in enumerate(found) if word != "the" and (index > 0 or word not in ("a", "an"))]
    return " ".join(kept or found) or text.strip()


def _symbol_name(symbol: str) -> str:
    """The Unicode name of a sign that changes an answer's meaning, such as < or a currency's."""
    if symbol == "±":  # its name ends in "minus", which would be read as the number's sign
        return "plusminus"
    is_sign = unicodedata.category(symbol) in ("Sm", "Sc") or symbol in "^*-+"
    return unicodedata.name(symbol).removesuffix(" SIGN") if is_sign else symbol


def has_phrase(text: list[str], phrase: list[str]) -> bool:
    """Whether the words of the text include those of the phrase, in a row."""
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(text)} "


def content_words(text: str) -> set[str]:
    return set(words(text)) - FUNCTION_WORDS


def stem(word: str) -> str:
    """Without the commonest English endings."""
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|s|e)$", "", word)


def is_yes_or_no(gold: str) -> bool:
    return words(gold) in (["yes"], ["no"], ["true"], ["false"])
