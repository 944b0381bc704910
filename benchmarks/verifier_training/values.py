"""Made-up values, each with its usual spellings and with near misses."""

from calendar import month_abbr, month_name
from typing import Any, NamedTuple

from .examples import Phrases

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_UNITS = {
    "period": ["days|calendar days", "weeks", "months", "hours|hrs", "years"],
    "bytes": ["GB|gigabytes", "MB|megabytes", "TB|terabytes"],
    "weight": ["kg|kilos", "lb|pounds", "g|grams"],
    "distance": ["km|kilometres|kilometers", "miles|mi", "m|metres"],
    "dose": ["mg|milligrams", "ml|millilitres", "g|grams", "µg|micrograms"],
}
_CURRENCIES = ["${}|{} dollars|USD {}", "€{}|{} euros|{} EUR", "£{}|{} pounds|GBP {}"]


class Value(NamedTuple):
    parts: tuple[Any, ...]  # the first orders values of one kind, if the others are equal
    spellings: list[str]
    stored: Any  # in JSON


def draw(kind: str, say: Phrases) -> tuple[Any, ...]:
    rng = say.rng
    if kind in _UNITS:
        return rng.randint(2, rng.choice([12, 60, 500])), rng.choice(_UNITS[kind])
    host = f"{say.either('www|docs|my|app')}.{say.any('names').lower()}.{say.either('com|org|io')}"
    return {
        "money": (
            rng.choice([rng.randint(3, 99), rng.randint(10, 90) * 50, rng.randint(300, 9999) / 100]),
            rng.choices(_CURRENCIES, [4, 1, 1])[0],
        ),
        "cents": (rng.randint(300, 30000),),
        "millions": (rng.randint(11, 99) / 10, rng.choice([6, 6, 9])),
        "count": (rng.randint(2, rng.choice([12, 90, 3000])),),
        "percent": (rng.choice([rng.randint(2, 98), rng.randint(11, 99) / 10]),),
        "temperature": (rng.randint(2, 40), rng.choice(["", "-"]), rng.choice("CCF")),
        "year": (rng.randint(1890, 2024),),
        "date": (rng.randint(1, rng.choice([12, 28])), rng.randint(1, 12), rng.randint(2021, 2032)),
        "time": (rng.randint(1, 11), rng.choice([0, 0, 0, 15, 30, 45]), say.chance(0.6)),
        "version": (rng.randint(1, 9), rng.randint(0, 20), rng.randint(0, 9)),
        "phone": (rng.randint(201, 989), rng.randint(100, 199)),
        "link": (host, say.either("help|t|en|info|pages"), say.either("start|faq|view|status|terms-of-use|latest")),
        "email": (say.either("info|hello|office|desk|team|admin|sales"), host.partition(".")[2]),
        "place": (say.any("places"),),
        "person": (say.any("first_names"), say.any("last_names")),
        "name": (say.any("names"), say.either("Group|Ltd|Logistics|Partners")),
    }.get(kind) or (say.either(kind),)


def value(kind: str, parts: tuple[Any, ...]) -> Value:
    first, *rest = parts
    stored = None
    if kind in _UNITS:
        spellings = [f"{number} {unit}" for number in _numbers(first) for unit in rest[0].split("|")]
    elif kind == "money":
        numbers = [f"{first:.2f}"] if first % 1 else [f"{first:.0f}", f"{first:,.0f}", f"{first:,.2f}"]
        spellings = [form.format(number) for number in numbers for form in rest[0].split("|")]
    elif kind == "cents":
        spellings, stored = [f"${first / 100:.2f}"], first
    elif kind == "millions":
        word = "million" if rest[0] == 6 else "billion"
        spellings = [f"${first:g} {word}", f"${first * 10 ** rest[0]:,.0f}", f"${first:g}{word[0].upper()}"]
    elif kind == "count":
        spellings, stored = _numbers(first), first
    elif kind == "percent":
        spellings = [f"{first:g}%", f"{first:g} percent", f"{first:.1f}%"]
    elif kind == "temperature":
        sign, scale = rest
        spellings = [f"{sign}{first}°{scale}", f"{sign}{first} °{scale}"]
        spellings.append(f"{sign and 'minus '}{first} degrees {'Celsius' if scale == 'C' else 'Fahrenheit'}")
    elif kind == "date":
        month, year = rest
        spellings = [f"{year}-{month:02}-{first:02}", f"{month_name[month]} {first}, {year}"]
        spellings += [f"{first} {names[month]} {year}" for names in (month_name, month_abbr)]
    elif kind == "time":
        minute, is_late = rest
        half, short = "pm" if is_late else "am", f"{first}:{minute:02}" if minute else first
        spellings = [f"{first + 12 * is_late:02}:{minute:02}"] * 2
        spellings += [f"{first}:{minute:02} {half.upper()}", f"{short} {half}", f"{short}{half}"]
    else:
        forms = {
            "version": "{}.{}.{}",
            "phone": "{}-555-0{}|({}) 555-0{}",
            "link": "https://{}/{}/{}",
            "email": "{}@{}",
        }
        spellings = [form.format(*parts) for form in forms.get(kind, " ".join(["{}"] * len(parts))).split("|")]
    return Value(parts, spellings, spellings[0] if stored is None else stored)


def _numbers(number: int) -> list[str]:
    return [str(number), _NUMBER_WORDS[number] if number < len(_NUMBER_WORDS) else f"{number:,}"]


def near_miss(kind: str, right: Value, say: Phrases) -> Value:
    """It differs in one part, such as the number, the unit, the month or the half of the day."""
    while True:
        parts, place = list(right.parts), say.rng.randrange(len(right.parts))
        is_nudged = place == 0 and not isinstance(parts[0], str) and parts[0] > 3 and say.chance(0.4)
        parts[place] = round(parts[0] - say.rng.randint(1, 2), 2) if is_nudged else draw(kind, say)[place]
        if tuple(parts) != right.parts:
            return value(kind, tuple(parts))
