"""What a rollout added to its prompt, with the policy's turns apart from what others said."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..text.reasoning import completion_text
from .conversation import as_tool_result, sources_of
from .records import Record

TOOL_FAILURE = "The tool failed."  # all that a policy is told, since the cause may hold a secret
TOOL_RESULTS = "tool_results"  # a column of the rows that `evaluate` scores


def tool_error(message: str) -> str:
    """As TRL words it."""
    return str({"error": message})


def has_failed(result: str) -> bool:
    return result == tool_error(TOOL_FAILURE)


@dataclass(frozen=True)
class Transcript:
    turns: tuple[str, ...]  # the policy's
    tool_results: tuple[str, ...] = ()  # which are evidence
    hints: tuple[str, ...] = ()  # what a teacher or a simulated user said, which is not
    ends_in_call: bool = False

    @classmethod
    def of(cls, completion: "Transcript | str | Sequence[Record]") -> "Transcript":
        """From a completion of TRL's. What follows the policy's last turn is left out, since it never saw that."""
        if isinstance(completion, Transcript):
            return completion
        if isinstance(completion, str):
            return cls((completion,))
        roles = [message.get("role", "assistant") for message in completion]
        end = max((number for number, role in enumerate(roles, start=1) if role == "assistant"), default=0)
        said = list(zip(roles, completion[:end], strict=False))
        return cls(
            tuple(completion_text([message]) for role, message in said if role == "assistant"),
            tuple(as_tool_result(message["content"]) for role, message in said if role == "tool"),
            tuple(str(message["content"]) for role, message in said if role not in ("assistant", "tool")),
            bool(said and said[-1][1].get("tool_calls")),
        )

    @property
    def tool_failed(self) -> bool:
        """Then the answer tells nothing of the policy, and gets no reward."""
        return any(map(has_failed, self.tool_results))

    @property
    def answer(self) -> str:
        """The policy's final turn. A rollout that was cut off while it called a tool has none."""
        return "" if self.ends_in_call or not self.turns else self.turns[-1]


def transcripts_of(completions: Iterable[Any], turns: Sequence[Sequence[str]] | None = None) -> list[Transcript]:
    """A `rollout_func` may list the policy's `turns` itself."""
    read = list(map(Transcript.of, completions))
    return [replace(whole, turns=tuple(own)) for whole, own in zip(read, turns, strict=True)] if turns else read


def evidence_text(row: Mapping[str, Any], transcript: Transcript | None = None) -> str:
    """All that may support an answer: the row's context or its conversation's sources, and what tools returned."""
    results = (*(row.get(TOOL_RESULTS) or ()), *(transcript.tool_results if transcript else ()))
    # An error may quote the policy's own call.
    found = [result for result in results if not result.startswith(tool_error("")[:-3])]
    return "\n\n".join(filter(None, [*sources_of(row), *found]))
