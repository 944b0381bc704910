"""What a method asks of the policy, and how a row's columns read as text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Prompt = str | list[dict[str, str]]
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


def context_text(row: Mapping[str, Any]) -> str:
    context = row.get("context") or ""
    return context if isinstance(context, str) else "\n\n".join(context)
