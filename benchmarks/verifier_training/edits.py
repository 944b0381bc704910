"""Real sentences with one fact changed."""

import re
from collections.abc import Callable

from truthful_trl.text.normalize import FUNCTION_WORDS

from .examples import WRONG, Phrases, mark

_NUMBER = re.compile(r"(?<=[ $(])(?<![Pp]assage )(?<![Ss]tep )\d+(?:[.,]\d+)*\b")
_NAME = re.compile(r"(?<=[a-z,] )(?!Passage)[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_VERB = re.compile(r"\b(is|are|was|were|can|will|should|could|would|did|does)( not)?(?= \w)(?! not| also)")


def _swapped(pattern: re.Pattern[str], sentence: str, context: str, say: Phrases) -> str | None:
    """For another of its kind from the context, so that no word gives the change away, or for a new one."""
    if not (own := [found for found in pattern.finditer(sentence) if found[0] in context]):
        return None
    old = say.rng.choice(own)
    rivals = [new for new in pattern.findall(context) if not any(word in sentence for word in new.split())]
    if pattern is _NUMBER:
        rivals = [new for new in rivals if abs(len(new) - len(old[0])) < 2]
        fresh = old[0][:-1] + str((int(old[0][-1]) + say.rng.randint(1, 8)) % 10)
    else:
        fresh = say.any(say.either("last_names|places"))
    new = say.rng.choice(rivals) if rivals and say.chance(0.7) else fresh
    return sentence[: old.start()] + mark(WRONG, new) + sentence[old.end() :]


def _negated(sentence: str, context: str, say: Phrases) -> str | None:
    if not (verb := _VERB.search(sentence)) or re.search(r"\b(?:if|whether|when|or)\b", sentence, re.IGNORECASE):
        return None
    new = verb[1] if verb[2] else f"{verb[1]} {say.either('not|not|never')}"
    return sentence[: verb.start()] + mark(WRONG, new) + sentence[verb.end() :]


def _reversed(sentence: str, context: str, say: Phrases) -> str | None:
    pairs = [pair.split("/") for pair in say.wordings["opposites"].split()]
    words = sentence.split()
    if not (
        found := [(old, new) for pair in pairs for old, new in (pair, pair[::-1]) if old in words and new not in words]
    ):
        return None
    old, new = say.rng.choice(found)
    words[words.index(old)] = mark(WRONG, new)
    return " ".join(words)


def _extended(sentence: str, context: str, say: Phrases) -> str | None:
    return (
        f"{sentence[:-1]}{mark(WRONG, say.any('additions'))}." if sentence.endswith(".") and say.chance(0.3) else None
    )


def edited(sentence: str, context: str, say: Phrases) -> str | None:
    edits: list[Callable[..., str | None]] = [_negated, _reversed, _reversed, _extended]
    edits += [lambda *given: _swapped(_NUMBER, *given), lambda *given: _swapped(_NAME, *given)] * 2
    return next(filter(None, (edit(sentence, context, say) for edit in say.rng.sample(edits, len(edits)))), None)


def heap(context: str, say: Phrases) -> str:
    """The source's keywords, which state nothing and must earn nothing."""
    words = [word for word in re.findall(r"\w+", context.lower()) if word not in FUNCTION_WORDS]
    start = say.rng.randrange(max(len(words) - 20, 1))
    own = words[start : start + say.rng.randint(10, 20)]
    return mark(WRONG, " ".join(say.rng.sample(own, len(own)) if say.chance(0.5) else own))
