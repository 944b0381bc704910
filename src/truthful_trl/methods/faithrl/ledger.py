"""The verdicts of one batch, so that no sentence is verified twice."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ...judges.protocols import Claims, Failure, Support, Verifier, verify
from ...judges.report import JudgeReport
from ...judges.server.client import is_served

Key = tuple[str, ...]  # all that a verdict depends on, with the sentence last


class SupportLedger:
    """Asks a verifier about the sentences that it has not yet seen with the same context and question."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self._known: dict[Key, Support] = {}
        self._failed: dict[Claims, Failure] = {}
        self._seconds = 0.0

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        started = time.perf_counter()
        replies = self._ask(batch, each_sentence_once=True)
        failures = [reply for reply in replies if isinstance(reply, Failure)]
        if len(failures) == len(replies) > 1:  # an outage, which a second round would only wait out again
            self._failed |= {claims: failures[0] for claims in batch if self._unknown(claims)}
        elif failures:  # a failed request may have held sentences that other samples need
            self._ask(batch, each_sentence_once=False)
        self._seconds += time.perf_counter() - started
        return [self._failed.get(claims) or [self._known[key] for key in self._keys(claims)] for claims in batch]

    @property
    def _reads_earlier(self) -> bool:
        """Then a verdict on "So he is the younger" holds only after the same earlier steps."""
        return getattr(self.verifier, "reads_earlier_sentences", False) or is_served(self.verifier)

    def _keys(self, claims: Claims) -> list[Key]:
        return [
            (claims.context, claims.question, *claims.sentences[0 if self._reads_earlier else number : number + 1])
            for number in range(len(claims.sentences))
        ]

    def _unknown(self, claims: Claims) -> list[Key]:
        return [] if claims in self._failed else [key for key in self._keys(claims) if key not in self._known]

    def _ask(self, batch: Sequence[Claims], each_sentence_once: bool) -> list[list[Support] | Failure]:
        asked: dict[Claims, tuple[Claims, list[Key]]] = {}
        pending: set[Key] = set()
        for claims in dict.fromkeys(batch):
            if new := [key for key in dict.fromkeys(self._unknown(claims)) if key not in pending]:
                pending.update(new if each_sentence_once else ())
                is_partial = len(new) < len(set(self._keys(claims)))
                separator = "\n" if self._reads_earlier else " "
                response = separator.join(claims.sentences) if is_partial else ""
                asked[claims] = replace(claims, sentences=tuple(key[-1] for key in new), response=response), new
        replies = verify(self.verifier, [part for part, _ in asked.values()])
        for (claims, (_, keys)), reply in zip(asked.items(), replies, strict=True):
            if isinstance(reply, Failure):
                self._failed[claims] = reply
            else:
                self._known.update(zip(keys, reply, strict=True))
        return replies

    def report(self, results: Sequence[object]) -> JudgeReport:
        """On these results of the batch."""
        causes = [result.cause for result in results if isinstance(result, Failure)]
        return JudgeReport.of(self.verifier, sum(map(bool, results)), causes, self._seconds, role="verifier")
