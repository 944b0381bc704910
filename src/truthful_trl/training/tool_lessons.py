"""Examples of calling a tool, for the warm start: the question is the query, and the result is the tool's own."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

from ..core.errors import InputError
from ..core.progress import when_slow
from ..data.records import Record
from ..data.transcripts import has_failed
from ..generation.prompt_builder import PromptBuilder
from ..generation.tools import Toolbox


def with_calls(prompts: Sequence[Any], questions: Sequence[str], toolbox: Toolbox) -> list[list[Record] | None]:
    """Each prompt, then a call to the first tool and its result. Where the tool fails, there is no lesson."""
    tool = toolbox.definitions[0]["function"]
    required = tool["parameters"].get("required", [])
    if [tool["parameters"]["properties"][name].get("type") for name in required] != ["string"]:
        raise InputError(
            f"The warm start gives each question to the first tool, so {tool['name']} must require one string. To "
            "teach other calls, train on a chat log that has them."
        )
    lessons = []
    for prompt, question in zip(prompts, when_slow(questions, "Calling the tool"), strict=True):
        call = {"type": "function", "function": {"name": tool["name"], "arguments": {required[0]: question}}}
        lessons.append([*prompt, {"role": "assistant", "content": "", "tool_calls": [call]}, toolbox.result_of(call)])
    return [None if has_failed(lesson[-1]["content"]) else lesson for lesson in lessons]


def call_mask(lesson: list[Record], prompts: PromptBuilder) -> list[int]:
    """For each of a lesson's tokens, whether the model writes it."""
    whole = prompts.encode(lesson)
    start = len(commonprefix([whole, prompts.encode(lesson[:-2])]))
    end = len(commonprefix([whole, prompts.encode(lesson[:-1], opens_turn=False)]))
    while end > start and not prompts.tokenizer.decode(whole[end - 1 : end]).strip():  # after the end of the turn
        end -= 1
    return [int(start <= place < end) for place in range(len(whole))]
