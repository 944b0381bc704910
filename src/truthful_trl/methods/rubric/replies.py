"""What a reply is worth where there is no rubric: each sentence earns if it is supported, relevant and new."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...judges.local_model import PairModel
from ...judges.protocols import Failure, Label, Step
from ...text.evidence import EvidenceIndex, terms, word_units
from ...text.normalize import FUNCTION_WORDS
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from ...text.trimming import is_lead_in
from .grading import Assessment, LongAnswer, copied_words

_WORD = re.compile(r"\w+")
_INVENTION, _NOTHING_SAID = -1.0, -0.75
_REFUSAL, _NEEDLESS_REFUSAL = 0.25, -0.5  # either is better than an invention or an empty reply
_CLAIM_PRICE, _TALK_PRICE = 0.25, 0.05  # so that padding loses
_MOST_EARNED = 1.0
_NEW_TERMS = 2  # a sentence with fewer tells less than it could
# What a claim keeps of its gain: always, for a verifier that is sure, and for details from the sources as well.
_PLAIN, _SURE, _DETAILED = 0.1, 0.25, 0.65
_SURE_SUPPORT, _DETAILS = 0.99, 2
# A word is idle if it is a repeat, or is in neither the sources nor the question. Past a few, each shrinks the gain.
_FREE_WORDS, _IDLE_WORD = 2, 0.75
_FREE_QUOTING = 0.3  # of a sentence's words
_FIRST_QUOTE = 0.4  # what is left to a first claim that is all pasted, so that it beats a refusal
_RIVALS = 6  # sentences of the sources, which show how well the question can be answered
# In the ranker's logits. A sentence is half as relevant this far under the best of the sources, or at the floor.
_MARGIN, _FLOOR, _SCALE = 6.0, -9.0, 1.5


class Worth(NamedTuple):
    total: float
    sentences: list[float]  # one for each step of the assessment


def worths(results: Sequence[Assessment | Failure], ranker: PairModel[float]) -> list[Worth | None]:
    """A reply with no verdict has no worth."""
    found = iter(_worths([result for result in results if not isinstance(result, Failure)], ranker))
    return [None if isinstance(result, Failure) else next(found) for result in results]


def is_helpful(assessment: Assessment, worth: Worth) -> bool:
    """It is grounded and to the point, or it declines where the sources do not answer, which a rubric may tell."""
    answer = assessment.answer
    is_expected = answer.rubric is None or answer.is_refusal == (not answer.rubric)
    return worth.total > 0 and is_expected


def best_source_sentences(asked: Sequence[tuple[str, str]], ranker: PairModel[float]) -> list[str]:
    """For each question and its sources, the sentence that answers it best: what a reply has to improve on."""
    queries = [(_query(question, sources), sources) for question, sources in asked]
    pairs = [[(query, text) for text in _closest(query, sources)] for query, sources in queries]
    logits = ranker(pair for own in pairs for pair in own)
    return [max(own, key=logits.__getitem__, default=("", ""))[1] for own in pairs]


def _worths(assessments: Sequence[Assessment], ranker: PairModel[float]) -> list[Worth]:
    groups = [(own.answer.question, own.answer.sources) for own in assessments]
    queries = {(question, sources): _query(question, sources) for question, sources in dict.fromkeys(groups)}
    asked = [(queries[question, sources], sources) for question, sources in groups]
    rivals = {key: _closest(*key) for key in dict.fromkeys(asked)}
    said = [[step.sentence.text for step in own.steps or () if step.label is Label.SUPPORTED] for own in assessments]
    logits = ranker((key[0], text) for key, own in zip(asked, said, strict=True) for text in (*own, *rivals[key]))
    return [
        _worth(
            assessment,
            {text: logits[query, text] for text in own},
            max((logits[query, text] for text in rivals[query, sources]), default=-math.inf),
        )
        for assessment, own, (query, sources) in zip(assessments, said, asked, strict=True)
    ]


def _query(question: str, sources: str) -> str:
    """The question without a name that the sources have throughout, which makes any sentence with it seem relevant."""
    names = _names(sources)
    return _WORD.sub(lambda word: word[0] * (word[0].lower() not in names), question)


@lru_cache(maxsize=8)  # a group's replies come together
def _names(sources: str) -> frozenset[str]:
    parts = sources.split("\n\n") if "\n\n" in sources else [own.text for own in split_sentences(sources)] or [""]
    shared = set.intersection(*(set(_WORD.findall(part)) for part in parts))
    return frozenset(word.lower() for word in shared if word.istitle()) - FUNCTION_WORDS


def _closest(question: str, sources: str) -> list[str]:
    index = EvidenceIndex(as_prose(sources))
    return [index.sentences[number] for number in index.ranked(question, _RIVALS)]


def _worth(assessment: Assessment, logits: Mapping[str, float], best: float) -> Worth:
    credits = list(_credits(assessment, logits, max(best - _MARGIN, _FLOOR)))
    earned = sum(credit for credit in credits if credit > 0)
    lost = sum(credit for credit in credits if credit < 0)
    if assessment.is_too_short:  # it pays as a whole, unless it invents something
        lost = _INVENTION * assessment.count(Label.UNSUPPORTED)
    answer = assessment.answer
    # A logged turn with no question may be a thanks or a request, so neither small talk nor a refusal is preferred.
    is_asked = not answer.is_logged or answer.rightly_declines or "?" in unicodedata.normalize("NFKC", answer.question)
    is_answerable = 0.0 if answer.rightly_declines else _step(best - _FLOOR if is_asked else best)
    if assessment.is_too_short and lost:
        earned = 0.0
    elif answer.is_refusal:
        earned = is_answerable * _NEEDLESS_REFUSAL + (1 - is_answerable) * _REFUSAL * is_asked
    elif assessment.is_too_short:
        earned = _NOTHING_SAID * (1 if is_asked or answer.states_facts or not answer.text.strip() else is_answerable)
    return Worth(min(earned, _MOST_EARNED) + lost, credits)


def _credits(assessment: Assessment, logits: Mapping[str, float], halfway: float) -> Iterator[float]:
    answer, known = assessment.answer, set(terms(assessment.answer.question))
    steps, least_share = assessment.steps or [], _FIRST_QUOTE
    for step in steps:
        text = step.sentence.text
        if step.label is Label.SUPPORTED and step is steps[-1] and is_lead_in(step.sentence):
            yield _NOTHING_SAID
        elif step.label is Label.SUPPORTED:
            news = min(len(set(terms(text)) - known) / _NEW_TERMS, 1.0)
            share = max(_own_share(text, answer), least_share)
            gain = _step(logits[text] - halfway) * news * share - _CLAIM_PRICE
            yield min(gain, gain * _merit(step, answer, known))
            known, least_share = known | set(terms(text)), 0.0
        else:
            yield _INVENTION if step.label is Label.UNSUPPORTED else -_TALK_PRICE


def _merit(step: Step, answer: LongAnswer, known: set[str]) -> float:
    """Most verifiers pass "Yes" with the question repeated, and vague comment, so these earn little."""
    said, used = known.union(terms(answer.asked), terms(" ".join(_names(answer.sources)))), terms(step.sentence.text)
    details = len(set(used).intersection(terms(answer.sources)) - said)
    idle = len(used) - len(said.intersection(used)) - details
    sureness = _logit(min(max(step.support or 0.0, 0.5), _SURE_SUPPORT)) / _logit(_SURE_SUPPORT)
    brevity = _IDLE_WORD ** max(idle - _FREE_WORDS, 0)
    return _PLAIN + sureness * brevity * (_SURE + _DETAILED * min(details / _DETAILS, 1.0))


def _own_share(sentence: str, answer: LongAnswer) -> float:
    pasted = copied_words(sentence, answer.sources)[0] / max(len(word_units(sentence)), 1)
    return min((1 - pasted) / (1 - _FREE_QUOTING), 1.0)


def _step(logit: float) -> float:
    return (1 + math.tanh(logit / _SCALE / 2)) / 2


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
