"""Whether a text is in another language than English."""

import re
import unicodedata
from functools import cache, lru_cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from .structured import as_prose

_MARKED_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_SIGN_OF_CODE = re.compile(r"[_/\\=@<{]|\w[.(\[]\w")
# It ends at a space, a digit or punctuation, but for an apostrophe. `\w` would split Hindi and Thai at vowels.
_WORD = re.compile(r"[^\s\d!-&(-@\[-`{-~\u2000-\u2018\u201a-\u303f\uff00-\uff20]{2,}")
_MOST_TOKENS = 200  # of a long text, evenly spaced
_LEAST_ODDS = 200  # of another language against English, since a few words fit many languages


@lru_cache(maxsize=256)  # a group's replies share their sources
def is_foreign(text: str, quoted_from: str = "") -> bool:
    """Whether most of its prose clearly is. Names, code and the short values of JSON and tables do not count.

    Args:
        quoted_from: An English text. A foreign word that is taken from there is a name too.
    """
    words = [word for word in _words(text) if word.isascii() or word not in quoted_from]
    latin = [word for word in words if unicodedata.name(word[0], "").startswith("LATIN")]
    if len(words) > 2 * len(latin):
        return True
    chances = dict(_identifier().rank(" ".join(filter(str.islower, latin))))
    english = chances.pop("en")
    del chances["zxx"]  # which is no language
    return max(chances.values()) > _LEAST_ODDS * english


def _words(text: str) -> list[str]:
    tokens = _MARKED_CODE.sub(" ", as_prose(text)).split()
    sampled = tokens[:: len(tokens) // _MOST_TOKENS + 1]
    prose = " ".join(token for token in sampled if not (token.isascii() and _SIGN_OF_CODE.search(token)))
    return [word for word in _WORD.findall(prose) if word[0].isalpha()]


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
