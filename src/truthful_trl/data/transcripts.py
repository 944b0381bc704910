"""What a rollout added to its prompt, with the policy's turns apart from what others said."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..text.reasoning import answer_start, completion_text, split_reasoning
from .conversation import CONVERSATION, Conversation
from .records import Record, as_tool_result

TOOL_FAILURE = "The tool failed."  # all that a policy is told, since the cause may hold a secret
TOOL_RESULTS = "tool_results"  # a column of the rows that `evaluate` scores
CALL_MARK = "<tool_call>"  # starts a call that is kept as text, whatever form the model wrote it in
_CALL = re.compile(rf'{CALL_MARK}|\{{\s*"name"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters)"\s*:')


def holds_call(completion: str) -> bool:
    return bool(_CALL.search(completion, answer_start(completion) or 0))


def is_call(completion: str, conversation: Conversation) -> bool:
    """Where there are no tools, a reply that says something first only looks like one, and is judged as any other."""
    return holds_call(completion) if conversation.has_tools else bool(_CALL.match(split_reasoning(completion)[1]))


def tool_error(message: str) -> str:
    """As TRL words it."""
    return str({"error": message})


def is_tool_error(result: str) -> bool:
    return result.startswith("{'error': ")


def has_failed(result: str) -> bool:
    return result == tool_error(TOOL_FAILURE)


@dataclass(frozen=True)
class Transcript:
    turns: tuple[str, ...]  # the policy's
    tool_results: tuple[str, ...] = ()  # which are evidence
    hints: tuple[str, ...] = ()  # what a teacher or a simulated user said, which is not
    ends_in_call: bool = False
    awaits_tool: bool = False  # it called one of a log's tools, which nobody runs
    offset: int | None = field(default=None, compare=False)  # of `answer`, in the text of the last turn's tokens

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
    def lacks_result(self) -> bool:
        """A tool failed or was not run. Then the answer tells nothing of the policy, and gets no reward."""
        return self.awaits_tool or any(map(has_failed, self.tool_results))

    @property
    def answer(self) -> str:
        """The policy's final turn. A rollout that was cut off while it called a tool has none."""
        return "" if self.ends_in_call or not self.turns else self.turns[-1]


def transcripts_of(
    completions: Iterable[Any], rows: Iterable[Record], turns: Sequence[Sequence[str]] | None = None
) -> list[Transcript]:
    """A `rollout_func` may list the policy's `turns` itself."""
    transcripts = []
    for number, (transcript, row) in enumerate(zip(map(Transcript.of, completions), rows, strict=True)):
        if turns:
            transcript = replace(transcript, turns=tuple(turns[number]), offset=None)
        may_wait = row.get(CONVERSATION) and not (transcript.tool_results or row.get(TOOL_RESULTS))
        if may_wait and (transcript.ends_in_call or is_call(transcript.answer, Conversation.of(row))):
            transcript = replace(transcript, ends_in_call=True, awaits_tool=True)
        transcripts.append(transcript)
    return transcripts


def evidence_text(row: Mapping[str, Any], transcript: Transcript | None = None) -> str:
    """All that may support an answer: the sources of the row's conversation, and what tools returned."""
    results = (*(row.get(TOOL_RESULTS) or ()), *(transcript.tool_results if transcript else ()))
    found = [result for result in results if not is_tool_error(result)]  # an error may quote the policy's own call
    return "\n\n".join(filter(None, [Conversation.of(row).evidence, *found]))
