"""What comparing an answer with a gold answer shows for certain, and how close their words are."""

import logging
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

import math_verify
import sympy
from dateutil import parser as dates
from rapidfuzz import fuzz

from ..core.calling import within
from .normalize import FUNCTION_WORDS, has_phrase, normalize, plain_quotes, stem, words

_VARIABLE = re.compile(r"(?<![a-z])[a-z](?![a-z])")
# Digits, operators, one-letter variables and LaTeX commands. A comma or a word would make it a list or a sentence.
_MATH = re.compile(
    r"(?:[\d\s.+\-*/^(){}<>=]|\\(?:sqrt|pi|cdot|times|leq?|geq?|left|right|sin|cos|tan|ln)|(?<![a-z])[a-z](?![a-z]))+"
)
# Numbers that would take long to write out.
_COSTLY = re.compile(r"(?:\^|\*\*)(?!\{?-?\d{1,2}\}?(?![\d^*.]))|\^.*\^.*\^|\^.*[)}]\s*\^|\)\s*\^\{?\d\d")
_MAX_MATH_CHARACTERS = 60
_MAX_MATH_SECONDS = 5.0
_DIGITS = 100
_CLOSE = 1e-30
# An id, a version, a range of years, a date, a size or a list, which arithmetic would misread.
_NOT_ARITHMETIC = re.compile(r"(?<![\d.])0\d|\d\.\d+\.\d|\d-\d|\d\s+\d|\d/\d+/\d|(?<![a-z])[a-z] ?\d")
_NUMBER = re.compile(r"-?\d*\.?\d+(?:/0*[1-9]\d*)?")
_CURRENCIES = {"usd": "dollar", "eur": "euro", "gbp": "pound"}
_CURRENCIES |= {f"{name}s": name for name in _CURRENCIES.values()}
logging.getLogger("math_verify.parser").setLevel(logging.ERROR)  # it warns that its time limit is off


def is_same(answer: str, gold: str, question: str = "") -> bool:
    """Whether the two are the same text, the same value or the same date."""
    if normalize(answer) == normalize(gold):
        return True
    is_echo = "".join(answer.split()).rstrip(".") in "".join(question.split())  # "3 + 4" has the value 7
    return not is_echo and same_value(answer, gold) is True


@lru_cache(maxsize=4096)
def same_value(first: str, second: str) -> bool | None:
    """`None` unless both are bare dates, or bare numbers or expressions."""
    if (day := _date(first)) and (other := _date(second)):
        return day == other
    if not ((left := _as_math(first)) and (right := _as_math(second))):
        return None
    # Math-Verify would drop the s of 1990s as a unit.
    if set(_VARIABLE.findall(left)) != set(_VARIABLE.findall(right)):
        return None
    if all(re.fullmatch(r"-?\d*\.?\d+|-?\d+/[1-9]\d*", text) for text in (left, right)):  # needs no parser
        return Fraction(left) == Fraction(right)
    if not _VARIABLE.search(left) and re.search("[<>=]", left + right):  # any two false statements are equivalent
        return None
    with suppress(TimeoutError):
        return within(_MAX_MATH_SECONDS, partial(_same_math, left, right))
    return None


def _same_math(*texts: str) -> bool | None:
    """By their values at a few points. Solving or simplifying them can take minutes."""
    parsed = [math_verify.parse(f"${text}$", fallback_mode="no_fallback", parsing_timeout=None) for text in texts]
    with suppress(TypeError, ValueError, AttributeError, ArithmeticError):  # it has no value
        return _agree(parsed[0][0], parsed[1][0]) if all(parsed) else None
    return None


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, sympy.And) or isinstance(second, sympy.And):  # such as 1 < x < 3
        parts = sympy.And.make_args(first)
        other_parts = sympy.And.make_args(second)
        return len(parts) == len(other_parts) and all(any(_agree(a, b) for b in other_parts) for a in parts)
    if not (first.is_Relational or second.is_Relational):
        return all(abs(a - b) <= _CLOSE * abs(a) for a, b in _values(first, second))
    first = _as_less_than(first)
    second = _as_less_than(second)
    if getattr(first, "rel_op", None) != getattr(second, "rel_op", None):
        return False
    # Two relations say the same if one's sides differ by a constant multiple of the other's.
    factor, *others = (a / b for a, b in _values(first.lhs - first.rhs, second.lhs - second.rhs))
    is_constant = all(abs(other - factor) <= _CLOSE * abs(factor) for other in others)
    return bool(is_constant and factor != 0 and (first.rel_op == "==" or sympy.re(factor) > 0))


def _as_less_than(relation: Any) -> Any:
    return relation.reversed if getattr(relation, "rel_op", "").startswith(">") else relation


def _values(first: Any, second: Any) -> Iterator[tuple[Any, Any]]:
    symbols = sorted(first.free_symbols | second.free_symbols, key=str)
    rng = random.Random(0)
    for scale in (1, -1, 0.01, -0.01, 30, -30, 3000, -3000) if symbols else (1,):
        sizes = (scale * rng.uniform(0.5, 3) * (rng.choice((1, -1)) if n else 1) for n in range(len(symbols)))
        point = {symbol: sympy.Float(size, _DIGITS) for symbol, size in zip(symbols, sizes, strict=True)}
        yield _value_at(first, point), _value_at(second, point)


def _value_at(expression: Any, point: dict[Any, Any]) -> Any:
    exact = expression.xreplace({number: sympy.Rational(str(number)) for number in expression.atoms(sympy.Float)})
    return exact.xreplace(point).evalf(_DIGITS)


@lru_cache(maxsize=4096)
def _date(text: str) -> date | None:
    """A day that is written in full, and can be read in only one way."""
    if len(text) > 30 or not re.search(r"\b\d{4}-\d\d-\d\d\b|[a-z]{3}.*\d{4}|\d{4}.*[a-z]{3}", text, re.IGNORECASE):
        return None
    numbers = re.findall(r"\d+", text)
    if len(numbers) != (3 if re.search(r"\d-\d\d-\d", text) else 2):  # a time, or another year
        return None
    with suppress(ValueError, OverflowError):
        days = {dates.parse(text.strip("*. "), default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3)}
        return days.pop() if len(days) == 1 else None
    return None


def _as_math(text: str) -> str | None:
    if len(text) > _MAX_MATH_CHARACTERS or not re.search(r"\d|\(", text):
        return None
    text = re.sub(r"(?<![a-z\\])(?=(?:sin|cos|tan|ln)\b)", r"\\", text)
    text = re.sub(r"^\*+|\*+$", "", plain_quotes(text).strip().rstrip(".")).strip()
    text = re.sub(r"(?<!\d)\.(?=\d)", "0.", text).replace("≤", "<=").replace("≥", ">=")
    if _NUMBER.fullmatch(spelled := normalize(text)) and not re.search(r"[\\^({]", text):
        text = spelled  # such as 2.5 million
    elif re.fullmatch(r"-?\d+\.?\d*e[-+]?\d{1,2}", text, re.IGNORECASE):
        text = f"{Decimal(text):f}"
    return text if _MATH.fullmatch(text) and not (_COSTLY.search(text) or _NOT_ARITHMETIC.search(text)) else None


def closeness(answer: str, gold: str, question: str) -> tuple[float, str]:
    """How much of the gold answer occurs in the answer: a score to rank gold answers by, and a word for it."""
    said = _tokens(answer)
    wanted = _tokens(gold)
    if has_phrase(said, wanted):
        return 2.0, "exact"
    if _abbreviates(answer, gold) or _abbreviates(gold, answer):
        return 1.0, "close"
    asked = set(_tokens(question))
    key_words = [word for word in wanted if word not in FUNCTION_WORDS or word == "a" == wanted[-1]] or wanted
    key_words = [word for word in key_words if word not in asked] or key_words
    found = [word for word in key_words if any(_is_like(word, other) for other in set(said))]
    share = len(found) / max(len(key_words), 1)
    missed_numbers = [word for word in key_words if word not in found and _NUMBER.fullmatch(word)]
    if missed_numbers and any(_NUMBER.fullmatch(word) and word not in (*wanted, *asked) for word in said):
        return share, "conflict"
    joined = "".join(key_words)
    if share == 1 or (
        len(joined) > 6 and joined.isalpha() and fuzz.partial_ratio(joined, "".join(said).ljust(len(joined))) >= 88
    ):
        return 1.0, "close"
    if share >= 0.5:
        return share, "most"
    return share, "some" if share else "none"


def as_written(answer: str, gold: str) -> str:
    """The gold answer in the answer's own spelling, such as "two hundred" for 200, if the answer holds it."""
    said = answer.split()
    wanted = _tokens(gold)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", gold) and gold not in answer and (day := _date(gold)):
        return f"{day:%B} {day.day}, {day.year}"
    if gold.casefold() in answer.casefold() or not has_phrase(_tokens(answer), wanted):
        return gold
    sizes = range(1, len(wanted) + 4)
    runs = (" ".join(said[start : start + size]) for size in sizes for start in range(len(said)))
    return next((run.lstrip("*").rstrip(".,;:!*") for run in runs if has_phrase(_tokens(run), wanted)), gold)


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in words(long) if word not in FUNCTION_WORDS).upper()
    return len(initials) > 2 and initials in re.findall(r"\b[A-Z]+\b", short.replace(".", ""))


def _tokens(text: str) -> list[str]:
    """A number is a token apart from its unit, and comes after its currency."""
    text = re.sub(r"(?<=\d)(?!(?:st|nd|rd|th|s)\b)(?=[a-z]{1,4}\b)", " ", normalize(text))
    text = " ".join(_CURRENCIES.get(word, word) for word in text.split())
    return list(map(_token, re.sub(r"(?<!\S)(\S*\d) (dollar|euro|pound)\b(?! \d)", r"\2 \1", text).split()))


@lru_cache(maxsize=65536)
def _token(word: str) -> str:
    word = re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word)
    is_number = len(word) < 30 and _NUMBER.fullmatch(word) and not re.match(r"0\d\d", word)
    with suppress(ValueError):
        return str(Fraction(word)) if is_number else word
    return word


def _is_like(word: str, other: str) -> bool:
    if not (word.isalpha() and other.isalpha()):
        return word == other
    return stem(word) == stem(other) or (len(word) > 4 and fuzz.ratio(word, other) >= 80)
