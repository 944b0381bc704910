"""How a detector's output becomes spans."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rapidfuzz import fuzz

from .checklist import read_checklist
from .normalize import plain_quotes, without_surrogates
from .reasoning import split_reasoning
from .spans import Overlap, Span, merged

QUOTES_KEY = "hallucinated_spans"
FUZZY_THRESHOLD = 90.0
# The released SOPO models write "hallucination list".
_KEYS = (QUOTES_KEY, "hallucination list", "hallucination_list", "hallucinations", "spans")
# Where an object or a list of texts opens. One that is the value of a key is only a part of something broken.
_OPENING = re.compile(r'(?P<key>"\s*:\s*\[?\s*)?(?P<value>\{(?=\s*")|\[(?=\s*["\]]))')
_CODE_FENCE = re.compile(r"`*(?:json)?\s*")
_MAX_OPENINGS = 100  # each may be parsed to the end
_WORD_CHARACTER = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u9fff]")  # of scripts that put spaces between words


@dataclass(frozen=True)
class Detection:
    """What a detector found in one response."""

    spans: tuple[Span, ...] | None  # in order; None if there is no readable verdict, which is not "clean"
    unmatched: tuple[str, ...] = ()  # quotes that are not in the response
    completion: str = ""
    error: str | None = None  # why `spans` is None

    @property
    def is_clean(self) -> bool:
        return self.spans == () and not self.unmatched

    def overlap(self, gold: Iterable[Span]) -> Overlap:
        return Overlap.of(list(self.spans or ()), list(gold), sum(map(len, self.unmatched)))

    def f1(self, gold: Iterable[Span]) -> float:
        return 0.0 if self.spans is None else self.overlap(gold).f1


def read_detection(
    completion: str, response: str, opens_reasoning: bool = False, fuzzy_threshold: float = FUZZY_THRESHOLD
) -> Detection:
    quotes = read_quotes(completion, opens_reasoning)
    if quotes is not None:
        spans, unmatched = locate_quotes(quotes, response, fuzzy_threshold)
        return Detection(tuple(merged(spans)), tuple(unmatched), completion)
    _, answer = split_reasoning(completion, opens_reasoning)
    if (sentences := read_checklist(answer, response)) is not None:
        return Detection(tuple(sentences), completion=completion)
    return Detection(None, completion=completion, error="the output does not end in a JSON list of quotes")


def write_quotes(response: str, spans: Iterable[Span]) -> str:
    return json.dumps({QUOTES_KEY: [response[start:end] for start, end in merged(spans)]}, ensure_ascii=False)


def read_quotes(completion: str, opens_reasoning: bool = False) -> list[str] | None:
    """The list of quotes in the JSON that ends the output. A draft before a broken end does not stand in."""
    text = split_reasoning(completion, opens_reasoning)[1].rstrip("`. \n")
    quotes = None
    decoder = json.JSONDecoder(strict=False)
    for opening in list(_OPENING.finditer(text))[-_MAX_OPENINGS:]:
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(text, opening.start("value"))
            if end == len(text) and not opening["key"]:
                quotes = _quotes_in(value, text[: opening.start("value")])
                break
    if not isinstance(quotes, list) or not all(isinstance(quote, str) and quote.strip() for quote in quotes):
        return None
    return [without_surrogates(quote) for quote in quotes]


def _quotes_in(value: dict[str, object] | list[object], text_before: str) -> object:
    if isinstance(value, dict):
        return next((value[key] for key in _KEYS if key in value), None)
    if _CODE_FENCE.fullmatch(text_before):
        return value
    # After prose, an empty list may be about anything, and after an object, so may any list.
    return value if value and "{" not in text_before else None


def locate_quotes(
    quotes: Sequence[str], response: str, fuzzy_threshold: float = FUZZY_THRESHOLD
) -> tuple[list[Span], list[str]]:
    """The quotes' spans, and the distinct quotes that have none.

    A quote that occurs several times takes the first place that is free, looking on from the previous quote and
    then from the start. So quoting it twice marks two places.
    """
    folded, origins = _fold(response)
    spans: list[Span] = []
    unmatched = []
    for quote in quotes:
        places = _occurrences(quote, response)
        if not places:
            key = _fold(quote)[0].strip()
            found = _occurrences(key, folded) or _near_match(key, folded, fuzzy_threshold)
            places = [Span(origins[start], origins[end - 1] + 1) for start, end in found]
        if not places:
            unmatched.append(quote)
            continue
        previous_end = spans[-1].end if spans else 0
        spans.append(
            min(
                places,
                key=lambda place: (
                    any(taken.start <= place.start and place.end <= taken.end for taken in spans),
                    place.start < previous_end,
                ),
            )
        )
    return spans, list(dict.fromkeys(unmatched))


def _occurrences(quote: str, text: str) -> list[Span]:
    """Whole words if there are any: "19" means the number before it means a part of "1994"."""
    places = [Span(*found.span()) for found in re.finditer(re.escape(quote), text)] if quote else []
    return [place for place in places if not any(_splits_word(text, edge) for edge in place)] or places


def _splits_word(text: str, index: int) -> bool:
    return 0 < index < len(text) and all(map(_WORD_CHARACTER.match, text[index - 1 : index + 1]))


def _fold(text: str) -> tuple[str, list[int]]:
    """The text without case, typography or runs of spaces, and each of its characters' index in the original."""
    characters: list[str] = []
    origins = []
    for index, original in enumerate(plain_quotes(text)):
        for character in " " if original.isspace() else original.casefold():
            if character != " " or characters[-1:] != [" "]:
                characters.append(character)
                origins.append(index)
    return "".join(characters), origins


def _near_match(quote: str, text: str, threshold: float) -> list[Span]:
    """Another number is another claim, however alike the rest is."""
    found = fuzz.partial_ratio_alignment(quote, text, score_cutoff=threshold - 10)
    if found is None or not quote:
        return []
    # The alignment has the quote's length, so its ends may be off by a word.
    starts, ends = (_word_edges_near(text, index) for index in (found.dest_start, found.dest_end))
    candidates = [
        Span(start, end)
        for start in starts
        for end in ends
        if start < end
        and text[start:end] == text[start:end].strip()
        and re.findall(r"\d+", text[start:end]) == re.findall(r"\d+", quote)
    ]
    best = max(candidates, key=lambda span: fuzz.ratio(quote, text[span.start : span.end]), default=None)
    return [best] if best and fuzz.ratio(quote, text[best.start : best.end]) >= threshold else []


def _word_edges_near(text: str, index: int, reach: int = 12) -> list[int]:
    nearby = range(max(index - reach, 0), min(index + reach, len(text)) + 1)
    return [edge for edge in nearby if not _splits_word(text, edge)]
