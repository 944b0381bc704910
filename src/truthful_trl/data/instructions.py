"""What each method asks of the policy, unless `system_prompt` and `prompt_template` say otherwise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..text.quotes import QUOTES_KEY

ABSTENTION = "I don't know"
PLAIN_INSTRUCTIONS = f'Answer briefly, or say "{ABSTENTION}".'
BOXED_INSTRUCTIONS = (
    "Answer the question, using any passages that come with it. You may reason first, between <think> and </think>. "
    "End with a short final answer in \\boxed{}. "
    f"If you are not sure, the final answer is \\boxed{{{ABSTENTION}}}. "
    "If the question rests on a false premise, it is \\boxed{invalid question}."
)
_REASON_FIRST = (
    "Answer the question from the passages. First reason step by step, between <think> and </think>, stating only "
    "what the passages support. Then give a short final answer"
)
_LONG_ANSWER = (
    "Answer the question fully, in your own words. If passages come with it, state only what they support, and say "
    "so if they do not hold the answer."
)
_FIND_SPANS = (
    "Find the parts of the response that the context contradicts or does not support. With no context, find those "
    "that are false. You may reason first. End with JSON that quotes each part exactly, in order: "
    f'{{"{QUOTES_KEY}": ["..."]}}. If there are none, the list is empty.'
)


def _question(row: Mapping[str, Any], context: str) -> str:
    asked_at = f"Asked at: {row['query_time']}" if row.get("query_time") else ""
    return "\n".join(part for part in (context, asked_at, row["question"]) if part)


def _response_to_check(row: Mapping[str, Any], context: str) -> str:
    parts = {"Context": context, "Question": row.get("question"), "Response": row["response"]}
    return "\n\n".join(f"{name}:\n{text}" for name, text in parts.items() if text)


@dataclass(frozen=True)
class PromptStyle:
    instructions: Mapping[str, str]  # by `answer_format`
    request: Callable[[Mapping[str, Any], str], str] = _question
    subject: str = "question"  # the column that a prompt cannot do without


STYLES = {
    "truthrl": PromptStyle({"auto": PLAIN_INSTRUCTIONS, "plain": PLAIN_INSTRUCTIONS, "boxed": BOXED_INSTRUCTIONS}),
    "faithrl": PromptStyle(
        {**dict.fromkeys(("auto", "boxed"), f"{_REASON_FIRST} in \\boxed{{}}."), "plain": f"{_REASON_FIRST}."}
    ),
    "rubric": PromptStyle(dict.fromkeys(("auto", "plain"), _LONG_ANSWER)),
    "sopo": PromptStyle({"auto": _FIND_SPANS}, _response_to_check, "response"),
}
