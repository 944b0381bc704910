"""Examples of calling a tool, for the warm start: the question is the query, and the result is the tool's own."""

import logging
from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

from accelerate.utils import broadcast_object_list

from ..core.errors import InputError
from ..core.progress import when_slow
from ..data.records import Record
from ..data.transcripts import has_failed
from ..generation.prompt_builder import PromptBuilder
from ..generation.tools import Toolbox

logger = logging.getLogger(__name__)


def with_calls(
    prompts: Sequence[Any], questions: Sequence[str], toolbox: Toolbox, builder: PromptBuilder, args: Any
) -> list[list[Record] | None]:
    """Each prompt, then a call to the first tool and its result. There is none if that fails, or does not fit."""
    tool = toolbox.definitions[0]["function"]
    required = tool["parameters"].get("required", [])
    if [tool["parameters"]["properties"][name].get("type") for name in required] != ["string"]:
        raise InputError(
            f"The warm start gives each question to the first tool, so {tool['name']} must require one string."
        )
    calls = [
        {"type": "function", "function": {"name": tool["name"], "arguments": {required[0]: q}}} for q in questions
    ]
    results = [list(map(toolbox.result_of, when_slow(calls, "Calling the tool"))) if args.process_index == 0 else []]
    if args.world_size > 1:  # each rank must keep the same rows
        broadcast_object_list(results)
    lessons: list[list[Record] | None] = []
    failed = 0
    long = 0
    for prompt, call, result in zip(prompts, calls, results[0], strict=True):
        lesson: list[Record] = [*prompt, {"role": "assistant", "content": "", "tool_calls": [call]}, result]
        fails = has_failed(result["content"])
        is_long = len(builder.encode(lesson)) - len(builder.encode(prompt)) >= args.max_completion_length
        failed += fails
        long += is_long
        lessons.append(None if fails or is_long else lesson)
    if failed or long:
        logger.warning(
            f"Left out of {len(lessons):,} rows: {failed:,} on which {tool['name']} failed, and {long:,} whose call "
            f"and result take more than `max_completion_length` ({args.max_completion_length})."
        )
    return lessons


def encode_lesson(lesson: Any, builder: PromptBuilder) -> tuple[list[int], list[int]]:
    """The lesson's token ids, joined as in a rollout, and a mask that is 1 on the tool call.

    A template may render a turn otherwise once it is no longer the last, so the whole lesson's rendering will not do.
    """
    ids_of = builder.ids_of
    name = lesson[-1]["name"]
    opened = builder.render(lesson[:-2])
    closed = builder.render(lesson[:-1], opens_turn=False).rstrip()
    prompt = ids_of(opened)
    whole = builder.render(lesson)
    if closed.startswith(opened):
        call = closed[len(opened) :]
    else:  # the prompt has prefilled what a finished turn lacks
        call = builder.tokenizer.decode(ids_of(closed)[len(commonprefix([prompt, ids_of(closed)])) :])
    _, found, rest = whole.rpartition(call[max(call.find(name), 0) :])
    if not (found and name in call):
        raise InputError("The model's chat template changes a call once it has a result, so none can be taught.")
    call_ids = ids_of(call)
    result_ids = ids_of(rest)
    return prompt + call_ids + result_ids, [0] * len(prompt) + [1] * len(call_ids) + [0] * len(result_ids)
