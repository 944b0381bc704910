"""Verifiers on small local models: pick evidence for each sentence, and score the pairs in batches."""

from collections.abc import Sequence

import torch

from ...generation.models import one_at_a_time
from ...text.evidence import EvidenceIndex, bounded_pieces, share_of_new_words
from ...text.normalize import without_surrogates, words
from ...text.statements import is_keyword_heap, statement_of, states_no_fact
from ..local_model import NLIModel, Pair, PairModel
from ..protocols import KNOWN_CLAIMS, KNOWN_EVIDENCE, NO_FACT, Claims, Failure, Support, check_known_claims

DEFAULT_MODEL = "cross-encoder/nli-deberta-v3-small"


class LocalVerifier:
    """A sentence's support is that of its best evidence. One too long to read is as good as its weakest piece."""

    max_claim_tokens = 200
    needs_context = True

    def __init__(self, model: PairModel[float]) -> None:
        self.model = model
        self.description = f"{type(self).__name__}: {model.name}"
        self._is_checked = False

    def _evidence(self, index: EvidenceIndex, claim: str) -> list[str]:
        raise NotImplementedError

    def _support(self, pair: Pair, score: float) -> float:
        return score

    def check(self) -> None:
        if not self._is_checked:
            scores = self.model((KNOWN_EVIDENCE, claim) for claim in KNOWN_CLAIMS)
            check_known_claims(self, [self._support(pair, score) for pair, score in scores.items()])
            self._is_checked = True

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        self.check()
        indexes = {context: EvidenceIndex(context) for context in {claims.context for claims in batch}}
        plans = [[self._plan(indexes[c.context], text, c.question) for text in c.sentences] for c in batch]
        scores = self.model(pair for plan in plans for pieces in plan for pairs in pieces for pair in pairs)

        def support(pieces: list[list[Pair]]) -> Support:
            best = [max((self._support(pair, scores[pair]) for pair in pairs), default=0.0) for pairs in pieces]
            return min(best) if best else NO_FACT

        return [list(map(support, plan)) for plan in plans]

    def _plan(self, index: EvidenceIndex, sentence: str, question: str) -> list[list[Pair]]:
        """Each piece's (evidence, piece) pairs. No pieces means no fact, and a piece with no pairs is unsupported."""
        return [
            [(evidence, piece) for evidence in self._evidence(index, piece) if evidence and piece]
            for piece in self._pieces(index, sentence, question)
        ]

    def _pieces(self, index: EvidenceIndex, sentence: str, question: str) -> list[str]:
        """The sentence's claim in pieces that the model can read. An empty piece is unsupported."""
        sentence = without_surrogates(sentence)
        if states_no_fact(sentence, words(f"{question} {index.text(index.ranked(sentence, 1))}")):
            return []
        if is_keyword_heap(sentence, index.text(index.ranked(sentence, 3))):
            return [""]
        claim = statement_of(sentence)
        pieces = bounded_pieces(claim) if self._is_too_long(claim) else [claim]
        # No words are this long; as a failure, such gibberish would escape its penalty.
        return [""] if any(map(self._is_too_long, pieces)) else pieces

    @one_at_a_time
    def _is_too_long(self, claim: str) -> bool:
        tokenizer, _ = self.model.load()
        return len(tokenizer(claim, verbose=False)["input_ids"]) > self.max_claim_tokens


class NLIVerifier(LocalVerifier):
    """Any NLI model with an entailment label.

    Args:
        model: A Hub id or a folder.
        device: The default is the current accelerator, else the CPU.
    """

    model: NLIModel

    def __init__(
        self, model: str | None = None, device: str | torch.device | None = None, batch_size: int = 32
    ) -> None:
        super().__init__(NLIModel(model or DEFAULT_MODEL, device, batch_size))

    def check(self) -> None:
        self.max_claim_tokens = self.model.window // 2
        super().check()

    def _evidence(self, index: EvidenceIndex, claim: str) -> list[str]:
        # These models were trained on short premises, and get lost in whole passages.
        best = index.ranked(claim, 3)
        return [index.text(best[:1]), index.text(best)]

    def _support(self, pair: Pair, score: float) -> float:
        # Alone, these models doubt close paraphrases and believe fluent additions. So entailment counts for more
        # when the evidence has the claim's words, and for less when it lacks them. It can always veto.
        evidence, claim = pair
        return score ** (0.25 + 2 * share_of_new_words(claim, evidence))
