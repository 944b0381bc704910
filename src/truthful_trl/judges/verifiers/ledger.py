"""The verdicts of one batch, so that no sentence is verified twice."""

import time
from collections.abc import Sequence

from ..protocols import Claims, Failure, Support, Verifier
from ..report import JudgeReport
from .calling import verify


class SupportLedger:
    """Asks a verifier about the sentences that it has not yet seen with the same context."""

    def __init__(self, verifier: Verifier) -> None:
        self.verifier = verifier
        self._known: dict[tuple[str, str], Support | Failure] = {}
        self._seconds = 0.0

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        started = time.perf_counter()
        asked, pending = [], set()
        for claims in batch:
            keys = dict.fromkeys((claims.context, sentence) for sentence in claims.sentences)
            if new := [key for key in keys if key not in self._known and key not in pending]:
                pending.update(new)
                response = " ".join(claims.sentences) if len(new) < len(keys) else ""
                asked.append(Claims(claims.context, tuple(sentence for _, sentence in new), response))
        for claims, reply in zip(asked, verify(self.verifier, asked), strict=True):
            for index, sentence in enumerate(claims.sentences):
                self._known[claims.context, sentence] = reply if isinstance(reply, Failure) else reply[index]
        self._seconds += time.perf_counter() - started
        return [self._look_up(claims) for claims in batch]

    def _look_up(self, claims: Claims) -> list[Support] | Failure:
        supports = []
        for sentence in claims.sentences:
            if isinstance(support := self._known[claims.context, sentence], Failure):
                return support
            supports.append(support)
        return supports

    def close(self, results: Sequence[Sequence[object] | Failure]) -> JudgeReport:
        """Forget the batch, and report on these of its results."""
        causes = [result.cause for result in results if isinstance(result, Failure)]
        report = JudgeReport.of(self.verifier, sum(map(bool, results)), causes, self._seconds, role="verifier")
        self._known, self._seconds = {}, 0.0
        return report
