"""The answer judge that asks a served language model."""

from collections.abc import Sequence

from .protocols import Attempt, Failure, Outcome
from .server.client import LLMClient, ServedJudge
from .server.request import Request
from .templates import ANSWER_INSTRUCTIONS, REASONING_INSTRUCTIONS, reply_format, tagged

_OUTCOMES = {"correct": Outcome.CORRECT, "incorrect": Outcome.HALLUCINATION, "abstention": Outcome.ABSTENTION}
_QUALITIES = {"sound": True, "flawed": False}


class LLMJudge(ServedJudge):
    """Judges answers, abstentions that the rules could not place, and reasoning.

    Args:
        instructions, reasoning_instructions: Replacements for the system prompts. The verdicts keep their names.
    """

    def __init__(
        self,
        client: LLMClient,
        instructions: str = ANSWER_INSTRUCTIONS,
        reasoning_instructions: str = REASONING_INSTRUCTIONS,
    ) -> None:
        self.client = client
        self.instructions = instructions
        self.reasoning_instructions = reasoning_instructions

    def check(self) -> None:
        self.client.check(
            _request(self.instructions, Attempt("How many days has a week?", ("7",), "A week has seven."), _OUTCOMES)
        )

    def __call__(self, attempts: Sequence[Attempt]) -> list[Outcome | Failure]:
        replies = self.client([_request(self.instructions, attempt, _OUTCOMES) for attempt in attempts])
        return [reply if isinstance(reply, Failure) else _OUTCOMES[reply["verdict"]] for reply in replies]

    def judge_reasoning(self, attempts: Sequence[Attempt]) -> list[bool | Failure]:
        replies = self.client([_request(self.reasoning_instructions, attempt, _QUALITIES) for attempt in attempts])
        return [reply if isinstance(reply, Failure) else _QUALITIES[reply["verdict"]] for reply in replies]


def _request(instructions: str, attempt: Attempt, verdicts: dict) -> Request:
    parts = [
        tagged("question", attempt.question),
        *([tagged("accepted_answer", answer) for answer in attempt.answers] or ["There is no accepted answer."]),
        *([tagged("reasoning", attempt.reasoning)] if attempt.reasoning else []),
        tagged("candidate", attempt.prediction),
        reply_format('{"verdict": ...}', tuple(verdicts)),
    ]
    return Request(instructions, "\n".join(parts), {"verdict": tuple(verdicts)})
