"""Call any verifier safely."""

from collections.abc import Sequence
from numbers import Real

from ..protocols import NO_FACT, Claims, Failure, Support, Verifier, ask


def verify(verifier: Verifier, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
    """Each distinct item is verified once. A result that is short, NaN or out of range fails: it is never support."""
    return [_checked(claims, reply) for claims, reply in zip(batch, ask(verifier, batch), strict=True)]


def _checked(claims: Claims, reply: Sequence[Support] | Failure) -> list[Support] | Failure:
    if isinstance(reply, Failure):
        return reply
    if not hasattr(reply, "__len__") or len(reply) != len(claims.sentences):
        return Failure("it did not give one score for each sentence")
    if not all(0 <= float(score) <= 1 if isinstance(score, Real) else score == NO_FACT for score in reply):
        return Failure("it gave a score that is neither a probability nor NO_FACT")
    return [float(score) if isinstance(score, Real) else NO_FACT for score in reply]
