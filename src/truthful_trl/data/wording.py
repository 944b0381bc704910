"""What a method asks of the policy, and how a row's columns read as text."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Prompt = str | list[dict[str, str]]
TOOLS = "offered_tools"  # in a prompt's first message, as JSON, so that a prompt stays one value wherever it goes
WEIGHT = "weight"  # 0 in a turn that its log says not to train on
ABSTENTION = "I don't know"
PLAIN_INSTRUCTIONS = f'Answer briefly, or say "{ABSTENTION}".'


def _question(row: Mapping[str, Any], context: str) -> str:
    asked_at = f"Asked at: {row['query_time']}" if row.get("query_time") else ""
    return "\n".join(part for part in (context, asked_at, row["question"]) if part)


@dataclass(frozen=True)
class PromptStyle:
    """What a method asks of the policy, unless `system_prompt` and `prompt_template` say otherwise."""

    instructions: Mapping[str, str]  # by `answer_format`
    request: Callable[[Mapping[str, Any], str], str] = _question
    subject: str = "question"  # the column that a prompt cannot do without
    # What an `answer_format` adds to the end of any request, given the row and its context.
    appendices: Mapping[str, Callable[[Mapping[str, Any], str], str]] = field(default_factory=dict)


def context_text(row: Mapping[str, Any]) -> str:
    context = row.get("context") or ""
    return context if isinstance(context, str) else "\n\n".join(context)


def uses_tools(prompt: Any) -> bool:
    turns = [] if isinstance(prompt, str) else prompt
    return any(turn.get(TOOLS) or turn.get("tool_calls") or turn["role"] == "tool" for turn in turns)


def with_tools(messages: list[dict[str, Any]], tools: Sequence[Any] | None) -> list[dict[str, Any]]:
    return [{**messages[0], TOOLS: json.dumps(list(tools))}, *messages[1:]] if tools else messages


def split_tools(prompt: Any, keeps_weights: bool = False) -> tuple[Any, list[Any] | None]:
    """The prompt as a chat template or a server takes it, and the definitions of its tools."""
    if isinstance(prompt, str) or not any(TOOLS in message or WEIGHT in message for message in prompt):
        return prompt, None
    ours = (TOOLS,) if keeps_weights else (TOOLS, WEIGHT)
    messages = [{name: value for name, value in message.items() if name not in ours} for message in prompt]
    return messages, json.loads(prompt[0].get(TOOLS) or "null")
