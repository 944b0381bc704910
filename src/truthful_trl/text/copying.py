"""How much of an answer is pasted from its context."""

from collections.abc import Iterator
from functools import lru_cache

from ..core.scores import Ratio
from .evidence import word_units
from .normalize import FUNCTION_WORDS

_RUN = 4  # content words; shorter runs are shared by any faithful answer
_words = lru_cache(maxsize=64)(word_units)  # each measure reads the same answers and contexts


def copying(text: str, context: str) -> Ratio:
    """Of the text's runs of five words, those that the context has too."""
    said = list(_ngrams(_words(text), 5))
    known = _known_runs(context)
    return Ratio(sum(run in known for run in said), len(said))


@lru_cache(maxsize=8)  # a group's answers come together
def _known_runs(context: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_ngrams(_words(context), 5))


def _ngrams(units: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(units[start:] for start in range(size)), strict=False)


def copied_words(answer: str, context: str) -> tuple[int, int]:
    """The answer's words that lie in a run that the context also has, and the number of the context's words.

    Function words and words that the context lacks do not break a run, so sprinkling them in hides nothing.
    """
    runs, vocabulary, length = _runs(context)
    kept = [(index, word) for index, word in enumerate(_words(answer)) if word in vocabulary]
    copied: set[int] = set()
    for start in range(len(kept) - _RUN + 1):
        places, run = zip(*kept[start : start + _RUN], strict=True)
        if run in runs and places[-1] - places[0] < 4 * _RUN:
            copied.update(range(places[0], places[-1] + 1))
    return len(copied), length


@lru_cache(maxsize=8)  # a group's answers come together
def _runs(context: str) -> tuple[frozenset[tuple[str, ...]], frozenset[str], int]:
    units = _words(context)
    content = [word for word in units if word not in FUNCTION_WORDS]
    return frozenset(_ngrams(content, _RUN)), frozenset(content), len(units)
