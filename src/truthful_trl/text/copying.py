"""How much of an answer is pasted from its context."""

from functools import lru_cache

from .evidence import word_units

_RUN = 6  # shorter runs of words are shared by any faithful answer


def copied_words(answer: str, context: str) -> tuple[int, int]:
    """The answer's words that lie in a run that the context also has, and the number of the context's words."""
    runs, length = _runs(context)
    units = word_units(answer)
    starts = (start for start in range(len(units) - _RUN + 1) if tuple(units[start : start + _RUN]) in runs)
    return len({index for start in starts for index in range(start, start + _RUN)}), length


@lru_cache(maxsize=8)  # a group's answers come together
def _runs(context: str) -> tuple[frozenset[tuple[str, ...]], int]:
    units = word_units(context)
    return frozenset(tuple(units[start : start + _RUN]) for start in range(len(units) - _RUN + 1)), len(units)
