"""The verifier that asks a served language model."""

from collections.abc import Sequence

from ..protocols import NO_FACT, Claims, Failure, Support
from ..server.client import LLMClient, ServedJudge
from ..server.request import Request
from ..templates import SUPPORT_INSTRUCTIONS, TRUTH_INSTRUCTIONS, reply_format, tagged

_SUPPORT: dict[str, Support] = {"supported": 1.0, "unsupported": 0.0, "no_fact": NO_FACT}


class LLMVerifier(ServedJudge):
    """Labels all of a response's sentences in one call, against the whole context or else its own knowledge."""

    def __init__(
        self, client: LLMClient, instructions: str = SUPPORT_INSTRUCTIONS, open_instructions: str = TRUTH_INSTRUCTIONS
    ) -> None:
        self.client = client
        self.open_instructions = open_instructions
        self.instructions = instructions

    def check(self) -> None:
        self.client.check(self._request(Claims("A week has seven days.", ("There are seven days in a week.",))))

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        asked = [claims for claims in batch if claims.sentences]
        replies = dict(zip(asked, self.client([self._request(claims) for claims in asked]), strict=True))
        results = [replies.get(claims, {}) for claims in batch]
        return [
            reply if isinstance(reply, Failure) else [_SUPPORT[label] for label in reply.values()] for reply in results
        ]

    def _request(self, claims: Claims) -> Request:
        # A field for each sentence, not a list, so that a skipped sentence cannot shift the labels after it.
        names = [f"sentence_{number}" for number in range(1, len(claims.sentences) + 1)]
        example = "{" + ", ".join(f'"{name}": ...' for name in names) + "}"
        parts = [
            *([tagged("context", claims.context)] if claims.context else []),
            *([tagged("question", claims.question)] if claims.question else []),
            *([tagged("whole_response", claims.response)] if claims.response else []),
            *map(tagged, names, claims.sentences),
            reply_format(example, tuple(_SUPPORT)),
        ]
        instructions = self.instructions if claims.context else self.open_instructions
        return Request(instructions, "\n".join(parts), dict.fromkeys(names, tuple(_SUPPORT)))
