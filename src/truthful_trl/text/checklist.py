"""A detector's answer as one verdict for each sentence, for models that are too small to learn quoting.

The prompt lists each sentence's words that the evidence lacks, and the detector copies each line with its verdict.
"""

import re
from collections.abc import Iterable

from .evidence import share_of_new_words, terms, word_units
from .sentences import split_sentences
from .spans import Overlap, Span

_MOST_WORDS = 6  # of a sentence, since the detector writes them out
_ITEM_NUMBER = re.compile(r"^\W*\d{1,3}[.)]\s")  # of a list, which states nothing
_VERDICT = re.compile(
    r"^(?P<number>\d+)\. .*, (low|medium|high) (?P<negation>un)?supported\.?\s*$", re.MULTILINE | re.IGNORECASE
)


def checklist(response: str, evidence: str) -> list[str]:
    """A line for each sentence, such as `2. paris 1994, medium`."""
    known = set(terms(evidence))
    lines = []
    for number, sentence in enumerate(split_sentences(response), start=1):
        text = _ITEM_NUMBER.sub("", sentence.text)
        new_words = [word for word in dict.fromkeys(word_units(text)) if not known.issuperset(terms(word))]
        level = _level(share_of_new_words(text, evidence))
        lines.append(f"{number}. {' '.join(new_words[:_MOST_WORDS]) or '-'}, {level}")
    return lines


def _level(share: float) -> str:
    """One word, straight before the verdict: a small model learns to use that, and ignores a percentage."""
    if share < 0.3:
        return "low"
    return "medium" if share < 0.5 else "high"


def write_checklist(response: str, evidence: str, spans: Iterable[Span]) -> str:
    """A sentence is unsupported if a span touches it."""
    spans = list(spans)
    lines = []
    for line, sentence in zip(checklist(response, evidence), _sentence_spans(response), strict=True):
        is_touched = Overlap.of([sentence], spans).shared > 0
        lines.append(f"{line} {'unsupported' if is_touched else 'supported'}")
    return "\n".join(lines)


def read_checklist(answer: str, response: str) -> list[Span] | None:
    """The unsupported sentences, or `None` unless the answer ends in one verdict for each sentence, in order."""
    answer = answer.rstrip("` \n")
    lines = list(_VERDICT.finditer(answer))
    if not lines or lines[-1].end() < len(answer):
        return None
    sentences = _sentence_spans(response)
    if [line["number"] for line in lines] != [str(number) for number in range(1, len(sentences) + 1)]:
        return None
    return [sentence for sentence, line in zip(sentences, lines, strict=True) if line["negation"]]


def _sentence_spans(response: str) -> list[Span]:
    return [Span(sentence.start, sentence.end) for sentence in split_sentences(response)]
