"""Tell courtesies, offers of help and statements of what a source lacks from claims. English only."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from peft import PeftModel
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ...generation.cpu_linears import fast_linears
from ...generation.models import quiet_loading
from ...text.evidence import terms
from ...text.normalize import plain_quotes, words
from ...text.statements import names_and_numbers
from ..local_model import Pair, PairModel

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ADAPTER = Path(__file__).with_name("small_talk_adapter")

# Not at the commas of a list, nor before a name that is addressed.
_CLAUSE_BREAK = re.compile(
    r"(?:[,;]? (?:but|because|although|though|however,?|given that|now that)|, (?:and|so|as|since)(?= \w+ \w+ \w)"
    r"|[;:]| ?[—–]| -) ?(?<![\w:])"
    r"|, (?!or |such as |including |(?:[\w'-]+ ){0,2}[\w'-]+(?:,| or | and |\W*$))"
)
_ADDRESSED = re.compile(r", [A-Z]\w+(?=\W*$|,)")
# What a lead-in takes for granted, as in "Here is why it failed:".
_PRESUPPOSED = re.compile(r"\b(?:why|that|how(?! to\b| (?:you|I|we) (?:can|could|would|might)\b))\b(.*):\W*$")
_MAX_WORDS = 45


def clauses(sentence: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for found in _CLAUSE_BREAK.finditer(sentence) for edge in found.span()), len(sentence)]
    return [(start, end) for start, end in list(pairwise(edges))[::2] if re.search(r"\w", sentence[start:end])]


def model_input(clause: str) -> str:
    return plain_quotes(clause).rstrip(".! ")


class SmallTalk(PairModel[bool]):
    """A classifier of clauses: a small encoder with the LoRA adapter that benchmarks/train_verifier.py trains."""

    def _load(self) -> tuple[Any, Any]:
        with quiet_loading():  # of the head, which the adapter brings
            base = self._whole_model(AutoModelForSequenceClassification, unused="classifier")
        return AutoTokenizer.from_pretrained(self.name), PeftModel.from_pretrained(base, ADAPTER).merge_and_unload()

    def _score(self, pairs: Sequence[Pair]) -> list[bool]:
        tokenizer, model = self.load()
        texts = [model_input(clause) for clause, _ in pairs]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=self.window, return_tensors="pt")
        with fast_linears(model):
            return model(**inputs.to(model.device)).logits.argmax(dim=1).bool().tolist()

    def among(self, sentences: Iterable[str]) -> set[str]:
        """The clauses of these sentences that read as small talk."""
        texts = (text[start:end] for text in sentences for start, end in clauses(text))
        verdicts = self((text, "") for text in texts if len(text.split()) <= _MAX_WORDS)
        return {text for (text, _), is_small_talk in verdicts.items() if is_small_talk}


def presupposes(sentence: str, known_terms: Collection[str]) -> bool:
    """Whether it is a lead-in that slips in something new. The classifier goes by its opening words."""
    found = _PRESUPPOSED.search(sentence) if len(sentence.split()) <= _MAX_WORDS else None
    return found is not None and any(term not in known_terms for term in terms(found[1]))


def claim_in(sentence: str, small_talk: Collection[str], known: Collection[str]) -> str:
    """The sentence without the small talk at its ends, which may be all of it.

    Args:
        known: The words of the context and the question. A name or a number beyond them makes a clause a claim.
    """

    def is_claim(clause: str) -> bool:
        new = [word for word in words(" ".join(names_and_numbers(_ADDRESSED.sub("", clause)))) if word not in known]
        is_greeting = len(clause.split()) <= 3 and all(map(str.isalpha, new))
        return clause not in small_talk or (bool(new) and not is_greeting)

    kept = [(start, end) for start, end in clauses(sentence) if is_claim(sentence[start:end])]
    if not kept:
        return ""
    claim = sentence[kept[0][0] : kept[-1][1]]
    return claim[:1].upper() + claim[1:]
